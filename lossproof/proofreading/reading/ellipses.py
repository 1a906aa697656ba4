"""Reads `a_1 + ... + a_n` and `1 + r + r^2 + ...` as sums, and the like of products."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lossproof.proofreading.terms import (
    INFINITY,
    ONE,
    ZERO,
    free,
    number,
    power,
    product,
    symbol,
)
from lossproof.readers.syntax import Node

DOTS = Node("opaque", "…")
_INDEX = symbol("ι")
Linear = Counter[Node]  # whole multiples of letters, and of 1


class _Slot(NamedTuple):
    """A place in which two terms differ."""

    first: Linear
    last: Linear
    is_script: bool  # a subscript or an exponent


class _Pattern(NamedTuple):
    template: Node  # with a `slot` node for each slot, whose text is its position
    starts: list[Linear]  # the slots' values in the term before the dots
    steps: list[int]
    length: Linear | None  # how many terms follow that one, if finitely many

    def term(self, position: Linear) -> Node:
        """0 is the position of the term before the dots."""

        def filled(node: Node) -> Node:
            if node.kind != "slot":
                return node.map(filled)
            at = int(node.text)
            return _written(_plus(self.starts[at], position, self.steps[at]))

        return _plain(filled(self.template))


def with_ranges(kind: str, items: Sequence[Node]) -> list[Node]:
    """Terms or factors, with each run around dots made one. What has no pattern is opaque."""
    items = list(items)
    while DOTS in (bare := [i.args[0] if i.kind in ("pos", "neg") else i for i in items]):
        at, signs = bare.index(DOTS), [item.kind == "neg" for item in items]
        is_even = at > 0 and len(set(signs[at - 1 : at + 2])) == 1
        if not is_even or not (pattern := _pattern(bare[:at], bare[at + 1 :])):
            return [Node("opaque", f"… {kind}", items)]
        start = at - 1
        while start and signs[start - 1] == signs[at]:
            if _plain(bare[start - 1]) != pattern.term(Counter({ONE: start - at})):
                break
            start -= 1
        # One term shows no step, and a like term that is left over shows another pattern.
        is_shown = at - start >= _terms_needed(pattern)
        if not is_shown or (
            start and _is_like(bare[start - 1], bare[start], signs[start - 1 : at])
        ):
            return [Node("opaque", f"… {kind}", items)]
        whole = _ranged(kind, pattern, at - 1 - start)
        items[start : at + 2] = [Node("neg", "", [whole]) if signs[at] else whole]
    return items


def _terms_needed(pattern: _Pattern) -> int:
    if pattern.length is not None:
        return 1
    return 2 if all(abs(step) == 1 for step in pattern.steps) else 3


def _is_like(first: Node, second: Node, signs: Sequence[bool]) -> bool:
    slots: list[_Slot] = []
    return _template(first, second, slots, False) is not None and (
        signs[0] == signs[1] or all(slot.is_script for slot in slots)
    )


def _ranged(kind: str, pattern: _Pattern, earlier: int) -> Node:
    """The index is the first slot that counts up from a number, or else it starts at 0."""
    slots = zip(pattern.starts, pattern.steps, strict=True)
    own = next((s[ONE] for s, step in slots if step == 1 and _is_number(s)), earlier)
    body = pattern.term(Counter({_INDEX: 1, ONE: -own}))
    last = INFINITY if pattern.length is None else _written(_plus(pattern.length, _one(), own))
    return Node(kind, "", (_INDEX, _written(Counter({ONE: own - earlier})), last, body))


def _pattern(before: Sequence[Node], after: Sequence[Node]) -> _Pattern | None:
    slots: list[_Slot] = []
    pair = (before[-1], after[0]) if after else before[-2:]
    template = _template(pair[0], pair[-1], slots, False)
    if template is None or not slots or _INDEX in free(before[-1]):
        return None
    gaps = [_plus(slot.last, slot.first, -1) for slot in slots]
    if not after:
        if not all(slot.is_script for slot in slots) or not all(map(_is_number, gaps)):
            return None  # 1/2 + 1/4 + ... may go on in two ways
        return _Pattern(template, [slot.last for slot in slots], [gap[ONE] for gap in gaps], None)
    counted = (gap for slot, gap in zip(slots, gaps, strict=True) if _is_number(slot.first))
    length = next(counted, None)
    if length is None or (_is_number(length) and length[ONE] < 1):
        return None
    steps = [1 if gap == length else -1 if not _plus(gap, length) else 0 for gap in gaps]
    is_bare = template.kind == "slot" and slots[0].first[ONE] > 2  # 1 + 3 + ... + n
    if 0 in steps or is_bare or any(count < 0 for key, count in length.items() if key != ONE):
        return None
    return _Pattern(template, [slot.first for slot in slots], steps, length)


def _template(first: Node, last: Node, slots: list[_Slot], is_script: bool) -> Node | None:
    """What two terms share, if they differ only in whole numbers. Those are added to `slots`."""
    if first == last:
        return first
    if last.kind == "pow" and first == last.args[0]:
        first = power(first, ONE)
    elif last.kind == "mul" != first.kind and len(last.args) == 2:  # R_1 + γ R_2
        factor, rest = last.args
        first, last = product([power(factor, ZERO), first]), product([power(factor, ONE), rest])
    forms = _linear(first), _linear(last)
    if forms[0] is not None and forms[1] is not None and (is_script or _is_number(forms[0])):
        slots.append(_Slot(forms[0], forms[1], is_script))
        return Node("slot", str(len(slots) - 1))
    if (first.kind, first.text, len(first.args)) != (last.kind, last.text, len(last.args)):
        return None
    args = []
    for at, pair in enumerate(zip(first.args, last.args, strict=True)):
        is_inner = first.kind in ("symbol", "function") or (first.kind, at) == ("pow", 1)
        is_inner |= first.matches("builtin", "factorial")
        if (part := _template(*pair, slots, is_inner)) is None:
            return None
        args.append(part)
    return first.with_args(args)


def _plain(node: Node) -> Node:
    """Without the powers 0 and 1, which nobody writes, and with each index in one form."""
    node = node.map(_plain)
    if node.kind in ("symbol", "function"):
        return node.map(lambda index: _written(form) if (form := _linear(index)) else index)
    if node.kind == "pow" and node.args[1] in (ZERO, ONE):
        return ONE if node.args[1] == ZERO else node.args[0]
    if node.matches("builtin", "factorial") and node.args[0] in (ZERO, ONE):
        return ONE
    if node.kind == "div" and node.args[1] == ONE:
        return node.args[0]
    return product(f for f in node.args if f != ONE) if node.kind == "mul" else node


def _linear(node: Node) -> Linear | None:
    if node.kind == "number":
        return _plus(Counter(), _one(), int(node.text)) if node.text.isdigit() else None
    if node.kind == "symbol" and not node.args:
        return Counter({node: 1})
    total: Linear = Counter()
    for part in node.args:
        if node.kind not in ("add", "pos", "neg") or (form := _linear(part)) is None:
            return None
        total = _plus(total, form, -1 if node.kind == "neg" else 1)
    return total if node.args else None


def _one() -> Linear:
    return Counter({ONE: 1})


def _is_number(form: Linear) -> bool:
    return form.keys() <= {ONE}


def _plus(form: Linear, other: Linear, times: int = 1) -> Linear:
    sums = {key: form[key] + times * other[key] for key in (*form, *other)}
    return Counter({key: count for key, count in sums.items() if count})


def _written(form: Linear) -> Node:
    terms: list[Node] = []
    for key, count in sorted(form.items(), key=lambda item: (item[0] == ONE, item[1] < 0)):
        size = number(abs(count))
        term = size if key == ONE else key if size == ONE else product([size, key])
        if count < 0 or (count and terms):
            terms.append(Node("pos" if count > 0 else "neg", "", [term]))
        elif count:
            terms.append(term)
    return terms[0] if len(terms) == 1 else Node("add", "", terms) if terms else ZERO
