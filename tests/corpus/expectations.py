"""Expectations, variances and covariances, as textbooks and papers print them."""

from sympy import (
    Abs,
    Derivative,
    Determinant,
    Eq,
    Identity,
    Integral,
    KroneckerDelta,
    MatrixSymbol,
    Ne,
    Product,
    Q,
    Sum,
    Trace,
    ZeroMatrix,
    exp,
    log,
    oo,
    pi,
    sqrt,
    symbols,
)

from lossproof import (
    IID,
    KL,
    ArgMin,
    Bernoulli,
    Beta,
    Binomial,
    Categorical,
    Entropy,
    Exponential,
    Gamma,
    Independent,
    Laplace,
    Law,
    Measure,
    MultivariateNormal,
    MutuallyIndependent,
    Norm,
    Normal,
    Poisson,
    Probability,
    Random,
    RandomMatrix,
    Scalar,
    Uniform,
    p,
)
from lossproof import Covariance as Cov
from lossproof import Expectation as E
from lossproof import Variance as Var
from tests.corpus.vocabulary import (
    K,
    N,
    a,
    alpha,
    b,
    f,
    g,
    half,
    i,
    j,
    k,
    lam,
    mu,
    r,
    rho,
    right,
    rows,
    s,
    sigma,
    tau,
    theta,
    u,
    v,
    w,
    wrong,
)

X, Y, Z, R = map(Random, "XYZR")
U, V = Random("U", "continuous"), Random("V", "continuous")
C, L = Random("C", "discrete"), Random("L", "discrete")
x, y, t = symbols("x y t", real=True)
label = symbols("l", integer=True)
q = Measure("q")

average = Sum(X[j], (j, 1, N)) / N
scatter = Sum((X[i] - average) ** 2, rows)
sample = IID(X[i], i), Eq(E(X[i]), mu), Eq(Var(X[i]), sigma**2)
additive = Eq(Y, f(X) + Z), Eq(E(Z), 0), Eq(Var(Z), sigma**2)
autoregression = Eq(X[label + 1], rho * X[label] + Z[label]), Eq(Var(Z[label]), sigma**2)
apart = Independent(X, Y)
gaussian, standard = Law(U, Normal(mu, sigma)), Law(U, Normal(0, 1))
cauchy = Law(U, 1 / (pi * (1 + U**2)))
white = IID(U[i], i), Law(U[i], Normal(0, sigma))
classes = (k, 1, K)
simplices = Eq(Sum(u[k], classes), 1), Eq(Sum(v[k], classes), 1)

