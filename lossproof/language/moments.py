"""Expectations, variances and covariances of expressions in random variables."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sympy import Basic, Expr, Piecewise, S, ShapeError, Tuple
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from lossproof.language.matrices import shape_of, size_of
from lossproof.language.measures import Measure
from lossproof.language.probability import Density, Event, Events, Group, Random
from lossproof.language.random_matrices import Entrywise, RandomMatrix, entry_of
from lossproof.language.scoping import parts
from lossproof.language.statements import as_condition, strict


class Average:
    """It averages over the variables in it, other than those that it is given."""


class Moment(Average, Expr):
    """Its last argument lists what is given: variables, events `X.at(x)` and conditions `X > 0`.

    Given a variable it is itself a random variable. Given a family `X`, all of `X[i]` are known.
    """

    is_commutative = is_real = True

    @classmethod
    def _of(cls, values: tuple[Any, ...], given: Any, under: Measure | None) -> Any:
        values = tuple(map(strict, values))
        for value in values:
            if not isinstance(value, Expr):
                raise TypeError(f"{cls.__name__} is of an expression, not of {value}")
        if any(map(shape_of, values)):
            moment = MatrixMoment(cls.__name__, *values, Tuple(*_listed(given)))
        else:
            numbers = (entry_of(value, S.Zero, S.Zero) for value in values)
            moment = Expr.__new__(cls, *numbers, Tuple(*_listed(given)))
        return taken_under(under, moment) if under else moment

    values = property(lambda self: self.args[:-1])
    given = property(lambda self: self.args[-1])


class Expectation(Moment):
    """`Expectation(Y)`, or `Expectation(Y, given=X)` for the conditional mean."""

    def __new__(cls, value: Any, given: Any = (), *, under: Measure | None = None) -> Expectation:
        return cls._of((value,), given, under)


class Variance(Moment):
    """The expected square of the distance from the mean."""

    def __new__(cls, value: Any, given: Any = (), *, under: Measure | None = None) -> Variance:
        return cls._of((value,), given, under)


class Covariance(Moment):
    """The expected product of the distances from the two means."""

    def __new__(
        cls, a: Any, b: Any, given: Any = (), *, under: Measure | None = None
    ) -> Covariance:
        return cls._of((a, b), given, under)


class Probability(Moment):
    """`Probability(X > 0)`: the expectation of the condition's indicator."""

    def __new__(
        cls, condition: Any, given: Any = (), *, under: Measure | None = None
    ) -> Probability:
        if not isinstance(condition := as_condition(condition), Boolean):
            raise TypeError(f"Probability is of a condition such as X > 0, not of {condition}")
        moment = Expr.__new__(cls, condition, Tuple(*_listed(given)))
        return taken_under(under, moment) if under else moment

    @property
    def values(self) -> tuple[Expr]:
        return (Piecewise((1, self.args[0]), (0, True), evaluate=False),)


class MatrixMoment(Average, Entrywise):
    """What the moments are of matrices: the mean of each entry, or the covariances of columns."""

    def __new__(cls, name: str | Str, *args: Any) -> MatrixMoment:
        sizes = [size_of(value) for value in args[:-1]]
        if str(name) != "Expectation" and any(size.columns != 1 for size in sizes):
            shapes = " and ".join(map(str, sizes))
            raise ShapeError(f"a {str(name).lower()} is of numbers or columns, not of {shapes}")
        return Basic.__new__(cls, Str(str(name)), *args)

    name = property(lambda self: self.args[0].name)
    values = property(lambda self: self.args[1:-1])
    given = property(lambda self: self.args[-1])

    @property
    def shape(self) -> tuple[Expr, ...]:
        first, last = size_of(self.values[0]), size_of(self.values[-1])
        return tuple(first) if self.name == "Expectation" else (first.rows, last.rows)

    def entry(self, row: Expr, column: Expr) -> Expr:
        if self.name == "Expectation":
            return Expectation(entry_of(self.values[0], row, column), self.given)
        pairs = (self.values[0], row), (self.values[-1], column)
        first, second = (entry_of(value, place, S.Zero) for value, place in pairs)
        return Covariance(first, second, self.given)


class Exists(Boolean):
    """This moment has a finite value. It is how a verdict says what it took for granted."""

    def __new__(cls, moment: Expr) -> Exists:
        return Basic.__new__(cls, moment)


def is_random(expression: Basic) -> bool:
    """Whether its value depends on the outcome, as those of X and E[Y | X] do."""
    for part in parts(expression, stop=(Moment, MatrixMoment, Density, Random)):
        given = part.given if isinstance(part, Moment | MatrixMoment) else (part,)
        if any(isinstance(each, Random) for each in given):
            return True
        if isinstance(part, Density) and part.atoms(Event) & {v.at(v) for v in part.atoms(Random)}:
            return True
    return False


def taken_under(measure: Measure, moment: Basic) -> Any:
    """The moment under another measure. Those inside it stay under their own."""
    inner = [part for part in parts(*moment.args, stop=Average) if isinstance(part, Average)]
    for part in (part for part in inner if isinstance(part, Moment | MatrixMoment)):
        points = (event.value for event in part.given.atoms(Event))
        if any(measure.of(u) != u for u in (*points, *(set(part.given) & part.atoms(Random)))):
            raise TypeError(
                f"a conditional moment inside one under {measure.name} must be under "
                f"{measure.name} too: say so, or name it with a function of what it is given"
            )
    return measure.of(moment, keep=inner)


def _listed(given: Any) -> Iterator[Basic]:
    for each in given if isinstance(given, tuple | list | Tuple) else (given,):
        if isinstance(each, Group):
            yield from _listed(each.args[1:])
        elif isinstance(each, RandomMatrix):
            raise TypeError(
                f"give the whole family {each.variable.name}, not a matrix of its members"
            )
        elif isinstance(each := as_condition(each), Random | Events) or (
            isinstance(each, Boolean) and not each.is_Symbol
        ):
            yield each
        else:
            raise TypeError(
                f"what is given is a random variable, an event X.at(x) or a condition, not {each}"
            )
