"""What a statement may say beyond plain SymPy. This package imports nothing else of ours.

It is syntax only: the kernel and the refuter each give it a meaning on their own.
"""

from lossproof.language.probability import (
    IID,
    Density,
    Each,
    Event,
    Events,
    Group,
    Independent,
    Law,
    Likelihood,
    MutuallyIndependent,
    Random,
    likelihood,
    p,
)
from lossproof.language.statements import (
    ArgMax,
    ArgMin,
    At,
    Given,
    Named,
    Optimum,
    Statement,
    strict,
)

__all__ = [
    "IID",
    "ArgMax",
    "ArgMin",
    "At",
    "Density",
    "Each",
    "Event",
    "Events",
    "Given",
    "Group",
    "Independent",
    "Law",
    "Likelihood",
    "MutuallyIndependent",
    "Named",
    "Optimum",
    "Random",
    "Statement",
    "likelihood",
    "p",
    "strict",
]