LINEARITY = [
    right("affine_mean", "Linearity.", E(a * X + b), a * E(X) + b),
    right("mean_of_a_sum", "No independence is needed.", E(X + Y), E(X) + E(Y)),
    right("mean_of_a_constant", "The mass is 1.", E(a), a),
    right("centred_mean", "The mean is a constant.", E(X - E(X)), 0),
    right("weighted_sum", "Linearity.", E(Sum(w[i] * X[i], rows)), Sum(w[i] * E(X[i]), rows)),
    right("variance_by_moments", "Expand the square.", Var(X), E(X**2) - E(X) ** 2),
    right("affine_variance", "A shift drops out.", Var(a * X + b), a**2 * Var(X)),
    right("covariance_by_moments", "Expand.", Cov(X, Y), E(X * Y) - E(X) * E(Y)),
    right("covariance_is_symmetric", "Products commute.", Cov(X, Y), Cov(Y, X)),
    right("bilinear", "Expand.", Cov(a * X + Y, b * Z), a * b * Cov(X, Z) + b * Cov(Y, Z)),
    right("variance_of_a_sum", "Expand.", Var(X + Y), Var(X) + Var(Y) + 2 * Cov(X, Y)),
    right(
        "variance_of_a_long_sum",
        "Every pair counts.",
        Var(Sum(X[i], rows)),
        Sum(Cov(X[i], X[j]), rows, (j, 1, N)),
    ),
    right("error_of_an_estimator", "Bias².", E((X - theta) ** 2), Var(X) + (E(X) - theta) ** 2),
    right(
        "third_central_moment",
        "Expand the cube.",
        E((X - E(X)) ** 3),
        E(X**3) - 3 * E(X) * Var(X) - E(X) ** 3,
    ),
    right("standardised", "Scale.", Var((X - E(X)) / sqrt(Var(X))), 1, Var(X) > 0),
    right(
        "control_variate",
        "The best coefficient.",
        Var(X - Cov(X, Y) / Var(Y) * Y),
        Var(X) - Cov(X, Y) ** 2 / Var(Y),
        Var(Y) > 0,
    ),
    right(
        "log_of_a_ratio", "Both are positive.", E(log(R / Y)), E(log(R)) - E(log(Y)), R > 0, Y > 0
    ),
    right(
        "gradient_of_a_risk",
        "Under the mean.",
        Derivative(E((Y - a * X) ** 2), a),
        -2 * E(X * (Y - a * X)),
    ),
    right(
        "risk_ranks_by_bias",
        "The variance is fixed.",
        ArgMin(E((Y - a) ** 2), a),
        ArgMin((a - E(Y)) ** 2, a),
    ),
    right("complement", "Indicators add to 1.", Probability(a < X), 1 - Probability(a >= X)),
    right("indicator_variance", "X is 0 or 1.", Var(X), E(X) * (1 - E(X)), Eq(X**2, X)),
    wrong("mean_of_a_square", "It misses the variance.", E(X**2), E(X) ** 2),
    wrong("unsquared_scale", "The factor is squared.", Var(a * X), a * Var(X)),
    wrong("shifted_variance", "A shift drops out.", Var(X + b), Var(X) + b),
    wrong("variances_add", "They may be correlated.", Var(X + Y), Var(X) + Var(Y)),
    wrong("half_the_cross_term", "A 2 is lost.", Var(X + Y), Var(X) + Var(Y) + Cov(X, Y)),
    wrong("mean_through_a_function", "f is not linear.", E(f(X)), f(E(X))),
    wrong("mean_of_a_ratio", "It is not linear.", E(X / R), E(X) / E(R), R > 0),
    wrong("log_without_a_sign", "R may be negative.", E(log(R**2)), 2 * E(log(R))),
    wrong("variable_is_its_mean", "It varies.", X, E(X)),
]

