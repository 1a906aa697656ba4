"""Assumptions that say more than was meant. Each raises `Doubt`, with how to write it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product
from typing import Any

from sympy import (
    Add,
    And,
    Basic,
    Derivative,
    Eq,
    Implies,
    Indexed,
    Ne,
    Or,
    Product,
    Rel,
    S,
    Sum,
    Tuple,
)
from sympy.core.function import AppliedUndef

from lossproof.checking.letters import (
    Doubt,
    Member,
    Name,
    both_ways,
    carrier_of,
    conjuncts,
    is_variable,
    letters_in,
    reach,
    real_letters_in,
)
from lossproof.language import (
    IID,
    Density,
    Given,
    Law,
    Moment,
    Random,
    Statement,
    is_random,
    is_whole,
)
from lossproof.language.scoping import Symbols, parts
from lossproof.notation.text import show
from lossproof.refuter import find_counterexample

SIGNS = {
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}


def declared_sign(name: Any) -> str | None:
    return next((sign for fact, sign in SIGNS.items() if getattr(name, f"is_{fact}")), None)


def require_no_slip(statement: Statement, assumptions: list[Given], fixed: frozenset[str]) -> None:
    """`assumptions` are the statement's, with conjunctions split."""
    equations = [real_letters_in(given.condition) for given in assumptions if both_ways(given)]
    ranges = (u for u in parts(statement.lhs, statement.rhs) if isinstance(u, Sum | Product))
    sums = {node: reach(equations, letters_in(node.args[0])) for node in ranges}
    for given in assumptions:
        _require_not_random(given, fixed)
        _require_own_subscripts(given, sums, fixed)
        _require_a_formula(
            given, assumptions, letters_in(Tuple(statement.lhs, statement.rhs)) - fixed
        )
        if given.every:
            _require_indices_in_step(given)
            _require_distinct_indices(given)
    for alike in (given for given in assumptions if isinstance(given.condition, IID)):
        _require_moments_alike(alike, assumptions)


def _require_a_formula(given: Given, assumptions: list[Given], in_step: frozenset[str]) -> None:
    """The derivative of a plain symbol is 0, so Eq(Derivative(L, w), g) would only say g = 0."""
    defined = {name for other in assumptions for name, _ in both_ways(other)}
    for slope in (u for u in parts(given.condition) if isinstance(u, Derivative)):
        letter = slope.expr
        is_letter = is_variable(letter) and not isinstance(letter, AppliedUndef)
        is_plain = is_letter and carrier_of(letter) in in_step and letter not in defined
        is_own = is_plain and carrier_of(letter) in letters_in(Tuple(*slope.variables))
        if is_plain and not is_own and S.Zero not in given.condition.args:
            raise Doubt(
                f"{show(given.condition)} has the derivative of a plain letter, which is 0: "
                f"define {show(letter)}, or make it a Function"
            )


def _conclusions(condition: Basic) -> Iterator[Any]:
    if isinstance(condition, And | Or | Implies):
        for part in condition.args[1:] if isinstance(condition, Implies) else condition.args:
            yield from _conclusions(part)
    else:
        yield condition


def _require_not_random(given: Given, fixed: frozenset[str]) -> None:
    """A symbol is not random, so Eq(u, m + s Z) would make Z constant."""
    if not given.condition.has(Random) or not is_random(given.condition):
        return
    equations = (u for u in _conclusions(given.condition) if isinstance(u, Eq))
    for side in (side for u in equations if not isinstance(u.lhs, Random) for side in u.args):
        if not side.has(Random) and (letters := real_letters_in(side) - fixed):
            raise Doubt(
                f"{show(min(letters))} is not random, but {show(given.condition)} ties it to "
                'something that is: make it a Random, write Named("name", value), or assume '
                "Fixed(...) of it"
            )


def _require_own_subscripts(
    given: Given, sums: dict[Any, frozenset[str]], fixed: frozenset[str]
) -> None:
    """Eq(r, y[i] - f[i]) makes all rows alike, or lets r out of a sum. Surely r[i] was meant."""
    for name, value, is_subject in _namings(given):
        letters = real_letters_in(name) - fixed
        own = [node for node in sums if letters & letters_in(node.args[0])]
        near = [node for node, linked in sums.items() if letters & linked] if is_subject else own
        ranging = {limits[0] for node in near for limits in node.args[1:]}
        ranging |= set(given.every) if own or is_subject else set()
        lacking = filter(is_whole, Symbols(value).free.keys() - Symbols(name).free.keys())
        if letters and not ranging.isdisjoint(lacking):
            raise Doubt(
                f"{show(given)} gives {show(name)} one value at every index: add the subscript, "
                "or assume Fixed(...) of it if that is meant"
            )


def _namings(given: Given) -> Iterator[tuple[Basic, Basic, bool]]:
    """What it may name, by what, and whether that is its subject. Eq(x[i], u) names no u."""
    for part in _conclusions(given.condition):
        if isinstance(part, Law):
            yield part.variable, getattr(part.formula, "expansion", part.formula), True
        elif isinstance(part, Eq) and isinstance(part.lhs, Random):
            yield part.lhs, part.rhs, True
        elif isinstance(part, Eq) and not part.has(Random):
            yield part.lhs, part.rhs, True
            if isinstance(part.rhs, Name) and not isinstance(part.lhs, Member):
                yield part.rhs, part.lhs, False


