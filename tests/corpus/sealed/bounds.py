"""Bounds and optima as lecture notes and exercises set them. The labels are model-labelled.

It was written after the search was finished. Nothing may be tuned to it.
"""

# One name or argument a line would bury the formulas.
# ruff: noqa: I001
# fmt: off
from sympy import (
    Abs, Eq, IndexedBase, Max, Min, Product, Rational, Sum, Symbol, Tuple, atan, cos, exp,
    factorial, log, pi, sinh, sqrt, symbols,
)

from lossproof import ArgMax, ArgMin, sigmoid, softplus
from tests.corpus.vocabulary import right, wrong

i = Symbol("i", integer=True)
n, T, hits = symbols("n T k", integer=True, positive=True)
u, v, w, margin, loc = symbols("u v w m loc", real=True)
x, y, eta, eps, L, beta, gamma, delta = symbols("x y eta epsilon L beta gamma delta", positive=True)
size = Symbol("t", nonnegative=True)
a, b, reward = symbols("a b R", cls=IndexedBase, real=True)
c, d, pi_, ref = symbols("c d pi ref", cls=IndexedBase, positive=True)
half = Rational(1, 2)


def S(term):
    return Sum(term, (i, 1, n))


def ge(name, lhs, rhs, *given):
    return right(name, "", lhs, rhs, *given, relation=">=")


def gt(name, lhs, rhs, *given):
    return right(name, "", lhs, rhs, *given, relation=">")


def not_ge(name, lhs, rhs, *given):
    return wrong(name, "", lhs, rhs, *given, relation=">=")


def not_gt(name, lhs, rhs, *given):
    return wrong(name, "", lhs, rhs, *given, relation=">")


policy, reference = Eq(S(pi_[i]), 1), Eq(S(ref[i]), 1)

