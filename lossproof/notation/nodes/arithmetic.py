"""Sums, products and powers.

One that SymPy has sorted is put in the order in which people write it. One that was built with
`evaluate=False` keeps its order and all its parts. Nothing here may evaluate a formula.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import sympy as sp

from lossproof import language
from lossproof.notation import boxes
from lossproof.notation.boxes import MINUS, THIN, Box, Precedence, enclosed, infix, row, spelled
from lossproof.notation.layout import closed, layout

_WIDEST_NUMERATOR = 11  # em; a wider one is set after its fraction, where it can break
_LARGEST_SIMPLE = 1000
LETTERS = sp.Symbol | sp.Indexed | language.Random | sp.NumberSymbol


class _Factor(NamedTuple):
    node: Any
    box: Box


def _is_sorted(e: Any) -> bool:
    """Whether the arguments stand as SymPy's own evaluation leaves them, and can be reordered."""
    rest = e.args[1:] if e.args[0].is_Number and e.args[0] is not e.identity else e.args
    return (
        bool(e.is_commutative)
        and not any(u.is_Number or isinstance(u, type(e)) for u in rest)
        and not any(u.is_Pow and u.base.is_Number and u.exp.is_Integer for u in rest)
        and all(u.compare(v) < 0 for u, v in pairwise(rest))
        and _has_simple_constants(e)
    )


def _has_simple_constants(e: Any) -> bool:
    """SymPy orders terms by the values of their constants, so these must be easy to compute."""
    return (
        _is_simple(e) if getattr(e, "is_number", False) else all(map(_has_simple_constants, e.args))
    )


def _is_simple(constant: Any) -> bool:
    """Such as 2, log(2·π), √3 or exp(1/2), and not 1/0 or a tower of powers."""
    if constant.is_Pow:
        is_small = constant.exp.is_Rational and abs(constant.exp) < _LARGEST_SIMPLE
        return bool(is_small and _is_simple(constant.base) and not constant.base.is_zero)
    if isinstance(constant, sp.Add | sp.Mul | sp.log):
        return all(map(_is_simple, constant.args))
    if isinstance(constant, sp.Function):
        return all(u.is_Rational and 0 < u < _LARGEST_SIMPLE for u in constant.args)
    return bool(constant.is_Atom and constant.is_extended_real)


def _is_negative(e: Any) -> bool:
    """Whether it is written with a leading minus."""
    first = e.args[0] if e.is_Mul else e
    return bool(first.is_Number and first.is_extended_negative)


@layout.register
def _sum(e: sp.Add) -> Box:
    first, *others = map(layout, _in_reading_order(e))
    parts = [enclosed(first, Precedence.SUM)]
    for box in others:
        if box.precedence is Precedence.NEGATION:
            parts.append(row(infix("−"), *box.parts[1:]))
        else:
            parts.append(row(infix("+"), enclosed(box, Precedence.OPERATOR)))
    return row(*parts, precedence=Precedence.SUM)


def _in_reading_order(total: sp.Add) -> Sequence[Any]:
    """y - f rather than -f + y."""
    if not _is_sorted(total):
        return total.args
    terms = total.as_ordered_terms()
    plus = next((term for term in terms if not _is_negative(term)), terms[0])
    return [plus, *(term for term in terms if term is not plus)]


@layout.register
def _product(e: sp.Mul) -> Box:
    factors = list(e.args)
    if _is_negative(e):
        factors[:1] = [] if factors[0] is sp.S.NegativeOne else [-factors[0]]
    box = product(_for_reading(factors) if _is_sorted(e) else factors)
    if not _is_negative(e):
        return box
    return row(MINUS, enclosed(box, Precedence.OPERATOR), precedence=Precedence.NEGATION)


def _for_reading(factors: list[Any]) -> list[Any]:
    """In order, with the coefficient split at its bar, and √(2π) put back together."""
    number = factors[0] if factors[0].is_Rational else sp.S.One
    factors = sorted((u for u in factors if not u.is_Rational), key=_factor_order)
    for power in (sp.S.Half, -sp.S.Half):
        if sp.sqrt(2) in factors and sp.pi**power in factors and (power > 0 or number.q % 2 == 0):
            factors = [u for u in factors if u not in (sp.sqrt(2), sp.pi**power)]
            factors.insert(0, sp.Pow(2 * sp.pi, power, evaluate=False))
            number *= 1 if power > 0 else 2
    if number.q != 1:
        factors.insert(0, sp.Pow(number.q, -1, evaluate=False))
    return factors if number.p == 1 else [sp.Integer(number.p), *factors]


