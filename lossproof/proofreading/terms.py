"""What a formula means, as a tree, and how to look into one.

number                    its text is a fraction
symbol, function          by name; each # in the name stands for one of the indices
apply                     a function, then its arguments; the text holds their separators
event                     an argument of a density; the text names the variable
add, pos, neg, mul, div, pow, transpose, entry, row, matrix, cells, cases, relation
builtin                   exp, log, tr and the like
sum, prod, integral       variable, lower limit, upper limit, body
over                      variable, domain, body; the text says sum, prod, integral or mean
derivative, optimum       variable, body
evaluated, limit          variable, the value that it takes or tends to, body
expect                    the measure's name, the body, and what is given
opaque                    something with a meaning that is not known here, of its arguments
either                    two readings, which the document does not decide between
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import count

from lossproof.readers.formulas import Span
from lossproof.readers.syntax import Node

BINDERS = frozenset(("sum", "prod", "integral", "over", "optimum", "evaluated", "limit"))
ARITHMETIC = frozenset(("symbol", "number", "add", "pos", "neg", "mul", "div"))
CACHED = 50_000  # results kept by each memoised function of a tree


def number(value: int | Fraction, span: Span | None = None) -> Node:
    return Node("number", str(value), (), span)


ZERO, ONE, TWO, HALF = number(0), number(1), number(2), number(Fraction(1, 2))
MINUS_ONE = Node("neg", "", [ONE])
FROBENIUS = Node("number", "2")  # as the second argument of a norm
INFINITY = Node("builtin", "∞")


def symbol(name: str, *indices: Node) -> Node:
    return Node("symbol", name, indices)


def call(name: str, *arguments: Node) -> Node:
    return Node("apply", "," * (len(arguments) - 1), (Node("function", name), *arguments))


def builtin(name: str, *arguments: Node, span: Span | None = None) -> Node:
    return Node("builtin", name, arguments, span)


def product(factors: Iterable[Node], span: Span | None = None) -> Node:
    factors = list(factors)
    return factors[0] if len(factors) == 1 else Node("mul", "", factors or [ONE], span)


def difference(first: Node, second: Node) -> Node:
    return Node("add", "", (first, Node("neg", "", [second])))


def quotient(top: Node, bottom: Node, span: Span | None = None) -> Node:
    return Node("div", "", (top, bottom), span)


def power(base: Node, exponent: Node, span: Span | None = None) -> Node:
    return Node("pow", "", (base, exponent), span)


def at(variable: Node, value: Node, body: Node) -> Node:
    return Node("evaluated", "", (variable, value, body))


def either(doubt: str, first: Node, second: Node) -> Node:
    return first if first == second else Node("either", doubt, (first, second))


def offset(index: Node) -> tuple[Node, int]:
    """An index such as t - 1 + 3 as its letter and a whole number."""
    signed = [(t.args[0], -1 if t.kind == "neg" else 1) for t in index.args[1:] if t.args]
    if index.kind != "add" or not signed or not all(t.text.isdigit() for t, _ in signed):
        return index, 0
    if len(signed) < len(index.args) - 1 or {t.kind for t in index.args[1:]} - {"pos", "neg"}:
        return index, 0
    letter, amount = offset(index.args[0])
    return letter, amount + sum(sign * int(term.text) for term, sign in signed)


def shifted(index: Node, by: int = 0) -> Node:
    """In the form in which an author would write it."""
    letter, amount = offset(index)
    if letter.kind == "number" and letter.text.isdigit() and int(letter.text) + amount + by >= 0:
        return number(int(letter.text) + amount + by) if amount or by else letter
    if not (amount := amount + by):
        return letter
    return Node(
        "add", "", (letter, Node("pos" if amount > 0 else "neg", "", [number(abs(amount))]))
    )


def name_of(node: Node) -> str:
    """The name of a symbol or of an applied function, and otherwise nothing."""
    head = node.args[0] if node.kind == "apply" else node
    return head.text if head.kind in ("symbol", "function") else ""


def bound_by(node: Node) -> tuple[Node, ...]:
    variable = node.args[0]
    return variable.args if variable.kind == "cells" else (variable,)


@lru_cache(CACHED)
def free(node: Node) -> frozenset[Node]:
    """The symbols that are not bound, each with its indices, and those within the indices."""
    if node.kind in BINDERS:
        bound = bound_by(node)
        inside = {s for s in free(node.args[-1]) if s not in bound}
        return frozenset(inside.union(*map(free, node.args[1:-1])))
    found = frozenset().union(*map(free, node.args))
    return found | {_placeless(node)} if node.kind == "symbol" else found


def _placeless(node: Node) -> Node:
    return Node(node.kind, node.text, map(_placeless, node.args))


@lru_cache(CACHED)
def names(node: Node) -> frozenset[str]:
    """Of the functions, the opaque operations and the symbols that are not bound."""
    found = frozenset().union(*map(names, node.args))
    if node.kind in BINDERS:
        found -= {variable.text for variable in bound_by(node)}
        return found.union(*map(names, node.args[1:-1]))
    return found | {node.text} if node.kind in ("symbol", "function", "opaque") else found


@lru_cache(CACHED)
def kinds(node: Node) -> frozenset[str]:
    return frozenset([node.kind]).union(*map(kinds, node.args))


def parts(nodes: Iterable[Node], *wanted: str) -> Iterator[Node]:
    """Every part of these kinds, in reading order."""
    pending = [node for node in nodes if not kinds(node).isdisjoint(wanted)][::-1]
    while pending:
        node = pending.pop()
        if node.kind in wanted:
            yield node
        pending += [arg for arg in node.args[::-1] if not kinds(arg).isdisjoint(wanted)]


def bottom_up(node: Node, kind: str, change: Callable[[Node], Node]) -> Node:
    if kind not in kinds(node):
        return node
    node = node.map(lambda arg: bottom_up(arg, kind, change))
    return change(node) if node.kind == kind else node


def reading(node: Node, choice: int) -> Node:
    """With the first or the second of every two readings."""
    return bottom_up(node, "either", lambda either: either.args[choice])


def substitute(node: Node, values: Mapping[Node, Node]) -> Node:
    """Put values for free symbols. A bound variable is renamed if it would capture one."""
    if node in values:
        return values[node]
    if not (values := {old: new for old, new in values.items() if old in free(node)}):
        return node
    if node.kind not in BINDERS:
        return node.map(lambda arg: substitute(arg, values))
    inner = {old: new for old, new in values.items() if old not in bound_by(node)}
    taken = frozenset().union(*map(free, inner.values()))
    variable, *limits, body = node.args
    for bound in bound_by(node):
        if bound in taken:
            others = (symbol(bound.text + "′" * n, *bound.args) for n in count(1))
            inner[bound] = next(s for s in others if s not in taken and s not in free(body))
            variable = substitute(variable, {bound: inner[bound]})
    limits = [substitute(limit, values) for limit in limits]
    return node.with_args([variable, *limits, substitute(body, inner)])
