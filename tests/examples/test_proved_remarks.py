"""Remarks and unsaid points that the checker settles by proof or by certified counterexample."""

from functools import cache

import pytest
from sympy import Abs, Eq, Function, IndexedBase, Ne, Product, Sum, exp, pi, sqrt, symbols

from lossproof import (
    ArgMax,
    ArgMin,
    Each,
    Expectation,
    Independent,
    MutuallyIndependent,
    Random,
    Variance,
    load,
    p,
    prove,
    verify,
)

i, j = symbols("i j", integer=True)
N = symbols("N", integer=True, positive=True)
theta = symbols("theta", real=True)
x, y, z = symbols("x y z", cls=IndexedBase, real=True)
h, s = Function("h", real=True), Function("s", positive=True)
X, Theta, Y, Z = Random("X"), Random("Theta"), Random("Y", "continuous"), Random("Z", "continuous")
rows, given = (i, 1, N), (X[i].at(x[i]), Theta.at(theta))


@cache
def proved():
    """The formula of each proved step of `remarks`, by its label."""
    steps = verify(load("remarks")).steps
    return {step.label: step.formula for step in steps if step.status == "proved"}


@pytest.mark.confirms("Remark 2", "Unsaid 5", "Unsaid 7")
def test_the_noise_floor_is_proved():
    """No prediction has an expected squared error below σ², which is ½σ² for the halved loss.

    σ is the error's root mean square. For Gaussian noise its mean size is σ√(2/π).
    """
    assert proved()["error"] == "E[(Y - f(X))²] = σ² + E[(h(X) - f(X))²]"
    assert proved()["floor"] == "E[(Y - f(X))²] ≥ σ²"
    assert proved()["half floor"] == "E[(Y - h(X))²/2] = σ²/2"
    assert proved()["rms"] == "√E[(Y - h(X))²] = σ"
    assert proved()["mean absolute"] == "E[|ε₁|] = √2·σ/√π"


@pytest.mark.confirms("Remark 2")
def test_the_floor_is_refuted_for_noise_that_follows_the_input():
    """A predictor can then learn part of the noise, so the theorem needs their independence."""
    f, sigma, Noise = Function("f", real=True), symbols("sigma", positive=True), Random("Z")
    error = Expectation((h(X) + Noise - f(X)) ** 2)
    noise = [Eq(Expectation(Noise), 0), Eq(Variance(Noise), sigma**2)]
    assert prove(error >= sigma**2, [*noise, Independent(Noise, X)]).status == "proved"
    assert prove(error >= sigma**2, noise).status == "refuted"


@pytest.mark.confirms("Remark 2", "Unsaid 6")
def test_the_mean_and_variance_of_the_mse_are_proved():
    """The true function's MSE has mean σ², and a linear fit's σ²(N − P)/N.

    Under Gaussian noise the first has variance 2σ⁴/N.
    """
    assert proved()["mean MSE"] == "E[MSE] = σ²"
    assert proved()["fit MSE"] == "E[MSE_fit] = σ²·(N - P)/N"
    assert proved()["Gaussian MSE"] == "Var(MSE) = 2·σ⁴/N"


@pytest.mark.confirms("Remark 5")
def test_the_mean_and_the_bias_variance_split_are_proved():
    """The best constant is the mean, the best predictor E[Y | X]; MSE = bias² + variance + σ²."""
    assert proved()["best constant"] == "Σ[i=1..N] (yᵢ - c)² > Σ[i=1..N] (yᵢ - ȳ)²"
    assert proved()["best predictor"] == "E[(Y - f(X))²] ≥ E[(Y - E[Y | X])²]"
    assert (
        proved()["bias and variance"]
        == "E[(h(x) - g(x, D) + Z)²] = σ² + (h(x) - E[g(x, D)])² + Var(g(x, D))"
    )


@pytest.mark.confirms("Remark 4", "(12)")
def test_a_flat_prior_is_proved_to_give_back_least_squares():
    """Under a flat prior the most probable θ is the most likely one: the least-squares fit."""
    theorem = verify(load("flat_prior"))["theorem"]
    assert theorem.status == "proved" and "prior" in theorem.uses


@pytest.mark.confirms("Unsaid 1", "(1)", "(7)")
def test_the_product_needs_mutual_independence():
    """The joint density is a product under mutual independence. Pairwise is not enough."""
    joint, product = p(Each(X[i].at(x[i]), rows)), Product(p(X[i].at(x[i])), rows)
    assert prove(joint, product, MutuallyIndependent(X[i], i)).status == "proved"
    assert prove(joint, product, Independent(X[i], X[j], where=Ne(i, j))).status == "refuted"


@pytest.mark.confirms("Unsaid 2", "(9)")
def test_step_nine_needs_joint_independence():
    """Independence from X alone, which is all that the post states, is not enough for (9)."""
    step, possible = (p(Z[i].at(z[i]) | given[0], given[1]), p(Z[i].at(z[i]))), p(*given) > 0
    assert prove(*step, [possible, Independent(Z[i], (X[i], Theta))]).status == "proved"
    assert prove(*step, [possible, Independent(Z[i], X[i])]).status == "refuted"


@pytest.mark.confirms("Unsaid 3", "(8)")
def test_multiplicative_noise_is_proved_to_bring_a_jacobian():
    """For Y = h(X) Z, the density of Y is that of Z at y/h(x), divided by |h(x)|."""
    f = h(x[i], theta)
    assumed = [Eq(Y[i], h(X[i], Theta) * Z[i]), Ne(f, 0), p(*given) > 0]
    output, noise = p(Y[i].at(y[i]) | given[0], given[1]), p(Z[i].at(y[i] / f) | given[0], given[1])
    assert prove(output, noise / Abs(f), assumed).status == "proved"
    assert prove(output, noise, assumed).status == "refuted"


@pytest.mark.confirms("Unsaid 4", "(12)")
def test_twelve_is_refuted_unless_sigma_is_one_constant():
    """Least squares maximises the likelihood if σ depends on neither θ nor the point."""
    residual = y[i] - h(x[i], theta)

    def twelve(sigma):
        likelihood = Product(exp(-(residual**2) / (2 * sigma**2)) / (sqrt(2 * pi) * sigma), rows)
        return prove(ArgMax(likelihood, theta), ArgMin(Sum(residual**2, rows), theta)).status

    assert [twelve(s(0)), twelve(s(theta)), twelve(s(x[i]))] == ["proved", "refuted", "refuted"]
