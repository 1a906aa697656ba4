"""How far a statement in the prose reaches: to a display in its sentence, or through a theorem."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lossproof.proofreading.context import prose
from lossproof.readers.formulas import Formula

_CONDITION = "for|if|when|whenever|provided|as long as"
QUALIFIES = re.compile(rf"[\s,]*({_CONDITION})\b[^.]*$")
_FIRST_CLAUSE = re.compile(rf"[\s,]*({_CONDITION}|where|with|using|in which|here)( that)?\b", re.I)
_NEXT_CLAUSE = re.compile(r".*(,|;|\band\b)\s*((where|with|for)\b)?")
_NOUN_PHRASE = re.compile(
    r"\s*((the|an?|all|every|each|any|some|we)\b[\w\s-]*|real|integers?|positive|symmetric)?\s*"
)
_SUPPOSES = re.compile(r"\b(if|iff|when|whenever|unless)\b|\bfor( [\w-]+){1,3}\s*$", re.I)
_EQUALITY = re.compile(r"\b(equality(?! constr)|tight\w*|attained)\b", re.I)
_GIVES_EQUALITY = re.compile(r"((?!\b(with|and)\b)[^,.;])*" + _EQUALITY.pattern)
_ENDS_SENTENCE = re.compile(r"\.(\s|\\[,;]|\\(label|tag)\{[^}]*\}|\\end\{\w+\*?\}|\\\]|\$)*$")
_KINDS = "theorem|thm|lem|prop|cor|claim|conj|fact|example|exm|exercise|exr|remark"
_BOUNDARY = re.compile(
    rf"(?P<statement>(begin\{{|prf:|\{{#)({_KINDS})|(^|[.!?*_#{{}}∎□>]|\\par)\s*"
    r"(Theorem|Lemma|Proposition|Corollary|Claim|Example|Exercise|Remark) ?[\d.]*[* ]*[:.(])"
    rf"|(?P<proof>{prose.PROOF})"
    rf"|(?P<end>\\end\{{(proof|{_KINDS})|\\qed|\\(sub)*section|#(?= )|[∎□]|\bQED\b)"
)


class TheoremPart(NamedTuple):
    """A lemma, an example and a remark count as theorems."""

    number: int
    is_proof: bool


class Nearby:
    """Formulas go by their positions."""

    def __init__(self, formulas: Sequence[Formula], inequalities: set[int]) -> None:
        self.formulas = formulas
        self.parts = list(_theorem_parts(formulas))
        self.leads = list(_leads(formulas))
        self.display_of: dict[int, int] = {}  # that an inline formula may be a condition on
        self.equality_cases: set[int] = set()
        self.remarks: set[int] = set()  # those cases, and whatever else is no condition
        printed = [at for at, formula in enumerate(formulas) if not formula.is_comment]
        for at in printed:
            words = prose.last_sentence(self.leads[at])
            if _EQUALITY.search(words) and prose.is_conditional(words) and not formulas[at].display:
                self.equality_cases.add(at)
        for place, at in enumerate(printed):
            if formulas[at].display:
                self._lead_up_to(at, map(printed.__getitem__, reversed(range(place))))
                later = map(printed.__getitem__, range(place + 1, len(printed)))
                self._follow(at, later, at in inequalities)
        self.remarks |= self.equality_cases
        self.display_of = {
            k: v for k, v in sorted(self.display_of.items()) if k not in self.remarks
        }

    def _lead_up_to(self, display: int, earlier: Iterator[int]) -> None:
        for at in earlier:
            if self.formulas[at].display or prose.FULL_STOP.search(self.formulas[at].after):
                break
            self.display_of.setdefault(at, display)

    def _follow(self, display: int, later: Iterator[int], is_inequality: bool) -> None:
        """Words after a display often tell of a special case, so few forms give a condition."""
        own, clause = self.formulas[display], _FIRST_CLAUSE
        if not clause.match(own.after) or _ENDS_SENTENCE.search(own.span.text):
            return
        is_remark = is_equality = False
        for at in later:
            formula = self.formulas[at]
            if formula.display or prose.FULL_STOP.search(formula.before):
                break
            if not prose.JOINS.fullmatch(formula.before):
                opening = clause.match(formula.before)
                words = formula.before[opening.end() if opening else 0 :]
                is_remark = prose.is_conditional(words)
                is_remark |= is_inequality and not _NOUN_PHRASE.fullmatch(words)
            if _EQUALITY.search(formula.before) or _GIVES_EQUALITY.match(formula.after):
                is_equality = is_inequality
            self.display_of[at], clause = display, _NEXT_CLAUSE
            if is_remark or is_equality:
                (self.equality_cases if is_equality else self.remarks).add(at)

    def follows_display(self, at: int) -> bool:
        return self.display_of.get(at, at) < at

    def ends_with_theorem(self, at: int) -> bool:
        """Whether the formula is in a theorem or its proof, and the document goes on after them."""
        own, last = self.parts[at], self.parts[-1]
        return own is not None and (own.is_proof or last is None or last.number != own.number)

    def reaches(self, at: int, later: int) -> bool:
        """What a theorem supposes holds to the end of its proof."""
        own, other = self.parts[at], self.parts[later]
        return own is None or (other is not None and other.number == own.number)

    def is_idle(self, at: int) -> bool:
        """Whether it tells of a case that no display is about."""
        is_case = _SUPPOSES.search(prose.last_sentence(self.leads[at]))
        return at in self.remarks or (bool(is_case) and at not in self.display_of)

    def is_passing(self, at: int) -> bool:
        """Whether what is said of it stops holding before the document ends."""
        is_case = at in self.display_of and prose.is_conditional(self.leads[at])
        return is_case or self.is_idle(at) or self.ends_with_theorem(at)


def _leads(formulas: Sequence[Formula]) -> Iterator[str]:
    """In "if a > 0 and b > 0", the word before the first formula governs the second too."""
    lead = None
    for formula in formulas:
        is_inline = not formula.display and not formula.is_comment
        if lead is None or not is_inline or not prose.JOINS.fullmatch(formula.before):
            lead = formula.before
        yield lead
        lead = lead if is_inline else None


def _theorem_parts(formulas: Sequence[Formula]) -> Iterator[TheoremPart | None]:
    current = unproved = previous = None
    for at, formula in enumerate(formulas):
        if formula.is_comment:  # it has no prose of its own
            span = formula.span
            start = previous.end if previous and previous.source is span.source else 0
            number = next((k for k in range(at, len(formulas)) if not formulas[k].is_comment), at)
            yield _after(span.source.text[start : span.start], number, current, unproved)[0]
        else:
            current, unproved = _after(formula.before, at, current, unproved)
            previous = formula.span
            yield current


def _after(
    words: str, number: int, current: TheoremPart | None, unproved: int | None
) -> tuple[TheoremPart | None, int | None]:
    """The part that the words end in, and the theorem that a proof there would be of."""
    for boundary in _BOUNDARY.finditer(words):
        if boundary["statement"]:
            current, unproved = TheoremPart(number, False), number
        elif boundary["end"]:
            current = None
        elif not (current and current.is_proof):
            current, unproved = TheoremPart(number if unproved is None else unproved, True), None
    return current, unproved
