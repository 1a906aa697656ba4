"""Those of the post's remarks that are identities. Expectations are over the Gaussian noise."""

from sympy import Abs, Expr, IndexedBase, Integral, Ne, Sum, Symbol, oo, pi, sqrt, symbols

from lossproof import Derivation, Named

from .least_squares import N, i, j, normal, rows, sigma, y, z

c, f, truth = symbols("c f h", real=True)
k, K = Symbol("k", integer=True), Symbol("K", integer=True, positive=True)
fits = IndexedBase("g", real=True)  # what K training runs predict at one x

mean = Named("ȳ", Sum(y[j], (j, 1, N)) / N)
average_fit = Named("ḡ", Sum(fits[j], (j, 1, K)) / K)
variance = Sum((fits[k] - average_fit) ** 2, (k, 1, K)) / K


def expected(value: Expr) -> Expr:
    return Integral(value * normal(z), (z, -oo, oo))


def scatter(centre: Expr) -> Expr:
    return Sum((y[i] - centre) ** 2, rows)


d = Derivation("remarks", "The noise floor, the best constant, and bias and variance")
d.assume("σ > 0", sigma > 0)

d.step("error", expected((truth + z - f) ** 2), (truth - f) ** 2 + sigma**2, note="Remark 2.")
d.step("floor", expected((truth + z - f) ** 2), sigma**2, relation=">=", note="Remark 2.")
d.step("half floor", expected(z**2 / 2), sigma**2 / 2, note="The experiment's loss keeps the ½.")
d.step("rms", sqrt(expected(z**2)), sigma, note="The error is σ as a root mean square.")
d.step("mean absolute", expected(Abs(z)), sigma * sqrt(2 / pi), note="On average it is less.")

d.step(
    "bias and variance",
    Sum(expected((truth + z - fits[k]) ** 2), (k, 1, K)) / K,
    (truth - average_fit) ** 2 + variance + sigma**2,
    note="Remark 5.",
)
d.step("scatter", scatter(c), scatter(mean) + N * (c - mean) ** 2, note="Remark 5.")
d.assume("c ≠ ȳ", Ne(c, mean))
d.step("best constant", scatter(c), scatter(mean), relation=">", note="Remark 5.")
