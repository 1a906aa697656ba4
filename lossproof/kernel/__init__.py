"""The trusted part: it alone can make a proved fact, and imports only our language.

Read it in this order: terms, primitives, logic, rules, domains, calculus, bounds, integrals,
probability, expectation, reading.
"""

from lossproof.kernel import bounds as bounds  # for its rules
from lossproof.kernel import integrals as integrals
from lossproof.kernel import matrix_rules as matrix_rules
from lossproof.kernel.limits import TooLarge
from lossproof.kernel.logic import Proof, Theorem, conclude, derive, replay, suppose
from lossproof.kernel.reading import read
from lossproof.kernel.terms import KernelError, Unsupported

__all__ = [
    "KernelError",
    "Proof",
    "Theorem",
    "TooLarge",
    "Unsupported",
    "conclude",
    "derive",
    "read",
    "replay",
    "suppose",
]