INDEPENDENCE = [
    right("product_of_independents", "It factors.", E(X * Y), E(X) * E(Y), apart),
    right("functions_stay_independent", "It factors.", E(f(X) * g(Y)), E(f(X)) * E(g(Y)), apart),
    right("difference_of_independents", "Variances add.", Var(X - Y), Var(X) + Var(Y), apart),
    right(
        "variance_of_a_product",
        "Goodman's formula.",
        Var(X * Y),
        Var(X) * Var(Y) + Var(X) * E(Y) ** 2 + Var(Y) * E(X) ** 2,
        apart,
    ),
    right(
        "generating_functions",
        "They multiply.",
        E(exp(t * (X + Y))),
        E(exp(t * X)) * E(exp(t * Y)),
        apart,
    ),
    right(
        "uncorrelated_is_enough",
        "The cross term is 0.",
        Var(X + Y),
        Var(X) + Var(Y),
        Eq(Cov(X, Y), 0),
    ),
    right("sample_mean_is_unbiased", "Linearity.", E(average), mu, *sample),
    right("standard_error", "N equal variances.", Var(average), sigma**2 / N, *sample),
    right("bessel", "One degree of freedom is lost.", E(scatter), (N - 1) * sigma**2, *sample),
    right("monte_carlo", "One distribution.", E(Sum(f(X[i]), rows) / N), E(f(X[1])), IID(X[i], i)),
    right(
        "minibatch_noise",
        "It falls as 1/N.",
        Var(Sum(g(X[i]), rows) / N),
        Var(g(X[1])) / N,
        IID(X[i], i),
    ),
    right(
        "bienayme",
        "Pairwise independence is enough.",
        Var(Sum(w[i] * X[i], rows)),
        Sum(w[i] ** 2 * Var(X[i]), rows),
        Independent(X[i], X[j], where=Ne(i, j)),
    ),
    right(
        "white_noise",
        "The covariances are assumed.",
        Var(Sum(w[i] * Z[i], rows)),
        sigma**2 * Sum(w[i] ** 2, rows),
        Eq(Cov(Z[i], Z[j]), sigma**2 * KroneckerDelta(i, j)),
    ),
    right(
        "correlated_ensemble",
        "The variance of a random forest.",
        Var(average),
        rho * sigma**2 + (1 - rho) * sigma**2 / N,
        Eq(Cov(X[i], X[j]), sigma**2 * (rho + (1 - rho) * KroneckerDelta(i, j))),
    ),
    right(
        "xavier",
        "Fan-in times the two variances.",
        Var(Sum(R[i] * X[i], rows)),
        N * s**2 * sigma**2,
        MutuallyIndependent((R[i], X[i]), i),
        Independent(R[i], X[i]),
        *(Eq(E(R[i]), 0), Eq(E(X[i]), 0), Eq(Var(R[i]), s**2), Eq(Var(X[i]), sigma**2)),
    ),
    right(
        "mgf_of_a_sample",
        "N factors.",
        E(exp(t * Sum(X[i], rows))),
        Product(E(exp(t * X[i])), rows),
        MutuallyIndependent(X[i], i),
    ),
    right(
        "noise_floor",
        "The cross term vanishes.",
        E((Y - g(X)) ** 2),
        E((f(X) - g(X)) ** 2) + sigma**2,
        *additive,
        Independent(Z, X),
    ),
    right(
        "one_step_of_a_chain",
        "The new noise is independent of the state.",
        Var(X[label + 1]),
        rho**2 * Var(X[label]) + sigma**2,
        *autoregression,
        Independent(X[label], Z[label]),
    ),
    wrong(
        "chain_with_feedback",
        "The noise may follow the state.",
        Var(X[label + 1]),
        rho**2 * Var(X[label]) + sigma**2,
        *autoregression,
    ),
    wrong("product_without_independence", "Nothing is assumed.", E(X * Y), E(X) * E(Y)),
    right(
        "skew_of_the_mean",
        "Only the diagonal is left.",
        E((average - mu) ** 3),
        E((X[1] - mu) ** 3) / N**2,
        *sample,
    ),
    right(
        "independent_as_a_whole",
        "Y is not written out.",
        E(Y * R),
        E(Y) * E(R),
        Eq(Y, X + Z),
        Independent(Y, R),
    ),
    wrong(
        "three_variables_from_pairs",
        "Z may be X xor Y.",
        E(X * Y * Z),
        E(X) * E(Y) * E(Z),
        apart,
        Independent(X, Z),
        Independent(Y, Z),
    ),
    wrong("variances_subtract", "They add.", Var(X - Y), Var(X) - Var(Y), apart),
    wrong("variances_multiply", "The means count too.", Var(X * Y), Var(X) * Var(Y), apart),
    wrong(
        "uncorrelated_squares",
        "That is weaker.",
        E(X**2 * Y**2),
        E(X**2) * E(Y**2),
        Eq(Cov(X, Y), 0),
    ),
    wrong("without_bessel", "The scatter is too small.", E(scatter / N), sigma**2, *sample),
    wrong("standard_error_squared_twice", "It is 1/N.", Var(average), sigma**2 / N**2, *sample),
    wrong(
        "standard_error_of_dependents", "No independence.", Var(average), sigma**2 / N, *sample[1:]
    ),
    wrong(
        "independent_but_unlike",
        "They may differ.",
        E(average),
        E(X[1]),
        MutuallyIndependent(X[i], i),
    ),
    wrong(
        "three_from_pairs",
        "Pairwise is not mutual.",
        E(X[1] * X[2] * X[3]),
        E(X[1]) * E(X[2]) * E(X[3]),
        Independent(X[i], X[j], where=Ne(i, j)),
    ),
    wrong("a_row_with_itself", "i may equal j.", E(X[i] * X[j]), mu**2, *sample),
    wrong(
        "floor_with_correlated_noise",
        "The noise may follow X.",
        E((Y - g(X)) ** 2),
        E((f(X) - g(X)) ** 2) + sigma**2,
        *additive,
    ),
]

