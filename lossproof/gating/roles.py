"""Which of a document's relations are claims, and which are definitions or assumptions.

Whatever is in doubt is a claim. The rest is listed with the steps, so that it can be seen.
"""

from __future__ import annotations

import re
from dataclasses import replace

from lossproof.checking.line import Kind
from lossproof.gating.confirming import MAY_DEFINE, gives_a_name, is_estimate
from lossproof.gating.definitions import is_closed_density
from lossproof.gating.entries import IN_PROSE, Entry, Standing
from lossproof.gating.ledger import STATED, Ledger, Setting
from lossproof.gating.letters import is_group, is_law
from lossproof.gating.sentences import (
    EVERY,
    IF,
    REMARK,
    WHERE,
    Sentence,
    is_bound,
    labels_by_place,
    require_plain_words,
    sentences,
)
from lossproof.proofreading.context import prose
from lossproof.proofreading.context.contents import MeantChain, Passage
from lossproof.proofreading.context.nearby import QUALIFIES
from lossproof.proofreading.judging.claims import DEFINITIONS, INEQUALITIES, claim_of
from lossproof.proofreading.reading.calls import is_density_call
from lossproof.proofreading.reading.membership import Membership, membership
from lossproof.proofreading.terms import free, name_of, names, parts
from lossproof.readers.directives import ASSUME, DEFINE, SKIP, places
from lossproof.readers.formulas import Formula, Mark, Span, Unreadable
from lossproof.readers.syntax import Node
from lossproof.readers.vocabulary import RELATIONS, SIGNS

_MAY_ASSUME = "If it is meant as an assumption, put the comment `lossproof: assume` above it."
_ASSUMES = re.compile(r"\bassum\w+( that)?\s*$", re.I)
_SATISFIES = re.compile(r"\bsatisf(y|ies)\b")  # with no "let" or the like, it reports a fact
_ENDED = ("⇐", "⇔", "iff", "only if", "or")


