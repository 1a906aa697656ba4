"""The small changes that would mend a slip: a sign, a factor, a power, an index or a transpose.

Dropping a term or a letter, or putting one letter for another, is not among them. That is what
authors do on purpose, on grounds that they give in words.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from lossproof.proofreading.modelling.densities import DENSITY
from lossproof.proofreading.printing import show
from lossproof.proofreading.reading.calls import is_density_call
from lossproof.proofreading.terms import (
    BINDERS,
    HALF,
    MINUS_ONE,
    ONE,
    TWO,
    builtin,
    name_of,
    number,
    offset,
    parts,
    power,
    product,
    quotient,
    shifted,
)
from lossproof.readers.formulas import Span
from lossproof.readers.syntax import Node

_SQUARED = ("tanh", "sin", "cos", "tan", "sinh", "cosh", "norm", "abs")
_SMALL = (1, 2, 3, 4)
_TRANSPOSE = re.compile(r"\^\s*(\{\s*)?(\\(top|intercal)\b|\\\w+\s*\{T\}|\\\w+ T|T)(?(1)\s*\})|ᵀ")


class Edit(NamedTuple):
    what: str  # such as "sign"
    target: Node
    change: Callable[[Node], Node]
    written: str | None  # what the target's source becomes, unless a macro wrote it

    @property
    def span(self) -> Span:
        assert self.target.span
        return self.target.span


def edits(side: Node, within: Span, step: Sequence[Node], matrices: frozenset[str]) -> list[Edit]:
    """The likelier kinds come first. `step` is all the sides, from which an edit may borrow."""
    indices = list(dict.fromkeys(index for part in step for index in subscripts_in(part)))
    ends = (total.args[2] for total in parts(step, "sum", "prod"))
    counts = list(dict.fromkeys(end for end in ends if end.kind == "symbol" and not end.args))
    has_logarithm = any(node.text == "log" for node in parts(step, "builtin"))

    def is_written(node: Node) -> bool:
        span = node.span
        return bool(
            span and span.source is within.source and within.start <= span.start < within.end
        )

    # P(X = 1) and P(X = -1) may well be equal, on grounds that no formula gives.
    fixed = {id(node) for event in parts([side], "event") for node in event.walk()}
    fixed |= {id(node.args[0]) for node in parts([side], "derivative", *BINDERS)}
    written = (node for node in side.walk() if is_written(node) and id(node) not in fixed)
    nodes = list({(node.kind, node.span): node for node in written}.values())
    terms = [side] if side.kind != "add" else []
    for node in side.walk():
        terms += node.args if node.kind == "add" else node.args if node.text == "exp" else ()
    terms = [term for term in terms if is_written(term) and id(term) not in fixed]
    subscripts = {id(index) for node in nodes if node.kind == "symbol" for index in node.args}
    plain = [node for node in nodes if id(node) not in subscripts]
    return [
        *_signs(plain, terms, side),
        *_numbers(plain),
        *_factors(terms, [(TWO, "2"), (HALF, "\\frac{1}{2}")]),
        *_powers(plain),
        *_transposes(plain, matrices),
        *_inverses(plain, matrices),
        *_repeated(plain, counts if any(parts(step, "prod")) else ()),
        *_logarithms(plain, has_logarithm),
        *_off_by_one(plain),
        *_factors(terms, [factor for count in counts for factor in _by_count(count)]),
        *_copied_terms(terms, indices),
        *_indices([node for node in nodes if id(node) in subscripts], indices),
    ]


def _text(node: Node) -> str:
    assert node.span
    return node.span.text


def _negated(node: Node) -> Node:
    if node.kind in ("pos", "neg"):
        return Node("neg" if node.kind == "pos" else "pos", "", node.args)
    return Node("neg", "", [node])


def _signs(nodes: Sequence[Node], terms: Sequence[Node], side: Node) -> Iterator[Edit]:
    leading = {id(node.args[0]) for node in nodes if node.kind == "add"}
    later = {id(term) for node in nodes if node.kind == "add" for term in node.args} - leading
    for node in nodes:
        if node.kind in ("pos", "neg"):
            text, flipped = _text(node), "-" if node.kind == "pos" else "+" * (id(node) in later)
            written = flipped + (text[1:] if flipped else text[1:].lstrip())
            yield Edit("sign", node, _negated, written if text[0] in "+-−" else None)
    for term in terms:
        if term.kind not in ("pos", "neg", "add"):
            yield Edit("sign", term, _negated, f"-{_text(term)}")
    if side.kind == "add" and side.span:
        yield Edit("sign", side, _negated, f"-\\left( {_text(side)} \\right)")


def _numbers(nodes: Sequence[Node]) -> Iterator[Edit]:
    exponents = {id(node.args[1]) for node in nodes if node.kind == "pow"}
    for node in nodes:
        if node.kind == "number" and node.text.isdigit() and (n := int(node.text)):
            halves = [n // 2] if n % 2 == 0 else []
            for other in dict.fromkeys([*halves, n - 1, n + 1, 2 * n, *_SMALL]):
                if other not in (0, n):
                    written = str(other) if other < 10 or n >= 10 else f"{{{other}}}"
                    what = "power" if id(node) in exponents else "number"
                    yield Edit(
                        what,
                        node,
                        _constantly(number(other)),
                        written if _text(node) == node.text else None,
                    )


def _constantly(new: Node) -> Callable[[Node], Node]:
    return lambda _: new


def _factors(terms: Sequence[Node], factors: Sequence[tuple[Node, str]]) -> Iterator[Edit]:
    for term in terms:
        term = term.args[0] if term.kind in ("pos", "neg") else term
        if term.span and term.kind != "add":
            for factor, written in factors:
                times = " \\cdot " if _text(term)[0].isdigit() else " "
                yield Edit("factor", term, partial(_times, factor), written + times + _text(term))


def _by_count(count: Node) -> list[tuple[Node, str]]:
    return [
        (count.at(None), count.text),
        (quotient(ONE, count.at(None)), f"\\frac{{1}}{{{count.text}}}"),
    ]


def _times(factor: Node, node: Node) -> Node:
    return product([factor, node])


def _powers(nodes: Sequence[Node]) -> Iterator[Edit]:
    raised = {id(node.args[0]) for node in nodes if node.kind in ("pow", "transpose")}
    for node in nodes:
        text = _text(node)
        is_bracketed = node.kind == "add" and bool(re.match(r"(\\left|\\[bB]ig+l?)?[(\[]", text))
        is_call = node.kind in ("expect", "apply") or node.matches("builtin", *_SQUARED)
        if (node.kind == "symbol" or is_bracketed or is_call) and id(node) not in raised:
            written = f"{{{text}}}^2" if "^" in text and node.kind == "symbol" else f"{text}^2"
            yield Edit("power", node, lambda base: power(base, TWO), written)
        elif node.kind == "div" and node.args[0] != ONE and all(part.span for part in node.args):
            top, bottom = map(_text, node.args)
            if "frac" in text[:7]:
                written = f"\\frac{{{bottom}}}{{{top}}}"
                yield Edit("fraction", node, lambda old: old.with_args(old.args[::-1]), written)


def _logarithms(nodes: Sequence[Node], has_another: bool) -> Iterator[Edit]:
    """Of a density, or of any factor in a step that has another logarithm."""
    done = {id(part) for node in nodes if node.matches("builtin", "log") for part in node.walk()}
    for node in nodes:
        is_factor = node.kind in ("symbol", "add", "apply", "sum", "over") and has_another
        if (is_factor or is_density_call(node)) and id(node) not in done:
            yield Edit("logarithm", node, lambda old: builtin("log", old), f"\\log {_text(node)}")


def _off_by_one(nodes: Sequence[Node]) -> Iterator[Edit]:
    """In an exponent or in a limit of a sum."""
    for node in nodes:
        places = {"pow": node.args[1:], "sum": node.args[1:3], "prod": node.args[1:3]}
        for end in places.get(node.kind, ()):
            is_start = end.kind == "number" and end.text in "01" and node.kind != "pow"
            if end.span and (is_start or offset(end)[0].kind == "symbol"):
                for by in (-1, 1) if end.text != "0" else (1,):
                    new = show(shifted(end, by)) if show(end).isascii() else None
                    what = "power" if node.kind == "pow" else "limit"
                    yield Edit(what, end, partial(shifted, by=by), new and f"{{{new}}}")


def _transposes(nodes: Sequence[Node], matrices: frozenset[str]) -> Iterator[Edit]:
    transposed = {id(node.args[0]) for node in nodes if node.kind == "transpose"}
    for node in nodes:
        if node.kind == "transpose":
            marks = list(_TRANSPOSE.finditer(text := _text(node)))
            written = text[: marks[-1].start()] + text[marks[-1].end() :] if marks else None
            yield Edit("transpose", node, lambda old: old.args[0], written)
        elif node.kind == "symbol" and name_of(node) in matrices and id(node) not in transposed:
            yield Edit(
                "transpose",
                node,
                lambda old: Node("transpose", "", [old]),
                f"{_text(node)}^{{\\top}}",
            )


def _inverses(nodes: Sequence[Node], matrices: frozenset[str]) -> Iterator[Edit]:
    """One that is missing; and two inverses or transposes that were not made to change places."""
    bracketed = {
        id(f) for node in nodes if node.kind == "mul" for f in node.args if f.kind == "mul"
    }
    raised = {id(node.args[0]) for node in nodes if node.kind in ("pow", "transpose")}
    for node in nodes:
        # A number among other factors may be a label ±1, which is its own inverse.
        is_letter = node.kind == "symbol" and (node.text in matrices or len(nodes) == 1)
        if (is_letter or id(node) in bracketed) and id(node) not in raised:
            is_plain = node.kind == "symbol" and "^" not in _text(node)
            written = f"{_text(node)}^{{-1}}" if is_plain else f"({_text(node)})^{{-1}}"
            yield Edit("power", node, lambda base: power(base, MINUS_ONE), written)
        for at, pair in enumerate(pairwise(node.args if node.kind == "mul" else ())):
            forms = {(factor.kind, *factor.args[1:]) for factor in pair}
            first, second = (factor.span for factor in pair)
            if forms in ({("transpose",)}, {("pow", MINUS_ONE)}) and first and second and node.span:
                text, start = _text(node), node.span.start
                swapped = f"{text[: first.start - start]}{second.text} {first.text}"
                mended = swapped + text[second.end - start :] if first != second else None
                yield Edit("order", node, partial(_swapped, at), mended)


def _repeated(nodes: Sequence[Node], counts: Sequence[Node]) -> Iterator[Edit]:
    """A factor that has left a product without its power."""
    for node in nodes:
        for count in counts if node.kind == "symbol" else ():
            raised = partial(power, exponent=count.at(None))
            yield Edit("power", node, raised, f"{{{_text(node)}}}^{{{count.text}}}")


def _swapped(at: int, node: Node) -> Node:
    return node.with_args([*node.args[:at], *node.args[at : at + 2][::-1], *node.args[at + 2 :]])


def _indices(nodes: Sequence[Node], indices: Sequence[Node]) -> Iterator[Edit]:
    for node in nodes:
        for other in indices:
            if other != node and other.kind == node.kind and _text(node) == node.text:
                yield Edit("index", node, _constantly(other), other.text)


def subscripts_in(node: Node) -> list[Node]:
    """The plain indices, and the numbers in events such as X = 1."""
    found = [index for name in parts([node], "symbol") for index in name.args if not index.args]
    return found + [e.args[0] for e in parts([node], "event") if e.args[0].kind == "number"]


def _copied_terms(terms: Sequence[Node], indices: Sequence[Node]) -> Iterator[Edit]:
    """A term that was copied from another, and whose index was not changed."""
    bare = [term.args[0] if term.kind == "pos" else term for term in terms]
    for at, term in enumerate(bare):
        own = subscripts_in(term)
        if term not in bare[:at] or len(set(own)) != 1 or not term.span:
            continue
        for other in (index for index in indices if index != own[0] and index.kind == own[0].kind):
            written = _text(term)
            for span in sorted({i.span for i in own if i.span}, key=lambda span: -span.start):
                start = span.start - term.span.start
                written = written[:start] + other.text + written[start + len(span.text) :]
            yield Edit("index", term, partial(_with_index, own[0], other), written)


def _with_index(old: Node, new: Node, node: Node) -> Node:
    if node.kind in ("symbol", "event") or name_of(node)[:1] == DENSITY:
        return node.map(lambda part: new if part == old else _with_index(old, new, part))
    return node.map(partial(_with_index, old, new))


class Places:
    """Where in some trees each written part has ended up, perhaps more than once."""

    def __init__(self, trees: Sequence[Node]) -> None:
        self.trees = trees
        self._at: dict[Span, list[Node]] = {}
        self._parents: dict[int, list[Node]] = {}
        seen, pending = set(), list(trees)
        while pending:
            node = pending.pop()
            if id(node) not in seen:
                seen.add(id(node))
                if node.span:
                    self._at.setdefault(node.span, []).append(node)
                for part in node.args:
                    self._parents.setdefault(id(part), []).append(node)
                pending += node.args

    def edited(self, edit: Edit) -> list[Node] | None:
        """None if the edit's target is no longer there."""
        found = self._at.get(edit.span, [])
        wrapped = edit.target.kind in ("symbol", "apply", "expect", "over", "integral")
        targets = {id(n) for n in found if n.kind == edit.target.kind or wrapped}
        above, pending = set(targets), list(targets)
        while pending:
            new = {id(parent) for parent in self._parents.get(pending.pop(), ())} - above
            above |= new
            pending += new

        def rebuilt(node: Node) -> Node:
            if id(node) in targets:
                return edit.change(node)
            return node.map(rebuilt) if id(node) in above else node

        return list(map(rebuilt, self.trees)) if targets else None
