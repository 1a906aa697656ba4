"""Integrals and series, as papers and textbooks print them.

An integral or a series must converge for its side to be defined, unless it is one of an unknown
function: then the step is about those functions for which it does.
"""

# One name or argument a line would bury the formulas.
# ruff: noqa: I001, E501
# fmt: off
from sympy import (
    Abs, Derivative, Eq, Function, Integral, Max, Ne, Piecewise, Rational, Subs, Sum, atan, beta,
    binomial, cos, digamma, erf, exp, factorial, gamma, log, oo, pi, sin, sqrt, symbols,
)

from lossproof import ForAll
from tests.corpus.vocabulary import (
    N, a, alpha, b, f, g, h, half, i, k, lam, laplace, m, mu, normal, nu, poisson, q, r, right,
    rows, s, sigma, sigmoid, tau, theta, w, wrong,
)

x, z = symbols("x z", real=True)
p = Function("p", positive=True)
line, ray, unit, counts = (x, -oo, oo), (x, 0, oo), (x, 0, 1), (k, 0, oo)

gauss, other, standard = normal(x, mu, sigma), normal(x, a, tau), normal(x, 0, 1)
gamma_law = lam**alpha * x ** (alpha - 1) * exp(-lam * x) / gamma(alpha)
beta_law = x ** (r - 1) * (1 - x) ** (s - 1) / beta(r, s)
student = gamma((nu + 1) / 2) / (sqrt(nu * pi) * gamma(nu / 2)) * (1 + x**2 / nu) ** (-(nu + 1) / 2)
lognormal = normal(log(x), mu, sigma) / x
pareto = alpha * s**alpha / x ** (alpha + 1)
cauchy = 1 / (pi * s * (1 + ((x - mu) / s) ** 2))
failures = gamma(k + r) / (factorial(k) * gamma(r)) * q**k * (1 - q) ** r
kl = log(tau / sigma) + (sigma**2 + (mu - a) ** 2) / (2 * tau**2)
normalised = Eq(Integral(p(x), line), 1)


def cdf(at):
    return (1 + erf(at / sqrt(2))) / 2


def d(value, by=x):
    return Derivative(value, by)


