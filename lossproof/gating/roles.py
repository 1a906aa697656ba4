"""Which of a document's relations are claims, and which are definitions or assumptions.

Whatever is in doubt is a claim. The rest is listed with the steps, so that it can be seen.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from lossproof.checking.line import Kind
from lossproof.gating.confirming import MAY_DEFINE, gives_a_name, is_estimate
from lossproof.gating.definitions import Definitions, is_closed_density, parameters
from lossproof.gating.entries import IN_PROSE, Entry, Standing
from lossproof.gating.history import History
from lossproof.gating.letters import (
    HAS_MEANING,
    Letters,
    is_group,
    is_law,
)
from lossproof.gating.nearby import (
    QUALIFIES,
    is_asserted,
)
from lossproof.gating.sentences import (
    EVERY,
    IF,
    INEQUALITIES,
    WHERE,
    Sentence,
    is_bound,
    labels_by_place,
    require_plain_words,
    sentences,
)
from lossproof.proofreading.context import prose
from lossproof.proofreading.context.contents import Contents, MeantChain, Passage
from lossproof.proofreading.context.in_force import Context
from lossproof.proofreading.context.laws import moments
from lossproof.proofreading.judging.claims import claim_of
from lossproof.proofreading.judging.routes import WrittenClaim
from lossproof.proofreading.reading.calls import is_density_call
from lossproof.proofreading.reading.membership import Membership, membership
from lossproof.proofreading.terms import ZERO, kinds, name_of, names, parts, symbol
from lossproof.readers.directives import ASSUME, DEFINE, SKIP, places
from lossproof.readers.formulas import Mark, Span, Unreadable
from lossproof.readers.syntax import Node
from lossproof.readers.vocabulary import RELATIONS, SIGNS

_MAY_ASSUME = "If it is meant as an assumption, put the comment `lossproof: assume` above it."
_DEFINING = "≔≕≡"
_STATED = "=∝∼⊥" + _DEFINING + INEQUALITIES
_PREDICATES = {
    "held fixed": r"(held )?fixed\b",
    "i.i.d.": r"i\.?\s?i\.?\s?d\b",
    "independent": r"(mutually )?independent\b",
    "invertible": r"(invertible|non-?singular)\b",
    "positive definite": r"positive[- ]definite\b",
    "positive semidefinite": r"positive semi-?definite\b",
    "symmetric": r"symmetric\b",
}
_DECLARATIONS = "random|constant|continuous|discrete|positive|function|number|scalar|vector|matri"
_COPULA = r"\s*((is|are) )?(an? )?"
_ENDED = ("⇐", "⇔", "iff", "only if", "or")


@dataclass(frozen=True)
class Setting:
    """Where a chain stands. `scope` gathers the steps that its conditions are for, if not all."""

    passage: Passage
    scope: list[Entry] | None = None
    labels: dict[Span, str] = field(default_factory=dict)
    is_stated: bool = False  # by a comment or a clause, so that it is no claim
    clauses: tuple[Node, ...] = ()
    is_aside: bool = False


class Roles:
    def __init__(self, contents: Contents) -> None:
        self.contents, self.context = contents, Context(contents)
        customary = [
            premise
            for premise in self.context.customary
            if name_of(premise.old) not in HAS_MEANING or symbol("S") in premise.variables
        ]
        self.definitions = Definitions(customary, contents.known.counts)
        self.letters = Letters(contents)
        self.entries: list[Entry] = []
        self.history = History(self.definitions)
        known = contents.known  # two of whose parts are changed as the names get their values
        self.as_declared = replace(known, depends_on={**known.depends_on}, numbers={*known.numbers})
        self.proof: list[Entry] | None = None  # so far, while a theorem waits for its end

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
        except Unreadable as fault:
            mark = passage.marks.get(formula.span)
            relates = any(SIGNS.get(t.text, t.text) in RELATIONS for t in formula.tokens)
            if mark and mark.verb == SKIP and passage.fault:
                self.entries.append(Entry("skipped", formula.span, formula.span, note=mark.reason))
            elif formula.display or formula.marks or relates or formula.fault:
                self.entries.append(Entry("unread", fault.span, formula.span, note=fault.cause))

    def _sentence(self, sentence: Sentence, setting: Setting) -> None:
        main, formula = sentence.main, setting.passage.formula
        mark = _mark_on(places(main.written)[0], setting)
        is_stated = setting.is_stated or (mark is not None and mark.verb == ASSUME)
        clauses, scope = list[Node](), list[Entry]()
        for keyword, chain in () if mark and mark.verb == SKIP else sentence.clauses:
            sides = [side for side in chain.sides if isinstance(side, Node)]
            signs = [link.sign for link in chain.written.links]
            defines = keyword == WHERE and (signs[:1] == ["="] or set(signs) & set(_DEFINING))
            if len(sides) == len(chain.sides) and not signs:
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
                return self._assumed(entry, setting)
            if is_bound(chain):
                kept = previous in self.entries
                return self._as(previous.kind, entry, previous) if kept else []
        if entry.sign in _DEFINING and self.history.is_new(right, left, entry.span):
            entry.sides = right, left
            return self._defined(entry)
        if entry.sign == "∈" and membership(left, right) == Membership():  # it only gives a size
            return []
        entry.continues = previous
        if previous and previous.standing is not Standing.RESULT:
            previous.standing = Standing.STATED  # it names what the later links work out
        return self._claimed(entry, chain)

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
            return self._lone(entry, words, verb == ASSUME, setting)
        if any(re.search(rf"(?<!\w){word}$", lead) for word in _ENDED):
            raise Unreadable(f"“{lead}” is not checked: only what follows by ⇒ is", entry.span)
        if entry.sign == "≕":
            entry.sides = entry.sides[::-1]
        if setting.is_aside and formula.display and entry.sign in "=≔≡":
            return self._at_brace(entry, chain)
        left, right = entry.sides
        is_prose = not formula.display and not formula.is_comment and not verb
        is_case = is_prose and self._is_case(setting.passage, chain)
        is_stated = setting.is_stated or verb == ASSUME
        if entry.sign == "∈" and is_prose and not is_asserted(formula):
            return []
        if entry.sign == "∈":
            return self._member(entry, setting, is_stated, is_case)
        if entry.sign in "≔≕" or verb == DEFINE:
            return self._defined(entry, is_explicit=True)
        is_inferred = not is_stated and self._is_inferred(chain, setting.passage)
        is_theorem = is_inferred and setting.passage.is_conclusion
        may_define = entry.sign in "=≡" and not (follows or is_case or is_theorem)
        if may_define and is_density_call(left):
            if is_stated or (self.history.is_unknown(left) and not is_inferred):
                if is_law(left) and is_closed_density(left, right):
                    return self._assumed(entry, setting)
                if self.history.is_new(left, right, entry.span):
                    return self._defined(entry, self._standing(entry, chain, setting, is_stated))
        elif may_define and self.history.is_new(
            left, right, entry.span, is_stated or (is_prose and not is_inferred)
        ):
            is_value = left.kind == "symbol" and (verb == ASSUME or not names(right))
            if self.letters.is_variable(left) and not is_group(right):
                if not is_inferred:
                    is_model = not is_prose or (is_asserted(formula) and not is_value)
                    return self._assumed(entry, replace(setting, scope=None)) if is_model else []
            elif not is_value or (formula.display and not is_stated):
                return self._defined(entry, self._standing(entry, chain, setting, is_stated))
        is_explanation = lead.endswith("where") and not formula.is_comment and not verb
        if is_stated and not (is_explanation and self.definitions.value_of(left)):
            return self._assumed(entry, setting)
        if is_prose and not (is_inferred and entry.sign in "=" + INEQUALITIES):
            return self._inline(entry, chain, setting, is_case)
        if entry.sign == "∼" and not (follows or is_inferred) and self.history.is_unknown(left):
            return self._assumed(entry, setting)
        if entry.sign == "=" and self.history.is_new(left, right, entry.span):
            entry.advice = MAY_DEFINE
        elif not follows and (prose.stipulates(formula) or not names(right)):
            entry.advice = _MAY_ASSUME
        return self._claimed(entry, chain)

    def _at_brace(self, entry: Entry, chain: MeantChain) -> list[Entry]:
        """What a part is said to equal may be a new name for it."""
        part, name = entry.sides
        if name.kind != "symbol" or not self.history.is_new(name, part, entry.span, False):
            return self._claimed(entry, chain)
        entry.sides = name, part
        return self._defined(entry, Standing.IMPLIED if entry.sign == "=" else Standing.STATED)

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
        return any(own == name.text.rstrip("′") for _, own in self.definitions.own)

    def _is_case(self, passage: Passage, chain: MeantChain) -> bool:
        """As after "if". To set a name to something is to define it."""
        formula = replace(passage.formula, before=re.sub(r"\b[Ss]et\b", "", passage.formula.before))
        return self.context.is_local(replace(passage, formula=formula), chain)

    def _inline(
        self, entry: Entry, chain: MeantChain, setting: Setting, is_case: bool
    ) -> list[Entry]:
        formula, (left, right) = setting.passage.formula, entry.sides
        if entry.sign not in _STATED or entry.sign == "∝":
            return []
        is_case = is_case or bool(QUALIFIES.match(formula.before))
        is_simple = is_bound(chain) or (left.kind == "symbol" and not names(right))
        is_stipulated = prose.stipulates(formula) or is_case
        is_known = self.definitions.value_of(left) is not None and bool(names(right))
        is_identity = is_known or (names(left) == names(right) and not is_stipulated)
        if is_identity and entry.sign not in "∼⊥" and not (is_case or prose.denies(formula)):
            return self._claimed(entry, chain)
        if not is_asserted(formula):
            return [] if is_simple else _in_prose(entry)
        if entry.sign in "∼⊥" or is_simple or (is_stipulated and names(left) != names(right)):
            is_lasting = not is_case and not (is_simple and entry.sign == "=")
            if entry.sign == "∼" and not self.history.is_unknown(left):
                return _in_prose(entry)
            if is_lasting or setting.scope is not None:
                entry.is_optional = True
                return self._assumed(entry, replace(setting, scope=None) if is_lasting else setting)
            return [] if is_simple else _in_prose(entry)
        return _in_prose(entry)

    def _lone(self, entry: Entry, words: str, is_marked: bool, setting: Setting) -> list[Entry]:
        formula, (subject,) = setting.passage.formula, entry.sides
        is_stated = is_marked or formula.is_comment
        said = [name for name, own in _PREDICATES.items() if re.match(_COPULA + own, words)]
        if said and is_stated:
            entry.sign, entry.sides = said[0], (subject, ZERO)
            return self._assumed(entry, setting)
        match = re.match(f"{_COPULA}(?P<what>{_DECLARATIONS})", words)
        if match and is_stated and name_of(subject):
            self.letters.describe(subject, match["what"])
            return []
        if not formula.display and not is_stated:
            return []
        if said or is_stated or _hides_relation(subject):
            cause = "it is not a relation that can be proved, nor one that is marked as assumed"
            raise Unreadable("this states no condition" if is_stated else cause, entry.span)
        entry.kind, entry.note, entry.sides = "skipped", "it states no relation", ()
        return [entry]

    def _member(
        self, entry: Entry, setting: Setting, is_stated: bool, is_case: bool
    ) -> list[Entry]:
        member, space = entry.sides
        is_display = setting.passage.formula.display
        if (said := membership(member, space)) is None:
            if setting.passage.formula.is_comment or (is_display and not is_stated):
                raise Unreadable("this set has no meaning here", space.span or entry.span)
            return []
        is_free = parameters(member) is not None and not self.definitions.value_of(member)
        is_unknown = is_free and not names(member) & self.history.mentioned
        is_claim = is_display and not is_stated and not is_unknown
        is_local = is_case or (is_stated and setting.scope is not None)
        if is_local and setting.scope is None:
            return []
        bounds = list(said.bounds)
        is_declared = is_free and not is_claim and not is_local and "number" not in kinds(member)
        if is_declared or (is_free and member.text in self.contents.known.indices):
            self.letters.declare(member, said)
        elif is_claim and said.is_whole:
            raise Unreadable("that a value is an integer is not checked", entry.span)
        else:
            bounds += said.sign_of(member)
        found = [replace(entry, sign=sign, sides=(a, b), caveats=[]) for a, sign, b in bounds]
        own = setting if is_local else replace(setting, scope=None)
        return found if is_claim else [e for each in found for e in self._assumed(each, own)]

    def _defined(
        self, entry: Entry, standing: Standing = Standing.STATED, is_explicit: bool = False
    ) -> list[Entry]:
        """One that is marked so may also abbreviate an expression with a new letter in it."""
        name, value = entry.sides
        entry.kind, entry.sign, entry.name, entry.standing = "definition", "=", name, standing
        since = len(self.entries) if name_of(name) in self.history.mentioned else 0
        if not is_explicit or self.history.is_new(name, value, entry.span):
            self.definitions.add(name, value, since)
            self._note_dependence(name, value, since)
        elif not name_of(name) and self.history.new_letters(name, value, entry.span):
            self.definitions.add(name, value, since)
        else:
            entry.restates, entry.name = True, None
        return [entry]

    def _note_dependence(self, name: Node, value: Node, since: int) -> None:
        """A value shows what its name depends on. The L of dL/dw is L(w), and x·f may be x·f(x)."""
        text, depends_on = name_of(name), self.contents.known.depends_on
        is_differentiated = depends_on.pop(text, None)
        if name.kind == "apply" and is_differentiated:
            self.definitions.add(symbol(text, *name.args[0].args), value, since)
        elif name.kind == "apply" and symbol(text) in parts(self.contents.claims, "symbol"):
            inputs = {letter.text for letter in parameters(name) or ()}
            depends_on[text] = self.as_declared.depends_on[text] = inputs

    def _assumed(self, entry: Entry, setting: Setting) -> list[Entry]:
        if setting.is_aside:  # it may be about one row, or one case
            return []
        if (is_for_good := self.context.withheld.get(setting.passage.position)) is not None:
            standing = (e for e in self.entries if e.kind == "assumption" and e.scope is None)
            if is_for_good and any(e.sides == entry.sides for e in standing):
                cause = "an assumption cannot be withdrawn: begin a new `lossproof: derivation`"
                entry.refuse(cause)
                return [entry]
            return []
        if len(entry.sign) == 1 and entry.sign not in _STATED.replace("∝", ""):
            raise Unreadable(f"{entry.span.text} cannot be assumed: mark it `skip`", entry.span)
        entry.kind, entry.scope, entry.clauses = "assumption", setting.scope, setting.clauses
        entry.sign = "=" if entry.sign in _DEFINING else entry.sign
        formula, (left, right) = setting.passage.formula, entry.sides
        if entry.scope is None and not (formula.is_comment or formula.marks):
            entry.scope = self.proof  # a case in a proof must not narrow the theorem
        if entry.sign in "=" + INEQUALITIES:
            entry.claim = WrittenClaim(left, entry.sign, right)
        if entry.sign == "∼" and name_of(left) in self.contents.known.matrices:
            entry.caveats.append("of a vector's law, only the mean and the covariance are used")
            known = [replace(entry, sign="=", sides=sides) for sides in moments(left, right)]
            return known[:2] or [entry]
        if entry.sign == "∼" and re.search(_PREDICATES["i.i.d."], entry.written.text + entry.words):
            return [entry, replace(entry, sign="i.i.d.", sides=(left, ZERO), caveats=[])]
        return [entry]

    def _claimed(self, entry: Entry, chain: MeantChain) -> list[Entry]:
        left, right = entry.sides
        if entry.sign not in "=∝" + _DEFINING + INEQUALITIES:
            raise Unreadable(
                f"a step with {entry.span.text} cannot be proved: mark it `skip`"
                + (" or `assume`" if entry.sign in "∼⊥" else ""),
                entry.span,
            )
        head = chain.sides[0] if isinstance(chain.sides[0], Node) else None
        entry.claim = claim = claim_of(left, entry.sign, right, head)
        if claim.sign in "∝+":
            if not claim.varying:
                raise Unreadable(
                    "nothing says which letters the constant may depend on", entry.span
                )
            entry.sides, entry.varying = (claim.left, claim.right), claim.varying
            entry.sign, entry.continues = claim.sign, None
        elif entry.sign in _DEFINING:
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


def _hides_relation(node: Node) -> bool:
    """As a system of equations in braces does."""
    inner = node.args if node.kind in ("opaque", "cases", "cells", "matrix") else ()
    return node.kind == "relation" or any(map(_hides_relation, inner))
