"""The order in which a document's formulas are checked, which is not always the written one.

A display comes after the rest of its sentence, and a theorem after its proof.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from lossproof.gating.asides import Aside, asides
from lossproof.gating.entries import Entry
from lossproof.gating.excuses import letters_in
from lossproof.gating.ledger import Ledger, Setting
from lossproof.gating.roles import Roles
from lossproof.proofreading.context.contents import Passage

_AN_ASIDE = "it is a remark within a formula, and is neither checked nor used"


class Order:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.roles, self.nearby = ledger, Roles(ledger), ledger.contents.nearby
        self.whole = defaultdict[int, list[Entry]](list)  # of each theorem, with its proof
        self.proofs = defaultdict[int, list[Entry]](list)
        self.statements = defaultdict[int, list[list[Entry]]](list)  # the scope of each display

    def entries(self) -> list[Entry]:
        passages, nearby = self.ledger.contents.passages, self.nearby
        conditions, announced = defaultdict[int, list[Passage]](list), list[Entry]()
        for at, display in nearby.display_of.items():
            conditions[display].append(passages[at])
        ends = {part.number: at for at, part in enumerate(nearby.parts) if part and part.is_proof}
        end_of_proof, history, before = -1, self.ledger.history, dict[int, set]()
        for passage in passages:
            if announced and passage.position > end_of_proof:
                self._put_last(announced)
            part = nearby.parts[passage.position]
            for number in before.keys() - {part and part.number}:  # its laws end with it
                history.distributed = before.pop(number)
            if part:
                before.setdefault(part.number, {*history.distributed})
            if passage.position in nearby.display_of:
                continue
            scope: list[Entry] = []
            for condition in conditions[passage.position]:
                self._read(condition, scope)
            scope += (own := self._read(passage))
            if passage.is_conclusion and part and not part.is_proof and part.number in ends:
                announced += (entry for entry in own if entry.kind == "step")
                self.statements[part.number].append(scope)
                end_of_proof = ends[part.number]
        self._put_last(announced)
        for number, (scope, *others) in self.statements.items():
            scope += () if others else self.proofs[number]  # several may be several cases
        return self.ledger.entries

    def _put_last(self, announced: list[Entry]) -> None:
        self.ledger.entries.sort(key=announced.__contains__)
        self.ledger.history.end_announcement()
        announced.clear()

    def _theorem(self, passage: Passage) -> list[Entry] | None:
        """A case in a proof must not narrow the theorem. A comment or a mark there may."""
        part, formula = self.nearby.parts[passage.position], passage.formula
        if part is None or not self.nearby.ends_with_theorem(passage.position):
            return None
        is_case = part.is_proof and not (formula.is_comment or formula.marks)
        return (self.proofs if is_case else self.whole)[part.number]

    def _read(self, passage: Passage, scope: list[Entry] | None = None) -> list[Entry]:
        entries, start = self.ledger.entries, len(self.ledger.entries)
        remarks = list(asides(passage, self.ledger.contents))
        found = [(aside, self._read_aside(aside)) for aside in remarks if aside.may_define]
        formula = replace(passage.formula, before=self.nearby.leads[passage.position])
        self.roles.read(Setting(replace(passage, formula=formula), scope, self._theorem(passage)))
        found += [(aside, self._read_aside(aside)) for aside in remarks if not aside.may_define]
        own = entries[start:]
        for aside, remarked in found:  # a condition beside its row holds for it too
            place = aside.passage.formula.span.start
            rows = [entry for entry in own if entry.written.start <= place < entry.written.end]
            for condition in own:
                if condition.scope and any(row in condition.scope for row in rows):
                    condition.scope += (e for e in remarked if e not in condition.scope)
        for moment, entry in enumerate(own, start):
            entry.position, entry.moment = passage.position, moment
            entry.letters = letters_in(passage.formula.tokens, entry.written)
        if part := self.nearby.parts[passage.position]:
            self.whole[part.number] += own
            self.proofs[part.number] += own if part.is_proof else ()
        return own

    def _read_aside(self, aside: Aside) -> list[Entry]:
        entries, span = self.ledger.entries, aside.passage.formula.span
        start = len(entries)
        self.roles.read(Setting(aside.passage, is_aside=True))
        relates = aside.is_label or any(chain.written.links for chain in aside.passage.chains)
        if relates and len(entries) == start:
            entries.append(Entry("skipped", span, span, note=_AN_ASIDE))
        return entries[start:]
