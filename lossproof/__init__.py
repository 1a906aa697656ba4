"""Machine-check why a loss function is the right one.

PYTEST_DONT_REWRITE: there are no asserts here for pytest to explain.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lossproof.checking import prove
    from lossproof.derivation import Derivation
    from lossproof.errors import InputError, InternalError
    from lossproof.kernel.language import (
        IID,
        ArgMax,
        ArgMin,
        Each,
        Group,
        Independent,
        Law,
        MutuallyIndependent,
        Named,
        Random,
        likelihood,
        p,
    )
    from lossproof.loading import load
    from lossproof.matching import assert_loss_matches
    from lossproof.verdict import Status, Verdict
    from lossproof.verification import verify

__all__ = [
    "IID",
    "ArgMax",
    "ArgMin",
    "Derivation",
    "Each",
    "Group",
    "Independent",
    "InputError",
    "InternalError",
    "Law",
    "MutuallyIndependent",
    "Named",
    "Random",
    "Status",
    "Verdict",
    "assert_loss_matches",
    "likelihood",
    "load",
    "p",
    "prove",
    "verify",
]

# Loaded on first use, so that the pytest plugin costs other projects' test runs nothing.
_HOMES = {
    "Derivation": "derivation",
    "InputError": "errors",
    "InternalError": "errors",
    "Status": "verdict",
    "Verdict": "verdict",
    "assert_loss_matches": "matching",
    "load": "loading",
    "prove": "checking",
    "verify": "verification",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'lossproof' has no attribute {name!r}")
    home = import_module(f"lossproof.{_HOMES.get(name, 'kernel.language')}")
    globals()[name] = getattr(home, name)
    return globals()[name]