class Roles:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.contents = ledger, ledger.contents
        self.entries, self.history = ledger.entries, ledger.history

    def read(self, setting: Setting) -> None:
        passage, formula = setting.passage, setting.passage.formula
        try:
            if passage.fault:
                raise passage.fault
            found = sentences(passage)
            if formula.is_comment:
                require_plain_words(passage)
            setting = replace(setting, labels=labels_by_place(passage, found))
            for sentence in found:
                self._sentence(sentence, replace(setting, is_stated=formula.is_comment))
            self.entries += [] if setting.is_aside else self.ledger.described(setting)
        except Unreadable as fault:
            mark = passage.marks.get(formula.span)
            relates = any(SIGNS.get(t.text, t.text) in RELATIONS for t in formula.tokens)
            if mark and mark.verb == SKIP and passage.fault:
                self.entries.append(Entry("skipped", formula.span, formula.span, note=mark.reason))
            elif formula.display or formula.marks or relates or formula.fault:
                self.entries.append(Entry("unread", fault.span, formula.span, note=fault.cause))
                self.entries[-1].is_condition = self._may_be_condition(setting, mark)

    def _may_be_condition(self, setting: Setting, mark: Mark | None) -> bool:
        formula, position = setting.passage.formula, setting.passage.position
        if mark:
            return mark.verb != SKIP
        is_prose = not formula.display and not self.contents.nearby.is_idle(position)
        return setting.is_stated or formula.is_comment or (is_prose and not setting.is_aside)

    def _sentence(self, sentence: Sentence, setting: Setting) -> None:
        main, formula = sentence.main, setting.passage.formula
        mark = _mark_on(places(main.written)[0], setting)
        is_stated = setting.is_stated or (mark is not None and mark.verb == ASSUME)
        clauses, scope = list[Node](), list[Entry]()
        for keyword, chain in () if mark and mark.verb == SKIP else sentence.clauses:
            sides = [side for side in chain.sides if isinstance(side, Node)]
            signs = [link.sign for link in chain.written.links]
            defines = keyword == WHERE and (signs[:1] == ["="] or set(signs) & set(DEFINITIONS))
            if keyword == REMARK:
                place = places(chain.written)[0]
                self.entries.append(Entry("skipped", place, place, note=IN_PROSE))
            elif len(sides) == len(chain.sides) and not signs:
                clauses.append(Node("clause", keyword, sides))
            elif len(sides) == len(chain.sides) and is_stated and not defines and "∈" not in signs:
                clauses += [Node("clause", EVERY, sides[:1])] if keyword == EVERY else []
                pairs = enumerate(signs)
                clauses += [
                    Node("clause", IF, [Node("relation", s, sides[k : k + 2])]) for k, s in pairs
                ]
            elif formula.display or is_stated:
                own = replace(setting, is_stated=True, scope=None if is_stated else scope)
                self._chain(chain, "", replace(own, scope=None) if defines else own)
        start = len(self.entries)
        self._chain(main, sentence.words, replace(setting, clauses=tuple(clauses)))
        scope += self.entries[start:]

    def _chain(self, chain: MeantChain, words: str, setting: Setting) -> None:
        written, previous = chain.written, None
        for at, place in enumerate(places(written)):
            link = written.links[at] if written.links else None
            entry = Entry("step", link.span if link else place, place, link.sign if link else "")
            entry.label, mark = setting.labels.get(place, ""), _mark_on(place, setting)
            entry.note, entry.words = mark.reason if mark else "", words
            entry.is_condition = self._may_be_condition(setting, mark) or entry.sign == "∼"
            entry.scope = setting.scope if setting.passage.formula.display else None
            if mark and mark.verb == SKIP:
                entry.kind = "skipped"
                self.entries.append(entry)
                previous = None
                continue
            try:
                entry.sides = _sides(chain, at)
                if at == 0 and not chain.continues:
                    kept = self._first_link(entry, chain, words, mark, setting)
                else:
                    kept = self._later_link(entry, chain, previous, setting)
            except Unreadable as fault:
                kept = self._unread(entry, fault, setting, is_claim=at > 0 or mark is not None)
            self.entries += kept
            for each in kept:
                is_announced = each.kind == "step" and setting.passage.is_conclusion
                self.history.record(each, is_announced)
            previous = entry

    def _unread(
        self, entry: Entry, fault: Unreadable, setting: Setting, is_claim: bool
    ) -> list[Entry]:
        formula = setting.passage.formula
        entry.span = fault.span
        entry.refuse(fault.cause)
        if formula.display or formula.is_comment or is_claim:
            return [entry]
        return _in_prose(entry) if entry.sign and entry.sign in "=" + INEQUALITIES else []

    def _later_link(
        self, entry: Entry, chain: MeantChain, previous: Entry | None, setting: Setting
    ) -> list[Entry]:
        left, right = entry.sides
        if previous is not None and previous.kind != "step":
            if setting.passage.formula.is_comment:
                return self.ledger.assumed(entry, setting)
            if is_bound(chain):
                kept = previous in self.entries
                return self._as(previous.kind, entry, previous) if kept else []
        if entry.sign in DEFINITIONS and self.history.is_new(right, left, entry.span):
            entry.sides = right, left
            return self.ledger.defined(entry)
        if entry.sign == "∈" and membership(left, right) == Membership():  # it only gives a size
            return []
        entry.continues = previous
        if previous and previous.standing is not Standing.RESULT:
            previous.standing = Standing.STATED  # it names what the later links work out
        return _claimed(entry, chain)

    def _as(self, kind: Kind, entry: Entry, other: Entry) -> list[Entry]:
        entry.kind, entry.scope, entry.note = kind, other.scope, other.note
        entry.clauses = other.clauses
        return [entry]

    def _first_link(
        self, entry: Entry, chain: MeantChain, words: str, mark: Mark | None, setting: Setting
    ) -> list[Entry]:
        formula, lead = setting.passage.formula, chain.written.lead
        follows = lead.endswith("⇒")
        verb = mark.verb if mark and not follows else ""
        if not entry.sign:
            return self.ledger.lone(entry, words, verb == ASSUME, setting)
        if any(re.search(rf"(?<!\w){word}$", lead) for word in _ENDED):
            raise Unreadable(f"“{lead}” is not checked: only what follows by ⇒ is", entry.span)
        if entry.sign == "≕":
            entry.sides = entry.sides[::-1]
        if setting.is_aside and formula.display and entry.sign in "=≔≡":
            return self._at_brace(entry, chain)
        left, right = entry.sides
        is_prose = not formula.display and not formula.is_comment and not verb
        is_case = is_prose and self._is_case(setting, chain)
        is_stated = setting.is_stated or verb == ASSUME
        if entry.sign == "∈" and is_prose and not prose.asserts(formula):
            return []
        if entry.sign == "∈":
            return self.ledger.member(entry, setting, is_stated, is_case)
        if entry.sign in "≔≕" or verb == DEFINE:
            return self.ledger.defined(entry, is_explicit=True)
        is_inferred = not is_stated and self._is_inferred(chain, setting.passage)
        is_theorem = is_inferred and setting.passage.is_conclusion
        is_hypothesis = (
            is_prose and setting.theorem is not None and bool(_ASSUMES.search(formula.before))
        )
        may_define = entry.sign in "=≡" and not (follows or is_case or is_theorem or is_hypothesis)
        if may_define and is_density_call(left):
            if is_stated or (self.history.is_unknown(left) and not is_inferred):
                if is_law(left) and is_closed_density(left, right):
                    return self.ledger.assumed(entry, setting)
                if self.history.is_new(left, right, entry.span):
                    return self.ledger.defined(
                        entry, self._standing(entry, chain, setting, is_stated)
                    )
        elif may_define and self.history.is_new(
            left, right, entry.span, is_stated or (is_prose and not is_inferred)
        ):
            is_value = left.kind == "symbol" and (verb == ASSUME or not names(right))
            if self.ledger.letters.is_variable(left) and not is_group(right):
                if not is_inferred:
                    is_model = not is_prose or (prose.asserts(formula) and not is_value)
                    return (
                        self.ledger.assumed(entry, replace(setting, scope=None)) if is_model else []
                    )
            elif not is_value or (formula.display and not is_stated):
                return self.ledger.defined(entry, self._standing(entry, chain, setting, is_stated))
        is_explanation = lead.endswith("where") and not formula.is_comment and not verb
        if is_stated and not (is_explanation and self.ledger.definitions.value_of(left)):
            return self.ledger.assumed(entry, setting)
        if is_prose and not (is_inferred and entry.sign in "=" + INEQUALITIES):
            return self._inline(entry, chain, setting, is_case)
        if entry.sign == "∼" and not (follows or is_inferred) and self._has_no_law(left, formula):
            return self.ledger.assumed(entry, setting)
        if entry.sign == "=" and self.history.is_new(left, right, entry.span):
            entry.advice = MAY_DEFINE
        elif not follows and (prose.stipulates(formula) or not names(right)):
            entry.advice = _MAY_ASSUME
        return _claimed(entry, chain)

    def _has_no_law(self, left: Node, formula: Formula) -> bool:
        is_derived = bool(self.history.distributed) and prose.speaks_of_a_statistic(formula)
        return self.history.is_unknown(left) and not is_derived

    def _at_brace(self, entry: Entry, chain: MeantChain) -> list[Entry]:
        """What a part is said to equal may be a new name for it."""
        part, name = entry.sides
        if name.kind != "symbol" or not self.history.is_new(name, part, entry.span, False):
            return _claimed(entry, chain)
        entry.sides = name, part
        return self.ledger.defined(
            entry, Standing.IMPLIED if entry.sign == "=" else Standing.STATED
        )

    def _standing(
        self, entry: Entry, chain: MeantChain, setting: Setting, is_stated: bool
    ) -> Standing:
        passage, (name, value) = setting.passage, entry.sides
        if is_stated or entry.sign == "≡" or value.kind == "optimum":
            return Standing.STATED
        if self._is_inferred(chain, passage):
            return Standing.RESULT
        words = chain.written.lead or passage.formula.before
        is_announced = name_of(name) in self.history.announced
        if gives_a_name(words) and (not is_announced or "defin" in words):
            return Standing.STATED
        if is_announced or is_estimate(name, value, self.contents.claims):
            return Standing.RESULT
        return Standing.IMPLIED if passage.formula.display else Standing.IN_PASSING

    def _is_inferred(self, chain: MeantChain, passage: Passage) -> bool:
        """What a theorem or a "hence" gives is a claim, whatever it looks like.

        The first link of a longer chain only names what the others work out.
        """
        is_first = chain is passage.chains[0] and len(chain.sides) == 2
        words = passage.formula.before if chain is passage.chains[0] else chain.written.lead
        return (is_first and passage.is_conclusion) or (
            len(chain.sides) == 2 and (prose.infers(words) or self._is_slope(chain.sides[0]))
        )

    def _is_slope(self, name: Node | Unreadable) -> bool:
        """L′ may be the derivative of an L that has a value."""
        if not isinstance(name, Node) or name.kind != "symbol" or not name.text.endswith("′"):
            return False
        return any(own == name.text.rstrip("′") for _, own in self.ledger.definitions.own)

    def _is_case(self, setting: Setting, chain: MeantChain) -> bool:
        """As after "if". To set a name to something is to define it."""
        passage = setting.passage
        if passage.position in self.contents.nearby.remarks:
            return True
        formula = replace(passage.formula, before=re.sub(r"\b[Ss]et\b", "", passage.formula.before))
        return self.ledger.context.is_local(replace(passage, formula=formula), chain)

    def _inline(
        self, entry: Entry, chain: MeantChain, setting: Setting, is_case: bool
    ) -> list[Entry]:
        formula, (left, right) = setting.passage.formula, entry.sides
        if entry.sign not in STATED or entry.sign == "∝":
            return []
        is_case = is_case or bool(QUALIFIES.match(formula.before))
        is_simple = is_bound(chain) or (left.kind == "symbol" and not names(right))
        plainer = replace(formula, before=_SATISFIES.sub("", formula.before))
        is_stipulated = prose.stipulates(plainer) or is_case
        is_known = self.ledger.definitions.value_of(left) is not None and bool(names(right))
        if not is_stipulated and (names(right) or not free(left)):  # f(1) = 3, but not f(x) = 0
            called = {("apply", f.text.rstrip("′")) for f in parts([left], "function")}
            is_known |= not called.isdisjoint(self.ledger.definitions.own)
        is_identity = is_known or (names(left) == names(right) and not is_stipulated)
        if is_identity and entry.sign not in "∼⊥" and not (is_case or prose.denies(formula)):
            return _claimed(entry, chain)
        if entry.sign == "=" and prose.asserts(formula) and not is_stipulated:
            pairs = (left, right), (right, left)
            entry.tie = next((pair for pair in pairs if pair[0].kind == "symbol"), None)
        if entry.sign == "=" and self.contents.nearby.follows_display(setting.passage.position):
            return _in_prose(entry)
        if not prose.asserts(formula):
            return [] if is_simple else _in_prose(entry)
        if entry.sign in "∼⊥" or is_simple or (is_stipulated and names(left) != names(right)):
            is_lasting = not is_case and not (is_simple and entry.sign == "=")
            if entry.sign == "∼" and not self._has_no_law(left, formula):
                return _in_prose(entry)
            if is_lasting or setting.scope is not None:
                entry.is_optional = True
                return self.ledger.assumed(
                    entry, replace(setting, scope=None) if is_lasting else setting
                )
            return [] if is_simple else _in_prose(entry)
        return _in_prose(entry)


