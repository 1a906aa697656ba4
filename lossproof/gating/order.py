"""The order in which a document's formulas are checked, which is not always the written one.

A display comes after the rest of its sentence, and a theorem after its proof.
"""

from __future__ import annotations

from lossproof.gating.asides import Aside, asides
from lossproof.gating.entries import Entry
from lossproof.gating.nearby import display_ahead, end_of_proof, same_sentence, with_lead_in
from lossproof.gating.roles import Roles, Setting
from lossproof.proofreading.context.contents import Passage

_AN_ASIDE = "it is a remark within a formula, and is neither checked nor used"


def entries_in_order(roles: Roles) -> list[Entry]:
    passages, done = roles.contents.passages, set[int]()
    theorem, last_of_proof = list[Entry](), -1
    for passage in passages:
        if passage.position in done:
            continue
        if theorem and passage.position > last_of_proof:
            _close_proof(roles, theorem)
        if not passage.formula.display or passage.formula.is_comment:
            if not display_ahead(passage, passages):
                _read(roles, passage)
            continue
        scope: list[Entry] = []
        for other in same_sentence(passage, passages):
            if other.position not in done:
                _read(roles, other, scope)
                done.add(other.position)
        scope += (own := _read(roles, passage))
        if passage.is_conclusion and (end := end_of_proof(passage, passages)):
            theorem += (entry for entry in own if entry.kind == "step")
            roles.proof, last_of_proof = [] if theorem else None, end
    _close_proof(roles, theorem)
    return roles.entries


def _close_proof(roles: Roles, theorem: list[Entry]) -> None:
    roles.entries.sort(key=theorem.__contains__)
    roles.history.end_announcement()
    roles.proof = None
    theorem.clear()


def _read(roles: Roles, passage: Passage, scope: list[Entry] | None = None) -> list[Entry]:
    entries, start = roles.entries, len(roles.entries)
    remarks = list(asides(passage, roles.contents))
    found = [(aside, _read_aside(roles, aside)) for aside in remarks if aside.may_define]
    roles.read(Setting(with_lead_in(passage, roles.contents.passages), scope))
    found += [(aside, _read_aside(roles, aside)) for aside in remarks if not aside.may_define]
    own = entries[start:]
    for aside, remarked in found:  # a condition beside its row holds for it too
        rows = [
            e for e in own if e.written.start <= aside.passage.formula.span.start < e.written.end
        ]
        for condition in own:
            if condition.scope and any(row in condition.scope for row in rows):
                condition.scope += (entry for entry in remarked if entry not in condition.scope)
    for moment, entry in enumerate(own, start):
        entry.position, entry.moment = passage.position, moment
    if roles.proof is not None and not passage.is_conclusion:
        roles.proof += own
    return own


def _read_aside(roles: Roles, aside: Aside) -> list[Entry]:
    span, start = aside.passage.formula.span, len(roles.entries)
    roles.read(Setting(aside.passage, is_aside=True))
    relates = aside.is_label or any(chain.written.links for chain in aside.passage.chains)
    if relates and len(roles.entries) == start:
        roles.entries.append(Entry("skipped", span, span, note=_AN_ASIDE))
    return roles.entries[start:]
