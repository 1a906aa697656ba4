"""What a document says: its chains of relations with their meanings, and its declarations.

Nothing is judged here.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from lossproof.proofreading.context import prose
from lossproof.proofreading.context.declarations import Declarations, declare
from lossproof.proofreading.context.nearby import Nearby
from lossproof.proofreading.reading.ranges import with_limits, with_pairs
from lossproof.proofreading.reading.rows import interpret
from lossproof.proofreading.reading.usage import Usage, core_of, key_of, survey
from lossproof.readers.chains import Chain, Side, chains
from lossproof.readers.directives import annotated, marks_by_place
from lossproof.readers.formulas import Document, Formula, Mark, Span, Unreadable
from lossproof.readers.syntax import Node

Meaning = Node | Unreadable


@dataclass(frozen=True)
class MeantChain:
    written: Chain
    sides: tuple[Meaning, ...]
    continues: bool = (
        False  # it opens with a relation, so its first side is the last display's last
    )


@dataclass(frozen=True)
class Passage:
    """One formula. It has a `fault` and no chains if not even its relations could be found."""

    position: int
    formula: Formula
    chains: tuple[MeantChain, ...]
    fault: Unreadable | None
    is_conclusion: bool  # of a theorem, whose proof may not use it
    marks: Mapping[Span, Mark]  # by the place of a link, or of the formula if it has a fault


@dataclass(frozen=True)
class Contents:
    passages: tuple[Passage, ...]
    claims: tuple[Node, ...]  # every relation and lone expression
    usage: Usage
    known: Declarations
    nearby: Nearby


def contents_of(document: Document, *, is_strict: bool = False) -> Contents:
    """Strictly, what a case or a theorem says of a letter is not declared for the whole."""
    formulas = annotated(document)
    cut = list(map(_cut, formulas))
    trees = [[] if isinstance(own, Unreadable) else _trees(own) for own in cut]
    usage = survey(tree for own in trees for tree in own)
    _note_words(usage, formulas, trees)
    usage.indices |= {name for own in cut if isinstance(own, list) for name in _whole_numbers(own)}
    concluded, passages = prose.conclusions(formulas), list[Passage]()
    for at, (formula, own) in enumerate(zip(formulas, cut, strict=True)):
        fault, nearby = own if isinstance(own, Unreadable) else None, survey(trees[at])
        marks = {formula.span: formula.marks[0]} if fault and formula.marks else {}
        if not isinstance(own, Unreadable):
            try:
                marks = marks_by_place(formula, own)
            except Unreadable as misplaced:
                fault = own = misplaced
        meant = tuple(
            MeantChain(chain, _meanings(chain, usage, nearby))
            for chain in (() if isinstance(own, Unreadable) else own)
        )
        if meant and passages and formula.display and passages[-1].formula.display:
            meant = (_continued(meant[0], passages[-1]), *meant[1:])
        passages.append(Passage(at, formula, meant, fault, at in concluded, marks))
    claims = [_shared([n for chain in p.chains for n in _claims(chain)]) for p in passages]
    everything = tuple(node for own in claims for node in own)
    reach = Nearby(formulas, {p.position for p in passages if any(map(is_inequality, p.chains))})
    passing, idle = (
        set(filter(test, range(len(formulas)))) if is_strict else reach.equality_cases
        for test in (reach.is_passing, reach.is_idle)
    )
    known = declare(formulas, claims, usage, passing, idle)
    return Contents(tuple(passages), everything, usage, known, reach)


def is_inequality(chain: MeantChain) -> bool:
    return chain.written.starts_row and any(link.sign in "<≤>≥" for link in chain.written.links)


def _continued(chain: MeantChain, before: Passage) -> MeantChain:
    written = chain.written
    earlier = [other for other in before.chains if other.written.starts_row][-1:]
    if not earlier or not written.links or written.sides[0].span != written.links[0].span:
        return chain
    sides = (earlier[0].written.sides[-1], *written.sides[1:])
    return MeantChain(replace(written, sides=sides), (earlier[0].sides[-1], *chain.sides[1:]), True)


def _note_words(usage: Usage, formulas: Sequence[Formula], trees: Sequence[list[Node]]) -> None:
    usage.topics = prose.topics(formulas)
    if any(core_of(tree).text in ("𝔽", "GF") for own in trees for tree in own):
        usage.topics |= {"modular"}
    inline = ("".join(token.text for token in f.tokens).strip() for f in formulas if not f.display)
    if any(re.fullmatch(r"\\log_\{?(2|10)\}?", text) for text in inline):
        usage.topics |= {"base"}
    has_law = any(token.text in ("\\sim", "∼") for formula in formulas for token in formula.tokens)
    has_law |= usage.has_joint
    usage.has_probability |= has_law or "probability" in usage.topics
    for formula, own in zip(formulas, trees, strict=True):
        if len(own) == 1 and (key := key_of(own[0])) and not formula.display:
            (usage.functions if prose.calls_it_a_function(formula) else usage.variables).add(key[0])


def _shared(claims: list[Node]) -> list[Node]:
    """`u, v ∈ ℝⁿ` is said of both."""
    for at in reversed(range(len(claims) - 1)):
        if claims[at].kind == "symbol" and claims[at + 1].matches("relation", "∈"):
            claims[at] = claims[at + 1].with_args([claims[at], claims[at + 1].args[1]])
    return claims


def _cut(formula: Formula) -> list[Chain] | Unreadable:
    try:
        return chains(formula)
    except Unreadable as fault:
        return fault


def _whole_numbers(own: list[Chain]) -> Iterator[str]:
    """The letters of `n ∈ ℤ`, which as subscripts are indices."""
    for chain in own:
        if [link.sign for link in chain.links] == ["∈"] and len(trees := _trees([chain])) == 2:
            is_whole = core_of(trees[1]).matches("letter", "ℤ", "ℕ")
            yield from [trees[0].text] if is_whole and trees[0].text.islower() else ()


def _trees(own: list[Chain]) -> list[Node]:
    return [side.tree for chain in own for side in chain.sides if isinstance(side.tree, Node)]


def _meanings(chain: Chain, usage: Usage, nearby: Usage) -> tuple[Meaning, ...]:
    if usage.transposed and nearby.has_sandwich and nearby.prime_transposes:
        usage = replace(usage, transposed=set(), has_sandwich=True)  # whatever it is elsewhere
    found = [_meaning(side, usage, nearby) for side in chain.sides]
    read = iter(with_limits(with_pairs([s for s in found if isinstance(s, Node)]), usage.ends))
    return tuple(next(read) if isinstance(side, Node) else side for side in found)


def _meaning(side: Side, usage: Usage, nearby: Usage) -> Meaning:
    if isinstance(side.tree, Unreadable):
        return side.tree
    try:
        return interpret(side.tree, usage, nearby, side.span)
    except Unreadable as fault:
        return fault


def _claims(chain: MeantChain) -> list[Node]:
    """Each link as a relation. What is said of a chain's end, `= b ∼ 𝒩`, is said of its head."""
    sides, found = chain.sides, []
    for at, link in enumerate(chain.written.links):
        left, right = sides[0 if link.sign in "∼∈" else at], sides[at + 1]
        if isinstance(left, Node) and isinstance(right, Node):
            found.append(Node("relation", link.sign, (left, right)))
    return found or [side for side in sides if isinstance(side, Node)]
