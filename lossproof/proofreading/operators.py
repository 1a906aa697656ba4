"""Operators that bind a variable: ∑, ∏, ∫, derivatives and optima."""

from __future__ import annotations

from collections.abc import Sequence

from lossproof.proofreading.ellipses import DOTS
from lossproof.proofreading.meaning import Factors, Interpreter, Parsed, binding
from lossproof.proofreading.printing import show
from lossproof.proofreading.scopes import (
    INTEGRALS,
    RANGES,
    differential_of,
    factors_of,
    mentions,
    operator_of,
    running_letters,
    scripts_of,
    without_space,
)
from lossproof.proofreading.terms import (
    INFINITY,
    ONE,
    ZERO,
    either,
    free,
    number,
    substitute,
    symbol,
)
from lossproof.proofreading.usage import (
    core_of,
    key_of,
    letters,
)
from lossproof.readers.syntax import EMPTY, Node, covering

OPTIMA = ("argmax", "argmin")


class OperatorInterpreter(Interpreter):
    def optimum(self, text: str, below: Node, body: Node) -> Node:
        over = self.measure(below) if below != EMPTY else EMPTY
        listed = over.args if below.kind == "list" else (over,)
        variables = [v.args[0] if v.matches("relation", "∈") else v for v in listed]
        if any(variable.kind != "symbol" for variable in variables):
            return binding(text, over, body)
        domains = [show(v.args[1]) for v in listed if v.kind == "relation"]
        if any(free(v.args[1]) & free(body) for v in listed if v.kind == "relation"):
            return binding(text, over, body)
        text += "".join(f" in {domain}" for domain in domains)
        return Node("optimum", text, (Node("cells", "", variables), body))

    def gradient(self, first: Node, rest: Factors) -> Parsed:
        below, above = scripts_of(first)
        if below != EMPTY and above == EMPTY:
            return self.differentiated([self.measure(below)], rest)
        body, rest = self.factor(without_space(rest))
        if below == above == EMPTY and body.kind == "apply" and len(body.args) == 2:
            point = body.args[1].args[0] if body.args[1].kind == "event" else body.args[1]
            if (
                point.kind == "symbol"
                and operator_of(first) == "∇"
                and "_" not in body.args[0].text
            ):
                return self.derivative(body, [point]), rest
        scripts = [self.measure(script) for script in (below, above) if script != EMPTY]
        return binding(operator_of(first), *scripts, body), rest

    def differentiated(self, variables: Sequence[Node], rest: Factors) -> Parsed:
        rest = without_space(rest)
        operand, left = self.factor(rest)
        end = 0 if left and operator_of(left[0]) in ("·", "×") else _until(left, "·", "×")
        end = next((at for at, f in enumerate(left[:end]) if self.starts_derivative(f)), end)
        varying = {letter for variable in variables for letter in map(_stem, free(variable))}
        if not any(mentions(factor, varying) for factor in left[:end]):
            return self.derivative(operand, variables), left
        long = self.then(self.derivative(self.then(operand, left[:end]), variables), left[end:])
        if operand.kind in ("symbol", "pow", "number", "transpose", "div"):
            return long, ()
        short = self.then(self.derivative(operand, variables), left)
        return either("how far the derivative reaches", long, short), ()

    def starts_derivative(self, factor: Node) -> bool:
        if factor.kind != "frac":
            return operator_of(factor) in ("∇", "∂")
        return bool(self.differentials(factors_of(factor.args[0])[0], factors_of(factor.args[1])))

    def ranged(self, first: Node, rest: Factors) -> Parsed:
        operator, index = operator_of(first), running_letters(first)
        rest = without_space(rest)
        end = next(
            (
                at
                for at, f in enumerate(rest)
                if at and operator_of(f) and running_letters(f) & index
            ),
            len(rest),
        )
        while end > 1 and rest[end - 1].kind == "operator":
            end -= 1
        if operator != "∏":
            return self.over(first, self.row(rest[:end])), rest[end:]
        used = max((at for at in range(end) if mentions(rest[at], index)), default=end - 1) + 1
        while used < end and core_of(rest[used]).kind == "bracket" and key_of(rest[used - 1]):
            used += 1
        if any(operator_of(f) in RANGES for f in rest[:used]):
            used = end
        cut = next((at for at in range(used, end) if operator_of(rest[at]) in ("·", "×")), end)
        long = self.over(first, self.row(rest[:cut]))
        if cut == used:
            return long, rest[cut:]
        short = self.then(self.over(first, self.row(rest[:used])), rest[used:cut])
        enclosed = used == 1 and core_of(rest[0]).kind == "bracket"
        return short if enclosed else either("how far ∏ reaches", long, short), rest[cut:]

    def over(self, first: Node, body: Node) -> Node:
        kind = {"∑": "sum", "∏": "prod"}.get(operator_of(first))
        below, above = scripts_of(first)
        listed = below.args if below.kind == "list" else (below,)
        conditions = [self.measure(part) for part in listed if not part.matches("relation", "∼")]
        high = None if above == EMPTY else self.meaning(above)
        if below == EMPTY:
            candidates = [s for s in free(body) if s.text in self.usage.indices and not s.args]
            conditions = candidates if len(candidates) == 1 else [EMPTY]
        if (
            len(conditions) == 1
            and below.kind == "row"
            and set(letters(below)) <= self.usage.indices
        ):
            conditions = list(conditions[0].args)
        last = conditions[-1] if conditions else EMPTY
        found = body
        for condition in reversed(conditions):
            if condition.kind == "symbol" and last.matches("relation", "=", "∈"):
                condition = last.with_args([condition, last.args[1]])
            variable = condition.args[0] if condition.kind == "relation" else condition
            if not kind or variable.kind != "symbol" or _repeats(variable, conditions):
                return binding(operator_of(first), *conditions, high or EMPTY, body)
            found = _over_one(kind, variable, condition, high, found).at(covering([first, body]))
        return found if conditions else binding(operator_of(first), self.measure(below), body)

    def integral(self, first: Node, rest: Factors) -> Parsed:
        below, above = scripts_of(first)
        if (times := INTEGRALS[operator_of(first)]) > 1:
            plain = Node("operator", "∫", (), first.span)
            signs = [first.with_args([plain, below, above]) if first.args else plain] * times
            return self.factor([*signs, *rest])
        at = differential_of(rest)
        low, high = (EMPTY if s == EMPTY else self.measure(s) for s in (below, above))
        if at is None:
            body = self.row(rest)
            if low.kind == "symbol" and high == EMPTY and low in free(body):
                return Node("over", "integral", (low, EMPTY, body)), ()
            return binding("∫", low, high, body), ()
        variable, left = self.factor(rest[at + 1 : at + 2])[0], rest[at + 2 :]
        inside = list(rest[:at])
        while inside and inside[-1].kind == "operator":
            inside.pop()
        if not inside and left:  # ∫ dx f(x)
            inside, left = list(left), ()
        body = self.row(inside) if inside else ONE
        if left and core_of(left[0]).matches("bracket", "("):  # dP(x)
            return binding("∫", low, high, body, self.row(rest[at + 1 : at + 3])), left[1:]
        if variable.kind != "symbol":
            return binding("∫", low, high, body, variable), left
        span = covering([first, rest[at + 1]])
        if low.matches("relation", "="):
            low = low.args[1]
        if low == variable:
            low = EMPTY
        if low.matches("symbol", "ℝ"):
            low, high = Node("neg", "", [INFINITY]), INFINITY
        if high != EMPTY and low != EMPTY:
            return Node("integral", "", (variable, low, high, body), span), left
        domain = low if high == EMPTY else Node("opaque", "up to", [high])
        return Node("over", "integral", (variable, domain, body), span), left


