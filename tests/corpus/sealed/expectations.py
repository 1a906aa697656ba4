"""Moments from reinforcement learning, optimisation, econometrics, finance and signal processing.

Model-labelled. It was written after the search was finished, and nothing is tuned to it.
"""

# ruff: noqa: I001, E501
# fmt: off
from sympy import (
    Abs, Derivative, Eq, Function, IndexedBase, MatrixSymbol, Max, Min, Piecewise, Rational,
    Sum, Trace, exp, log, pi, sqrt, symbols,
)

from lossproof import (
    IID, KL, ArgMin, Bernoulli, Entropy, Exponential, Gamma, Independent, Laplace, Law,
    MutuallyIndependent, Norm, Normal, Poisson, Probability, Random, RandomMatrix, Uniform,
    Covariance as Cov, Expectation as E, Variance as Var,
)
from tests.corpus.vocabulary import right, wrong

i, j = symbols("i j", integer=True)
n, d = symbols("n d", integer=True, positive=True)
c, w, m, beta, x0 = symbols("c w m beta x_0", real=True)
eta, sd, gamma, keep, rate, vol = symbols("eta sigma gamma kappa lambda upsilon", positive=True)
value, policy = symbols("V g", cls=Function, real=True)
reward = IndexedBase("r", real=True)
S, A, G, Score, Grad, Noise = map(Random, ("S", "A", "G", "Psi", "Gamma", "xi"))
X, Y, Z, W, Err = map(Random, ("X", "Y", "Z", "W", "u"))
T, B = Random("T", "continuous"), Random("B", "continuous")
Mask, Count = Random("M", "discrete"), Random("K", "discrete")
rows = (i, 1, n)

batch = Sum(Grad[j], (j, 1, n)) / n
unbiased = IID(Grad[i], i), Eq(E(Grad[i]), m), Eq(Var(Grad[i]), sd**2)
structural = Eq(Y, c + beta * X + Err)
mismeasured = Eq(W, X + Noise), Eq(Y, beta * X + Err), Independent(Noise, (X, Err)), Independent(X, Err)
dropout = Law(Mask[i], Bernoulli(keep)), IID(Mask[i], i), keep < 1
F, H = MatrixSymbol("F", d, d), MatrixSymbol("H", d, d)
P, weights = MatrixSymbol("P", d, d), MatrixSymbol("v", d, 1)
state, shock = RandomMatrix(X, d, 1), RandomMatrix(Noise, d, 1)
probe = IID(Z[i], i), Eq(E(Z[i]), 0), Eq(E(Z[i] ** 2), 1)

