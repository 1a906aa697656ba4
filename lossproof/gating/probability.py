"""Densities, means and laws as what they are, wherever the language has a word for them.

The rest is left to be turned into finite sums. The kinds of node that are made here:

    random              a variable, by its name, with its indices
    outcome             a variable and its value
    group, each         outcomes together, by a name; or one for each index between two limits
    density             the outcomes before the bar and after it; the text names the measure
    moment, under       the text says which moment; or the measure that it is taken under
    family, divergence  a named distribution, perhaps with a point first; KL of two of them
    compare, best       a relation and an optimum
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lossproof import language
from lossproof.gating.definitions import unnamed
from lossproof.gating.entries import Entry
from lossproof.gating.letters import (
    MEASURES,
    Letters,
    densities,
    each_of,
    givens,
    is_group,
    is_law,
    is_tuple,
    outermost,
    variable_of,
)
from lossproof.proofreading.context.declarations import NORMAL, is_average, root
from lossproof.proofreading.context.sorts import stem
from lossproof.proofreading.modelling.shapes import Misfit
from lossproof.proofreading.printing import show
from lossproof.proofreading.reading import calls
from lossproof.proofreading.terms import HALF, ONE, TWO, ZERO, kinds, name_of, names, parts, power
from lossproof.readers.syntax import EMPTY, Node
from lossproof.readers.vocabulary import ACCENTS

# Each family by its names. Where authors differ, a second parameter is read as the name says.
FAMILIES = {
    name: family
    for family, others in {
        "Normal": NORMAL[:2],
        "Laplace": ("Lap",),
        "Uniform": ("Unif", "𝒰"),
        "Exponential": ("Exp",),
        "Gamma": ("Gam",),
        "Beta": ("Bet",),
        "Bernoulli": ("Bern",),
        "Binomial": ("Bin",),
        "Poisson": ("Pois", "Poiss"),
        "Categorical": ("Cat",),
    }.items()
    for name in (family, *others)
}
_CONVENTIONS = {"Exponential": "its rate", "Gamma": "its shape and its rate"}
_DISCRETE = ("Bernoulli", "Binomial", "Poisson", "Categorical")
_MOMENTS = {"Var": "Variance", "Cov": "Covariance"}


def cells(nodes: Sequence[Node]) -> Node:
    return Node("cells", "", nodes)


def is_exact(nodes: Sequence[Node], letters: Letters) -> bool:
    """Whether the language has a word for every density and every mean in these."""
    known = letters.known
    for node in parts(nodes, "over", "expect"):
        if node.kind == "expect":
            hidden = (f.text for f in parts(node.args[1:], "function"))
            if node.args[0].text not in ("", *MEASURES) or node.args[0].args[1:]:
                return False
            if any(ACCENTS["\\hat"] in name or known.is_random(name) for name in hidden):
                return False
        elif node.args[0].text not in known.indices or node.text in ("mean", "integral"):
            return False
    return all(_is_exact_density(call, letters) for call in densities(nodes))


def _is_exact_density(call: Node, letters: Letters) -> bool:
    if name_of(call) == "P":
        return call.text in ("", "∣") and all(calls.is_comparison(e.args[0]) for e in call.args[1:])
    if name_of(call) not in MEASURES or set(map(stem, names(call))) & letters.known.matrices:
        return False
    return all(
        is_group(event.args[0])
        or event.text[0].islower()
        or (event.text != "?" and root(event.text) in letters.random)
        for event in call.args[1:]
    )


class Exact:
    """Converts the sides of one entry, once their shapes are known."""

    def __init__(self, entry: Entry, letters: Letters, *, has_words: bool) -> None:
        self.entry, self.letters, self.has_words = entry, letters, has_words
        self.caveats: dict[str, None] = {}
        self.constants: dict[str, None] = {}
        self._in_model = self._in_mean = False

    def sides(self, left: Node, right: Node, clauses: Node) -> list[Node]:
        sign, first = self.entry.sign, self.entry.sides[0]
        if left.kind == "apart":
            left, right = left.args
        is_stated = self.entry.kind == "assumption"
        if is_stated and sign == "=" and is_law(first):
            self._in_model = True
            self.letters.kinds.setdefault(variable_of(first.args[1].text), "continuous")
            variables = cells([self.variable(event.args[0]) for event in left.args[1:]])
            left = Node("law", name_of(left), variables.args)
        elif sign in ("∼", "⊥", "i.i.d.", "independent"):
            self._in_model = True
            left = self.variables(left)
            right = self.variables(right) if sign == "⊥" else right
            if sign == "∼":
                right = self.family(right)
                kind = "discrete" if right.text in _DISCRETE else "continuous"
                self.letters.kinds.setdefault(left.args[0].args[0].text, kind)
        else:
            self._in_model = is_stated and sign == "=" and self.letters.is_variable(first)
        converted = [self.side(left), self.side(right)]
        return [*converted, clauses.map(self.clause), ZERO]

    def side(self, node: Node) -> Node:
        optimum = unnamed(node)
        if optimum.kind != "optimum":
            return self.convert(node)
        if not optimum.text.startswith("arg"):
            raise Misfit(
                "a greatest or least value is checked only in simple steps: try \\arg\\min"
            )
        if optimum.text not in ("argmax", "argmin") and "ℝ" not in optimum.text:
            raise Misfit("an optimum over a set is not checked: state its constraints")
        return Node("best", optimum.text[:6], (optimum.args[0], self.convert(optimum.args[1])))

    def clause(self, node: Node) -> Node:
        if node.text == "given":
            return node.map(self.variable)
        return node.map(self.comparison) if node.text == "if" else node

    def variable(self, node: Node) -> Node:
        if node.kind != "symbol":
            raise Misfit(f"{show(node)} is not a random variable with a letter of its own")
        letter = root(node.text)
        return self._random(variable_of(letter) if letter in self.letters.values else letter, node)

    def _random(self, name: str, symbol: Node) -> Node:
        if symbol.text != stem(symbol.text) and self._in_mean:
            raise Misfit(f"{name} is random, and may also depend on what varies here")
        return Node("random", name, symbol.args[: stem(symbol.text).count("#")], symbol.span)

    def variables(self, node: Node) -> Node:
        """Of `(X, Y) | Z`: those before the bar, and those after."""
        is_barred = node.kind == "opaque" and node.text.rstrip(",") == "list ∣"
        first, *given = node.args if is_barred else [node]
        barred = first, given[0] if len(given) == 1 else cells(given)
        listed = (own.args if is_tuple(own) or own.kind == "cells" else [own] for own in barred)
        return cells([cells([self.variable(each) for each in own]) for own in listed])

    def convert(self, node: Node) -> Node:
        name = name_of(node)
        if node.kind == "symbol":
            return self.symbol(node)
        if node.kind == "entry" and node.args[0].kind == "shaped":
            whole = self.convert(node.args[0]).args[0]
            if whole.kind == "random" and not whole.args:
                return whole.with_args(node.args[1 : 2 if node.args[0].args[2] == ONE else 3])
        if node.kind == "cases":
            return node.map(lambda row: row.map(self.in_cases))
        if node.kind == "apply" and name in ("sigmoid", "softplus") and len(node.args) == 2:
            return Node("builtin", name, [self.convert(node.args[1])], node.span)
        if node.kind == "apply" and name == "𝒩" and node.text[:1] in ("∣", ";"):
            return self.family(node)
        if name == "KL" and [name_of(part) in FAMILIES for part in node.args[1:]] == [True, True]:
            return Node("divergence", "", map(self.family, node.args[1:]))
        if node.kind == "shaped" and unnamed(node.args[0]).kind == "apply":
            inner = self.convert(node.args[0])
            return inner if inner.kind == "moment" else node.with_args([inner, *node.args[1:]])
        if self.has_words and node.kind == "apply" and calls.is_density_call(node):
            return self.probability(node) if name == "P" else self.density(node)
        if self.has_words and node.kind != "over" and is_average(node):
            return self.moment(node)
        return node.map(self.convert)

    def comparison(self, node: Node) -> Node:
        if not calls.is_comparison(node):
            raise Misfit(f"{show(node)} is no comparison")
        return Node("compare", node.text, map(self.convert, node.args))

    def in_cases(self, node: Node) -> Node:
        return node.map(self.in_cases) if node.kind == "relation" else self.convert(node)

    def symbol(self, node: Node) -> Node:
        letters, is_modelled = self.letters, self._in_model or self._in_mean
        name = letters.random_variable(node.text, is_modelled=is_modelled)
        if self._in_model and root(node.text) in letters.values:
            name = variable_of(node.text)
        if name and self.has_words:
            return self._random(name, node)
        if self._in_mean and node.text not in letters.known.indices | letters.known.counts:
            self.constants[root(node.text)] = None
        return node

    def moment(self, node: Node) -> Node:
        given, outer = givens(node), self._in_mean
        self._in_mean = True
        values = [self.convert(part) for part in node.args[1 : len(node.args) - len(given)]]
        conditions = cells([self.given(part) for part in given])
        self._in_mean = outer
        kind = _MOMENTS.get(name_of(node), "Expectation")
        if kind == "Covariance" and len(values) == 1:
            kind = "Variance"
        found = Node("moment", kind, (*values, conditions), node.span)
        measure = node.args[0] if node.kind == "expect" else EMPTY
        return Node("under", measure.text, [found]) if measure.text == "q" else found

    def given(self, node: Node) -> Node:
        if node.matches("relation", "=") and node.args[0].kind == "symbol":
            return Node("outcome", "", (self.variable(node.args[0]), self.value(node.args[1])))
        return self.variable(node) if node.kind != "relation" else self.comparison(node)

    def value(self, node: Node) -> Node:
        outer, self._in_mean = self._in_mean, False
        found = self.convert(node)
        self._in_mean = outer
        return found

    def probability(self, node: Node) -> Node:
        outer, self._in_mean = self._in_mean, True
        condition, *given = (self.comparison(event.args[0]) for event in node.args[1:])
        self._in_mean = outer
        return Node("moment", "Probability", (condition, cells(given)), node.span)

    def density(self, node: Node) -> Node:
        outer, self._in_model = self._in_model, False
        sides = [cells([self.event(event) for event in own]) for own in calls.targets_of(node)]
        self._in_model = outer
        return Node("density", name_of(node), sides, node.span)

    def event(self, event: Node) -> Node:
        value, *indices = event.args
        if is_group(value):
            return self.group(value)
        if not indices and "#" in event.text:
            own = next((s for s in outermost([value]) if stem(s.text) == event.text), None)
            if own is None:
                raise Misfit(f"it is not clear which variable {show(value)} is a value of")
            indices = list(own.args[: event.text.count("#")])
        variable = Node("random", variable_of(event.text), indices)
        return Node("outcome", "", (variable, self.convert(value)))

    def group(self, node: Node) -> Node:
        if node.kind == "pos":
            inner = self.group(node.args[0])
            is_bare = inner.matches("group", "")
            return Node("group", node.text, inner.args if is_bare else [inner])
        if ranged := each_of(node):
            return Node("each", "", (self.group(ranged[0]), *ranged[1:]))
        if is_tuple(node):
            return Node("group", "", map(self.group, node.args))
        if node.kind != "symbol":
            raise Misfit(f"it is not clear which variable {show(node)} is a value of")
        return self.event(Node("event", stem(node.text), [node]))

    def family(self, node: Node) -> Node:
        if node.kind != "apply" or name_of(node) not in FAMILIES:
            raise Misfit(f"{show(node)} is not one of the distributions that are known")
        family, has_point = FAMILIES[name_of(node)], node.text[:1] in ("∣", ";")
        arguments = list(node.args[1:])
        if len(arguments) - has_point != (len(getattr(language, family).parameters) or 1):
            raise Misfit(f"{show(node)} has the wrong number of parameters")
        if family == "Categorical" and not each_of(arguments[-1]):
            raise Misfit("write a categorical law's chances as \\{q_k\\}_{k=1}^K")
        if family == "Normal" and "shaped" in kinds(arguments[-1]):
            family = "MultivariateNormal"
        elif family == "Normal":
            arguments[-1] = self.deviation(arguments[-1])
        if family == "Categorical" and (ranged := each_of(arguments[-1])):
            arguments[-1:] = ranged[0], cells(ranged[1:])
        if family in _CONVENTIONS:
            self.caveats[f"{family} is read with {_CONVENTIONS[family]}"] = None
        found = Node("family", family, map(self.convert, arguments[has_point:]))
        return Node("family", "", (found, self.convert(arguments[0]))) if has_point else found

    def deviation(self, variance: Node) -> Node:
        if variance.kind == "symbol" and variance.text.startswith("σ"):
            raise Misfit("σ stands where the variance does: write σ² if it is the deviation")
        is_square = variance.kind == "pow" and variance.args[1] == TWO
        if is_square and self.letters.is_positive(variance.args[0]):
            return variance.args[0]
        return variance if variance.matches("number", "1") else power(variance, HALF)

    def notes(self) -> Iterator[str]:
        yield from self.caveats
        if self.constants:
            yield f"inside a mean, {', '.join(self.constants)} counts as constant"
