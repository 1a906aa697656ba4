"""Random variables, events, densities, and what can be assumed of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from sympy import And, Basic, Expr, Symbol, Tuple, oo, true
from sympy.core.symbol import Str

from lossproof.language.statements import strict


class Random(Expr):
    """A random variable `Random("Theta")`, or one member `Z[i]` of a family `Random("Z")`.

    A "continuous" one has a density on the real line and a "discrete" one a mass on the
    integers. By default nothing is said, and what is proved holds for either.
    """

    is_commutative = is_real = True
    _iterable = False
    __iter__ = None

    def __new__(cls, name: str | Str, kind: str | Str = "any", *indices: Any) -> Random:
        if str(kind) not in ("any", "continuous", "discrete"):
            raise ValueError(f"kind must be 'continuous' or 'discrete', not {kind!r}")
        _tell_sympy_stats()
        return super().__new__(cls, Str(str(name)), Str(str(kind)), *map(strict, indices))

    name = property(lambda self: self.args[0].name)
    kind = property(lambda self: self.args[1].name)
    indices = property(lambda self: self.args[2:])

    def __getitem__(self, indices: Any) -> Random:
        return Random(*self.args, *(indices if isinstance(indices, tuple) else (indices,)))

    def at(self, value: Any) -> Event:
        """The event that this variable takes `value`."""
        return Event(self, value)


@cache
def _tell_sympy_stats() -> None:
    """Its `Expectation` would take these variables for constants, and silently drop itself."""
    from sympy.stats.rv import is_random

    by_symbols = is_random.dispatch(Expr)
    is_random.register(Expr, lambda node: node.has(Random) or by_symbols(node))


class Events(Basic):
    """What can stand on either side of the bar in `p(a, b | c, d)`."""

    def __or__(self, condition: Events) -> _Bar:
        return _Bar(self, condition)


class _Bar(NamedTuple):
    before: Events
    after: Events


class Event(Events):
    """`variable = value`. The value may mention random variables that are conditioned on."""

    def __new__(cls, variable: Random, value: Any) -> Event:
        return super().__new__(cls, *_variables(variable), strict(value))

    variable = property(lambda self: self.args[0])
    value = property(lambda self: self.args[1])


class Each(Events):
    """`Each(event, (i, 1, N))`: the event happens at every index of the range."""

    def __new__(cls, event: Events, limits: Iterable[Any]) -> Each:
        index, low, high = map(strict, limits)
        return super().__new__(cls, _event(event), Tuple(index, low, high))

    events = property(lambda self: _flatten(self.args[:1]))
    limits = property(lambda self: self.args[1])

    @property
    def free_symbols(self) -> set[Basic]:
        index, low, high = self.limits
        return (self.args[0].free_symbols - {index}) | low.free_symbols | high.free_symbols


class Group(Events):
    """`Group("d_i", a, b)` means that both events happen, and prints as its name."""

    def __new__(cls, name: str | Str, *events: Events) -> Group:
        return super().__new__(cls, Str(str(name)), *map(_event, events))

    name = property(lambda self: self.args[0].name)


class Density(Expr):
    """The joint density of `targets` given `conditions`. Write it with `p`.

    It is defined where the conditions have a positive joint density.
    """

    is_commutative = is_real = True
    targets = property(lambda self: _flatten(self.args[0]))
    conditions = property(lambda self: _flatten(self.args[1]))


class Likelihood(Density):
    """The same density, printed the other way round as L(conditions | targets)."""


def p(*events: Events | _Bar) -> Density:
    """A density in textbook notation: `p(yi | xi, params)`."""
    sides: list[list[Events]] = [[]]
    for event in events:
        if isinstance(event, _Bar):
            sides[-1].append(_event(event.before))
            sides.append([_event(event.after)])
        else:
            sides[-1].append(_event(event))
    if not events or len(sides) > 2:
        raise TypeError("write a density as p(a, b) or p(a, b | c, d), with one bar at most")
    return Density(Tuple(*sides[0]), Tuple(*(sides[1] if sides[1:] else ())))


def likelihood(*events: Events | _Bar) -> Likelihood:
    """`likelihood(params | data)` is `p(data | params)`."""
    return Likelihood(*reversed(p(*events).args))


class Law(Basic):
    """`Law(Z[i], formula, given=..., where=...)`: the density of a variable.

    The formula is written in the variable itself and those given. The density is the formula
    wherever `where` holds, and zero elsewhere. A family such as `Normal(0, sigma)` may stand for
    the formula and its support.
    """

    def __new__(cls, variable: Random, formula: Any, given: Any = (), where: Any = true) -> Law:
        (variable,) = _variables(variable)
        if hasattr(formula, "law"):
            if where is not true:
                raise TypeError("a named distribution has its own support: leave `where` out")
            return formula.law(variable, _variables(given))
        return super().__new__(cls, variable, strict(formula), _variables(given), strict(where))

    variable = property(lambda self: self.args[0])
    formula = property(lambda self: self.args[1])
    given = property(lambda self: self.args[2])
    where = property(lambda self: self.args[3])

    @property
    def ends(self) -> tuple[Expr, Expr]:
        """A lower and an upper bound that `where` puts on the variable, or else an infinity."""
        low, high = -oo, oo
        for part in And.make_args(self.where):
            if part.is_Relational and part.rel_op not in ("==", "!="):
                if part.gts == self.variable and not part.lts.has(self.variable):
                    low = part.lts
                elif part.lts == self.variable and not part.gts.has(self.variable):
                    high = part.gts
        return low, high


class Independent(Basic):
    """`Independent(Z[i], (X[i], Theta))`: the first variables, jointly, from the second."""

    def __new__(cls, first: Any, second: Any, given: Any = (), where: Any = true) -> Independent:
        return super().__new__(cls, *map(_variables, (first, second, given)), strict(where))

    first = property(lambda self: self.args[0])
    second = property(lambda self: self.args[1])
    given = property(lambda self: self.args[2])
    where = property(lambda self: self.args[3])


class MutuallyIndependent(Basic):
    """`MutuallyIndependent((X[i], Y[i]), i, given=Theta)`: over all values of the index.

    Any other index that appears in these variables, and not in those given, ranges within
    one block: with `Y[i, j]`, all of row i is one block.
    """

    def __new__(cls, variables: Any, index: Symbol, given: Any = ()) -> MutuallyIndependent:
        if not isinstance(index, Symbol):
            raise TypeError(f"{cls.__name__}: the index must be a symbol, not {index!r}")
        return super().__new__(cls, _variables(variables), index, _variables(given))

    variables = property(lambda self: self.args[0])
    index = property(lambda self: self.args[1])
    given = property(lambda self: self.args[2])

    @property
    def free_symbols(self) -> set[Basic]:
        return set(self.given.free_symbols)


class IID(MutuallyIndependent):
    """Mutually independent, and with one distribution for every value of the index."""


def _event(event: Any) -> Events:
    if not isinstance(event, Events):
        raise TypeError(f"expected an event such as X[i].at(x[i]), got {event!r}")
    return event


def _flatten(events: Iterable[Events]) -> tuple[Events, ...]:
    def members(event: Events) -> Iterator[Events]:
        yield from _flatten(event.args[1:]) if isinstance(event, Group) else (event,)

    return tuple(member for event in events for member in members(event))


def _variables(variables: Any) -> Tuple:
    listed = variables if isinstance(variables, tuple | list | Tuple) else (variables,)
    for variable in listed:
        if not isinstance(variable, Random):
            raise TypeError(f"expected a random variable, got {variable!r}")
    return Tuple(*listed)
