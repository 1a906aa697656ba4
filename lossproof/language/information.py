"""Entropy, cross-entropy and the Kullback-Leibler divergence, as the expectations they are."""

from __future__ import annotations

from typing import Any

from sympy import Eq, Expr, Piecewise, Tuple, log

from lossproof.language.distributions import DensityFormula, Distribution
from lossproof.language.functions import Defined
from lossproof.language.moments import Average, Expectation
from lossproof.language.probability import Density, Random


class Entropy(Average, Defined):
    """`Entropy(Normal(0, 1))`, or of random variables: `Entropy((X, Y))`, `Entropy(Y, given=X)`."""

    def __new__(cls, of: Any, given: Any = (), **options: Any) -> Entropy:
        of, given = (Tuple(*u) if isinstance(u, tuple | Tuple) else Tuple(u) for u in (of, given))
        is_family = len(of) == 1 and isinstance(of[0], Distribution) and not given
        if not is_family and not (of and all(isinstance(v, Random) for v in (*of, *given))):
            raise TypeError("Entropy is of a distribution, or of random variables given others")
        return super().__new__(cls, of, given, **options)

    @property
    def expansion(self) -> Expr:
        first = self.args[0][0]
        if isinstance(first, Distribution):
            return CrossEntropy(first, first).expansion
        events = (Tuple(*(variable.at(variable) for variable in side)) for side in self.args)
        return -Expectation(log(Density(*events)))


class DistributionPair(Defined):
    """The expectation, under a first distribution, of a function of its density and another's."""

    def __new__(cls, first: Any, second: Any, **options: Any) -> DistributionPair:
        if not isinstance(first, Distribution) or not isinstance(second, Distribution):
            raise TypeError(f"{cls.__name__} takes two distributions, such as Normal(0, 1)")
        if first.is_discrete != second.is_discrete:
            raise TypeError(f"{cls.__name__}: one distribution is discrete and the other is not")
        return super().__new__(cls, first, second, **options)

    @property
    def expansion(self) -> Expr:
        first, second = self.args
        is_alike = first.support(_X) == second.support(_X)

        def integrand(x: Expr) -> Expr:
            other = DensityFormula(second, x) if is_alike else second.density(x)
            own = DensityFormula(first, x)
            term = own * self.of_densities(own, other)
            # 0 log 0 is 0: a value that never occurs adds nothing.
            may_vanish = first.is_discrete and not own.expansion.is_positive
            return Piecewise((0, Eq(own, 0, evaluate=False)), (term, True)) if may_vanish else term

        return first.total(integrand)

    def of_densities(self, own: Expr, other: Expr) -> Expr:
        raise NotImplementedError


class CrossEntropy(DistributionPair):
    """`CrossEntropy(q, p)`: the expectation of -log p under q."""

    def of_densities(self, own: Expr, other: Expr) -> Expr:
        return -log(other)


class KL(DistributionPair):
    """`KL(q, p)`: the expectation of log(q/p) under q."""

    def of_densities(self, own: Expr, other: Expr) -> Expr:
        return log(own / other)


_X = Random("X")
