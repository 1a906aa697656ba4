"""Assumptions about moments: those of matrices, and those that a proof takes for granted."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from itertools import permutations
from typing import Any

from sympy import (
    And,
    Basic,
    Dummy,
    Eq,
    Implies,
    Indexed,
    IndexedBase,
    Lambda,
    MatrixSymbol,
    Piecewise,
    Q,
    S,
    Symbol,
)
from sympy.core.function import AppliedUndef

from lossproof.checking.sympy_stats import in_our_terms
from lossproof.kernel import Theorem
from lossproof.kernel.logic import Assumption, Claim, Granted
from lossproof.kernel.terms import POS, SECOND, Atom, Term, bind, fresh, lift, substitute
from lossproof.language import (
    Entrywise,
    Exists,
    Given,
    Law,
    MatrixMoment,
    Moment,
    Random,
    Statement,
    Variance,
)
from lossproof.language.matrices import shape_of
from lossproof.language.random_matrices import entry_of
from lossproof.language.scoping import parts, rebuilt
from lossproof.notation.terms import Iverson, to_relation
from lossproof.notation.text import show
from lossproof.refuter import find_counterexample, has_example

_PLACE = Dummy("r", integer=True), Dummy("c", integer=True)


@lru_cache(maxsize=4096)
def restated(given: Given) -> Given:
    """Without `sympy.stats`, and with an equation of random matrices as one of their entries."""
    condition = in_our_terms(given.condition)
    if isinstance(condition, Eq) and condition.has(Entrywise) and (size := shape_of(condition.lhs)):
        pairs = [(u, count) for u, count in zip(_PLACE, size, strict=True) if count != 1]
        place = [u - 1 if count != 1 else S.Zero for u, count in zip(_PLACE, size, strict=True)]
        inside = And(*(bound for u, count in pairs for bound in (u >= 1, u <= count)))
        sides = (side if side is S.Zero else entry_of(side, *place) for side in condition.args)
        every = *given.every, *(u for u, _ in pairs)
        return Given(Implies(inside, Eq(*sides, evaluate=False)), every)
    return given if condition is given.condition else Given(condition, given.every)


def symmetric_variances(statement: Statement) -> tuple[Given, ...]:
    """What is assumed to be a covariance matrix is symmetric, so saying that adds nothing."""
    equations = (
        g.condition for g in statement.given if isinstance(g.condition, Eq) and not g.every
    )
    found = (
        Given(Q.symmetric(other))
        for equation in equations
        for moment, other in (equation.args, equation.args[::-1])
        if isinstance(moment, MatrixMoment) and moment.name == "Variance"
        if isinstance(other, MatrixSymbol)
    )
    return tuple(given for given in found if given not in statement.given)


def granted_moments(theorem: Theorem) -> tuple[str, ...]:
    """A mean is left out where the proof splits it into others, since those are listed."""
    means = [grant.terms[0] for grant in _own_grants(theorem)]
    split = _split_means(theorem) if means else set()
    kept = (mean for mean in means if _pattern(mean) not in split)
    names = sorted(set(map(_shown, kept)), key=lambda name: (len(name), name))
    return (f"{', '.join(names)} exist{'s' if len(names) == 1 else ''}",) if names else ()


def _shown(mean: Term) -> str:
    """Its indices are called i, j and so on, so that it is listed once."""
    own = sorted((a for a in _own_variables(mean) if a.integer), key=lambda a: a.key)
    names: list[Atom] = []
    for _ in own:
        names.append(fresh(names))
    renamed = (
        dict(zip(own, (a.term for a in order), strict=True)) for order in permutations(names)
    )
    return min(show(to_relation(Claim(substitute(mean, new), POS)).args[0]) for new in renamed)


def _own_variables(mean: Term) -> list[Atom]:
    return [a for a in mean.free if a.head == "var" and a.label.tag not in ("", SECOND)]


def _split_means(theorem: Theorem) -> set[Term]:
    split, rewritten = set(), []
    for rule, arguments, _ in theorem.proof.inferences:
        if rule == "mean_linear":
            split.add(_pattern(arguments[0].finite(arguments[1]).gap))
        elif rule == "mean_of_sum":
            e, (index, low, high), body = arguments
            split.add(_pattern(e.finite(bind("sum", index, low, high, body)).gap))
        elif rule == "mean_congruence":
            rewritten.append([_pattern(arguments[0].finite(u).gap) for u in arguments[1:]])
    return split | {before for before, after in rewritten if after in split}


def _pattern(mean: Term) -> Term:
    """The same for any names of its indices."""
    return substitute(mean, {a: fresh((), integer=a.integer).term for a in _own_variables(mean)})


def missing_moment(statement: Statement, theorem: Theorem) -> str:
    """Why what was taken for granted may be impossible, as a Cauchy variable's mean is."""
    grants = [a for a in theorem.problem.assumptions if isinstance(a.source, Granted)]
    # A table has every moment, so only a law can rule one out.
    if any(given.condition.has(Law) for given in statement.given):
        grants += _own_grants(theorem)
    moments = (each for each in map(_an_instance, grants) if isinstance(each, Exists))
    wanted = tuple(dict.fromkeys(Given(_in_own_names(each, statement)) for each in moments))
    given = statement.given + _not_constant(statement, wanted)
    if not wanted or has_example(replace(statement, given=given + wanted)):
        return next(filter(None, (_divergence(each, statement.given) for each in wanted)), "")
    alone = (g for g in wanted if not has_example(replace(statement, given=(*given, g))))
    doubtful = next(alone, wanted[0])
    return f"it takes for granted that {show(doubtful.condition)}, and no example was found of that"