CONDITIONING = [
    right("tower", "Total expectation.", E(E(Y, X)), E(Y)),
    right("finer_inside", "The coarser wins.", E(E(Y, (X, Z)), X), E(Y, X)),
    right("coarser_inside", "It is already known.", E(E(Y, X), (X, Z)), E(Y, X)),
    right("taking_out", "g(X) is known.", E(g(X) * Y, X), g(X) * E(Y, X)),
    right("residual_is_orthogonal", "Condition on X.", E((Y - E(Y, X)) * g(X)), 0),
    right("total_variance", "Eve's law.", Var(Y), E(Var(Y, X)) + Var(E(Y, X))),
    right("total_covariance", "Likewise.", Cov(Y, Z), E(Cov(Y, Z, X)) + Cov(E(Y, X), E(Z, X))),
    right(
        "regression_function",
        "Pythagoras.",
        E((Y - g(X)) ** 2),
        E((Y - E(Y, X)) ** 2) + E((E(Y, X) - g(X)) ** 2),
    ),
    right("nothing_learnt", "Independence.", E(Y, X), E(Y), apart),
    right("exogenous_noise", "The tower rule.", E(Z * g(X)), 0, Eq(E(Z, X), 0)),
    right("mean_of_the_output", "f(X) is known.", E(Y, X), f(X), Eq(Y, f(X) + Z), Eq(E(Z, X), 0)),
    right("mean_at_a_point", "X is x.", E(Y, X.at(x)), f(x), *additive, Independent(Z, X)),
    right(
        "variance_at_a_point",
        "Only Z varies.",
        Var(Y, X.at(x)),
        sigma**2,
        *additive,
        Independent(Z, X),
    ),
    right(
        "common_cause",
        "It factors given Z.",
        E(X * Y, Z),
        E(X, Z) * E(Y, Z),
        Independent(X, Y, given=Z),
    ),
    right("markov_chain", "Z screens X off.", E(Y, (X, Z)), E(Y, Z), Independent(X, Y, given=Z)),
    right(
        "baseline",
        "A score has mean 0 in each state.",
        E(Z * (R - f(X))),
        E(Z * R),
        Eq(E(Z, X), 0),
    ),
    right(
        "two_cases",
        "Total expectation.",
        E(Y),
        E(Y, X > 0) * Probability(X > 0) + E(Y, X <= 0) * Probability(X <= 0),
        Probability(X > 0) > 0,
        Probability(X <= 0) > 0,
    ),
    wrong("finer_wins", "The coarser does.", E(E(Y, X), (X, Z)), E(Y, (X, Z))),
    wrong("taking_out_the_unknown", "Z is not given.", E(Z * Y, X), Z * E(Y, X)),
    wrong("half_of_eve", "A term is missing.", Var(Y), E(Var(Y, X))),
    wrong("conditioning_commutes", "The order matters.", E(E(Y, X), Z), E(E(Y, Z), X)),
    wrong("mean_zero_is_not_exogenous", "It may follow X.", E(Z, X), 0, Eq(E(Z), 0)),
    wrong(
        "exogenous_is_not_homoscedastic", "Its size may vary.", Var(Z, X), Var(Z), Eq(E(Z, X), 0)
    ),
    wrong("explaining_away", "Z may join them.", E(X * Y, Z), E(X, Z) * E(Y, Z), apart),
    wrong("common_cause_forgotten", "Z joins them.", Cov(X, Y), 0, Independent(X, Y, given=Z)),
    wrong("point_without_independence", "Z may follow X.", E(Y, X.at(x)), f(x), *additive),
]

