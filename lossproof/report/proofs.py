"""The outline of a proof: the few inferences, out of hundreds, that a reader needs to follow it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import sympy as sp
from sympy.core.relational import Relational
from sympy.printing.pretty.pretty_symbology import greek_unicode

from lossproof.kernel import Theorem
from lossproof.kernel.domains import CONVERGENCE
from lossproof.kernel.logic import Claim, Fact, in_order
from lossproof.kernel.terms import POS, ZERO, Atom, Term, leaf, substitute
from lossproof.language import ArgMax, ArgMin, Density, Event, Group, Statement
from lossproof.notation import boxes
from lossproof.notation.terms import to_relation, to_sympy
from lossproof.notation.text import show
from lossproof.notation.typeset import sides, typeset
from lossproof.report.lines import Equation
from lossproof.report.transcript import lemma

MAX_SHOWN = 10
MAX_SIZE = 250  # of a claim that is shown, in the kernel's measure; a ranking holds more
_LETTER = 16  # in that measure, more than any x or x[i, j]

# Arithmetic and logic that a textbook would do without comment. Assumptions are cited by label.
_ROUTINE = {
    *("suppose", "instance", "specialise", "congruence", "combine", "both", "any_sign"),
    *("ungroup", "product_sign", "cancel", "keeps_sign", "inverse", "inverse_of_product"),
    *("inverse_of_inverse", "power_value", "exp_of_log", "exp_positive", "termwise_anywhere"),
}


@dataclass(frozen=True)
class Lemma:
    """A rule, and the uses of it that follow one another."""

    statement: str
    uses: list[Equation]


@dataclass(frozen=True)
class Outline:
    lemmas: list[Lemma]
    left_out: int  # inferences
    evaluates: bool  # the kernel worked out a derivative while reading


def outline(theorem: Theorem, statement: Statement) -> Outline:
    """Leaves out the proofs that both sides are defined, which come before the last fact."""
    goal, over = theorem.facts[-1], getattr(statement.lhs, "over", ())
    both = sp.Tuple(statement.lhs, statement.rhs)
    routine = _ROUTINE if both.has(sp.Abs) else _ROUTINE | {"abs_value"}
    facts = [f for f in in_order(goal) if f.rule not in routine and _matters(f, goal)]
    safe = _not_negative(theorem, both)
    chosen: dict[Equation, Fact] = {}
    for fact in _by_importance(facts):
        if len(chosen) < MAX_SHOWN and (formula := _formula(fact, over, safe)):
            chosen.setdefault(formula, fact)
    uses = sorted(chosen, key=lambda formula: facts.index(chosen[formula]))
    return Outline(
        [Lemma(lemma(rule), [*run]) for rule, run in groupby(uses, lambda use: chosen[use].rule)],
        len(in_order(*theorem.facts)) - len(uses),
        both.has(sp.Derivative),
    )


def _by_importance(facts: list[Fact]) -> list[Fact]:
    """Rankings first. Then every rule gets a turn before any has a second."""
    turns: Counter[str] = Counter()
    rank = {}
    for place, fact in enumerate(facts):
        turns[fact.rule] += not _is_ranking(fact)
        rank[fact] = turns[fact.rule], place
    return sorted(facts, key=rank.__getitem__)


def _is_ranking(fact: Fact) -> bool:
    return fact.rule.startswith("order_")


def _matters(fact: Fact, goal: Fact) -> bool:
    claim = fact.claim
    if not claim.free or _size(claim) > MAX_SIZE * (4 if _is_ranking(fact) else 1):
        return False
    if goal.claim.signs == ZERO and claim.signs != ZERO:
        return False  # a side condition of an equation
    if claim.left.atom and claim.left.atom.head in CONVERGENCE:
        return False
    # A ranking repeats its work for the second value of each parameter.
    second = _second_values(claim.left) | _second_values(claim.right)
    return not second or any(first.atom in claim.free for first in second.values())


def _size(claim: Claim) -> int:
    return claim.left.size + claim.right.size


def _second_values(term: Term) -> dict[Atom, Term]:
    primed = (a for a in term.free if a.is_second)
    return {a: leaf(a.head, a.label._replace(tag="")).term for a in primed}


def _formula(fact: Fact, over: tuple, safe: set[str]) -> Equation | None:
    """None if it would read a = a, once SymPy has tidied both sides."""
    left, right = (_optimum(side, over) for side in (fact.claim.left, fact.claim.right))
    if left is not None and right is not None and fact.claim.signs == ZERO:
        relation = "=="
    elif (claim := to_relation(fact.claim)).is_Relational:
        left, relation, right = claim.lhs, claim.rel_op, claim.rhs
    else:
        return None
    if (left := _tidy(left, safe)) == (right := _tidy(right, safe)):
        return None
    parts = sides(left, relation, right)
    supposed = [_tidy(to_relation(h), safe) for h in fact.hypotheses if isinstance(h, Claim)]
    if not (conditions := sorted(map(typeset, supposed), key=lambda box: box.tex)):
        return Equation(parts)
    listed = boxes.joined(boxes.row(boxes.COMMA, boxes.THIN), map(boxes.opening, conditions))
    return Equation((*parts, boxes.row(boxes.QUAD, boxes.text("if "), listed)))


def _tidy(e: Any, safe: set[str]) -> Any:
    """Sort events, which the kernel keeps in an order of its own, and simplify nothing.

    The kernel's log u is log |u|. The bars are written unless u is plainly not negative.
    """
    if not e.has(Event, sp.log):
        return e
    parts = [_tidy(part, safe) for part in e.args]
    if isinstance(e, sp.log) and not _is_safe(e.args[0], safe):
        parts = [sp.Abs(parts[0], evaluate=False)]
    if isinstance(e, Density):
        parts = [sp.Tuple(*sorted(side, key=_event_order)) for side in parts]
    if isinstance(e, Group):
        parts[1:] = sorted(parts[1:], key=_event_order)
    evaluates = isinstance(e, sp.Add | sp.Mul | sp.Pow | sp.Function | Relational)
    return e.func(*parts, evaluate=False) if evaluates else e.func(*parts)


def _is_safe(e: Any, safe: set[str]) -> bool:
    if isinstance(e, Density | sp.exp | sp.Abs) or (e.is_Atom and e.is_nonnegative):
        return True
    if e.is_Pow and e.exp.is_even:
        return True
    parts = e.args[:1] if isinstance(e, sp.Pow | sp.Sum | sp.Product) else e.args
    is_built = isinstance(e, sp.Add | sp.Mul | sp.Pow | sp.Sum | sp.Product)
    return (is_built and all(_is_safe(part, safe) for part in parts)) or show(e) in safe


def _not_negative(theorem: Theorem, both: sp.Tuple) -> set[str]:
    """As text: what the statement takes logs of, and the letters that the proof finds positive."""
    positive = {
        fact.claim.gap
        for fact in in_order(*theorem.facts)
        if fact.claim.signs == POS and fact.claim.gap.atom and _size(fact.claim) < _LETTER
        if not any(isinstance(h, Claim) for h in fact.hypotheses)
    }
    return {show(e) for e in (*map(to_sympy, positive), *(u.args[0] for u in both.atoms(sp.log)))}


def _event_order(event: Any) -> tuple[bool, bool, str]:
    if not isinstance(event, Event):
        return False, False, ""
    name = event.variable.name
    return not event.variable.indices, name not in greek_unicode, name


def _optimum(term: Term, over: tuple) -> Any:
    """The kernel's sign(f(θ) − f(θ′)) is what argmax f means, and its negative is argmin f."""
    for kind, atom in ((ArgMax, term.atom), (ArgMin, (-term).atom)):
        if over and atom and atom.head == "order":
            first, second = atom.args
            if not _second_values(first) and _is_copy(second, first):
                return kind(to_sympy(first), *over)
    return None


def _is_copy(second: Term, first: Term) -> bool:
    firsts = _second_values(second)
    all_primed = all(value.atom not in second.free for value in firsts.values())
    return all_primed and substitute(second, firsts) == first
