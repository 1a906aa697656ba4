"""Statements as one line of Unicode text."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import sympy as sp
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.pretty.pretty_symbology import pretty_symbol
from sympy.printing.str import StrPrinter

from lossproof.language import IID, Density, Event, Given, Random, Statement

SYMBOLS = {"==": "=", "!=": "≠", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}
MAX_PRINTED_BITS = 1000
_SUBSCRIPTS = str.maketrans("0123456789+-ijklmn", "₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₗₘₙ")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def show(thing: Any) -> str:
    """An expression, a condition, or the name of a symbol."""
    if isinstance(thing, str):
        return _name(thing)
    if isinstance(thing, Given):
        every = ", ".join(map(show, thing.every))
        return show(thing.condition) + (f" for every {every}" if every else "")
    return str(_Printer({"order": "none"}).doprint(thing))


def show_claim(statement: Statement, *, continued: bool = False) -> str:
    left = "…" if continued else show(statement.lhs)
    return f"{left} {SYMBOLS[statement.relation]} {show(statement.rhs)}"


def is_own_value(event: Event) -> bool:
    """X[i] = x[i] and Theta = theta can be written as the value alone."""
    variable, value = event.variable, event.value
    indices = value.indices if isinstance(value, sp.Indexed) else ()
    name = getattr(value.base if indices else value, "name", None)
    return not isinstance(value, Random) and (name, indices) == (
        variable.name.lower(),
        variable.indices,
    )


def in_reading_order(total: sp.Add) -> list[Any]:
    """y - f rather than -f + y."""
    terms = total.as_ordered_terms()
    plus = next((term for term in terms if not term.could_extract_minus_sign()), terms[0])
    return [plus, *(term for term in terms if term is not plus)]


def as_fraction(product: sp.Mul) -> tuple[int, list[Any], list[Any]]:
    """Sign, numerator and denominator, with √(2π) put back where SymPy has taken it apart."""
    number, rest = product.as_coeff_Mul(rational=True)
    factors = sorted(sp.Mul.make_args(rest), key=_factor_order)
    for power in (sp.S.Half, -sp.S.Half):
        if sp.sqrt(2) in factors and sp.pi**power in factors and (power > 0 or number.q % 2 == 0):
            factors = [u for u in factors if u not in (sp.sqrt(2), sp.pi**power)]
            factors.insert(0, sp.Pow(2 * sp.pi, power, evaluate=False))
            number *= 1 if power > 0 else 2
    top, bottom = (
        [sp.Integer(abs(number.p))] * (abs(number.p) != 1),
        [sp.Integer(number.q)] * (number.q != 1),
    )
    for u in factors:
        if u.is_Pow and u.exp.is_Rational and u.exp < 0:
            bottom.append(u.base if u.exp == -1 else sp.Pow(u.base, -u.exp, evaluate=False))
        else:
            top.append(u)
    return (-1 if number < 0 else 1), top, bottom


def _factor_order(factor: Any) -> tuple:
    """Numbers first and sums last, and p(y | x) before p(x)."""
    conditions = len(factor.conditions) if isinstance(factor, Density) else 0
    return isinstance(factor, sp.Sum | sp.Product), -conditions, factor.sort_key()


def _name(name: str) -> str:
    return str(pretty_symbol(name)) if name.replace("_", "").isalnum() else name


class _Printer(StrPrinter):
    printmethod = "_lossproof"  # not the classes' own _sympystr

    def listed(self, things: Iterable[Any]) -> str:
        return ", ".join(map(self._print, things))

    def subscripted(self, name: str, indices: Iterable[Any]) -> str:
        parts = [self._print(index).replace(" ", "") for index in indices]
        text = "".join(parts) if all(len(part) == 1 for part in parts) else ",".join(parts)
        low = text.translate(_SUBSCRIPTS)
        return _name(name) + (low if not any(c in low for c in text) else f"[{', '.join(parts)}]")

    def parenthesize(self, item: Any, level: int, strict: bool = False) -> str:
        open_ended = isinstance(item, sp.Sum | sp.Product | sp.Integral | sp.Derivative)
        if open_ended and level >= PRECEDENCE["Mul"]:
            return f"({self._print(item)})"
        return str(super().parenthesize(item, level, strict))

    def operand(self, body: Any) -> str:
        return f"({self._print(body)})" if body.is_Add else self._print(body)

    def _as_ordered_terms(self, total: sp.Add, order: Any = None) -> list[Any]:
        return in_reading_order(total)

    def _print_Symbol(self, e: Any) -> str:
        return _name(e.name)

    _print_Dummy = _print_IndexedBase = _print_Named = _print_Symbol

    def _print_Rational(self, e: Any) -> str:
        if max(abs(e.p), e.q).bit_length() > MAX_PRINTED_BITS:
            return f"({sp.Float(e, 6)}…)"
        return str(e)

    _print_Integer = _print_Rational

    def _print_Pi(self, e: Any) -> str:
        return "π"

    def _print_Infinity(self, e: Any) -> str:
        return "∞"

    def _print_NegativeInfinity(self, e: Any) -> str:
        return "-∞"

    def _print_Indexed(self, e: Any) -> str:
        return self.subscripted(str(e.base), e.indices)

    def _print_Random(self, e: Any) -> str:
        return self.subscripted(e.name, e.indices)

    def _print_AppliedUndef(self, e: Any) -> str:
        return f"{_name(e.func.__name__)}({self.listed(e.args)})"

    def _print_gamma(self, e: Any) -> str:
        return f"Γ({self.listed(e.args)})"

    def _print_Abs(self, e: Any) -> str:
        return f"|{self.listed(e.args)}|"

    def _print_Iverson(self, e: Any) -> str:
        return f"[{self.listed(e.args)}]"

    def _print_log(self, e: Any) -> str:
        bare = len(e.args) == 1 and isinstance(e.args[0], Density)
        return f"log {self.listed(e.args)}" if bare else f"log({self.listed(e.args)})"

    def _print_Mul(self, e: Any) -> str:
        sign, top, bottom = as_fraction(e)
        above, below = (
            "·".join(self.parenthesize(u, PRECEDENCE["Mul"]) for u in side)
            for side in (top, bottom)
        )
        if len(top) == 1 and sign > 0 and not bottom:
            return self._print(top[0])
        if top and isinstance(top[-1], sp.Sum | sp.Product) and not bottom:
            above = above.removesuffix(f"({self._print(top[-1])})") + self._print(top[-1])
        below = f"({below})" if len(bottom) > 1 else below
        return "-" * (sign < 0) + (above or "1") + (f"/{below}" if bottom else "")

    def _print_Pow(self, e: Any, rational: bool = False) -> str:
        base = self.parenthesize(e.base, PRECEDENCE["Pow"])
        base = f"({base})" if base.startswith("log ") else base
        if e.exp.is_Rational and e.exp < 0:
            return "1/" + (
                base if e.exp == -1 else self._print(sp.Pow(e.base, -e.exp, evaluate=False))
            )
        if e.exp is sp.S.Half:
            return f"√{base}"
        if e.exp.is_Integer:
            return base + str(e.exp).translate(_SUPERSCRIPTS)
        return f"{base}^{self.parenthesize(e.exp, PRECEDENCE['Pow'])}"

    def ranges(self, limits: Iterable[Any]) -> list[str]:
        return [
            f"{self._print(i)}={self._print(low)}..{self._print(high)}" for i, low, high in limits
        ]

    def _print_Sum(self, e: Any) -> str:
        sign = "Σ" if isinstance(e, sp.Sum) else "Π"
        return "".join(f"{sign}[{r}] " for r in reversed(self.ranges(e.limits))) + self.operand(
            e.function
        )

    _print_Product = _print_Sum

    def _print_Integral(self, e: Any) -> str:
        if len(e.limits) != 1 or len(e.limits[0]) != 3:
            return str(super()._print_Integral(e))
        z, low, high = map(self._print, e.limits[0])
        ends = "" if (low, high) == ("-∞", "∞") else f"[{low}..{high}]"
        return f"∫{ends} {self.operand(e.function)} d{z}"

    def _print_Derivative(self, e: Any) -> str:
        orders = (
            f"(∂/∂{self._print(v)})^{self._print(n)} " if n != 1 else f"∂/∂{self._print(v)} "
            for v, n in e.variable_count
        )
        return "".join(orders) + self.operand(e.expr)

    def _print_Piecewise(self, e: Any) -> str:
        cases = (
            self._print(u) + (" otherwise" if c is sp.true else f" if {self._print(c)}")
            for u, c in e.args
        )
        return "{" + "; ".join(cases) + "}"

    def _print_Relational(self, e: Any) -> str:
        return f"{self._print(e.lhs)} {SYMBOLS[e.rel_op]} {self._print(e.rhs)}"

    def _print_And(self, e: Any) -> str:
        word = " and " if isinstance(e, sp.And) else " or "
        return word.join(
            f"({self._print(u)})"
            if u.is_Boolean and u.args and not u.is_Relational
            else self._print(u)
            for u in e.args
        )

    _print_Or = _print_And

    def _print_Optimum(self, e: Any) -> str:
        return f"{type(e).__name__.lower()}[{self.listed(e.over)}] {self.operand(e.objective)}"

    def _print_Event(self, e: Any) -> str:
        value = self._print(e.value)
        return value if is_own_value(e) else f"{self._print(e.variable)} = {value}"

    def _print_Group(self, e: Any) -> str:
        return _name(e.name) if e.name else self.listed(e.args[1:])

    def _print_Each(self, e: Any) -> str:
        return f"{{{self._print(e.args[0])}: {self.ranges([e.limits])[0]}}}"

    def barred(self, first: Iterable[Any], second: Iterable[Any]) -> str:
        return " | ".join(filter(None, (self.listed(first), self.listed(second))))

    def _print_Density(self, e: Any) -> str:
        return f"p({self.barred(*e.args)})"

    def _print_Likelihood(self, e: Any) -> str:
        return f"L({self.barred(*reversed(e.args))})"

    def where(self, e: Any) -> str:
        return "" if e.where is sp.true else f" where {self._print(e.where)}"

    def _print_Law(self, e: Any) -> str:
        return f"p({self.barred([e.variable], e.given)}) = {self._print(e.formula)}{self.where(e)}"

    def jointly(self, variables: Any) -> str:
        return self.listed(variables) if len(variables) == 1 else f"({self.listed(variables)})"

    def conditioned(self, e: Any) -> str:
        return f" given {self.listed(e.given)}" if e.given else ""

    def _print_Independent(self, e: Any) -> str:
        pair = f"{self.jointly(e.first)} ⊥ {self.jointly(e.second)}"
        return pair + self.conditioned(e) + self.where(e)

    def _print_MutuallyIndependent(self, e: Any) -> str:
        kind = "i.i.d." if isinstance(e, IID) else "mutually independent"
        return (
            f"{self.jointly(e.variables)} {kind} over {self._print(e.index)}{self.conditioned(e)}"
        )