CLAIMS = [
    ge("number_and_its_inverse", x + 1/x, 2),
    ge("exp_above_e_x", exp(u), exp(1)*u),
    ge("log_below_x_over_e", x/exp(1), log(x)),
    gt("sinh_above_x", sinh(x), x),
    ge("arctan_from_below", atan(x), x/(1 + x**2)),
    ge("log_third_order", x - x**2/2 + x**3/3, log(1 + x)),
    ge("log_by_root", size/sqrt(1 + size), log(1 + size)),
    ge("one_less_x_from_below", 1 - x, exp(-2*x), x <= half),
    ge("lower_chernoff", delta + (1 - delta)*log(1 - delta), delta**2/2, delta < 1),
    ge("upper_chernoff", (1 + delta)*log(1 + delta) - delta, delta**2/3, delta <= 1),
    ge("bernstein_moment", x**2/(2*(1 - x/3)), exp(x) - 1 - x, x < 3),
    ge("chord_of_exp", 1 + (exp(eta) - 1)*x, exp(eta*x), x <= 1),
    ge("hinge_above_ramp", Max(0, 1 - margin), Min(1, Max(0, 1 - margin/gamma)), gamma <= 1),
    ge("exponential_above_hinge", exp(-margin), Max(0, 1 - margin)),
    ge("log_sigmoid_is_concave",
       log(sigmoid((u + v)/2)), (log(sigmoid(u)) + log(sigmoid(v)))/2),
    ge("softplus_is_subadditive", softplus(u) + softplus(v), softplus(u + v)),
    ge("cosine_fourth_order", 1 - u**2/2 + u**4/24, cos(u)),
    ge("three_squares", u**2 + v**2 + w**2, u*v + v*w + w*u),
    ge("cubes", x**3 + y**3, x**2*y + x*y**2),
    ge("product_of_sums", (x + y)*(y + L)*(L + x), 8*x*y*L),
    ge("bounded_ratio_triangle", x/(1 + x) + y/(1 + y), (x + y)/(1 + x + y)),
    ge("weighted_two_means", gamma*x + (1 - gamma)*y, x**gamma*y**(1 - gamma), gamma < 1),
    ge("step_size_gain", eta*(1 - L*eta/2)*u**2, eta*u**2/2, eta <= 1/L),
    ge("linear_rate", exp(-T*beta/L), (1 - beta/L)**T, beta < L),
    ge("effective_horizon", 1/(1 - gamma), Sum(gamma**i, (i, 0, T - 1)), gamma < 1),
    ge("inverse_squares", 2 - 1/n, S(1/i**2)),
    ge("factorial_below_power", n**n, factorial(n)),
    ge("regularised_policy", beta*log(S(ref[i]*exp(reward[i]/beta))),
       S(pi_[i]*reward[i]) - beta*S(pi_[i]*log(pi_[i]/ref[i])), policy),
    ge("importance_weights_second_moment", S(pi_[i]**2/ref[i]), 1, policy, reference),
    ge("perplexity_at_most_vocabulary", n, exp(-S(pi_[i]*log(pi_[i]))), policy),
    ge("kraft_bound", S(pi_[i]*c[i]), -S(pi_[i]*log(pi_[i])), policy, S(exp(-c[i])) <= 1),
    ge("alpha_coefficient", 1, S(pi_[i]**gamma*ref[i]**(1 - gamma)), policy, reference, gamma < 1),
    ge("itakura_saito", S(c[i]/d[i] - log(c[i]/d[i])), n),
    ge("sum_times_inverses", S(c[i])*S(1/c[i]), n**2),
    ge("norm_of_a_sum", 2*S(a[i]**2) + 2*S(b[i]**2), S((a[i] + b[i])**2)),
    ge("averaged_iterate", S((a[i] - u)**4)/n, (S(a[i])/n - u)**4),
    ge("fourth_moment", n*S(a[i]**4), S(a[i]**2)**2),
    ge("mean_of_sizes", S(pi_[i]*Abs(a[i])), Abs(S(pi_[i]*a[i])), policy),
    ge("value_difference", eps*S(Abs(pi_[i] - ref[i])), S((pi_[i] - ref[i])*reward[i]),
       Abs(reward[i]) <= eps),
    ge("squares_below_square", S(c[i])**2, S(c[i]**2)),
    ge("product_above_sum", Product(1 + c[i], (i, 1, n)), 1 + S(c[i])),
    right("precision_of_a_gaussian", "",
          ArgMax(n*log(beta)/2 - beta*S((a[i] - u)**2)/2, beta), n/S((a[i] - u)**2),
          S((a[i] - u)**2) > 0),
    right("negative_binomial_chance", "",
          ArgMax(gamma**hits*(1 - gamma)**n, gamma), hits/(hits + n), gamma < 1),
    right("weibull_scale", "",
          ArgMax(S(-2*log(x) - c[i]**2/x**2), x), sqrt(S(c[i]**2)/n)),
    right("inverse_gaussian_mean", "",
          ArgMin(S((c[i] - x)**2/(x**2*c[i])), x), S(c[i])/n),
    right("proximal_step", "", ArgMin(v*(w - u) + (w - u)**2/(2*eta), w), u - eta*v),
    right("mirror_step", "", ArgMin(eta*u*x + x*log(x/y) - x, x), y*exp(-eta*u)),
    right("linex_forecast", "",
          ArgMin(S(exp(a[i] - loc) - (a[i] - loc)), loc), log(S(exp(a[i]))/n)),
    right("shrinkage_factor", "", ArgMin((1 - w)**2*u**2 + w**2*x, w), u**2/(u**2 + x)),
    right("mean_field_factor", "",
          ArgMax(log(2*pi*x)/2 - beta*((loc - u)**2 + x)/2, loc, x), Tuple(u, 1/beta)),
    not_ge("square_with_a_margin", u**2 + 1, 2*u + Rational(1, 1000)),
    not_ge("one_less_x_too_far", 1 - x, exp(-2*x), x <= Rational(4, 5)),
    not_ge("upper_chernoff_with_a_half",
           (1 + delta)*log(1 + delta) - delta, delta**2/2, delta <= 1),
    not_ge("upper_chernoff_for_any_delta", (1 + delta)*log(1 + delta) - delta, delta**2/3),
    not_ge("step_size_too_long", eta*(1 - L*eta/2)*u**2, eta*u**2/2, eta <= 2/L),
    not_ge("cubes_of_any_sign", u**3 + v**3, u**2*v + u*v**2),
    not_ge("inverse_squares_below_1_6", Rational(8, 5), S(1/i**2)),
    not_ge("second_moment_without_a_reference", S(pi_[i]**2/ref[i]), 1, policy),
    not_ge("alpha_coefficient_past_one",
           1, S(pi_[i]**gamma*ref[i]**(1 - gamma)), policy, reference),
    not_ge("regularised_policy_without_beta", log(S(ref[i]*exp(reward[i]/beta))),
           S(pi_[i]*reward[i]) - beta*S(pi_[i]*log(pi_[i]/ref[i])), policy, reference),
    not_ge("squares_below_square_of_any_sign", S(a[i])**2, S(a[i]**2)),
    not_gt("sum_times_inverses_strictly", S(c[i])*S(1/c[i]), n**2, n > 1),
    not_gt("exp_above_e_x_strictly", exp(u), exp(1)*u),
    wrong("proximal_step_uphill", "", ArgMin(v*(w - u) + (w - u)**2/(2*eta), w), u + eta*v),
    wrong("linex_forecast_as_the_mean", "",
          ArgMin(S(exp(a[i] - loc) - (a[i] - loc)), loc), S(a[i])/n),
    wrong("mean_field_with_a_deviation", "",
          ArgMax(log(2*pi*x)/2 - beta*((loc - u)**2 + x)/2, loc, x), Tuple(u, 1/sqrt(beta))),
]
