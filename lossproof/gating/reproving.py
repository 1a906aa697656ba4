"""Has the proofreader's judge try a step, from nothing but the lines that the gate accepted.

A derivation gives each letter one meaning and meets all its assumptions at once. The judge reads
one step at a time, so it proves some that are unknown or unread as part of the whole.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, replace

from sympy import S

from lossproof.checking.indices import readings
from lossproof.checking.steps import check, prove
from lossproof.checking.verdict import Status, Verdict
from lossproof.gating.entries import Entry
from lossproof.gating.ledger import Ledger
from lossproof.gating.letters import outermost
from lossproof.gating.translation import Translated
from lossproof.language import Statement
from lossproof.proofreading.context.declarations import is_average, root
from lossproof.proofreading.context.premises import Premise, general_in, is_name, orientations
from lossproof.proofreading.judging.claims import INEQUALITIES, attempt
from lossproof.proofreading.judging.judge import Judge
from lossproof.proofreading.judging.transfer import CONVERGES
from lossproof.proofreading.modelling.lowering import MADE_UP
from lossproof.proofreading.modelling.screening import FloatWorld
from lossproof.proofreading.terms import kinds, names, parts
from lossproof.readers.syntax import Node

_MOVING = frozenset(("derivative", "integral", "optimum"))


@dataclass(frozen=True)
class Reprover:
    ledger: Ledger
    statements: Mapping[Entry, Translated]
    labels: Mapping[Entry, str]  # of the line that each entry is part of

    def proof(self, step: Entry, usable: Set[str]) -> Verdict | None:
        """Its `uses` are labels."""
        assert step.claim
        known = self.ledger.as_declared
        in_force = [
            entry for entry, label in self.labels.items() if label in usable and entry.reaches(step)
        ]
        facts = [entry for entry in in_force if entry.claim and not entry.clauses]
        assumed = [entry for entry in facts if entry.kind == "assumption"]
        bounds = {
            Node("relation", e.claim.sign, e.claim.sides): e
            for e in assumed
            if e.claim and e.claim.sign in INEQUALITIES
        }
        grounds = dict(self._equations(facts, assumed))
        defined = self.ledger.definitions.own_in_force(step.moment)
        if not any(kinds(side) & _MOVING for side in step.claim.sides):  # a name is as good
            defined = [premise for premise in defined if premise.new.kind != "optimum"]
        premises = [*grounds, *defined, *self.ledger.definitions.customary]
        found = attempt(Judge(premises, (), list(bounds), known), step.claim)
        if found.status is not Status.PROVED or not found.route or found.verdict is None:
            return None
        if any(isinstance(w, FloatWorld) and w.model.misfit for w in found.route.worlds):
            return None
        sides = [*found.route.claim.sides, *step.claim.sides]
        present = _names([*sides, *step.sides])
        moves = step.claim.varying or any(kinds(side) & _MOVING for side in sides)
        if moves and any(_may_tie(entry, [*sides, *step.sides]) for entry in in_force):
            return None  # the judge would hold fixed what the derivation leaves in doubt
        used = [entry for premise in found.route.used for entry in grounds.get(premise, ())]
        if found.verdict.uses:
            used += [entry for bound, entry in bounds.items() if names(bound) <= present]
        related = [e for e in assumed if e.claim and present & _names(e.claim.sides)]
        if not self._can_be_met(related if any(e.sign == "=" for e in used) else used):
            return None
        is_granted = set(found.verdict.granted) - {CONVERGES}
        if is_granted and not self._may_be_defined(step, sides, in_force):
            return None
        uses = tuple(dict.fromkeys(self.labels[entry] for entry in used))
        declared = (d for d in found.verdict.declarations if not d.startswith(MADE_UP))
        return replace(found.verdict, uses=uses, declarations=tuple(declared))

    def _may_be_defined(self, step: Entry, sides: list[Node], in_force: list[Entry]) -> bool:
        """The judge grants that X > 0 whatever the law of X, and Σ(xᵢ - x̄) ≠ 0 whatever x̄ is."""
        assumed = (e for e in in_force if e.kind == "assumption")
        related = [e for e in assumed if _letters(sides) & _letters(e.sides)]
        has_mean = any(map(is_average, parts(sides, "expect", "apply")))
        if (claim := self.statements.get(step, Translated()).claim) is None:
            return not (has_mean and related)
        if not has_mean and not self._can_be_met(related):
            related = []  # the judge has checked the bounds among them
        given = tuple(c for entry in related for c in self.statements[entry].conditions)
        stated = tuple(readings(given, (claim.lhs, claim.rhs)))
        alike = (Statement(side, "==", side, stated) for side in (claim.lhs, claim.rhs))
        return all(check(each, defined=True).status is Status.PROVED for each in alike)

    def _equations(
        self, facts: list[Entry], assumed: list[Entry]
    ) -> Iterator[tuple[Premise, list[Entry]]]:
        """The latest first, each with the lines that it comes from."""
        known = self.ledger.as_declared
        constrained = {s for e in assumed if e.claim for s in outermost(e.claim.sides)}
        equations = {e: e.claim for e in facts if e.claim and e.claim.sign == "="}
        for entry, claim in reversed(equations.items()):
            chain = [entry]
            while chain[-1].continues in equations:
                chain.append(chain[-1].continues)
            above = chain[-1].continues
            head = above.name if above and above.name else equations[chain[-1]].left
            for left, lines in {head: chain, claim.left: [entry]}.items():
                is_constraint = entry in assumed and not is_name(left) and not is_name(claim.right)
                for old, new in orientations(left, claim.right):
                    general = general_in(old, new, known) - constrained
                    indices = frozenset(v for v in general if v.text in known.indices)
                    premise = Premise(old, new, indices, self.labels[entry], subject=left)
                    yield replace(premise, is_constraint=is_constraint and old is left), lines

    def _can_be_met(self, assumed: list[Entry]) -> bool:
        conditions = [c for entry in assumed for c in self.statements[entry].conditions]
        return not conditions or prove(S.Zero, S.Zero, conditions).status is Status.PROVED


def _may_tie(entry: Entry, sides: list[Node]) -> bool:
    own = set(map(root, _names(entry.sides)))
    is_link = entry.kind == "assumption" and (len(own) > 1 or entry.sign == "=")
    return is_link and not own.isdisjoint(_letters(sides))


def _names(nodes: Iterable[Node]) -> frozenset[str]:
    return frozenset().union(*map(names, nodes))


def _letters(nodes: Iterable[Node]) -> set[str]:
    """With those that are bound, such as what is optimised over."""
    return {root(symbol.text) for symbol in parts(nodes, "symbol")}
