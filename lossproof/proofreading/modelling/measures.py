"""Turns expectations, integrals and sums over sets into finite weighted sums.

For finitely many integrable functions, a measure with finitely many atoms gives the same
integrals (Richter's theorem). So what holds for all weights and points holds for the integrals,
wherever they exist. The converse is true under a density and of sums over unnamed sets, but not
of an integral of a given function, which is therefore marked as a stand-in: it can prove, and
can never refute. So is every operation whose meaning is not known here.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial

from lossproof.proofreading.context.declarations import Declarations
from lossproof.proofreading.context.sorts import is_capital, stem
from lossproof.proofreading.modelling.densities import DENSITY
from lossproof.proofreading.printing import show
from lossproof.proofreading.reading.calls import is_standard
from lossproof.proofreading.reading.ranges import is_whole_space
from lossproof.proofreading.terms import (
    BINDERS,
    INFINITY,
    ONE,
    ZERO,
    bottom_up,
    bound_by,
    difference,
    free,
    kinds,
    name_of,
    names,
    parts,
    product,
    quotient,
    substitute,
    symbol,
)
from lossproof.readers.syntax import EMPTY, Node
from lossproof.readers.vocabulary import ACCENTS

# The first character of a name that is made here says what it is.
COUNT, WEIGHT, STAND_IN = "№", "ϖ", "‽"
_NEGATED = {"min": "max", "inf": "sup"}
OUTCOME = "@ω"


def finite(nodes: Sequence[Node], known: Declarations, keep_integrals: bool) -> list[Node]:
    nodes = [bottom_up(node, "apply", _moments) for node in nodes]
    measures = _Measures(nodes, known, keep_integrals)
    return [measures.convert(node) for node in nodes]


def _moments(node: Node) -> Node:
    name = name_of(node)
    if name not in ("Var", "Cov"):
        return node
    split = 2 + node.text.startswith(",")
    values, given = node.args[1:split], node.args[split:]

    def mean(body: Node) -> Node:
        return Node("expect", "", (EMPTY, body, *given))

    first, second = (difference(value, mean(value)) for value in (values[0], values[-1]))
    return mean(product([first, Node("transpose", "", [second])]))


def _ascends(low: Node, high: Node) -> bool:
    if low.kind == high.kind == "number":
        return Fraction(low.text) < Fraction(high.text)
    from_below = low.kind == "neg" and low.args[0] == INFINITY
    return low != high and (high == INFINITY or from_below)


def _space(node: Node) -> str:
    return stem(node.args[0].text) if is_whole_space(node) else show(node.args[1])


class _Measures:
    def __init__(self, nodes: Sequence[Node], known: Declarations, keep_integrals: bool) -> None:
        self.known, self.keep_integrals = known, keep_integrals
        self.lengths = _lengths(nodes, known)
        conditions = {n.args[2:] for n in parts(nodes, "expect") if n.args[0] == EMPTY} - {()}
        # With one thing to condition on, every mean is a mean of conditional means.
        self.outer = conditions.pop() if len(conditions) == 1 else ()
        if any(_unshaped(part).kind != "symbol" for part in self.outer):
            self.outer = ()
        self.bound: list[Node] = []
        self.spaces = {n.args[1]: n for n in parts(nodes, "over") if n.text == "sum"}
        self.given_integrands = {
            _space(node)
            for node in parts(nodes, "over")
            if _in_arithmetic(node.args[2], node.args[0])
            and not _has_density(node.args[2], node.args[0])
        }

    def convert(self, node: Node) -> Node:
        if node.kind in ("number", "empty") or (node.kind == "symbol" and not node.args):
            return node
        if node.kind == "expect":
            return self.expectation(node.map(self.convert)).at(node.span)
        if node.kind in BINDERS:
            self.bound += bound_by(node)
            inner = node.with_args([node.args[0], *map(self.convert, node.args[1:])])
            del self.bound[-len(bound_by(node)) :]
            return self.ranged(inner).at(node.span)
        if node.matches("builtin", "count"):
            return _size_of(_unshaped(node.args[0]), self.spaces).at(node.span)
        if node.kind == "cases":
            return node.map(lambda row: row.map(self.condition))
        node = node.map(self.convert)
        if node.kind in ("opaque", "relation", "event"):
            return _stand_in(f"{node.kind} {node.text}", node.args).at(node.span)
        if node.kind == "apply" and not name_of(node).startswith(DENSITY):
            name = name_of(node)
            is_family = len(name) > 1 or not name.isascii()
            definite = is_standard(node) or (is_family and node.text[:1] in (";", "∣"))
            function = Node(
                "function", STAND_IN * definite + name + node.text.strip(","), node.args[0].args
            )
            return node.with_args([function, *node.args[1:]])
        return node

    def condition(self, node: Node) -> Node:
        return node.map(self.condition) if node.kind == "relation" else self.convert(node)

    def ranged(self, node: Node) -> Node:
        variable, *limits, body = node.args
        if node.kind == "optimum":
            return self.optimum(node)
        if node.kind == "limit" and not (self.keep_integrals and _is_continuous(node)):
            # Where limits exist they are linear, and keep constants, as means do.
            key, others = f"{STAND_IN}lim {show(limits[0])}", sorted(free(limits[0]), key=show)
            totals = (Node("over", "integral", (variable, part)) for part in (body, ONE))
            top, bottom = (self.weighted(total, key, others) for total in totals)
            return quotient(top, bottom)
        if node.kind in ("evaluated", "limit"):
            is_needed = "derivative" in kinds(body)
            return node if is_needed else substitute(body, {variable: limits[0]})
        if node.kind in ("sum", "prod"):
            if self.keep_integrals or INFINITY not in limits:
                return node
            end = symbol(COUNT + STAND_IN + "∞")
            return node.with_args([variable, limits[0], end, body])
        if node.kind == "integral":
            if self.keep_integrals:
                return node
            ends = [show(end) if INFINITY in end.walk() else "" for end in limits]
            others = [end for end in limits if INFINITY not in end.walk()]
            others += [
                s for end in limits if INFINITY in end.walk() for s in sorted(free(end), key=show)
            ]
            return self.weighted(node, f"{STAND_IN}∫{','.join(ends)}", others)
        (domain,) = limits
        if node.text != "integral" and domain == EMPTY and variable in self.lengths:
            return Node(node.text, "", (variable, ONE, self.lengths[variable], body))
        whole = is_whole_space(node)
        key = _space(node)
        is_given = node.text == "integral" and key in self.given_integrands
        if is_given or (not whole and domain.kind != "symbol"):
            key = STAND_IN + key
        return self.weighted(
            node,
            key + "∫" * (node.text == "integral"),
            [] if whole else sorted(free(domain), key=show),
        )

    def optimum(self, node: Node) -> Node:
        """An unknown function of a weighted sum of values, which tells any objectives apart.

        A maximum is also made to move with a constant term, and a minimum is a negated maximum.
        """
        name, _, domain = node.text.partition(" ")
        body, anchor = node.args[1], ZERO
        if name in _NEGATED:
            negated = Node("optimum", f"{_NEGATED[name]} {domain}", (node.args[0], _minus(body)))
            return _minus(self.optimum(negated))
        if name in _NEGATED.values():
            points = {v: symbol(f"{STAND_IN}{domain}{k}") for k, v in enumerate(bound_by(node))}
            anchor = substitute(body, points)
            body = difference(body, anchor)
        for at, over in enumerate(bound_by(node)):
            body = self.weighted(Node("over", "integral", (over, body)), f"{STAND_IN}{at}", [])
        found = _stand_in(f"{name} {domain}", [body])
        return found if anchor == ZERO else Node("add", "", (anchor, found))

    def weighted(self, node: Node, key: str, depends_on: Sequence[Node]) -> Node:
        variable, body = node.args[0], node.args[-1]
        index = _index_for(body)
        marks = "#" * (1 + len(depends_on))
        point = symbol(f"{key}@{marks}", index, *depends_on)
        body = substitute(body, {variable: point})
        if "integral" in (node.kind, node.text):
            sign = WEIGHT if node.kind == "over" or _ascends(*node.args[1:3]) else "d"
            weighted = product([symbol(f"{sign}{key}@{marks}", index, *depends_on), body])
            return Node("sum", "", (index, ONE, symbol(COUNT + key), weighted))
        length = symbol(COUNT + key + "@#" * len(depends_on), *depends_on)
        return Node(node.text, "", (index, ONE, length, body))

    def expectation(self, node: Node) -> Node:
        measure, body, *given = node.args
        drawn = [_unshaped(v).text for v in measure.args[0].args] if measure != EMPTY else []
        if measure == EMPTY and not given and self.outer:
            inner = self.expectation(Node("expect", "", (EMPTY, body, *self.outer)))
            outer = set(map(_unshaped, self.outer))
            return self.average(inner, "", [], lambda part: part in outer)
        fixed = {*self.bound, *map(_unshaped, given)}
        subscripts = (
            i
            for n in parts([body], "symbol", "function")
            for i in n.args[: stem(n.text).count("#")]
        )
        sizes = (size for matrix in parts([body], "shaped") for size in matrix.args[1:])
        whole = self.known.counts.union(*map(names, [*subscripts, *sizes]))
        exclusive = bool(drawn) and all(is_capital(n) and n in names(body) for n in drawn)

        def is_random(part: Node, constant: set[str] = self.known.constant) -> bool:
            name = part.text
            if part in fixed or OUTCOME in name or name[0] in (COUNT, WEIGHT, DENSITY, STAND_IN):
                return False
            if part.kind == "function":
                return ACCENTS["\\hat"] in name or self.known.is_random(name)
            if exclusive or (stem(name) in drawn and "∼" in measure.text):
                return stem(name) in drawn
            if name in whole or any(name == other.text and not other.args for other in self.bound):
                return False
            is_a_value = self.known.is_random(name.upper()) and name.islower()  # x, of X
            known = self.known.declared_constant if is_a_value else constant
            return self.known.is_random(name) or stem(name) not in known

        depends_on = [*measure.args[1:], *given]
        if not any(map(is_random, [*free(body), *parts([body], "function")])):
            # Nobody takes the mean of a constant, unless it is said to be one.
            is_random = partial(is_random, constant=self.known.declared_constant)
        return self.average(body, measure.text + "|" * len(given), depends_on, is_random)

    def average(
        self, body: Node, key: str, depends_on: Sequence[Node], is_random: Callable[[Node], bool]
    ) -> Node:
        index = _index_for(body)
        suffix = f"{OUTCOME}{key.replace('#', '')}{'#' * (1 + len(depends_on))}"

        def drawn(node: Node, bound: frozenset[Node]) -> Node:
            if node.kind in BINDERS:
                bound |= set(bound_by(node))
            if node.kind == "shaped":
                constant = node.text in ("identity", "ones", "zeros")
                return (
                    node
                    if constant
                    else node.with_args([drawn(node.args[0], bound), *node.args[1:]])
                )
            inner = node.map(lambda part: drawn(part, bound))
            if node.kind in ("symbol", "function") and node not in bound and is_random(node):
                indices = (*inner.args, index, *depends_on)
                return Node(node.kind, node.text + suffix, indices, node.span)
            return inner

        weight, length = symbol(WEIGHT + suffix, index, *depends_on), symbol(COUNT + "ω" + key)
        total = Node("sum", "", (index, ONE, length, product([weight, drawn(body, frozenset())])))
        return quotient(total, Node("sum", "", (index, ONE, length, weight)))


def _size_of(domain: Node, sums: Mapping[Node, Node]) -> Node:
    """|D| is the number of terms of a sum over D."""
    if domain in sums and is_whole_space(sums[domain]):
        return symbol(COUNT + _space(sums[domain]))
    depends_on = sorted(free(domain), key=show)
    return symbol(COUNT + show(domain) + "@#" * len(depends_on), *depends_on)


def _is_continuous(limit: Node) -> bool:
    """By its form alone, at a finite point."""
    variable, point, body = limit.args

    def is_so(node: Node) -> bool:
        if node == variable or variable not in free(node):
            return True
        if node.kind in ("div", "pow"):
            is_plain = node.args[1].text.isdigit() if node.kind == "pow" else True
            return is_plain and variable not in free(node.args[1]) and is_so(node.args[0])
        is_entire = node.matches("builtin", "exp", "sin", "cos", "tanh", "erf", "abs")
        return (is_entire or node.kind in ("add", "pos", "neg", "mul")) and all(
            map(is_so, node.args)
        )

    return INFINITY not in point.walk() and "derivative" not in kinds(body) and is_so(body)


def _minus(node: Node) -> Node:
    return Node("neg", "", [node])


def _unshaped(node: Node) -> Node:
    return node.args[0] if node.kind == "shaped" else node


def _stand_in(text: str, arguments: Sequence[Node]) -> Node:
    return Node("apply", "", (Node("function", STAND_IN + text), *arguments))


def _index_for(body: Node) -> Node:
    taken = {node.args[0].text for node in parts([body], "sum", "prod")}
    return next(symbol(f"ω{n}") for n in range(len(taken) + 1) if f"ω{n}" not in taken)


def _in_arithmetic(node: Node, variable: Node) -> bool:
    """Whether the variable is anywhere but in the arguments of unspecified functions."""
    if node == variable:
        return True
    passes = node.kind in ("symbol", "function", "apply")
    inner = [part for part in node.args if not (passes and _unshaped(part) == variable)]
    return any(variable in free(part) and _in_arithmetic(part, variable) for part in inner)


def _has_density(body: Node, variable: Node) -> bool:
    """As a factor, so that weights and points can be chosen by choosing the density."""
    if body.kind in ("mul", "div"):
        factors = body.args if body.kind == "mul" else body.args[:1]
        return any(_has_density(factor, variable) for factor in factors)
    if body.kind == "over":
        return _has_density(body.args[2], variable)
    return name_of(body).startswith(DENSITY) and variable in free(body)


def _lengths(nodes: Sequence[Node], known: Declarations) -> dict[Node, Node]:
    """The upper limit of each ∑_i that has none: that of any index into the same array."""
    bare = [
        node
        for node in parts(nodes, "over")
        if node.args[1] == EMPTY and node.args[0].text in known.indices
    ]
    if not bare:
        return {}
    stated = [node for node in parts(nodes, "sum", "prod") if node.args[1] == ONE]
    groups: list[tuple[set, list[Node]]] = []
    for node in stated + bare:
        index, ends = node.args[0], [node.args[2]] if node.kind != "over" else []
        slots = {index} | {
            (part.text, at)
            for part in parts(node.args[-1:], "symbol")
            for at, subscript in enumerate(part.args)
            if subscript == index
        }
        for other in [group for group in groups if group[0] & slots]:
            groups.remove(other)
            slots, ends = slots | other[0], ends + other[1]
        groups.append((slots, ends))
    found = {}
    for slots, ends in groups:
        indices = sorted((slot for slot in slots if isinstance(slot, Node)), key=show)
        is_settled = len(set(ends)) == 1 and not kinds(ends[0]) & {"builtin"} and not ends[0].args
        for index in indices:
            found[index] = (
                ends[0] if is_settled else symbol(COUNT + (index if ends else indices[0]).text)
            )
    return found
