"""What a proof about finite sums and real numbers does and does not show of the step itself."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lossproof.checking.verdict import Verdict
from lossproof.proofreading.context.declarations import is_average
from lossproof.proofreading.judging.routes import Route, WrittenClaim
from lossproof.proofreading.modelling.screening import FloatWorld
from lossproof.proofreading.printing import show
from lossproof.proofreading.reading.calls import is_density_call
from lossproof.proofreading.terms import INFINITY, ZERO, names, parts
from lossproof.readers.syntax import Node

CONVERGES = "each mean, integral and series converges absolutely"
_LIMITS = ("integral", "over", "expect", "sum", "apply", "limit")


def reservations(route: Route) -> Iterator[str]:
    """Why the route's proof does not settle the step."""
    claim = route.claim
    if route.has_any(route.known.complex):
        yield "it holds for real numbers, and complex ones are not checked"
    if claim.sign in "<>≠" and any(parts(claim.sides, "limit")):
        yield "it holds before the limit is taken, and may not in the limit"
    if _nesting(claim.left) != _nesting(claim.right):
        yield "it holds if a limit may change places with another limit, an integral or a mean"
    if _compares_densities(claim):
        yield "it holds if no density is zero, and the step itself allows that one is"
    if not route.keeps_integrals and _exchanges_limits(claim):
        yield "it holds if the derivative may be taken inside the integral, mean or series"
    doubts = (world.model.doubt for world in route.worlds if isinstance(world, FloatWorld))
    yield from filter(None, doubts)


def _nesting(side: Node) -> set[tuple[str, str]]:
    """Which limits stand inside or around other limiting operations."""

    def operations(nodes: Sequence[Node]) -> Iterator[Node]:
        found = parts(nodes, "derivative", *_LIMITS)
        return (node for node in found if node.kind == "derivative" or _is_limit(node))

    def label(node: Node) -> str:
        return show(node.args[0]) if node.kind == "limit" else ""

    pairs = ((outer, inner) for outer in operations([side]) for inner in operations(outer.args))
    return {(label(outer), label(inner)) for outer, inner in pairs} - {("", "")}


def granted(route: Route, verdict: Verdict) -> tuple[str, ...]:
    """Conditions that the checker states of our finite sums are put in the author's terms."""
    sides, found = route.claim.sides, tuple(text for text in verdict.granted if text != "True")
    if found and any(parts(sides, "over", "expect", "event", "opaque")):
        found = tuple(dict.fromkeys(_conditions(sides)))
    if not route.keeps_integrals and any(map(_is_limit, parts(sides, *_LIMITS))):
        found += (CONVERGES,)
    return found


def _conditions(sides: Sequence[Node]) -> Iterator[str]:
    for node in parts(sides, "div", "builtin", "pow"):
        if node.kind == "div" and names(node.args[1]):
            yield f"{show(node.args[1])} ≠ 0"
        elif node.matches("builtin", "log", "gamma") and names(node.args[0]):
            yield f"{show(node.args[0])} > 0"
        elif node.kind == "pow" and names(node.args[0]) and not node.args[1].text.isdigit():
            yield f"{show(node)} is defined"


def _is_limit(node: Node) -> bool:
    if node.kind == "apply":
        return is_average(node)
    return INFINITY in node.args or not {node.kind, node.text} & {"sum", "prod"}


def _compares_densities(claim: WrittenClaim) -> bool:
    tests = parts(parts(claim.sides, "cases"), "relation")
    return any(ZERO in test.args and any(map(is_density_call, test.args)) for test in tests)


def _exchanges_limits(claim: WrittenClaim) -> bool:
    """A finite sum stands in for each integral, and only a finite sum always allows this."""

    def has_outer_derivative(side: Node) -> bool:
        return any(map(_is_limit, parts(parts([side], "derivative"), *_LIMITS)))

    if claim.left.kind == claim.right.kind == "derivative":
        return False
    return has_outer_derivative(claim.left) != has_outer_derivative(claim.right)
