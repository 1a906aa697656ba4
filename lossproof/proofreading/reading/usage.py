"""How a document uses each letter: as a function, as a value, as an index or as a count."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from lossproof.readers.syntax import EMPTY, Node
from lossproof.readers.vocabulary import is_bold

Key = tuple[str, bool]  # a name, and whether it has a subscript
_OPERANDS = ("row", "terms", "signed", "frac", "root")


@dataclass
class Usage:
    called: set[Key] = field(default_factory=set)  # as in f(x) or f(a, b)
    values: set[Key] = field(default_factory=set)  # in arithmetic, with no bracket after it
    bracketed: Counter[Key] = field(default_factory=Counter)  # before any round bracket
    arguments: dict[Node, set[Node]] = field(default_factory=dict)  # the brackets after a name
    indices: set[str] = field(default_factory=lambda: set("ijk"))
    counts: set[str] = field(default_factory=set)
    conditional: set[str] = field(default_factory=set)  # called with a bar, as densities are
    transposed: set[str] = field(default_factory=set)
    normed: set[str] = field(default_factory=set)  # alone between double bars
    dotted: set[tuple[str, str]] = field(default_factory=set)  # the two letters of u · v
    differentials: set[str] = field(default_factory=set)  # the x of each dx
    ends: dict[str, set[str]] = field(default_factory=dict)  # the n of each ∑_{i=1}^n, by index
    sets: set[str] = field(default_factory=set)  # that a sum runs over
    has_odds: bool = False  # 1 - π stands in it, so π is a probability
    has_primed_matrices: bool = False
    has_sandwich: bool = False  # as in A P A′, where the prime can only transpose
    has_joint: bool = False  # p(x, z)
    has_probability: bool = False
    has_acronyms: bool = False  # capitals in a row stand in a denominator, as no matrices do
    topics: frozenset[str] = frozenset()  # see `prose.topics`
    functions: set[str] = field(default_factory=set)  # that the words call so
    variables: set[str] = field(
        default_factory=set
    )  # that the words name alone, as in "the error e"

    @property
    def vectors(self) -> set[str]:
        """The letters between which a · is a dot product: nobody writes u · u for u²."""
        squared = {first for first, second in self.dotted if first == second}
        mixed = (pair for pair in self.dotted if pair[0] != pair[1] and squared & set(pair))
        return {name for name in self.normed.union(*mixed) if name.islower()}

    @property
    def prime_transposes(self) -> bool:
        return (self.has_primed_matrices or self.has_sandwich) and not self.transposed


def survey(trees: Iterable[Node]) -> Usage:
    usage = Usage()
    for tree in trees:
        for node in tree.walk():
            if node.kind in ("terms", "row", "list"):
                usage.counts.update(_after_dots(node))
            if node.kind in _OPERANDS:
                _note_operands(node, usage)
                usage.has_odds |= node.kind == "terms" and _is_one_less_pi(node)
                usage.has_acronyms |= any(map(capitals_at, _denominators(node)))
            elif node.matches("bracket", "‖") and (key := key_of(node.args[0])):
                usage.normed.add(key[0])
            elif node.kind == "script":
                _note_script(node, usage)
            elif node.text in ("𝔼", "E", "KL") or "∣" in node.text or "∥" in node.text:
                usage.has_probability = True
    return usage


def key_of(node: Node) -> Key | None:
    subscripted = False
    while node.kind == "script":
        subscripted |= node.args[1] != EMPTY
        node = node.args[0]
    return (node.text, subscripted) if node.kind in ("letter", "word") else None


def core_of(node: Node) -> Node:
    """What the scripts and the factorial signs are attached to."""
    while node.kind in ("script", "factorial"):
        node = node.args[0]
    return node


def letters(node: Node) -> list[str]:
    return [part.text for part in node.walk() if part.kind == "letter"]


def is_plain_argument(inside: Node) -> bool:
    """Nobody brackets a list or a single name in order to multiply by it."""
    if inside.kind == "script" and inside.args[2].kind in ("number", "terms"):
        return False
    return inside.kind in ("list", "relation", "infix") or core_of(inside).kind in (
        "letter",
        "mark",
    )


def is_transposition(script: Node) -> bool:
    return script.matches("mark", "⊤") or (script.kind in ("letter", "word") and script.text == "T")


def capitals_at(factors: Sequence[Node]) -> int:
    """How many capitals open the row with no space between them, if several do."""
    run = 0
    for factor in factors:
        if not (factor.kind == "letter" and factor.text.isascii() and factor.text.isupper()):
            break
        before = factors[run - 1].span
        if run and before and factor.span and before.end != factor.span.start:
            break
        run += 1
    return run if run > 1 else 0


def _after_dots(node: Node) -> list[str]:
    """The n of x_1 + ... + x_n."""
    items = [item.args[0] if item.kind == "signed" else item for item in node.args]
    lasts = (last for dots, last in pairwise(items) if dots.matches("mark", "…"))
    scripts = (part.args[1] for last in lasts for part in last.walk() if part.kind == "script")
    return [script.text for script in scripts if script.kind == "letter"]


def _is_one_less_pi(terms: Node) -> bool:
    return [part.text for part in terms.walk()] == ["", "1", "-", "π"]


def _denominators(node: Node) -> list[Sequence[Node]]:
    if node.kind == "frac":
        return [part.args for part in node.args[1].walk() if part.kind == "row"]
    return [
        node.args[at + 1 :] for at, sign in enumerate(node.args) if sign.matches("operator", "/")
    ]


def _note_operands(node: Node, usage: Usage) -> None:
    following = (*node.args[1:], EMPTY) if node.kind == "row" else (EMPTY,) * len(node.args)
    before = EMPTY
    for operand, after in zip(node.args, following, strict=True):
        key, bracket = key_of(operand), core_of(after)
        if key and before.text == "d":
            usage.differentials.add(key[0])
        if key and not bracket.matches("bracket", "(", "[", "\\{"):
            if not core_of(before).matches("operator", "∂", "∇") and before.text != "d":
                usage.values.add(key)
        elif key and bracket.text == "(":
            usage.bracketed[key] += 1
            if is_plain_argument(bracket.args[0]):
                usage.called.add(key)
                usage.arguments.setdefault(operand, set()).add(bracket)
            usage.has_joint |= key == ("p", False) and bracket.args[0].kind == "list"
            if "∣" in bracket.args[0].text:
                usage.conditional.add(key[0])
        if (
            operand.matches("operator", "·")
            and (left := key_of(before))
            and (right := key_of(after))
        ):
            usage.dotted.add((left[0], right[0]))
        primed = operand.kind == "script" and operand.args[2].matches("mark", "'")
        if primed and after != EMPTY and after.kind != "operator":
            base = operand.args[0]
            is_matrix = bool(key) and (is_bold(base.text or " ") or key == key_of(after))
            usage.has_primed_matrices |= base.kind == "bracket" or is_matrix
        if primed and node.kind == "row" and (base := operand.args[0]) in node.args:
            usage.has_sandwich |= base.kind == "bracket" or base.text.isupper()
        before = operand


def _note_script(node: Node, usage: Usage) -> None:
    base, below, above = node.args
    if base.matches("operator", "∑", "∏"):
        ranged = below.args if below.kind == "list" else (below,)
        for part in ranged:
            index = part.args[0] if part.kind == "relation" else part
            counted = above != EMPTY or part.matches("relation", "=") or index.text in "lmnt"
            if index.kind == "letter" and counted:
                usage.indices.add(index.text)
            if part.matches("relation", "=") and above != EMPTY:
                is_plain = part.args[1].matches("number", "1") and above.kind == "letter"
                usage.ends.setdefault(index.text, set()).add(above.text if is_plain else "")
            if part.matches("relation", "∈") and (key := key_of(part.args[1])):
                usage.sets.add(key[0])
        last = above.args[0] if above.kind == "terms" else above
        if last.kind == "letter" and last.text != "∞":
            usage.counts.add(last.text)
        if count := key_of(above):
            usage.values.add(count)
    elif base.kind != "operator":
        if is_transposition(above):
            usage.transposed.add(base.text)
        if above.matches("letter", *"kmnN"):
            usage.values.add((above.text, False))
        if above.matches("bracket", "("):
            usage.indices.update(letters(above))
        for index in below.args if below.kind == "list" else (below,):
            usage.indices.update(letters(index) if index.kind == "terms" else ())
