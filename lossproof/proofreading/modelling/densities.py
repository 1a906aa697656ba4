"""Densities as positive functions: ratios of one joint density, or each a function of its own."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from lossproof.proofreading.printing import show
from lossproof.proofreading.reading.calls import CONTINUOUS, event_of, is_density_call, targets_of
from lossproof.proofreading.reading.ranges import is_whole_line, is_whole_space
from lossproof.proofreading.terms import (
    BINDERS,
    ONE,
    bottom_up,
    bound_by,
    free,
    name_of,
    parts,
    quotient,
    shifted,
    substitute,
    symbol,
)
from lossproof.readers.syntax import EMPTY, Node

DENSITY = "℘"  # the first character of the name of each function that is made here


def as_ratios(nodes: Sequence[Node]) -> list[Node]:
    nodes = [bottom_up(node, "integral", _over_the_line) for node in nodes]
    integrated = {n.args[0] for n in parts(nodes, "over") if n.text == "integral"}
    nodes = [bottom_up(node, "apply", partial(_as_density, integrated)) for node in nodes]
    runs = {s for s in parts(parts(nodes, "event"), "symbol") if s.text.endswith("_#:#")}
    nodes = _named_apart([bottom_up(node, "apply", partial(_with_parts, runs)) for node in nodes])
    densities = _Densities(nodes)
    ratios = [bottom_up(node, "apply", densities.ratio) for node in nodes]
    return [bottom_up(node, "over", densities.resolved) for node in ratios]


def as_functions(nodes: Sequence[Node]) -> list[Node]:
    """Less is true of these, and it is far quicker to prove."""
    resolved = _Densities(nodes).resolved
    return [bottom_up(bottom_up(node, "apply", _as_function), "over", resolved) for node in nodes]


def _with_parts(runs: set[Node], call: Node) -> Node:
    """x_{1:t} is x_{1:t-1} and x_t, in a step that has the shorter run."""
    if not runs or not is_density_call(call):
        return call

    def pieces(value: Node) -> list[Node]:
        name, (first, last) = value.text.removesuffix(":#"), value.args
        for other in sorted((r for r in runs if r.text == value.text and r != value), key=show):
            if other.args == (first, shifted(last, -1)):
                return [*pieces(other), symbol(name, last)]
            if other.args == (shifted(first, 1), last):
                return [symbol(name, first), *pieces(other)]
        return [value]

    targets, given = (
        [
            new
            for old in own
            for new in (map(event_of, pieces(old.args[0])) if old.args[0] in runs else [old])
        ]
        for own in targets_of(call)
    )
    separators = "," * (len(targets) - 1) + ("∣" if given else "") + "," * (len(given) - 1)
    return Node("apply", separators, (call.args[0], *targets, *given), call.span)


def _named_apart(nodes: Sequence[Node]) -> list[Node]:
    """z_t and z_(t - 1) are two variables, unless something runs over their index."""
    bound = {variable for node in parts(nodes, *BINDERS) for variable in bound_by(node)}

    def variable(own: Node) -> Node:
        return symbol(own.text, *(own.args[1:] or own.args[0].args))

    indexed = [e for e in parts(nodes, "event") if "#" in e.text and e.args[0].kind != "shaped"]
    running = {e.text for e in indexed if any(free(index) & bound for index in variable(e).args)}
    own = {e: Node("event", show(variable(e)), e.args) for e in indexed if e.text not in running}
    return [bottom_up(node, "event", lambda old: own.get(old, old)) for node in nodes]


def _over_the_line(integral: Node) -> Node:
    """Under a density, from -∞ to ∞ is over all of its values."""
    variable, *_, body = integral.args
    events = (event for call in parts([body], "apply") for event in _own_events(call))
    if is_whole_line(integral) and any(event.args[0] == variable for event in events):
        return Node("over", "integral", (variable, EMPTY, body), integral.span)
    return integral


def _own_events(call: Node) -> Sequence[Node]:
    return targets_of(call)[0] if is_density_call(call) else ()


def _as_density(integrated: set[Node], node: Node) -> Node:
    """𝒩(x; μ, σ²) is a density of x, and so has mass 1."""
    if name_of(node) not in CONTINUOUS or node.text[:1] not in (";", "∣"):
        return node
    function, point, *parameters = node.args
    variable = point.args[0] if point.kind == "shaped" else point
    if variable not in integrated or any(variable in free(part) for part in parameters):
        return node
    events = [Node("event", str(at), [part]) for at, part in enumerate(parameters)]
    return node.with_args([function, Node("event", variable.text, [point]), *events])


def _as_function(node: Node) -> Node:
    if not is_density_call(node):
        return node
    function, *events = node.args
    name = f"{DENSITY}{function.text}[{','.join(event.text for event in events)}{node.text}]"
    values = [value for event in events for value in event.args]
    return Node("apply", "", (Node("function", name, function.args), *values), node.span)


class _Densities:
    """p(a | b) is p(a, b)/p(b). What the step integrates over is summed out of a joint."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.integrated: dict[str, dict[str, Node]] = {}  # by function, then by variable
        # A mean is a sum where the step sums over its variable. An integral is more general.
        overs = list(parts(nodes, "over"))
        self.kind = {n.args[0]: n.text for n in overs if n.text in ("sum", "integral")}
        for node in overs:
            if node.text != "prod" and is_whole_space(node):
                for density in filter(is_density_call, parts(node.args[-1:], "apply")):
                    for event in targets_of(density)[0]:
                        value = event.args[0]
                        if node.args[0] == (value.args[0] if value.kind == "shaped" else value):
                            self.integrated.setdefault(name_of(density), {})[event.text] = event

    def resolved(self, node: Node) -> Node:
        if node.text != "mean":
            return node
        return Node("over", self.kind.get(node.args[0], "integral"), node.args, node.span)

    def ratio(self, node: Node) -> Node:
        if not is_density_call(node):
            return node
        targets, given = targets_of(node)
        top, bottom = self.joint(node.args[0], targets + given), self.joint(node.args[0], given)
        return (top if bottom == ONE else quotient(top, bottom)).at(node.span)

    def joint(self, function: Node, events: Sequence[Node]) -> Node:
        labels = {event.text for event in events}
        hidden = [
            e for label, e in self.integrated.get(function.text, {}).items() if label not in labels
        ]
        if not events and not hidden:
            return ONE
        fresh = {}
        for event in hidden:
            variable = next(parts(event.args[:1], "symbol"))
            fresh[variable] = Node("symbol", variable.text + "@″", variable.args)
        hidden = [substitute(event, fresh) for event in hidden]
        ordered = sorted([*events, *hidden], key=lambda event: (event.text, _order(event)))
        name = f"{DENSITY}{function.text}[{','.join(event.text for event in ordered)}]"
        values = [value for event in ordered for value in event.args]
        found = Node("apply", "", (Node("function", name, function.args), *values))
        for variable, bound in fresh.items():
            found = Node("over", self.kind.get(variable, "integral"), (bound, EMPTY, found))
        return found


def _order(event: Node) -> str:
    return show(event.args[0]) if event.text != "?" else ""
