"""Three faults of SymPy 1.14 that change a formula while the user is still building it.

It calls different `Subs` equal and so cancels them, turns Mod(2 Mod(i, 3), 3) into 2 Mod(i, 3),
and takes the root of a matrix's square for the matrix. No later check could see these, so
importing the language mends them.
"""

from __future__ import annotations

import gc
from typing import Any

from sympy import Basic, MatPow, Mod, Subs
from sympy.core.cache import clear_cache

_subs_content, _mod_value, _power_value = Subs._hashable_content, Mod.eval, MatPow.doit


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
