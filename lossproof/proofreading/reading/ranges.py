"""What the scripts of a ∑ or a ∏ say: which letters run, over what, and on which conditions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from lossproof.proofreading.reading.calls import indicator, is_comparison
from lossproof.proofreading.reading.ellipses import DOTS
from lossproof.proofreading.terms import (
    BINDERS,
    INFINITY,
    ONE,
    ZERO,
    bottom_up,
    bound_by,
    free,
    kinds,
    number,
    product,
    substitute,
    symbol,
)
from lossproof.readers.syntax import EMPTY, Node
from lossproof.readers.vocabulary import plain_letter


def ranges_in(written: Sequence[Node], separators: str) -> tuple[list[Node], list[Node]]:
    """The ranges, such as `i` and `j = 1`, and the conditions, such as `i ≠ j` and `y_i = 1`."""
    ranges: list[Node] = []
    conditions: list[Node] = []
    for at, part in enumerate(written):
        variable = _variable(part)
        if set(separators[:at]) & {":", "∣"} or variable in map(_variable, ranges):
            conditions.append(part)
        elif is_comparison(part) and part.text != "=" and _start(part) is None:
            ranges.append(variable)
            conditions.append(part)
        else:
            ranges.append(part)
    if ranges and ranges[-1].matches("relation", "=", "∈"):  # i, j = 1
        last = ranges[-1]
        ranges = [last.with_args([r, last.args[1]]) if r.kind == "symbol" else r for r in ranges]
    return ranges, conditions


def ranged_over(
    kind: str, ranges: Sequence[Node], conditions: Sequence[Node], high: Node | None, body: Node
) -> Node | None:
    """None if a range or a condition has no meaning here."""
    variables = list(map(_variable, ranges))
    if not ranges or any(variable.kind != "symbol" for variable in variables):
        return None
    if not all(map(is_comparison, conditions)):
        return None
    for condition in conditions:
        chosen = Node("cases", "", [Node("cells", "", (body, condition)), Node("cells", "", [ONE])])
        body = product([indicator(condition), body]) if kind == "sum" else chosen
    for variable, limits in reversed(list(zip(variables, ranges, strict=True))):
        body = _over_one(kind, variable, limits, high, body)
    return body


def _is_between(part: Node) -> bool:
    return part.matches("relation", "≤") and part.args[0].matches("relation", "≤")


def _variable(part: Node) -> Node:
    if _is_between(part):
        return part.args[0].args[1]
    return part.args[0] if part.kind == "relation" else part


def _start(part: Node) -> Node | None:
    """Of `k ≥ 0`."""
    if part.matches("relation", "≥", ">") and part.args[1] in (ZERO, ONE):
        return number(int(part.args[1].text) + (part.text == ">"))
    return None


def _over_one(kind: str, variable: Node, limits: Node, high: Node | None, body: Node) -> Node:
    if limits.kind == "symbol":
        if high:
            return Node(kind, "", (variable, ONE, high, body))
        return Node("over", kind, (variable, EMPTY, body))
    bound = limits.args[1]
    if _is_between(limits) and not high:
        return Node(kind, "", (variable, limits.args[0].args[0], bound, body))
    if limits.text == "=" and high:
        return Node(kind, "", (variable, bound, high, body))
    if low := _start(limits):
        return Node(kind, "", (variable, low, high or INFINITY, body))
    members = bound.args if limits.text == "∈" and bound.text.startswith("\\{") else ()
    if members and set(bound.text[2:]) <= {","} and not high:
        if all(member.kind == "number" for member in members) and len({*members}) == len(members):
            each = [substitute(body, {variable: member.at(None)}) for member in members]
            return Node("add" if kind == "sum" else "mul", "over a set", each)
        between = (DOTS,), (ONE, DOTS) if members[0] == ZERO else (number(2), DOTS)
        if members[0] in (ZERO, ONE) and members[1:-1] in between:
            return Node(kind, "", (variable, members[0], members[-1], body))
    if limits.text != "∈" or high:
        bound = Node("opaque", limits.text, (bound, high or EMPTY))
    return Node("over", kind, (variable, bound, body))


def with_pairs(sides: Sequence[Node]) -> Sequence[Node]:
    """∑_{i ≠ j} runs over both letters if j stands nowhere else in the chain."""

    def paired(node: Node, bound: frozenset[Node]) -> Node:
        if "cases" not in kinds(node):
            return node
        bound |= set(bound_by(node) if node.kind in BINDERS else ())
        node = node.map(lambda part: paired(part, bound))
        body = node.args[-1] if "sum" in (node.kind, node.text) else EMPTY
        if body.kind != "mul" or body.args[0].kind != "cases":
            return node
        test = body.args[0].args[0].args[-1]
        if not test.matches("relation", *"≠<>") or test.args[0] != node.args[0]:
            return node
        if (other := test.args[1]) in bound or other not in free(body.args[1]) or other.args:
            return node
        others.add(other)
        return node.with_args([*node.args[:-1], node.with_args([other, *node.args[1:]])])

    others: set[Node] = set()
    found = [paired(side, frozenset()) for side in sides]
    return sides if any(others & free(side) for side in found) else found


def with_limits(sides: Sequence[Node], ends: Mapping[str, set[str]]) -> Sequence[Node]:
    """∑_i is from 1 to n if the chain has an n, and the document has no other range for i."""
    present = frozenset().union(*map(free, sides))

    def limited(node: Node) -> Node:
        variable, domain, body = node.args
        own = [symbol(end) for end in ends.get(variable.text, ())]
        if node.text not in ("sum", "prod") or domain != EMPTY or variable.args:
            return node
        is_settled = len(own) == 1 and own[0] in present
        return Node(node.text, "", (variable, ONE, own[0], body), node.span) if is_settled else node

    return [bottom_up(side, "over", limited) for side in sides]


def is_whole_space(node: Node) -> bool:
    """As in ∫ dθ and ∫_Θ dθ."""
    variable, domain = node.args[:2]
    if domain.kind != "symbol" or domain.args:
        return domain == EMPTY
    return plain_letter(domain.text).lower() == plain_letter(variable.text).lower()


def is_whole_line(integral: Node) -> bool:
    low, high = integral.args[1:3]
    return low == Node("neg", "", [INFINITY]) and INFINITY in (high, *high.args[:1])
