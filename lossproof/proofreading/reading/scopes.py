"""How far ∑, ∏ and ∫ reach in what is written."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from lossproof.proofreading.reading.usage import core_of, key_of
from lossproof.readers.grammar import SPACE
from lossproof.readers.syntax import EMPTY, Node, covering

INTEGRALS = {"∫": 1, "∬": 2, "∭": 3}
RANGES = ("∑", "∏", "⋃", "⋂")


def factors_of(node: Node) -> tuple[Node, ...]:
    return node.args if node.kind == "row" else (node,)


def without_space(factors: Sequence[Node]) -> Sequence[Node]:
    return factors[1:] if factors and factors[0].matches("operator", SPACE) else factors


def row_of(factors: Sequence[Node]) -> Node:
    return factors[0] if len(factors) == 1 else Node("row", "", factors, covering(factors))


def operator_of(node: Node) -> str:
    core = core_of(node)
    return core.text if core.kind == "operator" else ""


def scripts_of(node: Node) -> tuple[Node, Node]:
    return (node.args[1], node.args[2]) if node.kind == "script" else (EMPTY, EMPTY)


def running_letters(operator: Node) -> set[str]:
    below = scripts_of(operator)[0]
    listed = below.args if below.kind == "list" else (below,)
    heads = (part.args[0] if part.kind == "relation" else part for part in listed)
    return set(map(_running_letter, heads)) - {""}


def _running_letter(node: Node) -> str:
    is_primed = node.kind == "script" and node.args[2].matches("mark", "'")
    return core_of(node).text + "′" * is_primed


def mentions(node: Node, wanted: set[str]) -> bool:
    """Whether one of these letters stands in the node, outside the reach of a ∑ or ∏ over it."""
    if node.kind == "letter":
        return node.text in wanted
    if node.kind == "script" and _running_letter(node) in wanted - {core_of(node).text}:
        return True
    if node.kind == "terms":
        node = node.with_args(extended(node.args))
    if node.kind == "script" and node.args[1].matches("relation", "="):  # as in {q_k}_{k=1}^K
        wanted = wanted - {node.args[1].args[0].text} if node.args[0].kind == "bracket" else wanted
    for part in node.args:
        if node.kind == "row" and operator_of(part) in RANGES:
            wanted = wanted - running_letters(part)
        if wanted and mentions(part, wanted):
            return True
    return False


def is_differential(factors: Sequence[Node], at: int) -> bool:
    is_d = key_of(factors[at]) == ("d", False) and at + 1 < len(factors)
    if not is_d or operator_of(factors[at + 1]):
        return False
    return core_of(factors[at]).kind == "word" or core_of(factors[at + 1]).kind != "number"


def differential_of(factors: Sequence[Node]) -> int | None:
    """Where the differential stands that ends an integral whose sign is just before the factors."""
    depth = 1
    for at, factor in enumerate(factors):
        depth += INTEGRALS.get(operator_of(factor), 0) - is_differential(factors, at)
        if depth == 0:
            return at
    return None


def extended(terms: Sequence[Node]) -> list[Node]:
    """In ∑ a_i + b_i the sum takes in both terms, since i would otherwise mean nothing."""
    found, at = [], 0
    while at < len(terms):
        term, taken = _reaching(terms[at], terms[at + 1 :])
        found.append(term)
        at += 1 + taken
    return found


def _is_optimum(factor: Node) -> bool:
    return core_of(factor).kind == "word" and core_of(factor).text.startswith("arg")


def _reaching(term: Node, later: Sequence[Node]) -> tuple[Node, int]:
    """The term with as many later ones as an operator in it takes in, and their number."""
    if term.kind == "signed":
        inner, count = _reaching(term.args[0], later)
        return term.with_args([inner]), count
    factors = factors_of(term)
    for at, factor in enumerate(factors[:-1] if later else ()):
        rest: Sequence[Node] = factors[at + 1 :]
        taken, tail = list[Node](), list[Node]()
        if operator_of(factor) == "∑":
            taken = _summed_too(running_letters(factor), later)
        elif _is_optimum(factor):
            taken = list(
                takewhile(lambda t: not any(map(_is_optimum, factors_of(t.args[0]))), later)
            )
            rest = without_space(rest)[1:] if core_of(factor).text == "arg" else rest
        elif operator_of(factor) == "∫" and differential_of(rest) is None:
            taken, tail = _integrated_too(later)
        if taken and rest:
            inside = [row_of(rest), *taken]
            body = Node(
                "bracket", "{", [Node("terms", "", inside, covering(inside))], covering(inside)
            )
            return row_of([*factors[: -len(rest)], body, *tail]), len(taken)
    return term, 0


def _summed_too(index: set[str], later: Sequence[Node]) -> list[Node]:
    def has_no_sum_of_its_own(term: Node) -> bool:
        operators = filter(operator_of, factors_of(term.args[0]))
        return not any(running_letters(operator) & index for operator in operators)

    taken = list(takewhile(has_no_sum_of_its_own, later))
    while taken and not mentions(taken[-1], index):
        taken.pop()
    return taken


def _integrated_too(later: Sequence[Node]) -> tuple[list[Node], list[Node]]:
    """The terms up to the differential, and the factors from it on."""
    for count, term in enumerate(later):
        own = factors_of(term.args[0])
        if end := differential_of(own):
            return [*later[:count], term.with_args([row_of(own[:end])])], list(own[end:])
    return [], []