@lru_cache(maxsize=1024)
def _divergence(wanted: Given, given: tuple[Given, ...]) -> str:
    """A Student-t variable has a mean only if ν > 1, so that must be assumed."""
    exists = Piecewise((1, wanted.condition), (0, True), evaluate=False)
    found = find_counterexample(Statement(exists, "==", S.One, given), thorough=True)
    # That an unknown function grows slowly enough is for the verdict to list as granted.
    functions = [u for u in found.values.values() if isinstance(u, Lambda)] if found else []
    if found is None or any(function.expr.free_symbols for function in functions):
        return ""
    return f"it needs that {show(wanted.condition)}, and that is false here:\n{found.listing()}"


def _not_constant(statement: Statement, wanted: tuple[Given, ...]) -> tuple[Given, ...]:
    """E[X U] exists for a Cauchy U if X is always 0. That is no example."""
    laws = [given.condition for given in statement.given if isinstance(given.condition, Law)]
    ruled = {law.variable.name for law in laws}
    values = (given.condition.args[0].values[0] for given in wanted)
    groups = (
        [u for u in parts(value, stop=Moment | Random) if type(u) is Random] for value in values
    )
    mixed = (u for group in groups if any(u.name in ruled for u in group) for u in group)
    return tuple(Given(Variance(u) > 0) for u in dict.fromkeys(mixed) if u.name not in ruled)


def _own_grants(theorem: Theorem) -> list[Assumption]:
    """One at a parameter's second value says the same as that at its first."""
    assumed = set(theorem.problem.assumptions)
    grants = [a for a in theorem.uses if a not in assumed]
    return [a for a in grants if not any(leaf.is_second for leaf in a.free)]


def _an_instance(grant: Assumption) -> Any:
    claim = Claim(grant.terms[0], grant.signs, grant.terms[1])
    return to_relation(claim.at(dict.fromkeys(grant.every, lift(1))))


def _in_own_names(condition: Basic, statement: Statement) -> Basic:
    """A term keeps only the names of symbols, arrays and functions, not what they declare."""
    everything = statement.lhs, statement.rhs, *(given.condition for given in statement.given)
    own = {}
    for node in parts(*everything, stop=IndexedBase):
        if isinstance(node, Symbol | IndexedBase | AppliedUndef):
            own[node.name] = node.func if isinstance(node, AppliedUndef) else node

    def restored(node: Any) -> Any:
        if isinstance(node, Symbol):
            return own.get(node.name, node)
        if isinstance(node, Iverson):
            return Piecewise((1, restored(node.args[0])), (0, True), evaluate=False)
        if isinstance(node, Indexed | AppliedUndef):
            is_entry = isinstance(node, Indexed)
            thing = own.get(node.base.name if is_entry else node.name)
            at = tuple(map(restored, node.indices if is_entry else node.args))
            return thing[at] if isinstance(thing, IndexedBase) else thing(*at) if thing else node
        return rebuilt(node, map(restored, node.args))

    return restored(condition)
