"""Letters that may move with a variable, though no equation says how.

The kernel holds every other letter fixed while one is optimised, differentiated or integrated
over. Of a letter that assumptions link to the variable, the author may not mean that.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from sympy import Basic, Derivative, Eq, Implies, Ne, Q, Rel, S, Tuple, ZeroMatrix
from sympy.assumptions import AppliedPredicate
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof.checking.decision import GLANCE, SHORT_TURN, Lemmas, decide
from lossproof.checking.letters import (
    Member,
    Name,
    both_ways,
    carrier_of,
    counts_in,
    is_variable,
    is_zero,
    letters_by_term,
    letters_in,
    reach,
    real_letters_in,
)
from lossproof.checking.verdict import Status
from lossproof.language import Density, Event, Given, Law, Optimum, Random, Statement
from lossproof.language.scoping import Ranged, parts
from lossproof.notation.text import show


class Tie(NamedTuple):
    letters: frozenset[str]
    variables: frozenset[str]
    links: tuple[Given, ...]  # the assumptions that start from the variables

    @property
    def is_by_equation(self) -> bool:
        return any(_is_equation(link.condition) for link in self.links)

    @property
    def advice(self) -> str:
        letters, variables = (", ".join(map(show, sorted(u))) for u in self[:2])
        cause = f"nothing says how {letters} depends on {variables}"
        if self.links:
            cause = f"{show(self.links[0].condition)} ties {letters} to {variables}"
        return (
            f"{cause}, so it is not clear what moves. Define what does, by Eq(name, value) or "
            'Named("name", value), or list it in the optimum. Of what does not, assume Fixed(...)'
        )


def tie_in_calculus(
    node: Any,
    written: Basic,
    variables: frozenset[str],
    moving: frozenset[str],
    free: list[Given],
    fixed: frozenset[str],
) -> Tie | None:
    """Of a derivative, an integral or a Subs whose names are unfolded.

    Its body was `written` so. `moving` has the variables and their defined names, and `free` the
    other assumptions.
    """
    body, inside = node.args[0], real_letters_in(node.args[0])
    is_slope, is_direct = isinstance(node, Derivative), not variables.isdisjoint(letters_in(body))
    links = {
        given: _letters(given, moving, whole=False)
        for given in free
        # An inequality only says where the step is, unless it holds in a random variable.
        if _is_equation(given.condition) or (given.condition.has(Random) and _narrows(given))
    }
    slopes = {
        g: u for g in links for u, v in both_ways(g) if isinstance(u, Derivative) and is_zero(v)
    }
    solved = {written, *(u.expr for u in slopes.values() if variables & letters_in(u.args[1][0]))}
    where = tuple(g for g in free if g not in links and not g.condition.has(Random))
    for given in list(links) if is_slope and _reach(links, moving, fixed)[1] else ():
        is_solved = given in slopes and slopes[given].expr in solved
        if is_solved or _is_later_entry(given, node) or _makes_stationary(given, body, where):
            del links[given]
    reached, first = _reach(links, moving, fixed)
    if is_slope and any(_relates_entries(given, variables) for given in first):
        reached |= variables - fixed
    if letters := reached & inside:
        return Tie(letters, variables, first)
    letters = inside - fixed
    return Tie(letters, variables, ()) if is_slope and not is_direct and letters else None


def tie_in_optimum(statement: Statement, fixed: frozenset[str]) -> Tie | None:
    """Of a statement whose names are unfolded."""
    optima = [side for side in (statement.lhs, statement.rhs) if isinstance(side, Optimum)]
    variables = frozenset(carrier_of(u) for optimum in optima for u in optimum.over)
    objectives = [optimum.objective for optimum in optima]
    everything = statement.lhs, statement.rhs, *(given.condition for given in statement.given)
    counts, data = counts_in(*everything), _data(everything)
    links = {}
    for given in statement.given:
        letters = _letters(given, variables, whole=True) - counts
        if _is_equation(given.condition):
            links[given] = letters
        elif not _is_plain_bound(given, variables, objectives):
            links[given] = letters - (data - variables)
    reached, _ = _reach(links, variables, fixed)
    near = {g: letters for g, letters in links.items() if letters & reached and _narrows(g)}
    reached, first = _reach(near, variables, fixed)
    inside = frozenset[str]().union(*map(letters_in, objectives))
    inside = inside.union(*(near[given] for given in first if _is_equation(given.condition)))
    return Tie(reached & inside, variables, first) if reached & inside else None


def stands_apart(letters: Collection[str], variables: Collection[str], body: Basic) -> bool:
    """Whether one of the letters is in a term that has none of the variables."""
    terms = letters_by_term(body)
    return any(term.isdisjoint(variables) and not term.isdisjoint(letters) for term in terms)


def _reach(
    links: dict[Given, frozenset[str]], moving: frozenset[str], fixed: frozenset[str]
) -> tuple[frozenset[str], tuple[Given, ...]]:
    """The letters that chains of links lead to, and the links with which they start."""
    reached = reach((letters - (fixed - moving) for letters in links.values()), moving)
    return reached - moving, tuple(given for given, letters in links.items() if letters & moving)


def _letters(given: Given, moving: frozenset[str], *, whole: bool) -> frozenset[str]:
    """In f(x, θ), it is f that moves with θ. Its input x is tied to nothing.

    Nor are the letters of a derivative by θ, since it holds them fixed.
    """
    calls = [u for u in parts(given.condition) if isinstance(u, AppliedUndef)]
    slopes = (u for u in parts(given.condition) if isinstance(u, Derivative))
    calls += [u for u in slopes if moving & letters_in(Tuple(*u.variables))]
    moved = {call: letters_in(call) & moving & letters_in(given.condition) for call in calls}
    hidden = frozenset(call for call, letters in moved.items() if letters)
    found = (letters_in if whole else real_letters_in)(given.condition, hidden)
    return found.union(*moved.values()) - set(map(str, given.every))


def _is_equation(condition: Basic) -> bool:
    """Not one that only guards a condition, or picks a case of a formula."""
    if isinstance(condition, Implies):
        return _is_equation(condition.args[1])
    if isinstance(condition, Rel | Law | AppliedPredicate):
        return isinstance(condition, Eq | Law)
    return any(_is_equation(part) for part in condition.args if isinstance(part, Boolean))


@lru_cache(maxsize=1024)
def _narrows(given: Given) -> bool:
    """Not so if it only leaves out an edge, as a ≠ b and Σ r² > 0 do."""
    condition = given.condition
    if _is_equation(condition):
        return True
    if isinstance(condition, Ne) or not isinstance(condition, Boolean) or condition.has(Density):
        return False
    if isinstance(condition, AppliedPredicate):
        return bool(condition.function != Q.invertible)
    if not isinstance(condition, Rel) or condition.has(Random):
        return True
    edge = Statement(condition.gts, ">=", condition.lts, where_defined=True)
    return decide(edge, Lemmas(), GLANCE).status is not Status.PROVED


@lru_cache(maxsize=1024)
def _makes_stationary(given: Given, body: Basic, where: tuple[Given, ...]) -> bool:
    """So does a first-order condition, and a constraint in its Lagrangian.

    It picks a point, at which the partial derivatives are meant.
    """
    if not both_ways(given) or not real_letters_in(given.condition) <= letters_in(body):
        return False
    letters = {carrier_of(u): u for u in parts(body, stop=Name) if isinstance(u, Name)}
    for name in sorted(real_letters_in(body) & letters.keys()):
        if not isinstance(letter := letters[name], AppliedUndef):
            zero = ZeroMatrix(*letter.shape) if letter.is_Matrix else S.Zero
            flat = Statement(
                Derivative(body, letter), "==", zero, (given, *where), where_defined=True
            )
            verdict = decide(flat, Lemmas(), SHORT_TURN)
            if verdict.status is Status.PROVED and given in verdict.uses:
                return True
    return False


def _is_later_entry(given: Given, slope: Derivative) -> bool:
    """An update gives w[t + 1] by w[t], and says nothing of a formula in w[t] alone."""
    name = both_ways(given)[0][0] if both_ways(given) else None
    if not isinstance(name, Member) or name in slope.variables:
        return False
    entries = (u for u in parts(slope) if isinstance(u, Member))
    return {u for u in entries if carrier_of(u) == carrier_of(name)} == set(slope.variables)


def idle_laws(formula: Basic, variables: frozenset[str], given: Collection[Given]) -> set[Given]:
    """The laws and equations with these parameters, if nothing else is about their variables."""
    subjects = {
        each: each.condition.args[0].name
        for each in given
        if isinstance(each.condition, Law | Eq) and isinstance(each.condition.args[0], Random)
        if variables & letters_in(each.condition)
    }
    others = (g.condition for g in given if g not in subjects and g.condition.has(Rel, Law))
    return set() if letters_in(Tuple(formula, *others)) & {*subjects.values()} else set(subjects)


def _is_plain_bound(given: Given, variables: frozenset[str], objectives: list[Basic]) -> bool:
    """As in θ ≥ a. If a has a term of its own in the objective, it may yet be a slack."""
    sides = given.condition.args if isinstance(given.condition, Rel) else ()
    if not sides or not all(map(is_variable, sides)):
        return False
    names = {carrier_of(side) for side in sides}
    is_apart = any(stands_apart(names, variables, objective) for objective in objectives)
    return not variables.isdisjoint(names) and not is_apart


def _loose_entries(expression: Basic) -> list[Basic]:
    found = parts(expression, stop=Ranged)
    return [u for u in found if isinstance(u, Member | MatrixElement) and is_variable(u)]


def _relates_entries(given: Given, variables: frozenset[str]) -> bool:
    """By Eq(x[2], tanh(x[1])) or Eq(x[1] + x[2], 1), one entry moves with another."""
    entries = {u for u in parts(given.condition) if isinstance(u, Member | MatrixElement)}
    return any(
        carrier_of(other) == carrier_of(entry) and carrier_of(entry) in variables
        for entry in _loose_entries(given.condition)
        for other in filter(is_variable, entries - {entry})
    )


def _data(expressions: Iterable[Basic]) -> frozenset[str]:
    """Observed values and the constants of laws, which are no slack variables."""
    found: Iterator[Basic] = (u for u in parts(*expressions) if isinstance(u, Event | Law))
    randoms = {u.name for u in parts(*expressions) if isinstance(u, Random)}
    return frozenset[str]().union(*map(letters_in, found)) - randoms