def _factor_order(factor: Any) -> tuple:
    """Numbers first and sums last, and p(y | x) before p(x)."""
    conditions = len(factor.conditions) if isinstance(factor, language.Density) else 0
    return isinstance(factor, sp.Sum | sp.Product), -conditions, factor.sort_key()


def _is_divisor(e: Any) -> bool:
    return bool(e.is_Pow and e.is_commutative and e.exp.is_Rational and e.exp < 0)


def product(factors: Sequence[Any]) -> Box:
    """These factors in this order, with the scalars that divide under a bar."""
    above = [_Factor(u, layout(u)) for u in factors if not _is_divisor(u)]
    divisors = [
        u.base if u.exp == -1 else sp.Pow(u.base, -u.exp, evaluate=False)
        for u in filter(_is_divisor, factors)
    ]
    if not divisors:
        return _side_by_side(above, last_is_open=True)
    below = _side_by_side([_Factor(u, layout(u)) for u in divisors])
    whole = boxes.fraction(_side_by_side(above), below)
    if below.tall or below.width >= _WIDEST_NUMERATOR / 2:
        return whole
    # ½ Σ … and (1/σ) exp(…) read better than one tall fraction.
    wide = sum(box.width for _, box in above) > _WIDEST_NUMERATOR
    kept: list[_Factor] = []
    after: list[_Factor] = []
    for factor in above:
        follows = after and not factor.node.is_commutative
        moves = factor.box.tall or (wide and factor.box.width > 2) or follows
        (after if moves else kept).append(factor)
    if not after:
        return whole
    ratio = _Factor(sp.S.Half, boxes.fraction(_side_by_side(kept), below))
    return spelled(_side_by_side([ratio, *after], last_is_open=True), whole.plain)


def _side_by_side(factors: list[_Factor], *, last_is_open: bool = False) -> Box:
    if len(factors) < 2:
        return factors[0].box if factors else boxes.number("1")
    parts: list[Box] = []
    for n, (u, box) in enumerate(factors):
        closed_box = enclosed(box, Precedence.FACTOR)
        if n == len(factors) - 1 and box.precedence is Precedence.OPERATOR:
            is_bare = last_is_open and isinstance(u, sp.Sum | sp.Product)
            closed_box = box if is_bare else spelled(box, closed_box.plain)
        if n:
            width = sum(part.width for part in parts)
            between = _times(factors[n - 1], width, _Factor(u, closed_box))
            closed_box = row(spelled(between, "·"), closed_box)
        parts.append(closed_box)
    return row(*parts, precedence=Precedence.PRODUCT)


def _times(before: _Factor, width: float, factor: _Factor) -> Box:
    """What stands between a factor and those before it, which are this wide."""
    u, box = factor
    if min(width, box.width) > 3 and width + box.width > boxes.UNBROKEN + 2:
        return infix("·")  # a line may break here, so the product must show
    is_open = before.box.precedence is Precedence.FACTOR and isinstance(before.node, sp.Function)
    if is_open or box.tex.lstrip("{").startswith((*"0123456789", r"\frac")):
        return infix("·", opens=False)
    is_letter = isinstance(u.base if u.is_Pow else u, LETTERS) and box.width < 1.5
    is_root = before.node.is_Pow and before.node.exp is sp.S.Half
    return row() if is_root or (is_letter and before.node.is_Integer) else THIN


@layout.register
def _power(e: sp.Pow) -> Box:
    if _is_divisor(e):
        return product([e])
    if e.exp is sp.S.Half:
        return boxes.root(layout(e.base))
    return raised(e.base, e.exp)


def raised(base: Any, power: Any) -> Box:
    exponent = layout(power)
    if power.is_Rational and power.q != 1:
        exponent = row(layout(sp.Integer(power.p)), boxes.mark("/"), layout(sp.Integer(power.q)))
    return boxes.script(closed(base), above=exponent)
