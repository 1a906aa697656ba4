"""Plain text for what a formula was taken to mean, with every grouping shown."""

from __future__ import annotations

from functools import lru_cache

from lossproof.proofreading.terms import CACHED
from lossproof.readers.syntax import EMPTY, Node

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_SIGNS = {"sum": "Σ", "prod": "Π", "integral": "∫", "mean": "∫"}
_WRAPPED = {
    "abs": "|{}|",
    "count": "|{}|",
    "norm": "‖{}‖",
    "norm1": "‖{}‖₁",
    "squares": "‖{}‖²",
    "floor": "⌊{}⌋",
    "ceiling": "⌈{}⌉",
}


def show(node: Node) -> str:
    return _shown(node)[0]


def _within(node: Node, level: int) -> str:
    text, own = _shown(node)
    return text if own >= level else f"({text})"


def _listed(nodes: tuple[Node, ...], separators: str = "") -> str:
    marks = [{"∣": " | ", "∥": " ‖ "}.get(s, s + " ") for s in separators.ljust(len(nodes), ",")]
    return "".join(mark + show(node) for mark, node in zip(["", *marks], nodes, strict=False))


@lru_cache(CACHED)
def _shown(node: Node) -> tuple[str, int]:
    """The text, and how tightly it binds."""
    text, args = node.text, node.args
    match node.kind:
        case "number":
            return text, _PRODUCT if "/" in text else _ATOM
        case "symbol" | "function":
            for index in args:
                text = text.replace("#", _within(index, _ATOM), 1)
            return text, _ATOM
        case "apply":
            return f"{show(args[0])}({_listed(args[1:], text)})", _ATOM
        case "event":
            variable, value = show(Node("symbol", text, args[1:])), show(args[0])
            is_plain = text == "?" or variable[0] == value[0]
            return value if is_plain else f"{variable} = {value}", _ATOM
        case "add":
            terms = [_within(t, _SUM if t.kind in ("pos", "neg") else _PRODUCT) for t in args]
            signed = [f"{t[0]} {t[1:]}" if t[0] in "+-" else f"+ {t}" for t in terms[1:]]
            return " ".join([terms[0], *signed]), _SUM
        case "pos" | "neg":
            return "+-"[node.kind == "neg"] + _within(args[0], _PRODUCT), _SUM
        case "mul":
            return "·".join(_within(a, _POWER) for a in args), _PRODUCT
        case "div":
            return f"{_within(args[0], _PRODUCT)}/{_within(args[1], _POWER)}", _PRODUCT
        case "pow":
            return f"{_within(args[0], _ATOM)}^{_within(args[1], _ATOM)}", _POWER
        case "transpose":
            return _within(args[0], _ATOM) + "ᵀ", _POWER
        case "entry":
            return f"{_within(args[0], _ATOM)}[{_listed(args[1:])}]", _ATOM
        case "relation":
            return f"{show(args[0])} {text} {show(args[1])}", _SUM
        case "sum" | "prod" | "integral":
            variable, low, high, body = map(show, args)
            return f"{_SIGNS[node.kind]}[{variable}={low}..{high}]({body})", _ATOM
        case "over":
            domain = "" if args[1] == EMPTY else f" in {show(args[1])}"
            return f"{_SIGNS[text]}[{show(args[0])}{domain}]({show(args[2])})", _ATOM
        case "derivative":
            return f"∂[{show(args[0])}]({show(args[1])})", _ATOM
        case "evaluated":
            return f"{_within(args[2], _ATOM)}|[{show(args[0])} = {show(args[1])}]", _ATOM
        case "limit":
            return f"lim[{show(args[0])} → {show(args[1])}]({show(args[2])})", _ATOM
        case "row":
            return f"{_within(args[0], _ATOM)}[{show(args[1])}, :]ᵀ", _POWER
        case "optimum":
            return f"{text}[{show(args[0])}]({show(args[1])})", _ATOM
        case "expect":
            measure = "" if args[0] == EMPTY else f"_{show(args[0])}"
            return f"E{measure}[{_listed(args[1:], '∣')}]", _ATOM
        case "matrix" | "cases":
            return f"[{'; '.join(map(show, args))}]", _ATOM
        case "cells":
            return _listed(args), _SUM
        case "either" | "shaped":
            return _shown(args[0])
        case "opaque" if text.startswith("infix ") or text in "⊙⊗∘⋆":
            return f" {text.removeprefix('infix ')} ".join(_within(a, _POWER) for a in args), _SUM
        case "opaque" if text.startswith("list "):
            return _listed(args, text.removeprefix("list ")), _SUM
        case "opaque" if text == f"∇({_listed(args)})":
            return text, _ATOM
        case "measure":
            return text, _ATOM
        case "builtin" if text in _WRAPPED:
            return _WRAPPED[text].format(show(args[0])), _ATOM
    return f"{text}({_listed(args)})" if args else text, _ATOM
