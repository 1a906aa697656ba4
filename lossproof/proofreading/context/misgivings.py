"""Signs that a step does not mean what it was read as. Such a step gets no verdict."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from lossproof.proofreading.context import prose
from lossproof.proofreading.context.contents import Contents, Passage
from lossproof.proofreading.context.declarations import NORMAL, REALS, is_average, root
from lossproof.proofreading.context.nearby import QUALIFIES
from lossproof.proofreading.context.premises import is_name
from lossproof.proofreading.printing import show
from lossproof.proofreading.reading.calls import is_density_call
from lossproof.proofreading.terms import ZERO, free, kinds, name_of, names, parts
from lossproof.readers.syntax import Node

_THOUSANDS = re.compile(r"\d(,|\{,\})\d{3}(?!\d)")
# What a family's last parameter is read as, and the words that say it is something else.
_PARAMETERS = {
    **dict.fromkeys(NORMAL, ("variance", "precision|deviation")),
    **dict.fromkeys(("Gam", "Gamma", "Exp", "Exponential"), ("rate", "scale|mean")),
}
_LAYS_DOWN = re.compile(
    r"\b(let|assum\w+|suppos\w+|where|with|constraints?|subject to|satisf\w+)\b[^.]*$", re.I
)
_COMPUTED_FROM = re.compile(
    r",? ?(is|are|be|denotes?)? ?(an?|the) ([\w-]+ ){1,3}"
    r"(of|over|from|between)( the| all)*( \w+)? ?"
)
_NOT_COMPUTED = re.compile(
    r"length|size|dimension|number|entr|element|component|parameter|weight|label|coefficient"
)
_NORMALISER = re.compile(r"(?<!un)normali[sz](ing|ation|er)|partition function")
_VARIES = re.compile(
    r"\b(as an? function of|(posterior|conditional)( distribution| density)? (of|over|for|on))\s*$"
)
_FULL_STOP = re.compile(r"\.(\s|$)")


class Misgivings:
    def __init__(self, contents: Contents) -> None:
        self.contents, self.known = contents, contents.known
        passages = contents.passages
        described = prose.descriptions([passage.formula for passage in passages], set())
        self.words: dict[str, str] = {}  # what the prose calls each letter
        self.inputs: dict[str, set[str]] = {}  # "p is the softmax of z"
        self.links: list[tuple[int, set[str], Node]] = []  # p + q = 1, with its position
        for passage, words in zip(passages, described, strict=True):
            for letter in _letters(passage):
                self.words[letter] = f"{self.words.get(letter, '')} {words}"
                after = passage.formula.after[:80]
                if _COMPUTED_FROM.fullmatch(after) and not _NOT_COMPUTED.search(after):
                    for following in passages[passage.position + 1 :][:1]:
                        inputs = (side for c in following.chains for side in c.sides[:1])
                        read = [side for side in inputs if isinstance(side, Node)]
                        self.inputs.setdefault(letter, set()).update(_roots(read))
            for equation in _constraints(passage):
                self.links.append((passage.position, _roots([equation]), equation))
        self.widened = [  # "for all x ∈ ℝ", with the position from which it holds
            (min(at, contents.nearby.display_of.get(at, at)), letter)
            for at, passage in enumerate(passages)
            for letter in _widened(passage)
        ]
        self.convention = next(self._conventions(), "")

    def about(self, position: int, sides: Sequence[Node], varying: Sequence[Node]) -> str:
        """`sides` have the definitions put in. Nothing, if all is well."""
        return next(self._causes(position, sides, varying), "")

    def _causes(
        self, position: int, sides: Sequence[Node], varying: Sequence[Node]
    ) -> Iterator[str]:
        if any(map(_is_split_number, parts(sides, "opaque", "number"))):
            yield "a comma between digits may be part of a number: leave it out"
        for name in (root(node.text) for node in parts(sides, "symbol", "function")):
            if name in self.known.complex:
                yield f"{name} is complex, and only real numbers are checked"
        averages = list(filter(is_average, parts(sides, "expect", "apply", "over")))
        for total in parts(averages, "sum", "prod", "integral"):
            for name in sorted(filter(self.known.is_random, _roots(total.args[1:3]))):
                yield f"the limit {name} is random, and a mean over such a range is not checked"
        for density in filter(is_density_call, parts(parts(sides, "over", "integral"), "apply")):
            if re.search("(un|non)-?normali[sz]ed|improper", self._called(name_of(density))):
                yield f"{name_of(density)} is read as a density, and the text says it is not one"
        for derivative in parts(sides, "derivative"):
            yield from self._hidden_dependence(position, *derivative.args)
        if varying:
            for letter in sorted(self._said_to_vary(position) & _roots(sides) - _roots(varying)):
                yield f"the text makes it a function of {letter}, and its first term does not"

    def about_laws(self, written: Sequence[Node]) -> str:
        """For a step whose `written` sides may rest on a named distribution."""
        calls = parts(written, "expect", "apply", "over")
        rests = any(is_average(n) or is_density_call(n) or name_of(n) in _PARAMETERS for n in calls)
        return self.convention if rests else ""

    def excuses(self, position: int, sides: Sequence[Node]) -> bool:
        """Whether the words may rule out a counterexample that the formulas allow."""
        formula = self.contents.passages[position].formula
        if not formula.display and QUALIFIES.match(formula.after.partition(". ")[0]):
            return True  # only a display takes the conditions that follow it
        is_loose = prose.is_loose(formula)
        is_modular = "modular" in self.contents.usage.topics
        return is_loose or is_modular or bool(_roots(sides) & self.known.restricted_in_words)

    def _called(self, name: str) -> str:
        return self.words.get(root(name), "")

    def _conventions(self) -> Iterator[str]:
        for law in parts(self.contents.claims, "apply"):
            if name_of(law) in _PARAMETERS and (last := law.args[-1]).kind == "symbol":
                usual, others = _PARAMETERS[name_of(law)]
                if said := re.search(rf"\b({others})\b", self._called(last.text)):
                    yield f"{show(law)} is read with the {usual}, and {show(last)} is the {said[0]}"

    def _hidden_dependence(self, position: int, variable: Node, body: Node) -> Iterator[str]:
        moved, known = root(variable.text), self.known
        others = (s for s in parts([body], "symbol") if s.text == variable.text and s != variable)
        for other in others if variable.text in known.recurrent else ():
            yield f"the derivative holds {show(other)} fixed, and a recurrence ties it to {moved}"
        fixed = {moved} | known.indices | known.counts
        for letter in sorted(_roots([body]) - fixed):
            held = f"the derivative holds {letter} fixed"
            is_normaliser = _NORMALISER.search(self._called(letter)) and moved not in "xyz𝐱𝐲𝐳"
            if is_normaliser or moved in self.inputs.get(letter, ()):
                yield f"{held}, and by the text it may move with {moved}: give its formula"
            for stated, letters, equation in self.links:
                is_tied = stated <= position and {moved, letter} <= letters
                if is_tied and letter not in known.declared_constant:
                    yield f"{held}, and {show(equation)} ties it to {moved}"

    def _said_to_vary(self, position: int) -> set[str]:
        """In the sentence of this formula."""
        passages, near = self.contents.passages, list[Passage]()
        for at in reversed(range(position)):
            if passages[at].formula.display or _FULL_STOP.search(passages[at].formula.after):
                break
            near.append(passages[at])
        for other in passages[position + 1 :][:1]:
            if (
                not _FULL_STOP.search(other.formula.before)
                and not other.formula.before[:1].isupper()
            ):
                near.append(other)
        return {name for p in near if _VARIES.search(p.formula.before) for name in _letters(p)}


def _roots(nodes: Sequence[Node]) -> set[str]:
    return {root(symbol.text) for node in nodes for symbol in free(node)}


def _letters(passage: Passage) -> list[str]:
    """Those that an inline formula names, or opens with."""
    heads = (chain.sides[0] for chain in passage.chains if not passage.formula.display)
    return [root(name_of(head)) for head in heads if isinstance(head, Node) and name_of(head)]


def _widened(passage: Passage) -> Iterator[Node]:
    letters: list[Node] = []
    words = ""
    for chain in () if passage.formula.is_comment else passage.chains:
        letter, last = chain.sides[0], chain.sides[-1]
        if not isinstance(letter, Node) or not isinstance(last, Node) or letter.kind != "symbol":
            continue
        if not letters or chain.written.lead != ",":  # or else it goes on: "for all x, y ∈ ℝ"
            letters, words = [], chain.written.lead or passage.formula.before
        letters.append(letter)
        signs = [link.sign for link in chain.written.links]
        is_in_reals = signs == ["∈"] and last.matches("symbol", *REALS)
        if (is_in_reals or not signs) and prose.widens(words, is_in_reals=is_in_reals):
            yield from letters


def _constraints(passage: Passage) -> Iterator[Node]:
    """The equations between letters that are no identity, and that no name stands in for."""
    formula = passage.formula
    for chain in passage.chains:
        sides = [side for side in chain.sides if isinstance(side, Node)]
        if [link.sign for link in chain.written.links] != ["="] or len(sides) != 2:
            continue
        equation, (left, right) = Node("relation", "=", sides), sides
        has_one_input = len(_roots([right]) - _roots([left])) == 1 == len(free(right))
        if left.kind == "symbol" != right.kind and has_one_input:
            yield equation  # τ = 1/σ² gives σ as much as it gives τ
        if is_name(left) or kinds(equation) & {"derivative", "expect", "apply", "integral"}:
            continue
        is_stated = formula.is_comment or _LAYS_DOWN.search(formula.before[-200:])
        if names(left) != names(right) and (is_stated or (not names(right) and right != ZERO)):
            yield equation


def _is_split_number(node: Node) -> bool:
    text = node.span.text if node.span else ""
    if node.kind == "number":
        return bool(re.fullmatch(r"0\d\d", text))
    if node.text.startswith("list ,"):
        return bool(re.search(r"\d(,|\{,\})\d", text))
    return node.text.startswith("(,") and bool(_THOUSANDS.search(text))