BOUNDS = [
    right("variance_sign", "A mean of squares.", Var(X), 0, relation=">="),
    right("second_moment", "The gap is the variance.", E(X**2), E(X) ** 2, relation=">="),
    right("monotone", "X is below Y.", E(X), E(Y), X <= Y, relation="<="),
    right("positive_mean", "R is positive.", E(R), 0, R > 0, relation=">"),
    right("jensen_log", "log is concave.", E(log(R)), log(E(R)), R > 0, relation="<="),
    right("jensen_exp", "exp is convex.", E(exp(t * X)), exp(t * E(X)), relation=">="),
    right("jensen_inverse", "1/r is convex.", E(1 / R), 1 / E(R), R > 0, relation=">="),
    right("jensen_root", "√ is concave.", E(sqrt(R)), sqrt(E(R)), R > 0, relation="<="),
    right("triangle", "|x| is convex.", Abs(E(X)), E(Abs(X)), relation="<="),
    right("cauchy_schwarz", "Cauchy-Schwarz.", E(X * Y) ** 2, E(X**2) * E(Y**2), relation="<="),
    right("correlation_bound", "Cauchy-Schwarz.", Cov(X, Y) ** 2, Var(X) * Var(Y), relation="<="),
    right("rao_blackwell", "Eve's law.", Var(E(Y, X)), Var(Y), relation="<="),
    right(
        "best_predictor", "Pythagoras.", E((Y - g(X)) ** 2), E((Y - E(Y, X)) ** 2), relation=">="
    ),
    right("markov", "Bound the indicator.", Probability(s <= R), E(R) / s, R >= 0, relation="<="),
    right("chebyshev", "Markov.", Probability(Abs(X - E(X)) >= s), Var(X) / s**2, relation="<="),
    right("mean_size", "Cauchy-Schwarz with 1.", E(Abs(X)), sqrt(E(X**2)), relation="<="),
    right("popoviciu", "X² ≤ X.", Var(X), half**2, X >= 0, X <= 1, relation="<="),
    wrong("variance_is_positive", "X may be constant.", Var(X), 0, relation=">"),
    wrong("jensen_reversed", "The other way.", E(log(R)), log(E(R)), R > 0, relation=">="),
    wrong("jensen_cube", "x³ is not convex.", E(X**3), E(X) ** 3, relation=">="),
    wrong(
        "covariance_unsquared", "A square is missing.", Cov(X, Y), Var(X) * Var(Y), relation="<="
    ),
    wrong(
        "markov_without_a_sign", "R may be negative.", Probability(s <= R), E(R) / s, relation="<="
    ),
    wrong("conditioning_always_helps", "Only on average.", Var(Y, X), Var(Y), relation="<="),
]

LAWS = [
    right("normal_mean", "By symmetry.", E(U), mu, gaussian),
    right("normal_kurtosis", "3σ⁴.", E((U - mu) ** 4), 3 * sigma**4, gaussian),
    right(
        "normal_mgf",
        "Complete the square.",
        E(exp(t * U)),
        exp(mu * t + sigma**2 * t**2 / 2),
        gaussian,
    ),
    right("reparametrised", "Scale.", Var(mu + sigma * U), sigma**2, standard),
    right("chi_square", "2σ⁴ a row.", Var(Sum(U[i] ** 2, rows) / N), 2 * sigma**4 / N, *white),
    right("laplace_variance", "2s².", Var(U), 2 * s**2, Law(U, Laplace(mu, s))),
    right("exponential_variance", "1/λ².", Var(U), 1 / lam**2, Law(U, Exponential(lam))),
    right("gamma_mean", "Shape over rate.", E(U), alpha / lam, Law(U, Gamma(alpha, lam))),
    right("beta_mean", "A ratio of betas.", E(U), r / (r + s), Law(U, Beta(r, s))),
    right(
        "uniform_variance", "A twelfth.", Var(U), (b - a) ** 2 / 12, Law(U, Uniform(a, b)), a < b
    ),
    right("coin_variance", "Two outcomes.", Var(C), r * (1 - r), Law(C, Bernoulli(r)), r < 1),
    right("binomial_mean", "N coins.", E(C), N * r, Law(C, Binomial(N, r)), r < 1),
    right("poisson_variance", "It equals the mean.", Var(C), lam, Law(C, Poisson(lam))),
    right(
        "dropout",
        "It keeps the mean.",
        E(C * X / r),
        E(X),
        Law(C, Bernoulli(r)),
        r < 1,
        Independent(C, X),
    ),
    right("hierarchy", "Eve's law.", Var(V), sigma**2 + tau**2, gaussian, Law(V, Normal(U, tau))),
    right("mixed_poisson", "Overdispersion.", Var(C), E(R) + Var(R), Law(C, Poisson(R)), R > 0),
    right(
        "normal_entropy",
        "½ log 2πeσ².",
        Entropy(Normal(mu, sigma)),
        log(2 * pi * sigma**2) / 2 + half,
    ),
    right(
        "gaussian_kl",
        "As in a variational autoencoder.",
        KL(Normal(mu, sigma), Normal(0, 1)),
        (mu**2 + sigma**2 - 1 - log(sigma**2)) / 2,
    ),
    right(
        "gibbs",
        "KL ≥ 0.",
        KL(Categorical(u[k], classes), Categorical(v[k], classes)),
        0,
        *simplices,
        relation=">=",
    ),
    right(
        "entropy_of_a_coin",
        "Two outcomes.",
        Entropy(C),
        -r * log(r) - (1 - r) * log(1 - r),
        Law(C, Bernoulli(r)),
        r < 1,
    ),
    wrong("normal_second_moment", "μ² is missing.", E(U**2), sigma**2, gaussian),
    wrong("lognormal_mean", "σ²/2 is missing.", E(exp(U)), exp(mu), gaussian),
    wrong("laplace_scale", "A 2 is missing.", Var(U), s**2, Law(U, Laplace(mu, s))),
    wrong("rate_for_scale", "λ is a rate.", E(U), lam, Law(U, Exponential(lam))),
    wrong("poisson_square", "λ is missing.", E(C**2), lam**2, Law(C, Poisson(lam))),
    wrong(
        "normal_marginals", "They may be dependent.", E(U * V), 0, standard, Law(V, Normal(0, 1))
    ),
    wrong(
        "chi_square_without_its_two",
        "It is 2σ⁴.",
        Var(Sum(U[i] ** 2, rows) / N),
        sigma**4 / N,
        *white,
    ),
    wrong(
        "kl_is_symmetric",
        "It is not.",
        KL(Normal(0, sigma), Normal(0, tau)),
        KL(Normal(0, tau), Normal(0, sigma)),
    ),
    wrong("cauchy_mean", "It has none.", E(U), 0, cauchy),
    wrong("cauchy_by_linearity", "It has none.", E(2 * U), 2 * E(U), cauchy),
]

