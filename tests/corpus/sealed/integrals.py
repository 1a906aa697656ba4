"""Integrals and series from Bayesian statistics, survival analysis, forecasting and control.

Model-labelled. It was written after the search was finished, and nothing is tuned to it.
"""

# ruff: noqa: I001, E501
# fmt: off
from sympy import (
    Abs, Derivative, Eq, EulerGamma, Function, Heaviside, IndexedBase, Integral, Min, Ne, Rational,
    Sum, beta, binomial, cos, cosh, digamma, erf, erfc, exp, factorial, gamma, log, loggamma,
    oo, pi, sin, sqrt, symbols,
)

from lossproof import sigmoid
from tests.corpus.vocabulary import right, wrong

y, w, m0, m1, eta, c = symbols("y w m_0 m_1 eta c", real=True)
t, v = symbols("t v", positive=True)  # integrated over positive ranges only
A, B, a0, b0, T, kappa, prec, eps, g = symbols("A B a_0 b_0 T kappa Lambda epsilon gamma", positive=True)
n, j = symbols("n j", integer=True, nonnegative=True)
S, hazard, q = symbols("S h q", cls=Function, positive=True)
u, V = symbols("u V", cls=Function, real=True)
R = IndexedBase("R", real=True)
half = Rational(1, 2)
reals, times, chances = (w, -oo, oo), (t, 0, oo), (t, 0, 1)


def N(at, mean, precision):
    return sqrt(precision / (2 * pi)) * exp(-precision * (at - mean) ** 2 / 2)


def Ga(at, shape, rate):
    return exp(shape * log(rate) - loggamma(shape) + (shape - 1) * log(at) - rate * at)


def Be(at, a, b):
    return gamma(a + b) / (gamma(a) * gamma(b)) * at ** (a - 1) * (1 - at) ** (b - 1)


def IG(at, shape, scale):
    return scale**shape / gamma(shape) * (1 / at) ** (shape + 1) * exp(-scale / at)


