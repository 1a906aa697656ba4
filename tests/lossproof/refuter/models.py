"""Probability models, and steps about them that hold or fail."""

from sympy import (
    Abs,
    And,
    Eq,
    Function,
    IndexedBase,
    Ne,
    Piecewise,
    Product,
    Rational,
    Sum,
    erf,
    exp,
    factorial,
    gamma,
    log,
    pi,
    sqrt,
    symbols,
)  # fmt: skip

from lossproof.language import (
    IID,
    ArgMax,
    ArgMin,
    Each,
    Given,
    Group,
    Independent,
    Law,
    MutuallyIndependent,
    Random,
    Statement,
    p,
)

i, j, k = symbols("i j k", integer=True)
N, D, K = symbols("N D K", integer=True, positive=True)
theta, m = symbols("theta m", real=True)
sigma, tau, nu, q = symbols("sigma tau nu q", positive=True)
x, y, z, w = (IndexedBase(name, real=True) for name in "xyzw")
X, Theta, M, Sigma = map(Random, ("X", "Theta", "M", "Sigma"))
Y, Z = Random("Y", "continuous"), Random("Z", "continuous")
h, s = Function("h", real=True), Function("s", positive=True)
xi, yi, th, mm = X[i].at(x[i]), Y[i].at(y[i]), Theta.at(theta), M.at(m)
rows = (i, 1, N)
data = Each(Group("d_i", xi, yi), rows)
H, S = h(X[i], Theta, M), s(X[i], Theta, M)
mean, scale = h(x[i], theta, m), s(x[i], theta, m)
residual = y[i] - mean
sse = Sum(residual**2, rows)
conditional = p(yi | xi, th, mm)
log_likelihood = Sum(log(conditional), rows)


def normal(value, sd):
    return exp(-(value**2) / (2 * sd**2)) / (sqrt(2 * pi) * sd)


def step(lhs, rhs, assumed):
    given = tuple(Given(each, (i, j)) for each in assumed.values())
    return Statement(lhs, "==", rhs, given)


def without(assumed, *names):
    return {name: each for name, each in assumed.items() if name not in names}


def sampling(outputs=Y, parameter=Theta, value=theta):
    known, observed = parameter.at(value), outputs[i].at(y[i])
    return {
        "iid": IID((X[i], outputs[i]), i, given=(parameter, M)),
        "parameters possible": p(known, mm) > 0,
        "inputs possible": p(xi | known, mm) > 0,
        "data possible": p(xi, observed | known, mm) > 0,
        "inputs": Independent(X[i], (parameter, M)),
    }


def noisy(law, equation=H + Z[i], where=True):
    return sampling() | {
        "equation": Eq(Y[i], equation),
        "law": Law(Z[i], law, where=where),
        "white": Independent(Z[i], Z[j], where=Ne(i, j)),
        "noise": Independent(Z[i], (X[i], Theta, M)),
    }


GAUSSIAN = noisy(normal(Z[i], sigma))
CHAIN = {
    "iid": (ArgMax(p(data | th, mm), theta), ArgMax(Sum(log(p(xi, yi | th, mm)), rows), theta)),
    "product rule": (p(xi, yi | th, mm), conditional * p(xi | th, mm)),
    "inputs": (ArgMax(Sum(log(p(xi, yi | th, mm)), rows), theta), ArgMax(log_likelihood, theta)),
    "equation": (conditional, p(Z[i].at(y[i] - H) | xi, th, mm)),
    "noise": (p(Z[i].at(y[i] - H) | xi, th, mm), p(Z[i].at(residual))),
    "law": (log(conditional), -log(sqrt(2 * pi) * sigma) - residual**2 / (2 * sigma**2)),
    "theorem": (ArgMax(p(data | th, mm), theta), ArgMin(sse / 2, theta)),
}
MUTANTS = {
    "half dropped": (log(conditional), -log(sqrt(2 * pi) * sigma) - residual**2 / sigma**2),
    "sign flipped": (conditional, p(Z[i].at(y[i] + H) | xi, th, mm)),
    "sd for variance": (log(conditional), -log(sqrt(2 * pi) * sigma) - residual**2 / (2 * sigma)),
    "argmax for argmin": (ArgMax(p(data | th, mm), theta), ArgMax(sse / 2, theta)),
    "input not given": (p(xi, yi | th, mm), p(yi | th, mm) * p(xi | th, mm)),
    "model not given": (conditional, p(yi | xi, th)),
    "parameter not given": (
        ArgMax(log_likelihood, theta),
        ArgMax(Sum(log(p(yi | xi, mm)), rows), theta),
    ),
    "rows without the model": (p(data | th), Product(p(xi, yi | th), rows)),
    "log forgotten": (
        ArgMax(p(data | th, mm), theta),
        ArgMax(Sum(p(xi, yi | th, mm), rows), theta),
    ),
    "posterior": (ArgMax(p(th | data, mm), theta), ArgMax(p(data | th, mm), theta)),
}