in_range = C >= 1, C <= K
DENSITIES = [
    right(
        "summing_out",
        "The sum rule.",
        Sum(p(L.at(label), C.at(k)), classes),
        p(L.at(label)),
        *in_range,
    ),
    right("mass_is_one", "The sum rule.", Sum(p(C.at(k)), classes), 1, *in_range),
    right(
        "integrating_out", "The sum rule.", Integral(p(U.at(x), V.at(y)), (y, -oo, oo)), p(U.at(x))
    ),
    right("mean_as_a_sum", "The definition.", E(f(C)), Sum(f(k) * p(C.at(k)), classes), *in_range),
    right(
        "product_rule_for_q",
        "It holds for any distribution.",
        q(C.at(k), L.at(label)),
        q(C.at(k) | L.at(label)) * q(L.at(label)),
        q(L.at(label)) > 0,
    ),
    right(
        "cases_by_class",
        "Total expectation.",
        E(Y),
        Sum(E(Y, C.at(k)) * p(C.at(k)), classes),
        *in_range,
    ),
    right("mean_as_an_integral", "The definition.", E(U), Integral(x * p(U.at(x)), (x, -oo, oo))),
    right("entropy_chain_rule", "The product rule.", Entropy((C, L)), Entropy(C) + Entropy(L, C)),
    right(
        "class_weights",
        "A finite sum.",
        E(w[C]),
        Sum(u[k] * w[k], classes),
        Law(C, Categorical(u[k], classes)),
        simplices[0],
    ),
    right("entropy_sign", "A mass is at most 1.", Entropy(C), 0, relation=">="),
    right("conditional_entropy_sign", "Likewise.", Entropy(C, L), 0, relation=">="),
    right("information_helps", "I(X; Y) ≥ 0.", Entropy(X, Y), Entropy(X), relation="<="),
    right("more_information", "I(X; Y | Z) ≥ 0.", Entropy(X, (Y, Z)), Entropy(X, Z), relation="<="),
    right("subadditive", "I(X; Y) ≥ 0.", Entropy((X, Y)), Entropy(X) + Entropy(Y), relation="<="),
    wrong("differential_entropy_sign", "A density may exceed 1.", Entropy(U), 0, relation=">="),
    wrong("entropies_add", "They may be dependent.", Entropy((C, L)), Entropy(C) + Entropy(L)),
    wrong("q_is_not_p", "They are two distributions.", q(C.at(k)), p(C.at(k))),
    wrong("summing_too_few", "C may be elsewhere.", Sum(p(C.at(k)), classes), 1),
    wrong("mean_under_another", "They may differ.", E(f(C), under=q), E(f(C))),
]

