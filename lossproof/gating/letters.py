"""What a derivation's letters are: random or constant, whole or real, and of which sign."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from lossproof.gating.definitions import unnamed
from lossproof.proofreading.context.contents import Contents
from lossproof.proofreading.context.declarations import is_average, outside_averages, root
from lossproof.proofreading.context.sorts import stem
from lossproof.proofreading.reading.calls import is_density_call, targets_of
from lossproof.proofreading.reading.membership import Membership
from lossproof.proofreading.terms import BINDERS, bound_by, free, name_of, parts
from lossproof.readers.syntax import Node

HAS_MEANING = frozenset(("Var", "Cov", "sigmoid", "softplus", "𝒩"))
MEASURES = ("p", "q")


def variable_of(text: str) -> str:
    """The random variable whose density p(y_i) is: Y."""
    letter = root(text)
    return letter[:1].upper() + letter[1:]


def each_of(node: Node) -> tuple[Node, Node, Node, Node] | None:
    """The member, the index and the two limits of {d_i}_{i=1}^N."""
    if node.kind != "pow" or node.args[0].kind != "opaque" or len(node.args[0].args) != 2:
        return None
    (member, start), high = node.args[0].args, node.args[1]
    if not start.matches("relation", "=") or start.args[0].kind != "symbol":
        return None
    return member, start.args[0], start.args[1], high


def is_tuple(node: Node) -> bool:
    return node.kind == "opaque" and node.text[:1] == "(" and set(node.text[1:]) == {","}


def is_group(node: Node) -> bool:
    return is_tuple(node := unnamed(node)) or each_of(node) is not None


def is_law(name: Node) -> bool:
    """p(Y | X), in capitals, is the whole density and not its value at one point."""
    if name_of(name) not in MEASURES or not is_density_call(name) or len(targets_of(name)[0]) > 1:
        return False
    return all(e.args[0].matches("symbol", e.text) and e.text[0].isupper() for e in name.args[1:])


def densities(nodes: Iterable[Node]) -> Iterator[Node]:
    return filter(is_density_call, parts(nodes, "apply"))


def subjects(sign: str, sides: Sequence[Node]) -> Iterator[Node]:
    """The symbols that a relation declares to be random variables."""
    if sign in ("∼", "⊥", "i.i.d.", "independent"):
        yield from outermost(sides if sign == "⊥" else sides[:1])
    elif sign == "=" and is_law(sides[0]):
        yield from (event.args[0] for event in sides[0].args[1:])


def outermost(nodes: Iterable[Node]) -> Iterator[Node]:
    """The symbols, without those in their subscripts."""
    for node in nodes:
        yield from [node] if node.kind == "symbol" else outermost(node.args)


def givens(average: Node) -> tuple[Node, ...]:
    return average.args[2 + (average.kind == "apply" and average.text.startswith(",")) :]


class Letters:
    """Letters go by their roots, so that ε and ε_i are one."""

    def __init__(self, contents: Contents) -> None:
        self.known, claims = contents.known, contents.claims
        self.facts: dict[str, Membership] = {}
        self.kinds: dict[str, str] = {}  # "continuous" or "discrete", by random variable
        self.random: set[str] = set()
        self.constant: set[str] = set()
        self.assumed_positive: set[Node] = set()
        self.whole = set(contents.known.counts)
        self._labels = {root(e.text) for call in densities(claims) for e in call.args[1:]}
        self.values: set[str] = set()  # the small letters at which densities are taken
        variables = [s for c in claims if c.kind == "relation" for s in subjects(c.text, c.args)]
        variables += [event for call in densities(claims) for event in targets_of(call)[0]]
        averages = [n for n in parts(claims, "expect", "apply") if is_average(n)]
        variables += [given for node in averages for given in givens(node) if name_of(given)]
        self._variables = {variable_of(node.text) for node in variables if node.text}

    def is_variable(self, name: Node) -> bool:
        """Whether an equation for it is part of a model, where another would define a name."""
        return name.kind == "symbol" and variable_of(name.text) in self._variables

    def declare(self, name: Node, said: Membership) -> None:
        before = self.facts.get(name_of(name), Membership())
        sign = "positive" if before.sign == "positive" else said.sign or before.sign
        self.facts[name_of(name)] = Membership(before.is_whole or said.is_whole, sign)

    def describe(self, name: Node, word: str) -> None:
        """The words about shapes are in the document's declarations already."""
        letter = root(name_of(name))
        if word in ("random", "continuous", "discrete"):
            self.random.add(letter)
            self.kinds |= {} if word == "random" else {variable_of(letter): word}
        elif word == "constant":
            self.constant.add(letter)
        elif word == "positive":
            self.declare(name, Membership(sign="positive"))

    def survey(
        self, nodes: Sequence[Node], declared: Iterable[Node], equations: Iterable[Sequence[Node]]
    ) -> None:
        """Settle what is random. Inside a mean, a letter is unless something says otherwise."""
        known = self.known
        labels = self._labels | {root(e.text) for call in densities(nodes) for e in call.args[1:]}
        labels |= {
            root(member.text)
            for event in parts(nodes, "event")
            if is_group(event.args[0])
            for member in outermost(event.args)
        }
        self.values = {label for label in labels if label[:1].islower()} - known.indices
        self.random |= {root(node.text) for node in declared}
        subscripts = [index for node in parts(nodes, "symbol") for index in node.args]
        subscripts += [index for event in parts(nodes, "event") for index in event.args[1:]]
        self.whole |= {s.text for s in parts(subscripts, "symbol")} & known.indices
        written = {root(node.text) for node in parts(nodes, "symbol")}
        fixed = known.indices | known.counts | self.constant
        self.random |= set(map(variable_of, self.values)) & written - fixed - known.matrices
        moving = [n for n in parts(nodes, "derivative", *BINDERS) if n.text != "mean"]
        for variable in (variable for node in moving for variable in bound_by(node)):
            known.depends_on.pop(variable.text, None)  # x = μ, at one point, does not tie x down
        fixed |= {root(variable.text) for node in moving for variable in bound_by(node)}
        for average in filter(is_average, parts(nodes, "expect", "apply")):
            self.random |= {root(s.text) for s in givens(average) if s.kind == "symbol"}
            inside = {s.text for part in average.args[1:] for s in free(part)}
            inside = {name for name in inside if root(name) not in fixed}
            random = {name for name in inside if known.is_random(name) or root(name) in self.random}
            random |= {name for name in inside if stem(name) not in known.constant}
            self.random |= set(map(root, random or inside - known.declared_constant))
        for output, value in equations:  # what a model makes of random variables is one
            if any(root(s.text) in self.random for s in outside_averages([value])):
                self.random.add(root(output.text))
        # Beside X, the letter x is one of its values.
        self.random -= {v for v in self.values if variable_of(v) in self.random}
        drawn = {s.text for s in parts(nodes, "symbol") if root(s.text) in self.random}
        known.numbers |= drawn - known.matrices

    def random_variable(self, name: str, *, is_modelled: bool) -> str | None:
        """A small letter is the variable in a mean or a model, and elsewhere its value."""
        letter = root(name)
        if letter in self.values:
            return variable_of(letter) if is_modelled and letter in self.random else None
        return letter if letter in self.random else None

    def is_narrowed(self, name: Node) -> bool:
        """To less than the real numbers, in the whole derivation."""
        said = self.facts.get(name_of(name), Membership())
        return said != Membership() or name in self.known.positive | self.known.negative

    def is_positive(self, name: Node) -> bool:
        said = self.facts.get(stem(name_of(name)))
        is_declared = said.sign == "positive" if said else name in self.known.positive
        return is_declared or name in self.assumed_positive
