"""Writes out the parts of a network that the assumptions left open."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import product
from typing import Any

import sympy
from sympy import Basic, Symbol

from lossproof.refuter.evaluator import Whole
from lossproof.refuter.probability.factors import centre
from lossproof.refuter.probability.network import Network
from lossproof.refuter.probability.structure import SWITCH_NAMES
from lossproof.refuter.worlds.world import SEEN_ENTRIES, Point


def tables(point: Point, used: Iterable[str], number: Callable[[Any], Basic]) -> dict[str, Basic]:
    """A table or a formula for each of the families `used`, at each state of its parents."""
    network: Network = point.world.network
    families, design = network.structure.families, network.design

    def shown(value: Any) -> Basic:
        return Symbol(value.name) if type(value) is Whole else number(value)

    def member(name: str) -> str:
        return (
            f"{name}[{', '.join('ijklmn'[: families[name].rank])}]" if families[name].rank else name
        )

    def states(name: str) -> list[str]:
        if families[name].is_table:
            return [f"{member(name)}={shown(value)}" for value in network.outcomes(point, name)]
        is_vector = type(network.outcomes(point, name)[0]) is Whole
        seen = f"{name}[{SEEN_ENTRIES[0]}]" if is_vector else member(name)
        return [f"{seen}<=0", f"{seen}>0"]

    found: dict[str, Basic] = {}
    for name in (name for name in families if name in used):
        family, parents = families[name], design.graph.parents[name]
        value = Symbol(member(name))
        if family.rule is None:
            axes = [states(parent.name) for parent in parents]
            axes += [["i<=1", "i>1"]] if name == design.uneven else []
            for case in product(*map(enumerate, axes)):
                places, known = [k for k, _ in case], ", ".join(text for _, text in case)
                label = f"p({value} | {known})" if known else f"p({value})"
                if family.is_table:
                    chances = map(number, network.row(point, name, places))
                    outcomes = map(shown, network.outcomes(point, name))
                    found[label] = sympy.Dict(dict(zip(outcomes, chances, strict=True)))
                else:
                    middle = number(centre(design.salt, name, places))
                    is_vector = type(network.outcomes(point, name)[0]) is Whole
                    parts = [Symbol(f"{name}[{k}]") for k in SEEN_ENTRIES] if is_vector else [value]
                    gapped = name == design.gapped
                    found[label] = sympy.Mul(*(_free(v - middle, gapped) for v in parts))
        for coin in (p.name for p in parents if p.name in SWITCH_NAMES and family.has_law):
            lean = (Symbol(member(coin)) - sympy.S.Half) * sympy.sign(value, evaluate=False)
            found[f"p({value} | {member(coin)})"] = Symbol(f"p({value})") * (1 + lean)
        if name == design.graph.tied:
            found |= _tied(name, family.is_table, shown(network.outcomes(point, name)[-1]))
    return found


def _free(offset: Basic, gapped: bool) -> Basic:
    if gapped:
        return sympy.Piecewise(((1 + offset) ** -2, offset >= 0), (0, True))
    return (1 + sympy.Abs(offset, evaluate=False)) ** -2 / 2


def _tied(name: str, is_table: bool, last: Basic) -> dict[str, Basic]:
    three = [Symbol(f"{name}[{k}]") for k in (1, 2, 3)]
    if is_table:
        count = sympy.Add(*(sympy.KroneckerDelta(member, last) for member in three))
        joint = sympy.Mod(count, 2, evaluate=False) / 4
    else:
        lean = sympy.sign(sympy.Mul(*three), evaluate=False) / 2
        joint = sympy.Mul(*(Symbol(f"p({member})") for member in three)) * (1 + lean)
    return {f"p({', '.join(map(str, three))})": joint}
