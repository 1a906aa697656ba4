"""Operators that bind a variable: ∑, ∏, ∫, derivatives and optima."""

from __future__ import annotations

from collections.abc import Sequence

from lossproof.proofreading.printing import show
from lossproof.proofreading.reading.calls import is_density_call
from lossproof.proofreading.reading.meaning import Factors, Interpreter, Parsed, binding
from lossproof.proofreading.reading.ranges import ranged_over, ranges_in
from lossproof.proofreading.reading.scopes import (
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
from lossproof.proofreading.reading.usage import (
    core_of,
    key_of,
    letters,
)
from lossproof.proofreading.terms import (
    INFINITY,
    ONE,
    either,
    free,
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
        if below != EMPTY and above.matches("number", "2"):
            return self.differentiated([self.measure(below)] * 2, rest)
        written = without_space(rest)
        body, rest = self.factor(written)
        order = 2 if above.matches("number", "2") else int(above == EMPTY)
        if below == EMPTY and order and body.kind == "symbol" and operator_of(first) == "∇":
            inputs = [bracket.args[0] for bracket in self.usage.arguments.get(written[0], ())]
            if len(inputs) == 1 and inputs[0].kind == "letter":  # L(w), and then ∇L
                return self.derivative(body, [self.meaning(inputs[0])] * order), rest
        if below == EMPTY and order and body.kind == "apply" and operator_of(first) == "∇":
            function, *arguments = body.args
            point = arguments[0].args[0] if arguments[0].kind == "event" else arguments[0]
            if len(arguments) == 1 and point.kind == "symbol" and "_" not in function.text:
                return self.derivative(body, [point] * order), rest
            if order == 1 and not is_density_call(body):
                slope = Node("function", "∇" + function.text, function.args)
                return body.with_args([slope, *arguments]), rest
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
        high = None if above == EMPTY else self.meaning(above)
        listed = below.args if below.kind == "list" else (below,)
        written = [self.measure(part) for part in listed if not part.matches("relation", "∼")]
        if below == EMPTY:
            candidates = [s for s in free(body) if s.text in self.usage.indices and not s.args]
            written = candidates if len(candidates) == 1 else [EMPTY]
        elif below.kind == "row" and set(letters(below)) <= self.usage.indices:
            written = list(written[0].args)
        ranges, conditions = ranges_in(written, below.text if below.kind == "list" else "")
        found = ranged_over(kind, ranges, conditions, high, body) if kind else None
        if found is None:
            scripts = [*written, high or EMPTY] if written else [self.measure(below)]
            return binding(operator_of(first), *scripts, body)
        return found.at(covering([first, body]))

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
            variables = low.args if below.kind == "list" else (low,)
            if high != EMPTY or not free(body).issuperset(variables):
                return binding("∫", low, high, body), ()
            for variable in reversed(variables):
                body = Node("over", "integral", (variable, EMPTY, body))
            return body, ()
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
