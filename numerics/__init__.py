"""Least-squares fitting and the data audit, on NumPy and SciPy.

PYTEST_DONT_REWRITE: there are no asserts here for pytest to explain.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numerics.auditing import audit
    from numerics.curve import fit_curve
    from numerics.fit import ConvergenceError, ConvergenceWarning, Fit
    from numerics.linear import fit_linear
    from numerics.model import Model

__all__ = [
    "ConvergenceError",
    "ConvergenceWarning",
    "Fit",
    "Model",
    "audit",
    "fit_curve",
    "fit_linear",
]

# Loaded on first use: a linear fit should not wait for SymPy or scipy.stats.
_HOMES = {
    "ConvergenceError": "fit",
    "ConvergenceWarning": "fit",
    "Fit": "fit",
    "Model": "model",
    "audit": "auditing",
    "fit_curve": "curve",
    "fit_linear": "linear",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'numerics' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"numerics.{_HOMES[name]}"), name)
    return globals()[name]