A, B = MatrixSymbol("A", K, N), MatrixSymbol("B", N, N)
centre, shift, spread = MatrixSymbol("m", N, 1), MatrixSymbol("c", K, 1), MatrixSymbol("S", N, N)
design = MatrixSymbol("D", N, K)
column, other = RandomMatrix(Z, N, 1), RandomMatrix(Y, N, 1)
moments = Eq(E(column), centre), Eq(Var(column), spread)
spherical = Eq(E(column), ZeroMatrix(N, 1)), Eq(Var(column), sigma**2 * Identity(N))
noise = IID(Z[i], i), Eq(E(Z[i]), 0), Eq(Var(Z[i]), sigma**2)
gram = (design.T * design) ** -1
full_rank = Q.invertible(design.T * design)

VECTORS = [
    right("affine_vector", "Linearity.", E(A * column + shift), A * E(column) + shift),
    right("sandwich", "Bilinearity.", Var(A * column + shift), A * Var(column) * A.T),
    right(
        "covariance_matrix", "Expand.", Var(column), E(column * column.T) - E(column) * E(column).T
    ),
    right("cross_covariance", "Swap the columns.", Cov(column, other).T, Cov(other, column)),
    right(
        "variance_of_a_projection",
        "A quadratic form.",
        Var(centre.T * column),
        centre.T * Var(column) * centre,
    ),
    right(
        "quadratic_form",
        "The trace trick.",
        E(column.T * B * column),
        Trace(B * spread) + Scalar(centre.T * B * centre),
        *moments,
    ),
    right(
        "expected_norm", "The trace trick.", E(Norm(column - centre) ** 2), Trace(spread), *moments
    ),
    right(
        "hutchinson",
        "It estimates the trace.",
        E(column.T * B * column),
        sigma**2 * Trace(B),
        *noise,
    ),
    right("white_covariance", "Independent entries.", Var(column), sigma**2 * Identity(N), *noise),
    right(
        "least_squares_is_unbiased",
        "The noise has mean 0.",
        E(gram * design.T * (design * shift + column)),
        shift,
        *spherical,
        full_rank,
    ),
    right(
        "variance_of_the_fit",
        "The sandwich collapses.",
        Var(gram * design.T * column),
        sigma**2 * gram,
        *spherical,
        full_rank,
    ),
    right(
        "residual_sum",
        "K degrees of freedom are lost.",
        E(Norm(column - design * gram * design.T * column) ** 2),
        sigma**2 * (N - K),
        *noise,
        full_rank,
    ),
    right(
        "normal_log_density",
        "Take the log.",
        -2 * log(MultivariateNormal(centre, spread).density(MatrixSymbol("x", N, 1))),
        Scalar(
            (MatrixSymbol("x", N, 1) - centre).T * spread**-1 * (MatrixSymbol("x", N, 1) - centre)
        )
        + N * log(2 * pi)
        + log(Determinant(spread)),
        Q.positive_definite(spread),
    ),
    wrong(
        "sandwich_turned_round",
        "The transpose is on the right.",
        Var(B * column),
        B.T * Var(column) * B,
    ),
    wrong(
        "outer_product_of_means",
        "The covariance is missing.",
        E(column * column.T),
        E(column) * E(column).T,
    ),
    wrong(
        "symmetric_cross_covariance", "It is transposed.", Cov(column, other), Cov(other, column)
    ),
    wrong(
        "quadratic_form_of_the_mean",
        "The trace is missing.",
        E(column.T * B * column),
        Scalar(centre.T * B * centre),
        *moments,
    ),
    wrong(
        "residuals_keep_their_freedom",
        "K are lost.",
        E(Norm(column - design * gram * design.T * column) ** 2),
        sigma**2 * N,
        *noise,
        full_rank,
    ),
]

CLAIMS = [*VECTORS, *LINEARITY, *INDEPENDENCE, *CONDITIONING, *BOUNDS, *LAWS, *DENSITIES]
GAPS = {"cauchy_by_linearity", "cauchy_mean", "popoviciu", "three_variables_from_pairs"}
