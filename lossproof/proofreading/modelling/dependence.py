"""Writes out what a letter depends on, wherever a sum, an integral or a derivative could care."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from lossproof.proofreading.context.declarations import Declarations, outside_averages, root
from lossproof.proofreading.context.sorts import stem, wholes_of
from lossproof.proofreading.modelling.shapes import matrices_in
from lossproof.proofreading.terms import (
    BINDERS,
    ZERO,
    bound_by,
    free,
    kinds,
    names,
    parts,
    shifted,
    substitute,
)
from lossproof.readers.syntax import Node
from lossproof.readers.vocabulary import ACCENTS, plain_letter


def explicit(nodes: Sequence[Node], known: Declarations) -> list[Node]:
    """A name that depends on v gains v as a further index, and "@#" at its end."""
    found = list(nodes)
    for variable in dict.fromkeys(node.args[0] for node in parts(nodes, "derivative")):
        # A vector moves with its entry. Where it is more than an argument, its shape shows that.
        wholes = set(wholes_of(variable.text))
        shaped = wholes & matrices_in(nodes, known) if wholes else wholes
        silent = wholes - shaped | {
            symbol.text
            for node in parts(found, "derivative")
            if node.args[0] == variable and not shaped & names(node.args[1])
            for symbol in _if_silent(node.args[1], variable, known)
        }
        depends = _dependent_on(variable, known, {stem(name) for name in silent})
        found = [_extended(node, variable, depends) for node in found]
    fixed = {symbol.text for symbol in outside_averages(found)} | known.constant
    return [_in_binders(node, known, fixed) for node in found]


def _dependent_on(variable: Node, known: Declarations, also: set[str]) -> Callable[[Node], bool]:
    letter = stem(variable.text)
    moving = {
        root(letter),
        *(name for name, inputs in known.depends_on.items() if letter in inputs),
    }
    moving = {name for name in moving if name == root(letter) or not name.isascii()}  # p_θ

    def depends(node: Node) -> bool:
        name = stem(node.text)
        if variable in node.args or (name == letter and node.kind == "symbol"):
            return False
        label = re.split(r"[_^]", name, maxsplit=1)[1:]
        in_label = bool(label) and any(m in label[0] for m in moving) and not _is_word(label[0])
        is_entry = root(name) == letter and any(
            index.kind != "number" and index.text not in known.counts for index in node.args
        )
        is_own = name == root(letter) + ACCENTS["\\bar"] or (
            node.kind == "function" and name == letter
        )
        declared = not {letter, root(letter)}.isdisjoint(known.depends_on.get(name, ()))
        return in_label or is_entry or is_own or declared or name in also

    return depends


def _overlapping(variable: Node, body: Node, known: Declarations) -> set[str]:
    """The vector or the run that the variable is part of, and the parts of one that it is."""
    name = stem(variable.text)
    found, letter = set(wholes_of(name)), plain_letter(name)
    for other in parts([body], "symbol"):
        if not other.text.startswith((f"{letter}_", f"{name[0]}_")) or other.args == (ZERO,):
            continue  # x₀ comes before a run, and is seldom an entry
        ends = {shifted(index, by) for index in variable.args[:1] for by in (-1, 1)}
        has_it = ":" in other.text and ends.isdisjoint(other.args)
        is_part = ":" in name or (name in known.matrices and not variable.args)
        if has_it or (is_part and ":" not in other.text):
            found.add(stem(other.text))
    return found - {name}


def _is_word(label: str) -> bool:
    return len(label) > 2 and label.isascii() and label.isalpha()


def _if_silent(body: Node, variable: Node, known: Declarations) -> list[Node]:
    """Nobody differentiates or integrates what shows no sign of the variable, unless it hides."""
    depends = _dependent_on(variable, known, set())
    named = list(parts([body], "symbol", "function"))
    if any(node.text == variable.text or depends(node) for node in named):
        return []
    return [
        s
        for s in free(body)
        if s.text not in known.indices | known.counts | known.declared_constant
    ]


def _extended(node: Node, variable: Node, depends: Callable[[Node], bool]) -> Node:
    if node.kind in ("symbol", "function"):
        if depends(node):
            return Node(node.kind, node.text + "@#", (*node.args, variable), node.span)
        return node
    if node.kind == "measure" and node.text == variable.text:  # E_q, where q varies
        return node.with_args([*node.args, variable])
    if node.kind in BINDERS:
        bound = bound_by(node)
        inner = (
            (lambda other: other not in bound and depends(other)) if variable not in bound else None
        )
        body = _extended(node.args[-1], variable, inner) if inner else node.args[-1]
        limits = [_extended(limit, variable, depends) for limit in node.args[1:-1]]
        return node.with_args([node.args[0], *limits, body])
    return node.map(lambda part: _extended(part, variable, depends))


def _in_binders(node: Node, known: Declarations, fixed: set[str]) -> Node:
    if kinds(node).isdisjoint(BINDERS):
        return node
    if node.kind in BINDERS:
        body = node.args[-1]
        for variable in bound_by(node):
            also: list[Node] = []
            if node.matches("over", "mean") and body.kind == "mul":
                # In E_{τ ~ π}[R_t], R_t is part of τ. What also stands outside is not.
                own = fixed | known.indices | known.counts | {s.text for s in free(body.args[0])}
                shows = any(variable in free(factor) for factor in body.args[1:])
                also = [s for s in free(body) if s.text not in own and (s.args or not shows)]
            elif node.kind != "sum" and node.kind != "prod" and variable.text not in known.indices:
                also = _if_silent(body, variable, known)
            related = _overlapping(variable, body, known)
            depends = _dependent_on(variable, known, {stem(s.text) for s in also} | related)
            body = _extended(body, variable, depends)
        node = node.with_args([*node.args[:-1], body])
        fixed = fixed | {variable.text for variable in bound_by(node)}
    return node.map(lambda part: _in_binders(part, known, fixed))


def at_two_points(node: Node, variables: Sequence[Node], known: Declarations) -> tuple[Node, Node]:
    """The formula as it is, and with other values for the variables."""
    for variable in variables:
        related = _overlapping(variable, node, known)
        node = _extended(node, variable, _dependent_on(variable, known, related))
    others = {v: Node("symbol", v.text + "@′", v.args) for v in variables}
    return node, substitute(node, others)
