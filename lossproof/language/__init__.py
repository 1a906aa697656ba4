"""What a statement may say beyond plain SymPy. This package imports nothing else of ours.

It is syntax only: the kernel and the refuter each give it a meaning on their own.
"""

from lossproof.language.decimals import typed_value
from lossproof.language.functions import Defined, logsumexp, sigmoid, softplus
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
    ForAll,
    Given,
    Named,
    Optimum,
    Statement,
    as_condition,
    is_whole,
    strict,
)
from lossproof.language.sympy_repairs import BUILT_UNREPAIRED

__all__ = [
    "BUILT_UNREPAIRED",
    "IID",
    "ArgMax",
    "ArgMin",
    "Defined",
    "Density",
    "Each",
    "Event",
    "Events",
    "ForAll",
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
    "as_condition",
    "is_whole",
    "likelihood",
    "logsumexp",
    "p",
    "sigmoid",
    "softplus",
    "strict",
    "typed_value",
]
