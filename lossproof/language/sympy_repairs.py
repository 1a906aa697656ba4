"""Ways in which SymPy 1.14 changes a formula while the user is still building it.

It calls different `Subs` equal and so cancels them, turns Mod(2 Mod(i, 3), 3) into 2 Mod(i, 3),
takes the root of a matrix's square for the matrix, and rounds tanh(20.0) to a 1.0 that looks
typed. No later check could see these, so importing the language mends them.
"""

from __future__ import annotations

import gc
from collections.abc import Callable
from typing import Any

from mpmath.libmp import mpf_shift
from sympy import Basic, Float, Function, MatPow, Mod, Rational, Subs, sympify
from sympy.core.cache import clear_cache

from lossproof.language.decimals import MAX_EXPONENT, typed_value

_subs_content, _mod_value, _power_value = Subs._hashable_content, Mod.eval, MatPow.doit
_function_call = Function._new_.__func__


def _may_merge(subs: Subs) -> bool:
    """SymPy names each variable after its point, so two variables at one point become one."""
    return len(set(subs.point)) < len(subs.point) or subs.expr.has(Subs)


def _compare_subs(subs: Subs) -> tuple[Basic, ...]:
    return _subs_content(subs) + (subs.args if _may_merge(subs) else ())


def _evaluate_mod(cls: type, dividend: Basic, divisor: Basic) -> Any:
    return None if dividend.has(Mod) or divisor.has(Mod) else _mod_value(dividend, divisor)


def _evaluate_matrix_power(power: MatPow, **hints: Any) -> Any:
    is_root_of_power = isinstance(power.base, MatPow) and not power.exp.is_integer
    return power if is_root_of_power else _power_value(power, **hints)


def _call(cls: Any, *args: Any, **options: Any) -> Any:
    """A call stays as it is where its rounded value would pass for a typed decimal."""
    value = _function_call(cls, *args, **options)
    if type(value) is not Float or (short := typed_value(value)) is None:
        return value
    exact = [typed_value(u) if isinstance(u, Float) else u for u in sympify(args)]
    if None not in exact and _function_call(cls, *exact, **options) == short:
        return value
    return _function_call(cls, *args, **options | {"evaluate": False})


def _keeping_small_terms(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Where a term would vanish beside a short decimal, as in 1 + exp(-50.0), add more digits."""

    def add(first: Float, second: Any) -> Any:
        total = operation(first, second)
        if type(total) is not Float or not isinstance(second, Float | Rational | float | int):
            return total
        second = Float(second, precision=total._prec)
        small, large = sorted((first, second), key=_magnitude)
        gap = _magnitude(large) - _magnitude(small)
        if not (small and large) or gap < total._prec or typed_value(total) is None:
            return total
        # Any term far below the range of a double only has to leave a trace.
        excess = max(gap - MAX_EXPONENT, 0)
        terms = (mpf_shift(u._mpf_, excess if u is small else 0) for u in (first, second))
        return operation(*(Float._new(term, gap - excess + total._prec) for term in terms))

    return add


def _magnitude(number: Float) -> int:
    _, _, exponent, bits = number._mpf_
    return int(exponent + bits)


Function._new_ = classmethod(_call)
Float.__add__, Float.__sub__ = map(_keeping_small_terms, (Float.__add__, Float.__sub__))
MatPow.doit = _evaluate_matrix_power
Subs._hashable_content, Mod.eval = _compare_subs, classmethod(_evaluate_mod)

# What was built before this import may be spoilt already.
BUILT_UNREPAIRED = [
    node
    for node in gc.get_referrers(Subs, Mod)
    if type(node) is Mod or (type(node) is Subs and _may_merge(node))
]
if BUILT_UNREPAIRED:
    clear_cache()