CLAIMS = [
    right("evidence", "Of a linear model with one weight.", Integral(N(y, c * w, prec) * N(w, 0, A), reals), N(y, 0, 1 / (1 / prec + c**2 / A))),
    right("posterior_mean", "Precisions weigh the means.", Integral(w * N(y, w, prec) * N(w, m0, A), reals) / Integral(N(y, w, prec) * N(w, m0, A), reals), (prec * y + A * m0) / (prec + A)),
    right("expected_log_likelihood", "A term of the lower bound.", Integral(N(w, m0, A) * log(N(y, w, prec)), reals), log(N(y, m0, prec)) - prec / (2 * A)),
    right("renyi", "Equal precisions.", log(Integral(N(w, m0, A) ** g * N(w, m1, A) ** (1 - g), reals)) / (g - 1), g * A * (m0 - m1) ** 2 / 2, Ne(g, 1)),
    right("squared_density", "The quadratic score's penalty.", Integral(N(w, m0, A) ** 2, reals), sqrt(A / pi) / 2),
    right("upper_tail", "By erfc.", Integral(N(w, 0, 1), (w, c, oo)), erfc(c / sqrt(2)) / 2),
    right("central_interval", "By erf.", Integral(N(w, m0, A), (w, m0 - eps, m0 + eps)), erf(eps * sqrt(A / 2))),
    right("relu_second_moment", "He's initialisation.", Integral(w**2 * Heaviside(w) * N(w, 0, A), reals), 1 / (2 * A)),
    right("probit_average", "A standard identity.", Integral((1 + erf(w / sqrt(2))) / 2 * N(w, m0, 1), reals), (1 + erf(m0 / 2)) / 2),
    right("score_matching", "The Fisher divergence of two normals.", Integral(N(w, m0, A) * (Derivative(log(N(w, m0, A)), w) - Derivative(log(N(w, m1, A)), w)) ** 2, reals), A**2 * (m0 - m1) ** 2),
    right("precision_out", "A Student predictive.", Integral(N(y, m0, t) * Ga(t, a0, b0), times), gamma(a0 + half) / (gamma(a0) * sqrt(2 * pi * b0)) * (1 + (y - m0) ** 2 / (2 * b0)) ** (-a0 - half)),
    right("inverse_gamma_mean", "For a shape above 1.", Integral(t * IG(t, a0, b0), times), b0 / (a0 - 1), a0 > 1),
    right("inverse_gamma_log", "By digamma.", Integral(log(t) * IG(t, a0, b0), times), log(b0) - digamma(a0)),
    right("gamma_divergence", "Equal shapes.", Integral(Ga(t, A, B) * log(Ga(t, A, B) / Ga(t, A, b0)), times), A * (log(B / b0) + b0 / B - 1)),
    right("lomax", "An exponential with a gamma rate.", Integral(t * exp(-t * T) * Ga(t, a0, b0), times), a0 * b0**a0 / (b0 + T) ** (a0 + 1)),
    right("laplace_as_mixture", "An exponential variance.", Integral(N(y, 0, 1 / t) * exp(-t / 2) / 2, times), exp(-Abs(y)) / 2),
    right("beta_binomial", "Conjugacy.", Integral(binomial(n, j) * t**j * (1 - t) ** (n - j) * Be(t, A, B), chances), binomial(n, j) * beta(j + A, n - j + B) / beta(A, B), j <= n),
    right("rule_of_succession", "Laplace's.", Integral(t ** (n + 1), chances) / Integral(t**n, chances), (n + 1) / (n + 2)),
    right("jeffreys", "The arcsine law's constant.", Integral(1 / sqrt(t * (1 - t)), chances), pi),
    right("beta_log_odds", "Both logs.", Integral(log(t / (1 - t)) * Be(t, A, B), chances), digamma(A) - digamma(B)),
    right("continuous_bernoulli", "Its normaliser.", Integral(g**t * (1 - g) ** (1 - t), chances), (2 * g - 1) / log(g / (1 - g)), g < 1, Ne(g, half)),
    right("gumbel_mean", "Euler's constant.", Integral(w * exp(-w - exp(-w)), reals), EulerGamma),
    right("gumbel_max", "Two classes.", Integral(exp(-(w - m0) - exp(-(w - m0))) * exp(-exp(-(w - m1))), reals), exp(m0) / (exp(m0) + exp(m1))),
    right("logistic_entropy", "It is 2.", -Integral(sigmoid(w) * sigmoid(-w) * log(sigmoid(w) * sigmoid(-w)), reals), 2),
    right("hyperbolic_secant", "The log-cosh loss's normaliser.", Integral(1 / cosh(w), reals), pi),
    right("restricted_mean", "Survival up to a horizon.", Integral(Min(t, T) * kappa * exp(-kappa * t), times), (1 - exp(-kappa * T)) / kappa),
    right("gompertz", "A cumulative hazard.", Integral(A * exp(B * t), (t, 0, T)), A / B * (exp(B * T) - 1)),
    right("hazard_and_survival", "The log's slope.", -Integral(Derivative(S(w), w) / S(w), (w, 0, T)), log(S(0)) - log(S(T))),
    right("survival_slope", "The density is hazard times survival.", Derivative(exp(-Integral(hazard(w), (w, 0, T))), T), -hazard(T) * exp(-Integral(hazard(w), (w, 0, T)))),
    right("sum_of_exponentials", "A convolution.", Integral(A * exp(-A * t) * B * exp(-B * (T - t)), (t, 0, T)), A * B / (B - A) * (exp(-A * T) - exp(-B * T)), Ne(A, B)),
    right("ornstein_uhlenbeck", "Its variance.", Integral(exp(-2 * kappa * (T - t)) * eps**2, (t, 0, T)), eps**2 * (1 - exp(-2 * kappa * T)) / (2 * kappa)),
    right("noise_schedule", "A linear one.", exp(-Integral(A + t * (B - A), (t, 0, T)) / 2), exp(-(T**2) * (B - A) / 4 - T * A / 2)),
    right("brownian_area", "The covariance is the smaller time.", Integral(Min(t, v), (t, 0, T), (v, 0, T)), T**3 / 3),
    right("epanechnikov", "Its variance.", Integral(w**2 * 3 * (1 - w**2) / 4, (w, -1, 1)), Rational(1, 5)),
    right("arc_cosine_kernel", "The angular part.", Integral(cos(w) * cos(w - c), (w, c - pi / 2, pi / 2)), (sin(c) + (pi - c) * cos(c)) / 2),
    right("taylor_remainder", "In integral form.", Integral((c - w) * Derivative(u(w), (w, 2)), (w, 0, c)), u(c) - u(0) - c * Derivative(u(w), w).subs(w, 0)),
    right("free_energy_slope", "Minus the mean energy.", Derivative(log(Integral(q(w) * exp(-eta * V(w)), reals)), eta), -Integral(V(w) * q(w) * exp(-eta * V(w)), reals) / Integral(q(w) * exp(-eta * V(w)), reals)),
    right("baseline", "A constant does not bias it.", Integral((u(w) - c) * q(w), reals), Integral(u(w) * q(w), reals) - c, Eq(Integral(q(w), reals), 1)),
    right("effective_horizon", "The mean discounted time.", (1 - g) * Sum(n * g**n, (n, 0, oo)), g / (1 - g), g < 1),
    right("shaped_return", "A constant reward adds a constant.", Sum(g**n * (R[n] + c), (n, 0, oo)), Sum(g**n * R[n], (n, 0, oo)) + c / (1 - g), g < 1),
    right("poisson_factorial_moment", "The second.", Sum(n * (n - 1) * exp(-A) * A**n / factorial(n), (n, 2, oo)), A**2),
    right("poisson_divergence", "Between two rates.", Sum(exp(-A) * A**n / factorial(n) * log(exp(B - A) * (A / B) ** n), (n, 0, oo)), A * log(A / B) + B - A),
    right("bose_einstein", "The mean occupation.", Sum(n * exp(-n * eps), (n, 0, oo)) / Sum(exp(-n * eps), (n, 0, oo)), 1 / (exp(eps) - 1)),
    wrong("evidence_precisions_add", "Variances add.", Integral(N(y, w, prec) * N(w, 0, A), reals), N(y, 0, prec + A)),
    wrong("plug_in_likelihood", "The variance term is missing.", Integral(N(w, m0, A) * log(N(y, w, prec)), reals), log(N(y, m0, prec))),
    wrong("upper_tail_unscaled", "The √2 is missing.", Integral(N(w, 0, 1), (w, c, oo)), erfc(c) / 2),
    wrong("probit_plug_in", "The variance widens it.", Integral((1 + erf(w / sqrt(2))) / 2 * N(w, m0, 1), reals), (1 + erf(m0 / sqrt(2))) / 2),
    wrong("sigmoid_plug_in", "Only an approximation.", Integral(sigmoid(w) * N(w, m0, A), reals), sigmoid(m0 / sqrt(1 + pi / (8 * A)))),
    wrong("inverse_gamma_mode", "That is the mode.", Integral(t * IG(t, a0, b0), times), b0 / (a0 + 1), a0 > 1),
    wrong("inverse_gamma_second", "It diverges for a shape below 2.", Integral(t**2 * IG(t, a0, b0), times), b0**2 / ((a0 - 1) * (a0 - 2)), a0 > 1, Ne(a0, 2)),
    wrong("haldane", "It is improper.", Integral(1 / (t * (1 - t)), chances), 1),
    wrong("lognormal_mgf", "It diverges.", Integral(exp(eps * t) * N(log(t), 0, 1) / t, times), exp(eps**2 / 2), relation=">="),
    wrong("log_of_the_mean", "It is digamma.", Integral(log(t) * Ga(t, A, B), times), log(A / B)),
    wrong("equal_rates", "The formula divides by B - A.", Integral(A * exp(-A * t) * B * exp(-B * (T - t)), (t, 0, T)), A * B / (B - A) * (exp(-A * T) - exp(-B * T))),
    wrong("ornstein_uhlenbeck_rate", "The 2 is lost.", Integral(exp(-2 * kappa * (T - t)), (t, 0, T)), (1 - exp(-2 * kappa * T)) / kappa),
    wrong("brownian_area_halved", "It is a third.", Integral(Min(t, v), (t, 0, T), (v, 0, T)), T**3 / 2),
    wrong("free_energy_sign", "The sign is lost.", Derivative(log(Integral(q(w) * exp(-eta * V(w)), reals)), eta), Integral(V(w) * q(w) * exp(-eta * V(w)), reals) / Integral(q(w) * exp(-eta * V(w)), reals)),
    wrong("hazard_times_time", "Only for a constant hazard.", Integral(hazard(w), (w, 0, T)), T * hazard(T)),
    wrong("jensen_backwards", "The square of the mean is the smaller.", Integral(u(w) * q(w), reals) ** 2, Integral(u(w) ** 2 * q(w), reals), Eq(Integral(q(w), reals), 1), relation=">="),
    wrong("undiscounted", "It diverges at γ = 1.", Sum(g**n, (n, 0, oo)), 1, g <= 1, relation=">="),
    wrong("st_petersburg", "Each term is 1.", Sum(2**n * half**n, (n, 1, oo)), 2),
    wrong("horizon_off_by_one", "It is γ/(1 - γ).", (1 - g) * Sum(n * g**n, (n, 0, oo)), 1 / (1 - g), g < 1),
]
