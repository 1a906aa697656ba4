"""The moments that a proof took for granted, and whether an example has them all."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from sympy import Basic, Indexed, IndexedBase, Piecewise, Symbol, true
from sympy.core.function import AppliedUndef

from lossproof.kernel import Theorem
from lossproof.kernel.logic import Assumption, Claim, Granted
from lossproof.kernel.terms import lift
from lossproof.language import Exists, Given, Law, Statement
from lossproof.language.scoping import parts, rebuilt
from lossproof.notation.terms import Iverson, to_relation
from lossproof.notation.text import show
from lossproof.refuter import has_example


def granted_moments(theorem: Theorem) -> tuple[str, ...]:
    claims = (Claim(a.terms[0], a.signs) for a in _own_grants(theorem))
    return tuple(dict.fromkeys(show(to_relation(claim)) for claim in claims))


def missing_moment(statement: Statement, theorem: Theorem) -> str:
    """Why what was taken for granted may be impossible, as a Cauchy variable's mean is."""
    grants = [a for a in theorem.problem.assumptions if isinstance(a.source, Granted)]
    # A table has every moment, so only a law can rule one out.
    if any(given.condition.has(Law) for given in statement.given):
        grants += _own_grants(theorem)
    written = dict.fromkeys(_in_own_names(_an_instance(grant), statement) for grant in grants)
    wanted = tuple(Given(condition) for condition in written if isinstance(condition, Exists))
    if not wanted or has_example(replace(statement, given=statement.given + wanted)):
        return ""
    alone = (g for g in wanted if not has_example(replace(statement, given=(*statement.given, g))))
    doubtful = next(alone, wanted[0])
    return f"it takes for granted that {show(doubtful.condition)}, and no example was found of that"


def _own_grants(theorem: Theorem) -> list[Assumption]:
    """One at a parameter's second value says the same as that at its first."""
    assumed = set(theorem.problem.assumptions)
    grants = [a for a in theorem.uses if a not in assumed]
    return [a for a in grants if all(leaf.label.tag != "'" for leaf in a.free)]


def _an_instance(grant: Assumption) -> Any:
    if not grant.terms:
        return true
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
