"""Sums, products, gradients and rankings from regression, ranking, survival and optimisation.

Model-labelled. It was written after the search was finished, and nothing is tuned to it.
"""

# ruff: noqa: I001, E501
# fmt: off
from sympy import (
    Abs, Derivative, Eq, Max, Min, Ne, Product, Sum, binomial, exp, factorial, gamma, log, pi,
    sqrt, tanh,
)

from lossproof import ArgMax, ArgMin, logsumexp, sigmoid, softplus
from tests.corpus.vocabulary import (
    K, N, a, alpha, b, c, classes, f, h, half, i, j, k, lam, mean, mu, n, normal, p, q, r, right,
    rho, rows, s, sigma, t, tau, theta, u, w, wrong, x, y, z,
)

D = Derivative
fit, rate = f(x[i], theta), h(x[i], theta)
slope = Sum((x[j] - mean(x))*(y[j] - mean(y)), (j, 1, N))
share = exp(z[c]/tau)/Sum(exp(z[k]/tau), classes)
weibull = alpha/s*(p[i]/s)**(alpha - 1)*exp(-(p[i]/s)**alpha)
gumbel = exp(-(y[i] - fit)/s - exp(-(y[i] - fit)/s))/s
inverse_gaussian = sqrt(lam/(2*pi*p[i]**3))*exp(-lam*(p[i] - rate)**2/(2*rate**2*p[i]))


def S(term):
    return Sum(term, rows)


def P(term):
    return Product(term, rows)


