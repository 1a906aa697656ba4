"""A formula's chains, grouped into statements with their clauses: "… for every i", "… given Θ"."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from lossproof.proofreading.context.contents import MeantChain, Passage, is_inequality
from lossproof.proofreading.context.in_force import is_condition
from lossproof.proofreading.judging.claims import INEQUALITIES
from lossproof.proofreading.reading.ellipses import DOTS
from lossproof.proofreading.terms import TWO, name_of, names
from lossproof.readers.directives import places
from lossproof.readers.formulas import Span, Unreadable
from lossproof.readers.layout import LABEL, WORDS, simplified
from lossproof.readers.syntax import Node
from lossproof.readers.vocabulary import CONNECTIVES

EVERY, GIVEN, OVER, UNDER, WHERE, IF = "every", "given", "over", "under", "where", "if"
REMARK = "remark"  # as "with equality if a = b" is
_KEYWORDS = {
    EVERY: r"∀|for (every|all|each|any)",
    GIVEN: "given",
    OVER: "over",
    UNDER: "under",
    WHERE: "where|with",
    IF: "if|for|whenever|when|provided( that)?",
}
_PLAIN = re.compile("|".join([*_KEYWORDS.values(), r"and|then|almost surely|a\.s\.|i\.i\.d\."]))
_JOINED = re.compile(r"[\s,;]*(and)?\s*")
_NUMBERS_ROWS = re.compile(r"\\begin\{(align|alignat|flalign|gather|eqnarray|IEEEeqnarray)\b")


@dataclass
class Sentence:
    main: MeantChain
    clauses: list[tuple[str, MeantChain]] = field(default_factory=list)  # each with its keyword
    words: str = ""  # those that follow the main chain


def sentences(passage: Passage) -> list[Sentence]:
    found: list[Sentence] = []
    ahead: list[tuple[str, MeantChain]] = []  # clauses in front, as in "∀ x: …"
    keyword = ""
    for chain in _without_ranges(passage.chains):
        written, is_open = chain.written, bool(ahead) or not found
        is_joined = not written.starts_row or written.lead == "and"
        is_joined &= bool(_JOINED.fullmatch(written.lead))
        continues = is_joined and _continues(keyword, chain) and not (is_open and written.links)
        keyword = _keyword(written.lead) or (keyword if continues else "")
        if not keyword and is_joined and not is_open and not passage.formula.is_comment:
            keyword = IF if _is_side_condition(chain) else ""
        if keyword in (EVERY, WHERE, IF) and not is_open and is_inequality(found[-1].main):
            others = _PLAIN.sub("", written.lead.rpartition(")")[2])
            keyword = REMARK if re.search(r"\w", others) else keyword
        if keyword and is_open:
            ahead.append((keyword, chain))
        elif keyword:
            found[-1].clauses.append((keyword, chain))
        else:
            found.append(Sentence(chain, ahead))
            ahead = []
    found += [Sentence(chain) for _, chain in ahead]
    for token in simplified(passage.formula.tokens):
        if token.text.startswith(WORDS):
            above = [s for s in found if s.main.written.sides[-1].span.end <= token.span.start]
            for sentence in above[-1:]:
                sentence.words += token.text.removeprefix(WORDS) + " "
    return found


def _without_ranges(cut: Sequence[MeantChain]) -> list[MeantChain]:
    """Without the "2, …, n" that is left of `i = 1, 2, …, n`."""
    dots = [at for at, chain in enumerate(cut) if chain.sides == (DOTS,)]
    before = {at - 1 for at in dots if at and cut[at - 1].sides == (TWO,)}
    after = {at + 1 for at in dots if at + 1 < len(cut) and not cut[at + 1].written.links}
    return [chain for at, chain in enumerate(cut) if at not in {*dots, *before, *after}]


def _continues(keyword: str, chain: MeantChain) -> bool:
    """Whether a chain after a comma or an "and" belongs to the clause before it."""
    signs, first = {link.sign for link in chain.written.links}, chain.sides[0]
    is_limit = "and" in chain.written.lead and signs <= set(INEQUALITIES)
    is_value = keyword == WHERE and isinstance(first, Node) and name_of(first) and "=" in signs
    return bool(keyword == REMARK or _is_side_condition(chain) or is_limit or is_value)


def _keyword(lead: str) -> str:
    ending = (k for k, words in _KEYWORDS.items() if re.search(rf"(?<!\w)({words})\W*$", lead))
    return "" if re.search(r"only if\W*$", lead) else next(ending, "")


def require_plain_words(passage: Passage) -> None:
    """In a comment, a word or an arrow that is passed over could change what is assumed."""
    sides = [side.span for chain in passage.chains for side in chain.written.sides]
    has_relation = any(chain.written.links for chain in passage.chains)
    for token in simplified(passage.formula.tokens):
        words = token.text.removeprefix(WORDS).strip()
        is_name = any(side.start <= token.span.start < side.end for side in sides)
        is_between = token.text.startswith(WORDS) and has_relation and not is_name
        if token.text in CONNECTIVES or (is_between and not _PLAIN.fullmatch(words)):
            advice = "a condition on a condition is written `\\text{ for } x > 0`"
            raise Unreadable(f"{token.span.text} is not understood here: {advice}", token.span)


def is_bound(chain: MeantChain) -> bool:
    """Such as σ > 0, or 0 < h(x) < 1."""
    sides = [side for side in chain.sides if isinstance(side, Node)]
    signs = [link.sign for link in chain.written.links]
    if not signs or len(sides) <= len(signs) or any(sign not in INEQUALITIES for sign in signs):
        return False
    is_between_numbers = len(sides) == 3 and not names(sides[0]) | names(sides[2])
    return is_between_numbers or all(map(is_condition, sides, sides[1:]))


def _is_side_condition(chain: MeantChain) -> bool:
    signs = [link.sign for link in chain.written.links]
    is_letter = isinstance(first := chain.sides[0], Node) and first.size <= 2
    return is_bound(chain) or signs == ["∈"] or (is_letter and not signs)


def labels_by_place(passage: Passage, found: list[Sentence]) -> dict[Span, str]:
    """A row's label is on its last link, and a whole display's on the last link of all.

    A `\\tag`, which the reader of the paper sees, comes before a `\\label`.
    """
    formula = passage.formula
    every = [place for sentence in found for place in places(sentence.main.written)]
    tokens = simplified(formula.tokens)
    by_rows = _NUMBERS_ROWS.match("".join(token.text for token in formula.tokens[:20]).lstrip())
    breaks = [token.span.start for token in tokens if token.text == "\\\\" and by_rows]
    labels = {every[-1]: formula.label} if formula.label and every else {}
    written = [token for token in tokens if token.text.startswith(LABEL)]
    for token in sorted(written, key=lambda token: token.span.text.startswith("\\tag")):
        end = next((at for at in breaks if at > token.span.start), formula.span.end)
        for place in [place for place in every if place.start < end][-1:]:
            labels[place] = token.text.removeprefix(LABEL).strip()
    return labels
