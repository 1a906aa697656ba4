"""Read `sympy.stats` as our own variables, moments and laws. Nothing of it is evaluated."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from sympy import Basic, Eq, default_sort_key

from lossproof import language
from lossproof.errors import InputError
from lossproof.language import Distribution, Given, Independent, Law, Random, Statement
from lossproof.language.scoping import parts, rebuilt

# By the names of its classes, with its parameters.
_FAMILIES: dict[str, Callable[..., Distribution | None]] = {
    "NormalDistribution": language.Normal,
    "LaplaceDistribution": language.Laplace,
    "UniformDistribution": language.Uniform,
    "ExponentialDistribution": language.Exponential,
    "GammaDistribution": lambda shape, scale: language.Gamma(shape, 1 / scale),
    "BetaDistribution": language.Beta,
    "PoissonDistribution": language.Poisson,
    "BernoulliDistribution": lambda p, *ends: language.Bernoulli(p) if ends == (1, 0) else None,
    "BinomialDistribution": lambda n, p, *ends: language.Binomial(n, p) if ends == (1, 0) else None,
}
_MOMENTS = {"Expectation": 1, "Variance": 1, "Covariance": 2, "Probability": 1}  # their arguments


def in_our_terms(thing: Any) -> Any:
    """An expression, a condition, or the sides of a statement."""
    if not isinstance(thing, Statement):
        return _translated(thing) if _is_used(thing) else thing
    if not _is_used(thing.lhs) and not _is_used(thing.rhs):
        return thing
    return replace(thing, lhs=_translated(thing.lhs), rhs=_translated(thing.rhs))


def laws_in(statement: Statement) -> tuple[Given, ...]:
    """Each variable has its distribution, and depends on others only through its parameters."""
    everything = statement.lhs, statement.rhs, *(given.condition for given in statement.given)
    laws: dict[str, Law] = {}

    def add(symbol: Any) -> None:
        if (family := _family(symbol)) is not None:
            for parameter in _symbols(*_distribution(symbol).args):
                add(parameter)
            law = Law(_translated(symbol), family)
            if laws.setdefault(symbol.name, law) != law:
                raise InputError(f"two different random variables are both named {symbol.name}")

    used = list(filter(_is_used, everything))
    for symbol in _symbols(*used) if used else ():
        add(symbol)
    found: list[Basic] = list(laws.values())
    for count, law in enumerate(laws.values()):
        earlier = [other.variable for other in found[:count] if other.variable not in law.given]
        if earlier:
            found.append(Independent(law.variable, earlier, law.given))
    return tuple(map(Given, found))


def _is_theirs(node: Basic) -> bool:
    return str(type(node).__module__).startswith("sympy.stats")


@lru_cache(maxsize=4096)
def _is_used(expression: Basic) -> bool:
    return "sympy.stats" in sys.modules and any(map(_is_theirs, parts(expression)))


def _is_variable(node: Basic) -> bool:
    return _is_theirs(node) and type(node).__name__ == "RandomSymbol"


def _symbols(*expressions: Basic) -> list[Any]:
    from sympy.stats.rv import RandomSymbol

    return sorted(
        filter(_is_variable, parts(*expressions, stop=RandomSymbol)), key=default_sort_key
    )


def _distribution(symbol: Any) -> Any:
    """None for a bare `RandomSymbol`. One with a random parameter wraps its family."""
    if not symbol.pspace.args:
        return None
    found = symbol.pspace.args[-1]
    return found.args[0] if type(found).__name__ == "CompoundDistribution" else found


def _family(symbol: Any) -> Distribution | None:
    if (theirs := _distribution(symbol)) is None:
        return None
    make = _FAMILIES.get(type(theirs).__name__)
    if family := make and make(*map(_translated, theirs.args)):
        return family
    raise InputError(f"{symbol} has a distribution that lossproof has no name for: write its Law")


def _translated(node: Any) -> Any:
    if not _is_theirs(node):
        return rebuilt(node, map(_translated, node.args))
    if _is_variable(node):
        family = _family(node)
        kind = "any" if family is None else "discrete" if family.is_discrete else "continuous"
        return Random(node.name, kind)
    if (name := type(node).__name__) not in _MOMENTS:
        raise InputError(f"{name} of sympy.stats is not supported")
    args, count = list(map(_translated, node.args)), _MOMENTS[name]
    return getattr(language, name)(*args[:count], list(map(_as_event, args[count:])))


def _as_event(given: Basic) -> Basic:
    is_event = isinstance(given, Eq) and isinstance(given.lhs, Random) and not given.rhs.has(Random)
    return given.lhs.at(given.rhs) if is_event else given
