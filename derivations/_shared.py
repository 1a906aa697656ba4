"""The ways in which the catalogue sets out from the least-squares derivation."""

from collections.abc import Mapping
from typing import Any

from sympy import Eq, Expr, IndexedBase, Integral, S, Sum, Symbol, log, oo
from sympy.core.symbol import Str

from lossproof import ArgMax, ArgMin, Derivation, Independent, Law, Random, p

from . import least_squares as base
from .least_squares import L, M, Theta, X, Y, Z, data, i, j, log_likelihood, m, rows, theta, x, z

D = Symbol("D", integer=True, positive=True)
features = (j, 1, D)
n = Symbol("n", integer=True)
data_by_name = {Str("D"): Str("data")}  # a swap for where D is the dimension, and not the data
weights, Weights = IndexedBase("theta", real=True), Random("Theta", "continuous")


def supervised(d: Derivation, swap: Mapping[Any, Any] | None = None) -> None:
    """Equations (1)–(5), which say nothing about the noise."""
    d.borrow(base.d, through="5", swap=swap)


def noise(d: Derivation, output: Expr, density: Expr, where: Any = True) -> None:
    """Y is a function of X, the model and a noise Z that is independent of them."""
    d.assume("output", Eq(Y[i], output))
    d.assume("6", Law(Z[i], density, where=where))
    support = where.xreplace({Z[i]: z}).as_set() if where is not True else S.Reals
    d.step("6 mass", Integral(density.xreplace({Z[i]: z}), (z, support.inf, support.sup)), 1)
    d.assume("7", Independent(Z[i], (X[i], Theta, M)))


def total_chance(d: Derivation, law: Law, low: Any, high: Any = oo) -> None:
    """The chances of a discrete output add up to 1, whatever the input and the model."""
    chance = law.formula.xreplace({law.variable: n, X[i]: x[i], Theta: theta, M: m})
    d.step("6 mass", Sum(chance, (n, low, high)), 1)


def theorem(d: Derivation, loss: Expr, swap: Mapping[Any, Any] | None = None) -> None:
    """The likelihood is largest where the sum of `loss` over the rows is smallest."""
    d.step("theorem", ArgMax(L.xreplace(swap or {}), theta), ArgMin(Sum(loss, rows), theta))


def with_prior(d: Derivation, swap: Mapping[Any, Any], prior: Law) -> ArgMax:
    """Equations (1)–(12), a prior and Bayes' rule. Returns the posterior's optimum."""
    d.borrow(base.d, through="12", swap=swap)
    d.assume("prior", prior)
    parameters, family = Theta.at(theta).xreplace(swap), M.at(m)
    seen = data.xreplace(swap)
    posterior, belief = p(parameters | seen, family), p(parameters | family)
    d.step("13", posterior, L.xreplace(swap) * belief / p(seen | family), note="Bayes' rule.")
    best = ArgMax(posterior, parameters.value)
    d.step("14", best, ArgMax(log_likelihood.xreplace(swap) + log(belief), parameters.value))
    return best
