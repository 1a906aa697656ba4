"""What rests on what, laid out in layers: every arrow points down."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean
from typing import NamedTuple

from scipy.optimize import isotonic_regression

from lossproof.checking.verification import Step, cite

HEIGHT, PITCH, GAP, MARGIN = 22, 50, 12, 3  # pixels: a node, a layer, between nodes, around all
_SWEEPS = 12
_LONGEST = 22  # characters of a label


class GraphNode(NamedTuple):
    label: str
    text: str
    x: float  # the centre
    y: float  # the top
    width: float


@dataclass(frozen=True)
class Diagram:
    nodes: list[GraphNode]
    paths: list[str]  # SVG path data
    width: float
    height: float


def arrows(steps: Sequence[Step]) -> list[tuple[str, str]]:
    """From each premise to the step that uses it, unless a longer way already leads there."""
    above: dict[str, set[str]] = defaultdict(set)
    found = []
    for step in steps:
        premises = [p for p in dict.fromkeys((*step.rests_on, *step.uses)) if p != step.label]
        implied = set().union(*(above[premise] for premise in premises))
        found += [(premise, step.label) for premise in premises if premise not in implied]
        above[step.label] = implied.union(premises)
    return found


def graph(steps: Sequence[Step]) -> Diagram | None:
    """A step that uses nothing, and that nothing uses, is left out."""
    if not (edges := arrows(steps)):
        return None
    depth = _depths(edges)
    texts = {label: _short(cite(label)) for label in depth}
    # A long arrow passes through a point of its own in each layer, and so avoids the nodes.
    routes: list[list[Hashable]] = [
        [a, *((a, b, level) for level in range(depth[a] + 1, depth[b])), b] for a, b in edges
    ]
    layers: list[dict[Hashable, float]] = [{} for _ in range(max(depth.values()) + 1)]
    for (start, _), route in zip(edges, routes, strict=True):
        for level, point in enumerate(route, depth[start]):
            layers[level][point] = 18 + 7.2 * len(texts[point]) if isinstance(point, str) else 0
    x = _across(layers, [link for route in routes for link in pairwise(route)])
    widths = {point: width for layer in layers for point, width in layer.items()}
    left = min(x[point] - width / 2 for point, width in widths.items()) - MARGIN
    x = {point: round(at - left, 1) for point, at in x.items()}
    return Diagram(
        [
            GraphNode(n, texts[n], x[n], MARGIN + PITCH * depth[n], round(widths[n], 1))
            for n in depth
        ],
        [
            _path([x[p] for p in route], depth[a])
            for (a, _), route in zip(edges, routes, strict=True)
        ],
        round(max(x[point] + width / 2 for point, width in widths.items()) + MARGIN),
        PITCH * (len(layers) - 1) + HEIGHT + 2 * MARGIN,
    )


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"


def _depths(edges: list[tuple[str, str]]) -> dict[str, int]:
    """Each node stands just above the first that needs it."""
    depth: dict[str, int] = {}
    users = defaultdict(list)
    for premise, step in edges:
        depth[step] = max(depth.get(step, 0), depth.setdefault(premise, 0) + 1)
        users[premise].append(step)
    for label in sorted(users, key=depth.__getitem__, reverse=True):
        depth[label] = min(depth[user] for user in users[label]) - 1
    return depth


def _across(
    layers: list[dict[Hashable, float]], links: list[tuple[Hashable, Hashable]]
) -> dict[Hashable, float]:
    """Sweep down and up, moving each point towards its neighbours without overlapping others."""
    above, below = defaultdict(list), defaultdict(list)
    for a, b in links:
        above[b].append(a)
        below[a].append(b)
    x: dict[Hashable, float] = {point: 0.0 for layer in layers for point in layer}
    for sweep in range(_SWEEPS):
        sides = [above, below] if sweep >= _SWEEPS // 2 else [below if sweep % 2 else above]
        for widths in reversed(layers) if sweep % 2 else layers:
            wish = {p: fmean([x[n] for side in sides for n in side[p]] or [x[p]]) for p in widths}
            order = sorted(widths, key=lambda p: (wish[p], x[p]))
            gaps = ((widths[a] + widths[b]) / 2 + GAP for a, b in pairwise(order))
            packed = list(accumulate(gaps, initial=0.0))
            slack = isotonic_regression([wish[p] - at for p, at in zip(order, packed, strict=True)])
            x.update(zip(order, (slack.x + packed).tolist(), strict=True))
    return x


def _path(xs: list[float], level: int) -> str:
    parts = [f"M{xs[0]:g} {MARGIN + PITCH * level + HEIGHT}"]
    for n, (a, b) in enumerate(pairwise(xs), 1):
        top = MARGIN + PITCH * (level + n)
        middle, is_last = top - (PITCH - HEIGHT) // 2 - 2, n == len(xs) - 1
        parts.append(f"C{a:g} {middle} {b:g} {middle} {b:g} {top - 5}")
        parts.append(f"V{top - 1 if is_last else top + HEIGHT}")
    return "".join(parts)
