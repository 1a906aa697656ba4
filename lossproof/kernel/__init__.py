"""The trusted part: it alone can make a proved fact, and imports only our language.

Read it in this order: terms, logic, rules, calculus, probability, reading.
"""

from lossproof.kernel.limits import TooLarge
from lossproof.kernel.logic import Proof, Theorem, conclude, derive, replay, suppose
from lossproof.kernel.reading import read
from lossproof.kernel.terms import KernelError

__all__ = [
    "KernelError",
    "Proof",
    "Theorem",
    "TooLarge",
    "conclude",
    "derive",
    "read",
    "replay",
    "suppose",
]
