"""Finds certified counterexamples, and examples that meet assumptions. It proves nothing."""

from lossproof.refuter.api import example_of, find_counterexample, has_example
from lossproof.refuter.counterexample import Counterexample
from lossproof.refuter.probability.propriety import improper_law
from lossproof.refuter.vacuity import forced_constant, forced_length, has_substance

__all__ = [
    "Counterexample",
    "example_of",
    "find_counterexample",
    "forced_constant",
    "forced_length",
    "has_example",
    "has_substance",
    "improper_law",
]
