"""From what is written to what is meant, by the way the document uses its letters."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction

from lossproof.proofreading.printing import show
from lossproof.proofreading.reading import calls
from lossproof.proofreading.reading.ellipses import DOTS, with_ranges
from lossproof.proofreading.reading.naming import WrittenName, is_transposed, name_in
from lossproof.proofreading.reading.scopes import extended, factors_of, row_of
from lossproof.proofreading.reading.usage import Usage, letters
from lossproof.proofreading.terms import (
    FROBENIUS,
    HALF,
    INFINITY,
    MINUS_ONE,
    ONE,
    TWO,
    ZERO,
    at,
    builtin,
    difference,
    either,
    free,
    number,
    power,
    product,
    quotient,
)
from lossproof.readers.formulas import Span, Unreadable
from lossproof.readers.syntax import EMPTY, Node
from lossproof.readers.vocabulary import is_bold, plain_letter

MAX_PARTS = 5_000  # of one side, counting both of two readings
_BRACKET_FUNCTIONS = {"⌊": "floor", "⌈": "ceiling", "|": "abs", "‖": "norm"}


Factors = Sequence[Node]
Parsed = tuple[Node, Factors]  # a meaning, and the factors that are left


class Interpreter(ABC):
    """Everything but a row of factors, which `operators` and `rows` add."""

    def __init__(self, usage: Usage, nearby: Usage, span: Span) -> None:
        self.usage, self.nearby, self.span = usage, nearby, span
        self.work = 0

    @abstractmethod
    def row(self, factors: Factors) -> Node: ...

    @abstractmethod
    def factor(self, factors: Factors) -> Parsed:
        """The first factor, with all that it acts on."""

    def then(self, first: Node, rest: Factors) -> Node:
        """A row whose first factor has been read already."""
        return self.row([Node("meant", "", [first], first.span), *rest]) if rest else first

    def spend(self) -> None:
        self.work += 1
        if self.work > MAX_PARTS:
            raise Unreadable(f"it has more parts than the limit of {MAX_PARTS:,}", self.span)

    def refuse(self, cause: str, node: Node) -> Unreadable:
        return Unreadable(cause, node.span or self.span)

    def meaning(self, node: Node) -> Node:
        self.spend()
        args, span = node.args, node.span
        match node.kind:
            case "number":
                return number(Fraction(node.text), span)
            case "row":
                return self.row(args)
            case "terms":
                terms = with_ranges("sum", [self.meaning(term) for term in extended(args)])
                return terms[0] if len(terms) == 1 else Node("add", "", terms, span)
            case "signed":
                signs = {"+": ["pos"], "-": ["neg"], "±": ["pos", "neg"], "∓": ["neg", "pos"]}
                term = self.meaning(args[0])
                readings = [Node(sign, "", [term], span) for sign in signs[node.text]]
                return readings[0] if len(readings) == 1 else Node("either", "±", readings)
            case "frac":
                return self.fraction(node)
            case "binom":
                top, bottom = map(self.meaning, args)
                kind = "opaque" if args[1].kind == "list" else "builtin"
                return Node(kind, "binomial", (top, bottom), span)
            case "root":
                return self.root(*map(self.meaning, args)).at(span)
            case "factorial":
                return builtin("factorial", self.meaning(args[0]), span=span)
            case "bracket":
                return self.bracket(node)
            case "letter" | "word" | "script":
                return self.scripted(node)
            case "relation":
                return node.map(self.meaning)
            case "matrix" | "determinant":
                rows = [Node("cells", "", map(self.meaning, row.args)) for row in args]
                whole = Node("matrix", "", rows, span)
                return whole if node.kind == "matrix" else builtin("det", whole)
            case "cases":
                return self.cases(node)
            case "operator":
                raise self.refuse(f"{node.text} has nothing to act on", node)
        if node.text == "…":
            return DOTS
        if node.kind == "accent":
            inside = self.meaning(args[0])
            return Node("symbol", f"({show(inside)}){node.text}", (), span)
        return Node("opaque", f"{node.kind} {node.text}", map(self.meaning, args), span)

    def root(self, radicand: Node, degree: Node = TWO) -> Node:
        if degree.kind == "number" and Fraction(degree.text) % 2 == 1:
            size = power(builtin("abs", radicand), quotient(ONE, degree))
            return product([builtin("sign", radicand), size])
        return power(radicand, HALF if degree == TWO else quotient(ONE, degree))

    def name(self, node: Node) -> WrittenName | None:
        return name_in(node, self.usage, self.meaning)

    def scripted(self, node: Node) -> Node:
        if found := self.indicator(node):
            return found
        if not (name := self.name(node)):
            return self.with_scripts(self.meaning(node.args[0]), node)
        if name.text == "∞":
            return INFINITY
        found = Node("symbol", name.text, name.indices, node.span)
        if name.text == "π" and ("π", False) not in self.usage.called and not self.nearby.has_odds:
            found = builtin("π")
        elif name.text == "e" and "e" not in self.usage.transposed and not self.is_variable_e(name):
            exponent = self.meaning(name.exponents[0]) if name.exponents else ONE
            found = builtin("exp", exponent, span=node.span)
            name = name._replace(exponents=name.exponents[1:])
        is_iterate = (
            found.kind == "symbol" and len(name.exponents) == 1 and "iterates" in self.usage.topics
        )
        for exponent in name.exponents:
            found = self.raised(found, exponent, node.span)
        is_entry = name.text[0].isupper() and [i.kind for i in name.indices] == ["symbol"] * 2
        if is_entry and found.kind == "pow" and found.args[1] == MINUS_ONE:
            of_inverse = Node(
                "symbol", f"({name.text[0]}⁻¹){name.text[1:]}", name.indices, node.span
            )
            return either("whether it is an entry of the inverse", found, of_inverse)
        if (
            is_iterate
            and name.text not in "γβλρ"
            and (own := set(letters(name.exponents[0])))
            and own <= set("ijkltℓ")
        ):
            indexed = Node("symbol", name.text + "^#", (*name.indices, found.args[1]), node.span)
            return either("whether a superscript is a power or an index", found, indexed)
        return found

    def indicator(self, node: Node) -> Node | None:
        """1_{x > 0}, 𝕀_{[y = k]} and the like."""
        if node.kind != "script" or node.args[2] != EMPTY or not node.args[0].text:
            return None
        sign, below = node.args[:2]
        while below.matches("bracket", "(", "[", "\\{"):
            below = below.args[0]
        if plain_letter(sign.text) not in "1I" or below.kind != "relation":
            return None
        condition = self.measure(below)
        if calls.is_comparison(condition):
            return calls.indicator(condition)
        return Node("opaque", "indicator", [condition])

    def is_variable_e(self, name: WrittenName) -> bool:
        return "e" in self.usage.variables and all(e.kind == "number" for e in name.exponents)

    def raised(self, base: Node, exponent: Node, span: Span | None) -> Node:
        is_number = base.kind == "add" and ONE in base.args[:1]  # as in (1 - a)^T
        if is_number and exponent.matches("letter", "T") and "T" in self.usage.counts:
            return power(base, self.meaning(exponent), span)
        if is_transposed(exponent, base.text if base.kind == "symbol" else "", self.usage):
            return Node("transpose", "", [base], span)
        if (
            exponent.kind == "terms"
            and len(exponent.args) == 1
            and exponent.args[0].text == "-"
            and is_transposed(exponent.args[0].args[0], "", self.usage)
            and base.kind != "number"
        ):
            return Node("transpose", "", [power(base, Node("neg", "", [ONE]))], span)
        if exponent.kind == "mark":
            return Node("opaque", f"^{exponent.text}", [base], span)
        return power(base, self.meaning(exponent), span)

    def with_scripts(self, base: Node, written: Node) -> Node:
        """Apply the scripts of `written` to the meaning of what they stand on."""
        if written.kind == "factorial":
            return builtin("factorial", base, span=written.span)
        _, below, above = written.args
        is_evaluated = below != EMPTY and written.args[0].matches("bracket", "[")
        if is_evaluated and above != EMPTY and not is_transposed(above, "", self.usage):
            return self.between_limits(base, self.meaning(below), self.meaning(above))
        if is_evaluated and above == EMPTY and below.matches("relation", "="):
            variable, value = self.measure(below).args or (EMPTY, EMPTY)
            if variable.kind == "symbol" and not variable.args and not is_bold(variable.text):
                return at(variable, value, base)
        if below != EMPTY:
            base = self.subscripted(base, below, written.args[0])
        if above != EMPTY and base.matches("builtin", "norm") and above.matches("number", "2"):
            return builtin("squares", *base.args, span=written.span)
        return base if above == EMPTY else self.raised(base, above, written.span)

    def between_limits(self, body: Node, *limits: Node) -> Node:
        """[F]_a^b. Its variable is named in a limit, or is the one that the formula integrates."""
        named = {end.args[0] for end in limits if end.matches("relation", "=")}
        integrated = {s for s in free(body) if s.text in self.nearby.differentials}
        elsewhere = {s for s in free(body) if s.text in self.usage.differentials}
        is_entry = limits[0].text in self.usage.indices  # as [x]_i^2 is
        variables = named or integrated or (set() if is_entry else elsewhere)
        low, high = (end.args[1] if end.matches("relation", "=") else end for end in limits)
        if len(variables) != 1 or (variable := next(iter(variables))).kind != "symbol":
            return Node("opaque", "between", (body, *limits))
        if any(INFINITY in end.walk() for end in limits):
            slope = Node("derivative", "", (variable, body))
            return Node("integral", "", (variable, low, high, slope))
        return difference(at(variable, high, body), at(variable, low, body))

    def subscripted(self, base: Node, below: Node, written: Node) -> Node:
        if base.matches("builtin", "norm", "inner") and below.text in ("2", "F", "ℋ"):
            return (
                base.with_args([*base.args, FROBENIUS])
                if below.text + base.text == "Fnorm"
                else base
            )
        if base.matches("builtin", "norm") and below.matches("number", "1"):
            return builtin("norm1", *base.args, span=base.span)
        if below.matches("mark", "+") and written.matches("bracket", "(", "["):
            return builtin("max", ZERO, base)
        if base.kind == "expect" and base.args[0] == EMPTY:
            return calls.expectation(self.distribution(below), base.args[1], base.args[2:])
        label = self.name(Node("script", "", (Node("letter", ""), below, EMPTY)))
        assert label
        if base.kind == "number" and base.text in ("0", "1"):
            return Node("symbol", base.text + label.text, label.indices, written.span)
        if label.text in ("_#", "_##") and written.kind == "bracket" and written.text in "([":
            return Node("entry", "", (base, *label.indices))
        return Node("opaque", label.text, (base, self.measure(below)))

    def distribution(self, written: Node) -> Node:
        """In E_q and KL(q ‖ p), a bare q is the one call of q that the formula has."""
        if written.matches("relation", "∼"):
            drawn, law = self.measure(written.args[0]), self.distribution(written.args[1])
            if written.args[1].kind != "row" and not free(drawn) <= free(law):
                law = self.measure(written.args[1])  # π(a | s) is not the law of τ ∼ π
            return written.with_args([drawn, law])
        brackets = self.nearby.arguments.get(written, set())
        if len(brackets) == 1 and calls.is_density_call(call := self.row([written, *brackets])):
            return call
        return self.measure(written)

    def measure(self, written: Node) -> Node:
        """A subscript that need not be a formula."""
        try:
            return self.meaning(written)
        except Unreadable:
            label = self.name(Node("script", "", (Node("letter", ""), written, EMPTY)))
            assert label
            return Node("symbol", label.text, label.indices)

    def bracket(self, node: Node) -> Node:
        (inside,) = node.args
        if node.text == "⟨":
            if inside.matches("list", ","):
                return builtin("inner", *map(self.meaning, inside.args), span=node.span)
            return calls.expectation(EMPTY, *self.averaged(inside))
        found = self.meaning(inside)
        if node.text == "|" and found.kind == "symbol" and found.text[0] in self.usage.sets:
            return builtin("count", found, span=node.span)
        if node.text in _BRACKET_FUNCTIONS:
            return builtin(_BRACKET_FUNCTIONS[node.text], found, span=node.span)
        if inside.kind in ("list", "relation") or len(node.text.lstrip("\\")) > 1:
            if inside.kind == "relation" and node.text in "({":
                return found
            if node.text == "[" and calls.is_comparison(found):
                return calls.indicator(found)
            items = found.args if inside.kind == "list" else [found]
            return Node("opaque", node.text + inside.text, items, node.span)
        return found.at(node.span) if found.kind == "add" else found

    def averaged(self, inside: Node) -> tuple[Node, list[Node]]:
        """What stands in the brackets of an expectation: the value, and what is given."""
        is_conditional = inside.kind == "list" and inside.text[0] in "∣;"
        body, *given = map(self.meaning, inside.args if is_conditional else [inside])
        return body, given

    def fraction(self, node: Node) -> Node:
        top, bottom = map(factors_of, node.args)
        if variables := self.differentials(top[0], bottom):
            operand = [factor for factor in top[1:] if not factor.matches("operator", " ")]
            if not operand:
                raise self.refuse("this derivative has nothing to act on", node)
            return self.derivative(self.meaning(row_of(operand)), variables)
        return Node("div", "", map(self.meaning, node.args), node.span)

    def differentials(self, first: Node, bottom: Sequence[Node]) -> list[Node]:
        """The variables of d²/dx dy, the innermost first, or none if this is a plain fraction."""
        sign = first.args[0] if first.kind == "script" and first.args[1] == EMPTY else first
        if sign.text not in ("d", "∂") or bottom[0].text != sign.text or len(bottom) < 2:
            return []
        groups: list[list[Node]] = []
        for factor in bottom:
            if factor.text == sign.text and factor.kind == sign.kind:
                groups.append([])
            elif groups and not factor.matches("operator", " "):
                groups[-1].append(factor)
        if not groups or not all(groups):
            return []
        variables = [self.meaning(row_of(group)) for group in groups]
        order = first.args[2] if first is not sign else Node("number", "1")
        if order.kind != "number" or order.text not in "1234":
            return [Node("opaque", "order", (*variables, self.meaning(order)))]
        missing, found = int(order.text) - len(variables), []
        for variable in variables:
            times = variable.args[1].text if variable.kind == "pow" else ""
            if missing > 0 and times in ("2", "3", "4"):
                found += [variable.args[0]] * int(times)
                missing -= int(times) - 1
            else:
                found.append(variable)
        return [Node("opaque", "order", found)] if missing else found[::-1]

    def derivative(self, body: Node, variables: Sequence[Node]) -> Node:
        for variable in variables:
            if variable.kind == "symbol":
                body = Node("derivative", "", (variable, body))
            elif variable.kind == "pow" and variable.args[0].kind == "symbol":
                base = variable.args[0]  # by σ², through σ
                body = Node(
                    "div", "", [Node("derivative", "", (base, f)) for f in (body, variable)]
                )
            else:
                body = binding("∂", variable, body)
        return body

    def cases(self, node: Node) -> Node:
        rows = [Node("cells", "", map(self.meaning, row.args)) for row in node.args]
        *first, last = rows
        conditional = [row for row in (*first, last) if len(row.args) != 1 or row is not last]
        if all(len(row.args) == 2 and _is_condition(row.args[1]) for row in conditional):
            return Node("cases", "", rows, node.span)
        return Node("opaque", "cases", [cell for row in rows for cell in row.args], node.span)


def _is_condition(node: Node) -> bool:
    if not node.matches("relation", *"=≠<>≤≥"):
        return False
    return node.args[0].kind != "relation" or _is_condition(node.args[0])


def binding(operation: str, *inside: Node) -> Node:
    """An operation that binds a variable in a way that is not known: it is known by its text."""
    text = f"{operation}({'; '.join(map(show, inside))})"
    symbols = sorted(frozenset().union(*map(free, inside)), key=show)
    return Node("opaque", text, symbols)