def _claimed(entry: Entry, chain: MeantChain) -> list[Entry]:
    left, right = entry.sides
    if entry.sign not in "=∝" + DEFINITIONS + INEQUALITIES:
        raise Unreadable(
            f"a step with {entry.span.text} cannot be proved: mark it `skip`"
            + (" or `assume`" if entry.sign in "∼⊥" else ""),
            entry.span,
        )
    entry.is_condition = False
    head = chain.sides[0] if isinstance(chain.sides[0], Node) else None
    entry.claim = claim = claim_of(left, entry.sign, right, head)
    if claim.sign in "∝+":
        if not claim.varying:
            raise Unreadable("nothing says which letters the constant may depend on", entry.span)
        entry.sides, entry.varying = (claim.left, claim.right), claim.varying
        entry.sign, entry.continues = claim.sign, None
    elif entry.sign in DEFINITIONS:
        entry.sign = "="
    return [entry]


def _mark_on(place: Span, setting: Setting) -> Mark | None:
    """By its end, since a display that goes on from the last has its left side there."""
    return next((mark for own, mark in setting.passage.marks.items() if own.end == place.end), None)


def _in_prose(entry: Entry) -> list[Entry]:
    entry.kind, entry.note, entry.sides = "skipped", IN_PROSE, ()
    return [entry]


def _sides(chain: MeantChain, at: int) -> tuple[Node, ...]:
    """Raises `Unreadable` unless each has exactly one reading."""
    found = []
    for side, written in zip(chain.sides[at : at + 2], chain.written.sides[at:], strict=False):
        if isinstance(side, Unreadable):
            raise side
        for doubt in parts([side], "either"):
            cause = f"it depends on {doubt.text}: brackets or \\cdot would say"
            raise Unreadable("± states two things" if doubt.text == "±" else cause, written.span)
        found.append(side)
    return tuple(found)