def _until(factors: Factors, *operators: str) -> int:
    return next(
        (at for at, f in enumerate(factors) if at and operator_of(f) in operators), len(factors)
    )


def _stem(symbol: Node) -> str:
    return symbol.text.partition("_")[0].partition("^")[0]


def _repeats(variable: Node, conditions: Sequence[Node]) -> bool:
    return sum(variable in (c, *c.args[:1]) for c in conditions) > 1


def _over_one(kind: str, variable: Node, condition: Node, high: Node | None, body: Node) -> Node:
    if condition.kind == "symbol":
        if high:
            return Node(kind, "", (variable, ONE, high, body))
        return Node("over", kind, (variable, EMPTY, body))
    bound = condition.args[1]
    if condition.text == "=" and high:
        return Node(kind, "", (variable, bound, high, body))
    if condition.text in "≥>" and not high and bound in (ZERO, ONE):
        low = number(int(bound.text) + (condition.text == ">"))
        return Node(kind, "", (variable, low, symbol(f"last {variable.text}"), body))
    members = bound.args if condition.text == "∈" and bound.text.startswith("\\{") else ()
    if members and set(bound.text[2:]) <= {","} and not high:
        if all(member.kind == "number" for member in members) and len({*members}) == len(members):
            each = [substitute(body, {variable: member.at(None)}) for member in members]
            return Node("add" if kind == "sum" else "mul", "over a set", each)
        if members[0] in (ZERO, ONE) and members[1:-1] in (
            (DOTS,),
            (ONE, DOTS)[members[0] == ONE :],
        ):
            return Node(kind, "", (variable, members[0], members[-1], body))
    domain = bound if condition.text == "∈" and not high else None
    return Node(
        "over",
        kind,
        (variable, domain or Node("opaque", condition.text, (bound, high or EMPTY)), body),
    )
