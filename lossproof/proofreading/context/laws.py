"""What follows from the way a document names its distributions: densities, means and entropies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product as pairs

from lossproof.proofreading.context.customary import usual
from lossproof.proofreading.context.declarations import NORMAL, Declarations, root
from lossproof.proofreading.context.premises import Premise
from lossproof.proofreading.context.sorts import is_capital
from lossproof.proofreading.reading.calls import (
    CONTINUOUS,
    ENTROPIES,
    applied,
    is_density_call,
    targets_of,
)
from lossproof.proofreading.reading.ranges import is_whole_line, is_whole_space
from lossproof.proofreading.terms import (
    TWO,
    builtin,
    call,
    difference,
    free,
    name_of,
    parts,
    product,
    quotient,
    substitute,
    symbol,
)
from lossproof.readers.syntax import EMPTY, Node
from lossproof.readers.vocabulary import ACCENTS, words

FAMILIES = CONTINUOUS | words("Bern Bernoulli Bin Binomial Poiss Pois Poisson")
_TRUE_DENSITIES = ("p", "P")  # those under which a plain expectation is taken
Equation = tuple[Node, Node]


def is_family(node: Node) -> bool:
    """As 𝒩(μ, σ²) is, which names no point."""
    return node.kind == "apply" and name_of(node) in FAMILIES and set(node.text) <= {","}


def at_point(family: Node, point: Node) -> Node:
    function, *parameters = family.args
    return applied(function, [point, *parameters], ";" + family.text, False).at(family.span)


def moments(variable: Node, law: Node) -> Iterator[Equation]:
    """What `variable ∼ law` says of its mean and its variance."""
    if name_of(law) in NORMAL and law.text == "," and variable.kind == "symbol":
        mean, variance = law.args[1:]
        yield Node("expect", "", (EMPTY, variable)), mean
        if not variance.text.startswith("σ"):
            yield from ((call(name, variable), variance) for name in ("Var", "Cov"))


def densities(
    subject: Node, law: Node, claims: Sequence[Node], known: Declarations
) -> Iterator[Equation]:
    """What `y | x ∼ law` says of each density of y that is given only what the law has."""
    variable, *stated = subject.args if subject.text.startswith("list ∣") else (subject,)
    if variable.kind != "symbol" or not is_family(law):
        return
    inputs = {_letter(s) for part in (law, *stated) for s in free(part) if s not in variable.args}
    needed = {_letter(s) for part in (law, *stated) for s in free(part) if known.is_random(s.text)}
    for density in dict.fromkeys(filter(_is_true_density, parts(claims, "apply"))):
        (target, *others), given = targets_of(density)
        point = target.args[0]
        letters = {_letter(s) for event in given for s in free(event) if s not in point.args}
        is_same = _letter(point) == _letter(variable) and len(point.args) == len(variable.args)
        events = [(event.text, event.args[0]) for event in given if event.args[0].kind != "pow"]
        cases = [(s.args[0].text.lower(), s.args[1]) for s in stated if s.kind == "relation"]
        if others or not is_same or not needed <= letters <= inputs:
            continue
        plain = all(name == value.text or (name, value) in cases for name, value in events)
        if plain and all(case in events for case in cases) and point.kind == "symbol":
            indices = dict(zip(variable.args, point.args, strict=True))
            if all(old == new or old.text in known.indices for old, new in indices.items()):
                yield density, at_point(substitute(law, indices), point)


def _letter(node: Node) -> str:
    return root(node.text).lower()


def _is_true_density(node: Node) -> bool:
    return is_density_call(node) and name_of(node) in _TRUE_DENSITIES


def means_as_sums(claims: Sequence[Node], known: Declarations) -> Iterator[Premise]:
    """E[g(X)] is the sum or the integral of g(x) p(x), where a step has both."""
    for claim in claims:
        plain = dict.fromkeys(mean for mean in parts([claim], "expect") if mean.args[0] == EMPTY)
        totals = dict.fromkeys(filter(_is_total, parts([claim], "over", "integral")))
        for mean, total in pairs(plain, totals):
            for density in dict.fromkeys(filter(_is_true_density, parts([total], "apply"))):
                if written := _as_sum(mean, total, density, known):
                    yield usual(mean, written)


def _is_total(node: Node) -> bool:
    if node.kind == "over":
        return node.text != "prod" and is_whole_space(node)
    return is_whole_line(node)


def _as_sum(mean: Node, total: Node, density: Node, known: Declarations) -> Node | None:
    targets, given = targets_of(density)
    points = [event.args[0] for event in targets]
    if not known.drawn_otherwise.isdisjoint(point.text for point in points):
        return None
    if total.args[0] not in points or any(point.kind != "symbol" for point in points):
        return None
    # Only parameters may stand after the bar without the mean saying so.
    conditions = {event.args[0] for event in given}
    unsaid = (s.text for value in conditions - {*mean.args[2:]} for s in free(value))
    if not conditions >= {*mean.args[2:]} or any(n.isascii() or known.is_random(n) for n in unsaid):
        return None
    if any(event.text != point.text for event, point in zip(targets, points, strict=True)):
        return None
    body = substitute(mean.args[1], {symbol(p.text.upper(), *p.args): p for p in points})
    others = (s.text for s in free(body) if s not in (*points, *mean.args[2:]))
    functions = (f.text for f in parts([body], "function"))
    if any(name not in known.constant or known.is_random(name) for name in others):
        return None
    if any(known.is_random(name) or ACCENTS["\\hat"] in name for name in functions):
        return None
    if any(parts([body], "expect")) or not free(body) & {*points}:
        return None
    found = product([density, body])
    for point in reversed(points):
        limits = total.args[1:-1] if point == total.args[0] or total.kind != "over" else [EMPTY]
        found = total.with_args([point, *limits, found])
    return found


def entropies(claims: Sequence[Node]) -> Iterator[Premise]:
    """H(X), H(Y | X) and I(X; Y), in the document's own density and to its own base."""
    used = dict.fromkeys(name_of(d) for d in parts(claims, "apply") if _is_true_density(d))
    two = builtin("log", TWO)
    has_bits = any(ratio.args[1] == two for ratio in parts(claims, "div"))
    for written in dict.fromkeys(parts(claims, "apply")):
        variables = written.args[1:]
        if not all(v.kind == "symbol" and is_capital(v.text) and not v.args for v in variables):
            continue
        if any(variable.text in "PQ" for variable in variables):
            continue  # of distributions, H(P, Q) is the cross-entropy
        for density in used or _TRUE_DENSITIES[:1]:
            if value := _information(written, Node("function", density)):
                values = [value, quotient(value, two)] if has_bits else [value]
                yield from (usual(written, each) for each in values)


def _information(written: Node, density: Node) -> Node | None:
    points = [symbol(variable.text.lower()) for variable in written.args[1:]]
    before = 1 + len(written.text) - len(written.text.lstrip(","))

    def entropy(joint: Sequence[Node]) -> Node:
        own = applied(density, joint, "," * (len(joint) - 1), True)
        found = product([own, builtin("log", own)])
        for point in reversed(joint):
            found = Node("over", "mean", (point, EMPTY, found))
        return Node("neg", "", [found])

    if len(set(points)) < len(points):
        return None
    if name_of(written) in ENTROPIES and set(written.text) <= {",", "∣"}:
        given = points[before:]
        return difference(entropy(points), entropy(given)) if given else entropy(points)
    if name_of(written) == "I" and written.text in (";", ","):
        apart = Node("add", "", [entropy(points[:1]), entropy(points[1:])])
        return difference(apart, entropy(points))
    return None
