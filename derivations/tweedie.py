"""Tweedie loss: Σ f^(2−p)/(2 − p) − y f^(1−p)/(1 − p), for y ≥ 0, means f > 0 and 1 < p < 2.

It is half the deviance of a variance function μᵖ, less what depends on y alone. The density has
no closed form, and none is needed: the mean minimises the expected deviance under any law.
"""

from sympy import Eq, Expr, Function, IndexedBase, Integral, Ne, Rational, Sum, symbols

from lossproof import ArgMin, Derivation, Expectation, Named, Random

from .least_squares import i, m, rows, theta, x

p, mu, c, t = symbols("p mu c t", positive=True)
y, h = IndexedBase("y", nonnegative=True), Function("h", positive=True)
Y, f = Random("Y"), h(x[i], theta, m)


def loss(value: Expr, mean: Expr) -> Expr:
    return mean ** (2 - p) / (2 - p) - value * mean ** (1 - p) / (1 - p)


def deviance(value: Expr, mean: Expr) -> Expr:
    return 2 * (value ** (2 - p) / ((1 - p) * (2 - p)) + loss(value, mean))


area = 2 * Integral((mu - t) / t**p, (t, c, mu))
at_c, at_mean = Named("d(Y, c)", deviance(Y, c)), Named("d(Y, μ)", deviance(Y, mu))
excess = Named("d(μ, c)", deviance(mu, c))

d = Derivation("tweedie", "The mean minimises the expected Tweedie deviance")
d.assume("power", p > 1, p < 2)
d.step("1", area, deviance(mu, c), note="The unit deviance d(μ, c) of the variance function tᵖ.")
d.assume("mean", Y >= 0, Eq(Expectation(Y), mu))
d.step("2", Expectation(at_c) - Expectation(at_mean), excess, note="The difference is linear in Y.")
d.assume("c ≠ μ", Ne(c, mu))
d.step("3", area, 0, relation=">", note="The integrand has the sign of μ − c.")
d.step("4", Expectation(at_c), Expectation(at_mean), relation=">", note="The mean is best.")
d.step(
    "theorem",
    ArgMin(Sum(deviance(y[i], f), rows), theta),
    ArgMin(Sum(loss(y[i], f), rows), theta),
)
d.as_loss("theorem", prediction=f, target=y[i], defaults={p: Rational(3, 2)})