CLAIMS = [
    # Reinforcement learning
    right("value_from_action_values", "The tower rule.", E(E(G, (S, A)), S), E(G, S)),
    right("advantage_has_mean_zero", "The tower rule.", E(E(G, (S, A)) - E(G, S), S), 0),
    right("bellman", "Linearity.", E(G, S), E(X, S) + gamma * E(Y, S), Eq(G, X + gamma * Y)),
    right("td_error_splits", "The residual is orthogonal.", E((G - value(S)) ** 2), E((E(G, S) - value(S)) ** 2) + E(Var(G, S))),
    right("baseline_keeps_the_mean", "The score has mean 0.", E(Score * (G - c)), E(Score * G), Eq(E(Score), 0)),
    right("best_baseline", "A parabola in c.", ArgMin(E(Score**2 * (G - c) ** 2), c), E(Score**2 * G) / E(Score**2), E(Score**2) > 0),
    right("score_gradient_is_a_covariance", "The score has mean 0.", E(Score * G), Cov(Score, G), Eq(E(Score), 0)),
    right("maximisation_bias", "Max is convex.", E(Max(X, Y)), E(X), relation=">="),
    right("clipped_objective", "Min is below either.", E(Min(X * G, G)), E(X * G), relation="<="),
    right("discounted_rewards", "Linearity.", E(Sum(gamma**i * X[i], rows)), Sum(gamma**i * reward[i], rows), Eq(E(X[i]), reward[i])),
    right("kl_estimator", "r - 1 - log r is not negative.", E(W - 1 - log(W)), 0, W > 0, relation=">="),
    wrong("baseline_of_the_action", "It must not depend on the action.", E(Score * (G - policy(A))), E(Score * G), Eq(E(Score, S), 0)),
    wrong("double_sampling", "The variance is left.", E((G - value(S)) ** 2), E((E(G, S) - value(S)) ** 2)),
    wrong("max_commutes", "It is larger.", E(Max(X, Y)), Max(E(X), E(Y))),
    wrong("baseline_keeps_the_variance", "That is its purpose.", Var(Score * (G - c)), Var(Score * G), Eq(E(Score), 0)),
    # Stochastic optimisation
    right("batch_second_moment", "Signal plus noise.", E(batch**2), m**2 + sd**2 / n, *unbiased),
    right("descent_in_expectation", "Expand.", E((w - eta * batch) ** 2), (w - eta * m) ** 2 + eta**2 * sd**2 / n, *unbiased),
    right("larger_batches_help", "σ²/n ≤ σ².", Var(batch), Var(Grad[1]), *unbiased, relation="<="),
    right("svrg", "The correction has mean 0.", E(X - Y + E(Y)), E(X)),
    right("variance_below_any_square", "The mean is the best constant.", Var(Grad), E((Grad - c) ** 2), relation="<="),
    right("antithetic_pair", "Half the sum.", Var((X + Y) / 2), (sd**2 + Cov(X, Y)) / 2, Eq(Var(X), sd**2), Eq(Var(Y), sd**2)),
    right("dropout_penalty", "Only the diagonal is left.", Var(Sum(Mask[i] * reward[i], rows) / keep), (1 - keep) / keep * Sum(reward[i] ** 2, rows), *dropout),
    right("input_noise_is_ridge", "The cross term vanishes.", E((Y - w * (X + Noise)) ** 2), E((Y - w * X) ** 2) + w**2 * sd**2, Independent(Noise, (X, Y)), Eq(E(Noise), 0), Eq(E(Noise**2), sd**2)),
    right("normal_equation", "Differentiate under the mean.", Derivative(E((Y - c - w * X) ** 2), c), 2 * (c + w * E(X) - E(Y))),
    wrong("noise_falls_as_a_root", "It falls as 1/n.", Var(batch), sd**2 / sqrt(n), *unbiased),
    wrong("adam_second_moment", "The variance is missing.", E(Grad[1] ** 2), m**2, *unbiased),
    wrong("dropout_keeps_the_square", "It grows by 1/κ.", E((Mask[1] * c / keep) ** 2), c**2, *dropout),
    wrong("inverse_of_an_unbiased", "1/x is convex.", E(1 / W), 1 / m, W > 0, Eq(E(W), m)),
    # Econometrics and finance
    right("instrument", "The instrument is uncorrelated with the error.", Cov(Z, Y) / Cov(Z, X), beta, structural, Eq(Cov(Z, Err), 0), Cov(Z, X) > 0),
    right("omitted_variable", "Bilinearity.", Cov(X, Y) / Var(X), beta + Cov(X, Err) / Var(X), structural, Var(X) > 0),
    right("attenuation", "The noise adds to the variance alone.", Cov(W, Y) / Var(W), beta * Var(X) / (Var(X) + Var(Noise)), *mismeasured, Var(X) > 0),
    right("exogeneity_gives_orthogonality", "The tower rule.", Cov(X, Err), 0, Eq(E(Err, X), 0)),
    right("sandwich_meat", "The tower rule.", E(X**2 * Err**2), sd**2 * E(X**2), Eq(E(Err**2, X), sd**2)),
    right("inverse_propensity", "Condition on the covariates.", E(A * Y / E(A, X)), E(Y), Independent(A, Y, given=X), E(A, X) > 0),
    right("two_assets", "Expand.", Var(w * X + (1 - w) * Y), w**2 * Var(X) + (1 - w) ** 2 * Var(Y) + 2 * w * (1 - w) * Cov(X, Y)),
    right("pricing_kernel", "E[MR] = 1.", E(W) * E(X), 1 - Cov(W, X), Eq(E(W * X), 1)),
    right("put_call_parity", "(x - c)⁺ - (c - x)⁺ = x - c.", E(Max(X - c, 0)) - E(Max(c - X, 0)), E(X) - c),
    right("geometric_motion", "The drift cancels the convexity.", E(x0 * exp(m - vol**2 / 2 + vol * B)), x0 * exp(m), Law(B, Normal(0, 1))),
    right("lognormal_variance", "Two generating functions.", Var(exp(B)), (exp(vol**2) - 1) * exp(2 * m + vol**2), Law(B, Normal(m, vol))),
    wrong("slope_is_causal", "X may be correlated with the error.", Cov(X, Y) / Var(X), beta, structural, Var(X) > 0),
    wrong("no_attenuation", "The slope shrinks.", Cov(W, Y) / Var(W), beta, *mismeasured, Var(X) > 0),
    wrong("orthogonal_is_exogenous", "It is weaker.", E(Err, X), 0, Eq(E(Err), 0), Eq(E(X * Err), 0)),
    wrong("volatilities_add", "Only if perfectly correlated.", sqrt(Var(X + Y)), sqrt(Var(X)) + sqrt(Var(Y))),
    wrong("drift_without_its_correction", "υ²/2 is missing.", E(x0 * exp(m + vol * B)), x0 * exp(m), Law(B, Normal(0, 1))),
    # Signals, queues and information
    right("quantisation_noise", "A twelfth of the step squared.", E(T**2), eta**2 / 12, Law(T, Uniform(-eta / 2, eta / 2))),
    right("laplace_mechanism", "Its mean size is its scale.", E(Abs(T)), eta, Law(T, Laplace(0, eta))),
    right("waiting_for_n", "Independent waits add.", Var(Sum(T[i], rows)), n / rate**2, Law(T[i], Exponential(rate)), MutuallyIndependent(T[i], i)),
    right("factorial_moment", "λ².", E(Count * (Count - 1)), rate**2, Law(Count, Poisson(rate))),
    right("no_arrivals", "The first term.", Probability(Eq(Count, 0)), exp(-rate), Law(Count, Poisson(rate))),
    right("inverse_gamma_mean", "Shift the shape.", E(1 / T), rate / (keep - 1), Law(T, Gamma(keep, rate)), keep > 1),
    right("stein_for_a_cube", "E[B f(B)] = E[f'(B)].", E(B * B**3), E(3 * B**2), Law(B, Normal(0, 1))),
    right("entropy_of_a_wait", "1 - log λ.", Entropy(Exponential(rate)), 1 - log(rate)),
    right("shifted_laplace", "Means differ, scales agree.", KL(Laplace(0, 1), Laplace(eta, 1)), eta + exp(-eta) - 1),
    right("tail_by_fourth_moment", "Markov's inequality.", Probability(eta <= X), E(X**4) / eta**4, relation="<="),
    right("kalman_prediction", "The shock is independent.", Var(F * state + shock), F * P * F.T + Var(shock), Eq(Var(state), P), Independent(X, Noise)),
    right("portfolio_risk", "A variance.", weights.T * Var(state) * weights, 0, relation=">="),
    right("random_projection", "The probe is isotropic.", E(Norm(H * RandomMatrix(Z, d, 1)) ** 2), Trace(H.T * H), *probe),
    wrong("quantisation_by_a_third", "It is a twelfth.", E(T**2), eta**2 / 3, Law(T, Uniform(-eta / 2, eta / 2))),
    wrong("rectified_gaussian", "It is 1/√(2π).", E(Piecewise((B, B > 0), (0, True))), sqrt(2 / pi), Law(B, Normal(0, 1))),
    wrong("median_is_the_mean", "It is skewed.", Probability(1 / rate < T), Rational(1, 2), Law(T, Exponential(rate))),
    wrong("kalman_without_a_transpose", "Fᵀ belongs on the right.", Var(F * state), F * P * F, Eq(Var(state), P)),
    wrong("side_information_hurts", "It cannot.", Entropy(Count, Mask), Entropy(Count), relation=">="),
]