CLAIMS = [
    right("centring_one_factor_is_enough", "", S((x[i] - mean(x))*y[i]), slope),
    right("weighted_scatter", "", S(u[i]*(y[i] - a)**2), S(u[i]*y[i]**2) - 2*a*S(u[i]*y[i]) + a**2*S(u[i])),
    right("running_mean", "", Sum(x[i], (i, 1, N + 1))/(N + 1), mean(x) + (x[N + 1] - mean(x))/(N + 1)),
    right("pairwise_distances", "", Sum((x[i] - x[j])**2, (j, 1, N), rows), 2*N*S((x[i] - mean(x))**2)),
    right("adam_bias", "", (1 - r)*Sum(r**(N - i), rows), 1 - r**N),
    right("precision_weighted_mean", "", (a - mu)**2/q + (b - mu)**2/r, (1/q + 1/r)*(mu - (a*r + b*q)/(q + r))**2 + (a - b)**2/(q + r)),
    right("logistic_loss_from_logits", "", -a*log(sigmoid(b)) - (1 - a)*log(1 - sigmoid(b)), Max(b, 0) - a*b + log(1 + exp(-Abs(b)))),
    right("tanh_by_sigmoid", "", tanh(a/2), 2*sigmoid(a) - 1),
    right("ranknet_is_a_softmax_of_two", "", softplus(b - a), logsumexp(a, b) - a),
    right("swish_slope", "", D(a*sigmoid(s*a), a), s*a*sigmoid(s*a) + sigmoid(s*a)*(1 - s*a*sigmoid(s*a))),
    right("temperature_gradient", "", D(-log(share), tau), (z[c] - Sum(z[j]*exp(z[j]/tau), (j, 1, K))/Sum(exp(z[k]/tau), classes))/tau**2),
    right("focal_slope", "", D(-(1 - q)**alpha*log(q), q), alpha*(1 - q)**(alpha - 1)*log(q) - (1 - q)**alpha/q, q < 1),
    right("dice_gradient", "", D(2*S(p[i]*u[i])/(S(p[i]) + S(u[i])), p[c]), 2*(u[c]*(S(p[i]) + S(u[i])) - S(p[i]*u[i]))/(S(p[i]) + S(u[i]))**2, c <= N),
    right("weibull_log_likelihood", "", log(P(weibull)), N*log(alpha) - N*alpha*log(s) + (alpha - 1)*S(log(p[i])) - S(p[i]**alpha)/s**alpha),
    right("weibull_score", "", D(S(log(weibull)), s), alpha/s*(S((p[i]/s)**alpha) - N)),
    right("pareto_likelihood", "", P(alpha*s**alpha/p[i]**(alpha + 1)), alpha**N*s**(N*alpha)*P(p[i])**(-alpha - 1)),
    right("gamma_poisson_kernel", "", P(lam**n[i]*exp(-lam))*lam**(alpha - 1)*exp(-r*lam), lam**(alpha + S(n[i]) - 1)*exp(-(r + N)*lam)),
    right("negative_binomial_coefficient", "", binomial(c + K - 1, c), gamma(c + K)/(factorial(c)*gamma(K))),
    right("pinball_by_its_size", "", Max(q*a, (q - 1)*a), Abs(a)/2 + (q - half)*a),
    right("clipping", "", Min(Max(a, -s), s), (Abs(a + s) - Abs(a - s))/2),
    right("smoothed_labels", "", -Sum(((1 - q)*w[k] + q/K)*z[k], classes), -(1 - q)*Sum(w[k]*z[k], classes) - q/K*Sum(z[k], classes)),
    right("bivariate_normal_exponent", "", (a**2 - 2*rho*a*b + b**2)/(1 - rho**2), a**2 + (b - rho*a)**2/(1 - rho**2), rho > -1, rho < 1),
    right("brier_by_classes", "", Sum((p[k] - t[k])**2, classes), Sum(p[k]**2, classes) - 2*Sum(p[k]*t[k], classes) + 1, t[k] <= 1, Eq(Sum(t[k], classes), 1)),
    right("likelihood_ratio_of_two_means", "", log(P(normal(y[i], a, sigma))/P(normal(y[i], b, sigma))), N*(a - b)*(mean(y) - (a + b)/2)/sigma**2),
    right("summation_by_parts", "", S(x[i]*(y[i + 1] - y[i])), x[N + 1]*y[N + 1] - x[1]*y[1] - S(y[i + 1]*(x[i + 1] - x[i]))),
    right("gumbel_loss", "", ArgMax(P(gumbel), theta), ArgMin(S(exp((fit - y[i])/s) - fit/s), theta)),
    right("inverse_gaussian_deviance", "", ArgMax(P(inverse_gaussian), theta), ArgMin(S((p[i] - rate)**2/(rate**2*p[i])), theta)),
    right("perplexity", "", ArgMin(P(1/rate)**(1/N), theta), ArgMax(S(log(rate)), theta)),
    right("cauchy_noise", "", ArgMax(P(s/(pi*(s**2 + (y[i] - fit)**2))), theta), ArgMin(S(log(1 + ((y[i] - fit)/s)**2)), theta)),
    right("geometric_counts", "", ArgMax(P(sigmoid(fit)*(1 - sigmoid(fit))**n[i]), theta), ArgMin(S((n[i] + 1)*softplus(fit) - fit), theta)),
    right("aic_with_a_fixed_size", "", ArgMin(N*log((S((y[i] - fit)**2) + q)/N) + 2*K, theta), ArgMin(S((y[i] - fit)**2), theta)),
    right("proximal_step", "", ArgMin(a*(theta - b) + (theta - b)**2/(2*s) + lam*Abs(theta), theta), ArgMin((theta - (b - s*a))**2/2 + s*lam*Abs(theta), theta)),
    right("uplift_ratio", "", (q/(1 - q))/(r/(1 - r)), exp(log(q) - log(r) + log(1 - r) - log(1 - q)), q < 1, r < 1),
    right("leave_one_out_mean", "", y[c] - (S(y[i]) - y[c])/(N - 1), N*(y[c] - mean(y))/(N - 1), Ne(N, 1)),
    right("yeo_johnson_slope", "", D(((q + 1)**a - 1)/a, q), (q + 1)**(a - 1), Ne(a, 0)),
    right("barron_loss_slope", "", D((2 - b)/b*((a**2/(2 - b) + 1)**(b/2) - 1), a), a*(a**2/(2 - b) + 1)**(b/2 - 1), b < 2, Ne(b, 0)),
    wrong("centring_neither_factor", "", S(x[i]*y[i]), slope),
    wrong("running_mean_over_the_old_count", "", Sum(x[i], (i, 1, N + 1))/(N + 1), mean(x) + (x[N + 1] - mean(x))/N),
    wrong("pairwise_distances_counted_once", "", Sum((x[i] - x[j])**2, (j, 1, N), rows), N*S((x[i] - mean(x))**2)),
    wrong("adam_bias_one_step_late", "", (1 - r)*Sum(r**(N - i), rows), 1 - r**(N + 1)),
    wrong("logits_without_their_size", "", softplus(b), Max(b, 0) + log(1 + exp(-b))),
    wrong("tanh_at_the_same_scale", "", tanh(a), 2*sigmoid(a) - 1),
    wrong("swish_slope_without_its_rate", "", D(a*sigmoid(s*a), a), sigmoid(s*a) + a*sigmoid(s*a)*(1 - sigmoid(s*a))),
    wrong("temperature_gradient_over_tau", "", D(-log(share), tau), (z[c] - Sum(z[j]*exp(z[j]/tau), (j, 1, K))/Sum(exp(z[k]/tau), classes))/tau),
    wrong("focal_slope_with_a_sign", "", D(-(1 - q)**alpha*log(q), q), -alpha*(1 - q)**(alpha - 1)*log(q) - (1 - q)**alpha/q, q < 1),
    wrong("dice_gradient_out_of_range", "", D(S(p[i]*u[i]), p[c]), u[c]),
    wrong("weibull_scale_once", "", log(P(weibull)), N*log(alpha) - N*log(s) + (alpha - 1)*S(log(p[i])) - S(p[i]**alpha)/s**alpha),
    wrong("gamma_poisson_rate", "", P(lam**n[i]*exp(-lam))*exp(-r*lam), lam**S(n[i])*exp(-(r + 1)*lam)),
    wrong("pinball_turned_round", "", Max(q*a, (q - 1)*a), Abs(a)/2 + (half - q)*a),
    wrong("clipping_at_any_level", "", Min(Max(a, -b), b), (Abs(a + b) - Abs(a - b))/2),
    wrong("perfect_correlation", "", (a**2 - 2*rho*a*b + b**2)/(1 - rho**2), a**2 + (b - rho*a)**2/(1 - rho**2), rho >= -1, rho <= 1),
    wrong("brier_with_soft_labels", "", Sum((p[k] - u[k])**2, classes), Sum(p[k]**2, classes) - 2*Sum(p[k]*u[k], classes) + 1, Eq(Sum(u[k], classes), 1)),
    wrong("summation_by_parts_unshifted", "", S(x[i]*(y[i + 1] - y[i])), x[N + 1]*y[N + 1] - x[1]*y[1] - S(y[i]*(x[i + 1] - x[i]))),
    wrong("leave_one_out_of_one", "", y[c] - (S(y[i]) - y[c])/(N - 1), N*(y[c] - mean(y))/(N - 1)),
    wrong("gumbel_loss_mirrored", "", ArgMax(P(gumbel), theta), ArgMin(S(exp((y[i] - fit)/s) + fit/s), theta)),
    wrong("inverse_gaussian_unweighted", "", ArgMax(P(inverse_gaussian), theta), ArgMin(S((p[i] - rate)**2/rate**2), theta)),
    wrong("perplexity_by_the_mean_chance", "", ArgMin(P(1/rate)**(1/N), theta), ArgMax(S(rate), theta)),
    wrong("cauchy_log_outside", "", ArgMax(P(1/(1 + (y[i] - mu)**2)), mu), ArgMin(log(1 + S((y[i] - mu)**2)), mu)),
    wrong("proximal_step_unscaled", "", ArgMin(a*(theta - b) + (theta - b)**2/(2*s) + lam*Abs(theta), theta), ArgMin((theta - (b - s*a))**2/2 + lam*Abs(theta), theta)),
    wrong("geometric_counts_off_by_one", "", ArgMax(P(sigmoid(mu)*(1 - sigmoid(mu))**n[i]), mu), ArgMin(S(n[i]*softplus(mu) - mu), mu)),
]