CLAIMS = [
    right("gaussian_mass", "The normal density has mass 1.", Integral(gauss, line), 1),
    right("gaussian_second_moment", "Mean squared plus variance.", Integral(x**2 * gauss, line), mu**2 + sigma**2),
    right("gaussian_kurtosis", "The fourth central moment.", Integral((x - mu) ** 4 * gauss, line), 3 * sigma**4),
    right("gaussian_mgf", "Complete the square.", Integral(exp(a * x) * gauss, line), exp(a * mu + a**2 * sigma**2 / 2)),
    right("gaussian_entropy", "Differential entropy.", -Integral(gauss * log(gauss), line), log(2 * pi * exp(1) * sigma**2) / 2),
    right("gaussian_kl", "Between two normals.", Integral(gauss * log(gauss / other), line), kl - half),
    right("gaussian_convolution", "Variances add.", Integral(normal(b, x, s) * gauss, line), normal(b, mu, sqrt(s**2 + sigma**2))),
    right("gaussian_absolute", "The half-normal mean.", Integral(Abs(x - mu) * gauss, line), sigma * sqrt(2 / pi)),
    right("gaussian_cdf", "By erf.", Integral(gauss, (x, -oo, b)), cdf((b - mu) / sigma)),
    right("gaussian_tail_mean", "The density is its own antiderivative here.", Integral(x * standard, (x, b, oo)), normal(b, 0, 1)),
    right("expected_improvement", "The mean of a rectified normal.", Integral(Max(x, 0) * gauss, line), mu * cdf(mu / sigma) + sigma * normal(mu / sigma, 0, 1)),
    right("gaussian_in_the_plane", "A product of two.", Integral(exp(-(x**2 + z**2) / 2), line, (z, -oo, oo)), 2 * pi),
    right("gaussian_chain", "Total variance.", Integral(x**2 * normal(x, z, s) * normal(z, 0, sigma), line, (z, -oo, oo)), s**2 + sigma**2),
    wrong("gaussian_without_root", "The constant is √(2π) σ.", Integral(exp(-(x**2) / (2 * sigma**2)), line), sqrt(2 * pi) * sigma**2),
    wrong("gaussian_kl_without_half", "The -1/2 is lost.", Integral(gauss * log(gauss / other), line), kl),
    wrong("gaussian_mgf_without_half", "The variance term is halved.", Integral(exp(a * x) * gauss, line), exp(a * mu + a**2 * sigma**2)),
    wrong("gaussian_any_precision", "It diverges unless a > 0.", Integral(exp(-a * x**2), line), sqrt(pi / Abs(a)), Ne(a, 0)),
    wrong("gaussian_chi_square", "It diverges for σ² ≥ 2.", Integral(normal(x, 0, sigma) ** 2 / standard, line), 1 / (sigma * sqrt(Abs(2 - sigma**2))), Ne(sigma**2, 2)),
    wrong("gaussian_half_line", "Only if μ = 0.", Integral(gauss, ray), half),
    wrong("gaussian_scales_add", "Variances add, not scales.", Integral(normal(b, x, s) * gauss, line), normal(b, mu, s + sigma)),
    right("gamma_function", "Euler's integral.", Integral(x ** (s - 1) * exp(-x), ray), gamma(s)),
    right("factorial_integral", "With a rate.", Integral(x**N * exp(-lam * x), ray), factorial(N) / lam ** (N + 1)),
    right("gamma_variance", "Shape over rate squared.", Integral((x - alpha / lam) ** 2 * gamma_law, ray), alpha / lam**2),
    right("gamma_log_mean", "As variational Bayes needs it.", Integral(log(x) * gamma_law, ray), digamma(alpha) - log(lam)),
    right("gamma_mgf", "Below the rate.", Integral(exp(a * x) * gamma_law, ray), (lam / (lam - a)) ** alpha, a < lam),
    right("gamma_poisson", "The negative binomial as a mixture.", Integral(poisson(m, x) * gamma_law, ray), gamma(m + alpha) / (factorial(m) * gamma(alpha)) * lam**alpha / (lam + 1) ** (m + alpha)),
    right("inverse_gamma_mass", "Substitute 1/x.", Integral(x ** (-alpha - 1) * exp(-s / x), ray), gamma(alpha) / s**alpha),
    right("weibull_mean", "Substitute the power.", Integral(x * r / s * (x / s) ** (r - 1) * exp(-((x / s) ** r)), ray), s * gamma(1 + 1 / r)),
    right("rayleigh_mean", "A half-line Gaussian moment.", Integral(x**2 / sigma**2 * exp(-(x**2) / (2 * sigma**2)), ray), sigma * sqrt(pi / 2)),
    right("exponential_survival", "The tail.", Integral(lam * exp(-lam * x), (x, s, oo)), exp(-lam * s)),
    right("exponential_kl", "Between two rates.", Integral(lam * exp(-lam * x) * log(lam * exp(-lam * x) / (r * exp(-r * x))), ray), log(lam / r) + r / lam - 1),
    right("laplace_variance", "Split at the median.", Integral((x - mu) ** 2 * laplace(x, mu, s), line), 2 * s**2),
    wrong("gamma_off_by_one", "It is Γ(s + 1).", Integral(x**s * exp(-x), ray), gamma(s)),
    wrong("gamma_scale_for_rate", "The mean is α/λ.", Integral(x * gamma_law, ray), alpha * lam),
    wrong("gamma_inverse_mean", "It diverges for α < 1.", Integral(gamma_law / x, ray), lam / (alpha - 1), Ne(alpha, 1)),
    wrong("exponential_mgf_everywhere", "It diverges above the rate.", Integral(exp(a * x) * lam * exp(-lam * x), ray), lam / (lam - a), Ne(a, lam)),
    wrong("laplace_variance_halved", "It is 2s².", Integral((x - mu) ** 2 * laplace(x, mu, s), line), s**2),
    right("beta_function", "Euler's other integral.", Integral(x ** (r - 1) * (1 - x) ** (s - 1), unit), gamma(r) * gamma(s) / gamma(r + s)),
    right("beta_mean", "One step of Γ.", Integral(x * beta_law, unit), r / (r + s)),
    right("beta_log_mean", "As in topic models.", Integral(log(x) * beta_law, unit), digamma(r) - digamma(r + s)),
    right("bayes_billiards", "Every count is as likely.", Integral(binomial(N, m) * x**m * (1 - x) ** (N - m), unit), 1 / (N + 1), m <= N),
    right("student_mass", "A beta integral.", Integral(student, line), 1),
    right("student_variance", "Above two degrees of freedom.", Integral(x**2 * student, line), nu / (nu - 2), nu > 2),
    right("cauchy_mass", "By atan.", Integral(cauchy, line), 1),
    right("pareto_mean", "For a light enough tail.", Integral(x * pareto, (x, s, oo)), alpha * s / (alpha - 1), alpha > 1),
    right("lognormal_mean", "Substitute the log.", Integral(x * lognormal, ray), exp(mu + sigma**2 / 2)),
    right("logistic_cdf", "The sigmoid's slope.", Integral(sigmoid(x) * (1 - sigmoid(x)), (x, -oo, b)), sigmoid(b)),
    right("gumbel_mass", "Substitute exp(-x).", Integral(exp(-x - exp(-x)), line), 1),
    wrong("beta_mode_for_mean", "That is the mode.", Integral(x * beta_law, unit), (r - 1) / (r + s - 2), r > 1, s > 1),
    wrong("student_variance_heavy", "It diverges for ν < 2.", Integral(x**2 * student, line), nu / (nu - 2), nu > 1, Ne(nu, 2)),
    wrong("cauchy_mean", "Symmetry does not make it converge.", Integral(x * cauchy, line), mu),
    wrong("pareto_mean_heavy", "It diverges for α < 1.", Integral(x * pareto, (x, s, oo)), alpha * s / (alpha - 1), Ne(alpha, 1)),
    wrong("lognormal_median", "That is the median.", Integral(x * lognormal, ray), exp(mu)),
    right("uniform_variance", "A polynomial.", Integral((x - (a + b) / 2) ** 2 / (b - a), (x, a, b)), (b - a) ** 2 / 12, a < b),
    right("power_rule", "Singular at 0 for s < 1.", Integral(x ** (s - 1), (x, 0, r)), r**s / s),
    right("log_as_area", "For either order of the ends.", Integral(1 / x, (x, 1, s)), log(s)),
    right("log_from_zero", "An integrable singularity.", Integral(log(x), unit), -1),
    right("x_log_x", "By parts.", Integral(x * log(x), (x, 1, s)), s**2 * log(s) / 2 - s**2 / 4 + Rational(1, 4)),
    right("x_exp_x", "By parts.", Integral(x * exp(-x), (x, 0, b)), 1 - (1 + b) * exp(-b)),
    right("softplus_as_area", "Under the sigmoid.", Integral(sigmoid(x), (x, a, b)), log(1 + exp(b)) - log(1 + exp(a))),
    right("arctangent", "The usual one.", Integral(1 / (1 + x**2), (x, 0, b)), atan(b)),
    right("sine_squared", "Over a period.", Integral(sin(x) ** 2, (x, 0, 2 * pi)), pi),
    right("damped_cosine", "A Laplace transform.", Integral(exp(-s * x) * cos(b * x), ray), s / (s**2 + b**2)),
    right("poisson_quasi_deviance", "The variance function is the mean.", Integral((r - x) / x, (x, s, r)), r * log(r / s) - (r - s)),
    right("uniform_absolute", "Split at the kink.", Integral(Abs(x - q), unit), q**2 - q + half, q < 1),
    right("uniform_support", "A density that is zero outside.", Integral(x * Piecewise((1 / s, (x >= 0) & (x <= s)), (0, True)), line), s / 2),
    right("triangle", "The inner range moves.", Integral(x * z, (z, 0, x), unit), Rational(1, 8)),
    wrong("across_a_pole", "The antiderivative jumps at 0.", Integral(1 / x**2, (x, -1, 1)), -2),
    wrong("odd_pole", "Only a principal value.", Integral(1 / x, (x, -1, 1)), 0),
    wrong("power_rule_anywhere", "It diverges for a < -1.", Integral(x**a, unit), 1 / (a + 1), Ne(a, -1)),
    wrong("uniform_absolute_outside", "The kink may lie outside.", Integral(Abs(x - q), unit), q**2 - q + half),
    wrong("by_parts_sign", "The boundary term has the wrong sign.", Integral(x * exp(-x), (x, 0, b)), 1 + (b - 1) * exp(-b)),
    wrong("split_into_divergent", "Each part diverges.", Integral(1 / x - 1 / (x + 1), (x, 1, oo)), Integral(1 / x, (x, 1, oo)) - Integral(1 / (x + 1), (x, 1, oo))),
    wrong("frullani_cancels", "Rescaling two divergent parts loses log 2.", Integral((exp(-x) - exp(-2 * x)) / x, ray), 0),
    right("linearity", "Of unknown functions.", Integral(a * f(x) + b * g(x), line), a * Integral(f(x), line) + b * Integral(g(x), line)),
    right("adjacent_ranges", "They join.", Integral(f(x), (x, a, mu)) + Integral(f(x), (x, mu, b)), Integral(f(x), (x, a, b))),
    right("reversed_range", "It changes sign.", Integral(f(x), (x, a, b)), -Integral(f(x), (x, b, a))),
    right("reparameterisation", "x = μ + σz.", Integral(f(x) * gauss, line), Integral(f(mu + sigma * z) * normal(z, 0, 1), (z, -oo, oo))),
    right("substitution", "u = x².", Integral(2 * x * f(x**2), (x, 0, b)), Integral(f(z), (z, 0, b**2))),
    right("fundamental_theorem", "Of calculus.", Integral(d(f(x)), (x, a, b)), f(b) - f(a)),
    right("by_parts", "On a finite range.", Integral(f(x) * d(g(x)), (x, a, b)), f(b) * g(b) - f(a) * g(a) - Integral(d(f(x)) * g(x), (x, a, b))),
    right("stein", "Stein's lemma.", Integral(x * f(x) * standard, line), Integral(d(f(x)) * standard, line)),
    right("importance_weights", "The proposal cancels.", Integral(f(x) * p(x) / h(x) * h(x), line), Integral(f(x) * p(x), line)),
    right("variance_shortcut", "For any density.", Integral((x - mu) ** 2 * p(x), line), Integral(x**2 * p(x), line) - mu**2, normalised, Eq(Integral(x * p(x), line), mu)),
    right("kl_as_entropies", "Cross-entropy less entropy.", Integral(p(x) * log(p(x) / h(x)), line), Integral(p(x) * log(p(x)), line) - Integral(p(x) * log(h(x)), line)),
    right("sum_under_integral", "A mixture.", Integral(Sum(w[i] * f(x, i), rows), line), Sum(w[i] * Integral(f(x, i), line), rows)),
    right("square_is_not_negative", "Monotonicity.", Integral((f(x) - g(x)) ** 2 * p(x), line), 0, relation=">="),
    right("triangle_inequality", "Monotonicity.", Integral(f(x), unit), Integral(Abs(f(x)), unit), relation="<="),
    right("gibbs", "log u ≤ u - 1.", Integral(p(x) * log(p(x) / h(x)), line), 0, normalised, Eq(Integral(h(x), line), 1), relation=">="),
    right("under_the_sign", "Differentiate the integrand.", d(Integral(f(x, theta) * p(x), line), theta), Integral(d(f(x, theta), theta) * p(x), line)),
    right("score_function", "The log-derivative trick.", d(Integral(f(x) * h(x, theta), line), theta), Integral(f(x) * h(x, theta) * d(log(h(x, theta)), theta), line)),
    right("moving_limit", "Leibniz's rule.", d(Integral(f(x), (x, 0, theta**2)), theta), 2 * theta * f(theta**2)),
    right("log_partition_slope", "It is minus the mean.", d(log(Integral(exp(-lam * x), ray)), lam), -1 / lam),
    wrong("product_of_integrals", "Integrals are not multiplicative.", Integral(f(x) * g(x), unit), Integral(f(x), unit) * Integral(g(x), unit)),
    wrong("lost_jacobian", "The factor σ is missing.", Integral(f(x), line), Integral(f(mu + sigma * z), (z, -oo, oo))),
    wrong("jacobian_sign", "It is |a|.", Integral(f(a * x), line), Integral(f(x), line) / a, Ne(a, 0)),
    wrong("by_parts_without_ends", "The boundary term is missing.", Integral(f(x) * d(g(x)), unit), -Integral(d(f(x)) * g(x), unit)),
    wrong("constant_without_mass", "p is not said to be normalised.", Integral((f(x) + a) * p(x), line), Integral(f(x) * p(x), line) + a),
    wrong("log_through_integral", "Only an inequality.", log(Integral(h(x) * p(x), line)), Integral(log(h(x)) * p(x), line), normalised),
    wrong("square_on_any_range", "The range may be reversed.", Integral(f(x) ** 2, (x, a, b)), 0, relation=">="),
    wrong("limit_held_fixed", "The moving end adds a term.", d(Integral(f(x, theta), (x, 0, theta)), theta), Integral(d(f(x, theta), theta), (x, 0, theta))),
    right("geometric_series", "Inside the unit interval.", Sum(a**k, counts), 1 / (1 - a), Abs(a) < 1),
    right("discounted_tail", "From step N on.", Sum(q**k, (k, N, oo)), q**N / (1 - q), q < 1),
    right("geometric_mean", "Trials until a success.", Sum(k * (1 - q) ** (k - 1) * q, (k, 1, oo)), 1 / q, q < 1),
    right("exponential_series", "For any real.", Sum(a**k / factorial(k), counts), exp(a)),
    right("poisson_variance", "It is the rate.", Sum((k - lam) ** 2 * poisson(k, lam), counts), lam),
    right("poisson_mgf", "The exponential series again.", Sum(exp(a * k) * poisson(k, lam), counts), exp(lam * (exp(a) - 1))),
    right("negative_binomial_mass", "The binomial series.", Sum(failures, counts), 1, q < 1),
    right("negative_binomial_mean", "Shift r by one.", Sum(k * failures, counts), r * q / (1 - q), q < 1),
    right("bellman", "Peel off the first reward.", Sum(q**k * w[k], counts), w[0] + q * Sum(q**k * w[k + 1], counts), q < 1),
    wrong("geometric_anywhere", "It diverges for q > 1.", Sum(q**k, counts), 1 / (1 - q), Ne(q, 1)),
    wrong("geometric_from_one", "The first term is q.", Sum(q**k, (k, 1, oo)), 1 / (1 - q), q < 1),
    wrong("poisson_second_moment", "It is λ² + λ.", Sum(k**2 * poisson(k, lam), counts), lam**2),
    wrong("negative_binomial_swapped", "The other convention's mean.", Sum(k * failures, counts), r * (1 - q) / q, q < 1),
    wrong("harmonic_cancels", "Both series diverge.", Sum(1 / k, (k, 1, oo)) - Sum(1 / (k + 1), (k, 1, oo)), 1),
    right("uniform_entropy", "A constant.", -Integral(log(1 / (b - a)) / (b - a), (x, a, b)), log(b - a), a < b),
    right("gamma_entropy", "With digamma.", -Integral(gamma_law * log(gamma_law), ray), alpha - log(lam) + log(gamma(alpha)) + (1 - alpha) * digamma(alpha)),
    right("beta_variance", "Two steps of Γ.", Integral((x - r / (r + s)) ** 2 * beta_law, unit), r * s / ((r + s) ** 2 * (r + s + 1))),
    right("laplace_absolute_error", "Two kinks in either order.", Integral(Abs(x - a) * laplace(x, mu, s), line), Abs(mu - a) + s * exp(-Abs(mu - a) / s)),
    right("bhattacharyya", "A root of a product.", Integral(sqrt(gauss * normal(x, a, sigma)), line), exp(-((mu - a) ** 2) / (8 * sigma**2))),
    right("fisher_information", "A derivative inside.", Integral(d(log(gauss), mu) ** 2 * gauss, line), 1 / sigma**2),
    right("student_as_mixture", "Over the precision.", Integral(sqrt(x / (2 * pi)) * exp(-x * b**2 / 2) * gamma_law, ray), lam**alpha * gamma(alpha + half) / (gamma(alpha) * sqrt(2 * pi) * (lam + b**2 / 2) ** (alpha + half))),
    right("logistic_mass", "With a location and a scale.", Integral(exp(-(x - mu) / s) / (s * (1 + exp(-(x - mu) / s)) ** 2), line), 1),
    right("gumbel_cdf", "Substitute exp(-x).", Integral(exp(-x - exp(-x)), (x, -oo, b)), exp(-exp(-b))),
    right("weibull_cdf", "Singular at 0 for r < 1.", Integral(r * x ** (r - 1) * exp(-(x**r)), (x, 0, s)), 1 - exp(-(s**r))),
    right("cauchy_cdf", "By atan.", Integral(cauchy, (x, -oo, b)), half + atan((b - mu) / s) / pi),
    right("generalised_normal", "A power of a distance.", Integral(exp(-Abs(x / s) ** r), line), 2 * s * gamma(1 / r) / r),
    right("chi_square_mean", "Half-integer shapes.", Integral(x ** (N * half) * exp(-x / 2) / (2 ** (N * half) * gamma(N * half)), ray), N),
    right("kumaraswamy_mass", "Substitute the power.", Integral(r * s * x ** (r - 1) * (1 - x**r) ** (s - 1), unit), 1),
    right("quarter_circle", "A beta integral in x².", Integral(sqrt(1 - x**2), unit), pi / 4),
    right("partial_fractions", "Two poles.", Integral(1 / (x * (x + 1)), (x, 1, oo)), log(2)),
    right("log_odds", "Two poles.", Integral(1 / (x * (1 - x)), (x, half, q)), log(q / (1 - q)), q < 1),
    right("binary_entropy_area", "Singular slopes at both ends.", -Integral(x * log(x) + (1 - x) * log(1 - x), unit), half),
    right("pinball_under_uniform", "A kink inside.", Integral(Max(tau * (x - q), (tau - 1) * (x - q)), unit), tau * (1 - q) ** 2 / 2 + (1 - tau) * q**2 / 2, q < 1),
    right("exponential_race", "One comes before the other.", Integral(lam * exp(-lam * x) * r * exp(-r * z), (z, x, oo), ray), lam / (lam + r)),
    right("crps_of_a_point", "A squared step.", Integral((Piecewise((1, x >= a), (0, True)) - Piecewise((1, x >= b), (0, True))) ** 2, line), Abs(a - b)),
    right("even_function", "Fold the range.", Integral(f(x**2), (x, -s, s)), 2 * Integral(f(x**2), (x, 0, s))),
    right("split_at_the_median", "The kink of an unknown integrand.", Integral(Abs(x - a) * p(x), line), Integral((a - x) * p(x), (x, -oo, a)) + Integral((x - a) * p(x), (x, a, oo))),
    right("median_condition", "The kink moves.", d(Integral(Abs(x - theta) * p(x), line), theta), Integral(p(x), (x, -oo, theta)) - Integral(p(x), (x, theta, oo))),
    right("complement", "The two tails make the whole.", Integral(p(x), (x, a, oo)), 1 - Integral(p(x), (x, -oo, a)), normalised),
    right("squared_error_slope", "Under the sign.", d(Integral((x - theta) ** 2 * p(x), line), theta), 2 * theta - 2 * Integral(x * p(x), line), normalised),
    right("order_of_integration", "Both converge absolutely.", Integral(f(x) * g(z), line, (z, -oo, oo)), Integral(f(x), line) * Integral(g(z), (z, -oo, oo))),
    right("fubini", "The order does not matter.", Integral(f(x, z) * h(x, z), line, (z, -oo, oo)), Integral(f(x, z) * h(x, z), (z, -oo, oo), line)),
    right("tower", "Integrate the joint density either way.", Integral(p(z) * Integral(f(x) * h(x, z), line), (z, -oo, oo)), Integral(f(x) * Integral(h(x, z) * p(z), (z, -oo, oo)), line)),
    right("mass_stays_one", "So the score has mean 0.", d(Integral(h(x, theta), line), theta), 0, ForAll(theta, Eq(Integral(h(x, theta), line), 1))),
    right("natural_power", "Whatever the signs of the ends.", Integral(x**m, (x, a, b)), (b ** (m + 1) - a ** (m + 1)) / (m + 1)),
    right("along_a_segment", "As integrated gradients use it.", Integral(d(f(a + x * (b - a))), unit), f(b) - f(a)),
    wrong("mass_one_at_one_point", "It is 1 only at this θ.", d(Integral(h(x, theta), line), theta), 0, Eq(Integral(h(x, a), line), 1)),
    right("odd_integrand", "By symmetry.", Integral(x * f(x**2), line), 0),
    right("markov", "Markov's inequality.", s * Integral(p(x), (x, s, oo)), Integral(x * p(x), ray), relation="<="),
    right("log_substitution", "x = exp z.", Integral(f(x), ray), Integral(f(exp(z)) * exp(z), (z, -oo, oo))),
    right("constant_in_a_loss", "The mass is 1.", Integral((f(x) + a) * p(x), line), Integral(f(x) * p(x), line) + a, normalised),
    right("no_closed_form", "A bell times a bounded function.", Integral(sigmoid(x) * standard, line) + Integral(sigmoid(-x) * standard, line), 1),
    right("softplus_difference", "softplus(x) - softplus(-x) = x.", Integral((log(1 + exp(x)) - log(1 + exp(-x))) * gauss, line), mu),
    right("gaussian_cosine", "The characteristic function.", Integral(cos(b * x) * standard, line), exp(-(b**2) / 2)),
    right("log_series", "Mercator's.", Sum(q**k / k, (k, 1, oo)), -log(1 - q), q < 1),
    right("poisson_reciprocal", "Shift the factorial.", Sum(poisson(k, lam) / (k + 1), counts), (1 - exp(-lam)) / lam),
    right("truncated_poisson", "Without the zero.", Sum(k * poisson(k, lam) / (1 - exp(-lam)), (k, 1, oo)), lam / (1 - exp(-lam))),
    right("lambda_return_weights", "They add up to 1.", (1 - q) * Sum(q ** (k - 1), (k, 1, oo)), 1, q < 1),
    right("geometric_entropy", "A log of a power.", -Sum(q * (1 - q) ** k * log(q * (1 - q) ** k), counts), (-(1 - q) * log(1 - q) - q * log(q)) / q, q < 1),
    right("autoregressive_variance", "The ratio is a square.", Sum(a ** (2 * k) * sigma**2, counts), sigma**2 / (1 - a**2), Abs(a) < 1),
    right("binomial_series", "With a binomial coefficient.", Sum(binomial(k + N - 1, k) * q**k, counts), (1 - q) ** -N, q < 1),
    right("telescoping_series", "Partial fractions.", Sum(1 / (k * (k + 1)), (k, 1, oo)), 1),
    right("bounded_return", "Rewards of at most s.", Sum(q**k * w[k], counts), s / (1 - q), q < 1, w[i] <= s, relation="<="),
    wrong("grandi", "It does not converge.", Sum((-1) ** k, counts), half),
    wrong("bellman_without_discount", "The factor q is lost.", Sum(q**k * w[k], counts), w[0] + Sum(q**k * w[k + 1], counts), q < 1),
    wrong("never_converges", "No function makes this converge.", Integral(1 + f(x) ** 2, ray), 1 + Integral(1 + f(x + 1) ** 2 , ray) + Integral(f(x) ** 2, unit)),
    wrong("derivative_does_not_pass", "The integral is θ, so its slope is 1 at 0 too.", Subs(d(Integral(theta**3 * exp(-(theta**2) * x), ray), theta), theta, 0), 0),
]

GAPS = {
    "bounded_return", "derivative_does_not_pass", "gaussian_cosine", "markov",
    "mass_one_at_one_point", "never_converges", "quarter_circle", "telescoping_series",
}