def catalogue():
    """Assumptions, a step that holds, and a near miss."""

    def densities(assumed, right, wrong, left=conditional):
        return assumed, (left, right), (left, wrong)

    def huber(u):
        loss = Piecewise((u**2 / 2, Abs(u) <= tau), (tau * (Abs(u) - tau / 2), True))
        return exp(-loss) / (sqrt(2 * pi) * erf(tau / sqrt(2)) + 2 * exp(-(tau**2) / 2) / tau)

    def student(u):
        constant = gamma((nu + 1) / 2) / (gamma(nu / 2) * sqrt(nu * pi) * sigma)
        return constant * (1 + u**2 / (nu * sigma**2)) ** (-(nu + 1) / 2)

    def pinball(u):
        return q * (1 - q) * exp(-Piecewise((q * u, u >= 0), ((q - 1) * u, True)))

    def gamma_law(u):
        return nu**nu * u ** (nu - 1) * exp(-nu * u) / gamma(nu)

    def laplace(u):
        return exp(-Abs(u) / tau) / (2 * tau)

    def discrete(mass, where, right, wrong, **more):
        assumed = sampling(C) | {"law": Law(C[i], mass, given=(X[i], Theta, M), where=where)}
        return densities(assumed | more, right, wrong, p(C[i].at(y[i]) | xi, th, mm))

    def with_prior(law, penalty, wrong):
        known, fit = W.at(w), Sum((y[i] - h(x[i], w, m)) ** 2, rows) / (2 * sigma**2)
        assumed = sampling(Y, W, w) | {
            "equation": Eq(Y[i], h(X[i], W, M) + Z[i]),
            "law": GAUSSIAN["law"],
            "noise": Independent(Z[i], (X[i], W, M)),
            "prior": Law(W, Product(law, (j, 1, D)), given=M),
            "evidence": p(data, mm) > 0,
        }
        right, wrong = (ArgMin(fit + Sum(each, (j, 1, D)), w) for each in (penalty, wrong))
        return densities(assumed, right, wrong, ArgMax(p(known | data, mm), w))

    C, W, Z2 = Random("C", "discrete"), Random("W", "continuous"), Z[i, j]
    g, sd = Function("g", real=True), Sigma.at(sigma)
    softmax = exp(g(X[i], C[i], Theta, M)) / Sum(exp(g(X[i], k, Theta, M)), (k, 1, K))
    logit, total = g(x[i], y[i], theta, m), Sum(exp(g(x[i], k, theta, m)), (k, 1, K))
    outputs = Each(Y[i, j].at(y[i, j]), (j, 1, D))
    errors = Sum((y[i, j] - h(x[i], j, theta, m)) ** 2, (j, 1, D), rows)
    v = IndexedBase("v", positive=True)
    return {
        "laplace": densities(noisy(laplace(Z[i])), laplace(residual), 2 * laplace(residual)),
        "huber": densities(noisy(huber(Z[i])), huber(residual), huber(y[i] + mean)),
        "student": densities(noisy(student(Z[i])), student(residual), student(2 * residual)),
        "quantile": densities(
            noisy(pinball(Z[i])) | {"q": q < 1}, pinball(residual), pinball(-residual)
        ),
        "learned scale": densities(
            noisy(normal(Z[i], 1), H + S * Z[i]),
            normal(residual, scale),
            normal(residual / scale, 1),
        ),
        "gamma": densities(
            noisy(gamma_law(Z[i]), S * Z[i], Z[i] > 0),
            gamma_law(y[i] / scale) / scale,
            gamma_law(y[i] / scale),
        ),
        "log-normal": densities(
            noisy(normal(log(Z[i]), sigma) / Z[i], S * Z[i], Z[i] > 0),
            normal(log(y[i] / scale), sigma) / y[i],
            normal(log(y[i] / scale), sigma),
        ),
        "exponentiated": densities(
            noisy(normal(Z[i], sigma), S * exp(Z[i])),
            normal(log(y[i] / scale), sigma) / y[i],
            normal(log(y[i] / scale), sigma) / scale,
        ),
        "uniform": densities(noisy(1 / (2 * tau), where=Abs(Z[i]) < tau), 1 / (2 * tau), 1 / tau),
        "weighted": densities(
            noisy(normal(Z[i], v[i])) | {"iid": MutuallyIndependent((X[i], Y[i]), i, (Theta, M))},
            ArgMin(Sum(residual**2 / v[i] ** 2, rows), theta),
            ArgMin(sse, theta),
            ArgMax(p(data | th, mm), theta),
        ),
        "unknown sigma": densities(
            {
                "iid": IID((X[i], Y[i]), i, given=(Theta, M, Sigma)),
                "possible": p(xi, yi, th, mm, sd) > 0,
                "inputs": Independent(X[i], (Theta, M, Sigma)),
                "equation": GAUSSIAN["equation"],
                "law": Law(Z[i], normal(Z[i], Sigma), given=(Theta, M, Sigma)),
                "noise": Independent(Z[i], X[i], given=(Theta, M, Sigma)),
            },
            ArgMin(N * log(sigma) + sse / (2 * sigma**2), theta, sigma),
            ArgMin(sse / sigma**2, theta, sigma),
            ArgMax(p(data | th, mm, sd), theta, sigma),
        ),
        "poisson": discrete(
            S ** C[i] * exp(-S) / factorial(C[i]),
            C[i] >= 0,
            scale ** y[i] * exp(-scale) / factorial(y[i]),
            scale ** y[i] * exp(-scale),
        ),
        "bernoulli": discrete(
            S ** C[i] * (1 - S) ** (1 - C[i]),
            And(C[i] >= 0, C[i] <= 1),
            y[i] * scale + (1 - y[i]) * (1 - scale),
            scale,
            chance=scale < 1,
        ),
        "softmax": discrete(
            softmax, And(C[i] >= 1, C[i] <= K), exp(logit) / total, exp(-logit) / total
        ),
        "vector": densities(
            {
                "iid": IID((X[i], Y[i, j]), i, given=(Theta, M)),
                "outputs": MutuallyIndependent(Y[i, j], j, given=(X[i], Theta, M)),
                "possible": p(xi, outputs, th, mm) > 0,
                "inputs": Independent(X[i], (Theta, M)),
                "equation": Eq(Y[i, j], h(X[i], j, Theta, M) + Z2),
                "law": Law(Z2, normal(Z2, sigma)),
                "noise": Independent(Z2, (X[i], Theta, M)),
            },
            ArgMin(errors, theta),
            ArgMin(Sum((y[i, 1] - h(x[i], 1, theta, m)) ** 2, rows), theta),
            ArgMax(p(Each(Group("d", xi, outputs), rows) | th, mm), theta),
        ),
        "ridge": with_prior(normal(W[j], tau), w[j] ** 2 / (2 * tau**2), w[j] ** 2 / tau**2),
        "lasso": with_prior(laplace(W[j]), Abs(w[j]) / tau, Abs(w[j]) * tau),
        "flat prior": densities(
            sampling(Y, W, theta)
            | {
                "equation": Eq(Y[i], h(X[i], W, M) + Z[i]),
                "law": GAUSSIAN["law"],
                "noise": Independent(Z[i], (X[i], W, M)),
                "prior": Law(W, Rational(1, 2) / tau, given=M, where=Abs(W) <= tau),
                "evidence": p(data | mm) > 0,
            },
            ArgMin(sse, theta),
            ArgMin(sse + theta**2, theta),
            ArgMax(p(W.at(theta) | data, mm), theta),
        ),
    }