def _require_indices_in_step(given: Given) -> None:
    """A general index in the wrong place makes all entries of an array alike."""
    condition, every = given.condition, set(given.every)
    if isinstance(condition, Rel) and not isinstance(condition, Eq | Ne):
        gap = condition.lhs - condition.rhs
        swaps = [{u: v, v: u} for u, v in combinations(every, 2)]
        swaps += [first | second for first, second in combinations(swaps, 2)]
        if gap != 0 and any(gap.xreplace(swap) == -gap for swap in swaps):
            raise Doubt(
                f"{show(given)} holds both ways round, so its sides are equal: write "
                "Implies(i <= j, ...), or fix an index"
            )
    for total in (u for u in parts(condition) if isinstance(u, Sum) and len(u.args) == 2):
        inside = Symbols(total.args[0]).free.keys()
        if total.args[1][0] not in inside and every & inside:
            raise Doubt(f"{show(given)} sums over an index that its terms do not have")


def _require_distinct_indices(given: Given) -> None:
    """That x[i] and x[j] are orthogonal for every i and j makes each of them 0."""
    condition = given.condition
    if not isinstance(condition, Eq) or S.Zero not in condition.args or condition.has(Random):
        return
    for term in (u for u in parts(condition) if u.is_Mul or u.is_MatMul):
        members = [u for u in parts(term) if isinstance(u, Member)]
        rows = [{(carrier_of(u), k) for k in given.every if k in u.indices} for u in members]
        single = {row.pop() for row in rows if len(row) == 1}
        is_all = len(Add.make_args(max(condition.args, key=lambda u: u != 0))) == 1
        if is_all and len(dict(single)) < len(single):
            raise Doubt(
                f"{show(given)} includes the case in which the indices are equal: write "
                "Implies(Ne(i, j), ...) to leave that out"
            )


def _require_moments_alike(alike: Given, assumptions: Iterable[Given]) -> None:
    """Identically distributed variables have one variance, so Var(Z[i]) = c[i] makes c constant."""
    for given in (given for given in assumptions if given.every and both_ways(given)):
        moments = [u for u in parts(given.condition, stop=Moment) if isinstance(u, Moment)]
        members = [u for u in parts(*moments) if isinstance(u, Random)]
        if any(u.has(Indexed, AppliedUndef, Density) for u in moments):
            continue  # then it may differ from one index to the next
        entries = (u for u in parts(given.condition) if isinstance(u, Indexed | AppliedUndef))
        places = {
            place
            for member, own in product(members, alike.condition.variables)
            for index, place in zip(own.indices, member.indices, strict=False)
            if own.name == member.name and index == alike.condition.index and place in given.every
        }
        for entry in entries:
            if places & entry.free_symbols:
                raise Doubt(
                    f"with {show(alike.condition)}, {show(given.condition)} gives {show(entry)} "
                    "one value at every index: write MutuallyIndependent, or drop the subscript"
                )


def require_signs_to_follow(statement: Statement, used: Iterable[Given]) -> None:
    """If r is declared positive, Eq(r, y - f) assumes y > f, and nobody wrote that."""
    assumed = [part for given in statement.given for part in conjuncts(given)]
    for given in (part for use in used for part in conjuncts(use) if both_ways(part)):
        name, value = both_ways(given)[0]
        if not isinstance(name, Name) and any(u.could_extract_minus_sign() for u in name.args):
            name, value = value, name  # but Eq(u + v, c) is a budget, whose sign is meant
        sign = declared_sign(name) if isinstance(name, Name) else None
        if sign in (None, "!=") or value.has(Random) or carrier_of(name) in letters_in(value):
            continue
        guards = given.condition.args[:1] if isinstance(given.condition, Implies) else ()
        others = *(other for other in assumed if other != given), *map(Given, guards)
        follows = Statement(value, f"{sign[0]}=", S.Zero, others, where_defined=True)
        if find_counterexample(follows, thorough=False):
            wanted = show(Rel(value, 0, sign, evaluate=False))
            raise Doubt(
                f"by the declared sign of {show(name)}, {show(given.condition)} also assumes "
                f"{wanted}: assume that outright, or declare {show(carrier_of(name))} real"
            )


def require_room_to_vary(constraints: Iterable[Given], over: Sequence[Basic]) -> None:
    """An optimum among the stationary points, or the roots of an equation, is seldom meant."""
    names = {carrier_of(parameter) for parameter in over}
    is_one_real = len(over) == 1 and over[0].is_Symbol and not over[0].is_integer
    for given in (given for given in constraints if set(over).isdisjoint(given.every)):
        # An equation in unknown functions of the parameter may hold at all its values.
        is_direct = not set(over).isdisjoint(parts(given.condition, stop=AppliedUndef))
        slopes = (u for u in parts(given.condition) if isinstance(u, Derivative))
        is_solved = is_one_real and is_direct and names & letters_in(given.condition)
        if is_solved or any(names & letters_in(u.args[1][0]) for u in slopes):
            raise Doubt(
                f"{show(given.condition)} leaves the optimum only its own solutions to choose "
                "from: take the optimum above that assumption, or without it. A definition has "
                "its name on the left"
            )
