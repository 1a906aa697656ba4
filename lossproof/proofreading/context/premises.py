"""Equations that a step may draw on, and how each is put into a formula."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from lossproof.proofreading.context.declarations import Declarations, is_average, root
from lossproof.proofreading.reading.calls import is_density_call
from lossproof.proofreading.terms import (
    BINDERS,
    at,
    bound_by,
    free,
    kinds,
    name_of,
    names,
    offset,
    parts,
    product,
    shifted,
    substitute,
)
from lossproof.readers.syntax import Node
from lossproof.readers.vocabulary import is_bold

Values = dict[Node, Node]


@dataclass(frozen=True, eq=False)
class Premise:
    """`old = new`, for all values of the variables."""

    old: Node
    new: Node
    variables: frozenset[Node]
    origin: str  # how a verdict names it
    labels: tuple[str, ...] = ()
    position: int = -1  # of its formula in the document
    holds: bool = True  # False if it comes from a step that is not proved
    is_local: bool = False  # a case or a special value, which holds only nearby
    is_goal: bool = False  # what a theorem claims
    is_constraint: bool = False  # stipulated, and not the value of a name
    counts: frozenset[Node] = frozenset()  # variables that may only shift: μ₀ is not μₙ at n = 0
    has_noise: bool = False  # as y = μ + ε has: it does not make the data y a function of μ
    subject: Node | None = None  # the left side as written: two values of it may be two cases
    accepts: Callable[[Values], bool] | None = None  # which values the variables may take

    @cached_property
    def needs(self) -> frozenset[str]:
        return names(self.old) - {variable.text for variable in self.variables}

    @cached_property
    def is_recurrence(self) -> bool:
        return bool(self.variables) and name_of(self.old) in names(self.new)

    def excludes(self, other: Premise) -> bool:
        """From x = a and x = b, which may be two cases, nothing concludes a = b."""
        return self is other or (self.subject is not None and self.subject == other.subject)

    def applied(self, node: Node, bound: frozenset[Node] = frozenset()) -> Node:
        """The node with `new` for every `old`. `bound` are the variables that run around it."""
        if node.size < self.old.size - 2 * len(self.variables) or not self.needs <= names(node):
            return node
        if (values := self.match(node)) is not None and self._may_use(values, bound):
            inner = {
                old: self.applied(new, bound) if new != node else new for old, new in values.items()
            }
            return _with_plain_indices(substitute(self.new, inner)).at(node.span)
        if node.kind in BINDERS or node.kind == "derivative":
            variable, *limits, body = node.args
            limits = [self.applied(limit, bound) for limit in limits]
            inside = self.applied(body, bound | {*bound_by(node)})
            found = node.with_args([variable, *limits, inside])
            if node.kind == "derivative" and variable not in bound and not is_bold(variable.text):
                value = self.applied(variable, bound)  # ∂L/∂z is taken at the value of z
                return found if value == variable else at(variable, value, found).at(node.span)
            return found
        if node.kind == "mul" == self.old.kind and len(node.args) > (length := len(self.old.args)):
            for start in range(len(node.args) - length + 1):
                run = product(node.args[start : start + length])
                if (new := self.applied(run, bound)) != run:
                    rest = [self.applied(product(node.args[start + length :]), bound)]
                    return product(
                        [*node.args[:start], new, *rest[: len(node.args) - start - length]],
                        node.span,
                    )
        if node.kind == "measure" or (node.kind == "event" and node.args[0] == self.old):
            return node  # p(y | θ) is not about another variable because y = Xθ + ε
        return node.map(lambda part: self.applied(part, bound))

    def match(self, node: Node) -> Values | None:
        values: Values = {}
        if _matches(self.old, node, self.variables, values):
            return {old: new for old, new in values.items() if old in self.variables}
        return None

    def _may_use(self, values: Values, bound: frozenset[Node]) -> bool:
        """An equation such as f(x) = 0 is about one x, and not about an x that runs."""
        particular = (free(self.old) - self.variables) & bound
        if self.old in bound or not particular <= free(self.new):
            return False
        if self.has_noise and {v.text for v in bound} & (names(self.new) - names(self.old)):
            return False
        if any(count not in free(values[count]) for count in self.counts):
            return False
        by = (values.get(node.args[0], node.args[0]) for node in parts([self.new], "derivative"))
        return all(v.kind == "symbol" for v in by) and (not self.accepts or self.accepts(values))


def _with_plain_indices(node: Node) -> Node:
    if "add" not in kinds(node):
        return node
    return node.map(shifted if node.kind in ("symbol", "function") else _with_plain_indices)


def _matches(pattern: Node, node: Node, variables: frozenset[Node], values: Values) -> bool:
    letter, amount = offset(pattern)
    if amount and letter in variables and offset(node)[0].kind == "symbol":
        pattern, node = letter, shifted(node, -amount)
    if pattern in variables:
        return values.setdefault(pattern, node) == node
    if (pattern.kind, len(pattern.args)) != (node.kind, len(node.args)):
        return False
    if pattern.text != node.text and not _is_same_head(pattern, node, variables):
        return False
    if pattern.kind in BINDERS and pattern.args[0].kind == "symbol":
        own: Values = {**values, pattern.args[0]: node.args[0]}
        inner = variables | {pattern.args[0]}
        if not all(
            _matches(p, n, inner, own) for p, n in zip(pattern.args, node.args, strict=True)
        ):
            return False
        del own[pattern.args[0]]
        if any(node.args[0] in free(value) for old, value in own.items() if old not in values):
            return False
        values.update(own)
        return node.args[0] not in free(pattern) - variables
    return all(
        _matches(p, n, variables, values) for p, n in zip(pattern.args, node.args, strict=True)
    )


def _is_same_head(pattern: Node, node: Node, variables: frozenset[Node]) -> bool:
    """p(y; θ) is p(y | θ), and what is said of p(y) for every y is said of p(y_i)."""
    if pattern.kind == "event":
        return pattern.args[0] in variables and pattern.text == root(node.text)
    return pattern.kind == "apply" and pattern.text.replace(";", "∣") == node.text.replace(";", "∣")


def is_name(node: Node) -> bool:
    """Whether an equation with this on its left gives the value of something with a name."""
    if node.kind == "pow" and node.args[1].kind == "number":
        return node.args[0].kind == "symbol"
    if node.kind == "derivative" or node.matches("builtin", "log"):
        return (
            is_name(node.args[-1]) and node.args[-1].kind != "pow" and node.args[-1] != node.args[0]
        ) or (node.kind == "builtin" and node.args[0].kind == "apply")
    if node.kind == "expect" or (node.kind == "apply" and is_average(node)):
        return all(part.kind == "symbol" for part in node.args[1:])
    return node.kind in ("symbol", "apply")


def general_in(old: Node, new: Node, known: Declarations) -> frozenset[Node]:
    """The letters for which `old = new` holds whatever they are: arguments and free indices."""
    may_shift = name_of(old) in names(new) or "sum" in kinds(new)
    found = {
        index
        for node in parts([old], "symbol", "function")
        for index in (offset(i)[0] if may_shift else i for i in node.args)
        if index.text in known.indices | known.counts and not index.args and index in free(old)
    }
    if old.kind == "apply" and not is_average(old):
        for argument in old.args[1:]:
            argument = argument.args[0] if argument.kind == "event" else argument
            is_plain = argument.kind == "symbol" and not argument.args and argument in free(new)
            is_value = (
                is_density_call(old)
                or not known.is_random(argument.text)
                or argument.text.islower()
            )
            if is_plain and is_value and len(argument.text) == 1:
                found.add(argument)
    return frozenset(index for index in found if index in free(new))


def orientations(left: Node, right: Node) -> Iterator[tuple[Node, Node]]:
    """The ways in which an equation is worth using. One with a side inside the other is none."""
    if left.kind == "div" and name_of(left.args[0]) and not names(left.args[0]) & names(right):
        yield left.args[0], product([left.args[1], right])
    for old, new in (left, right), (right, left):
        is_worthwhile = old is left or name_of(old)
        if is_worthwhile and names(old) and not _contains(new, old):
            yield old, new


def _contains(whole: Node, part: Node) -> bool:
    return any(node == part for node in parts([whole], part.kind))
