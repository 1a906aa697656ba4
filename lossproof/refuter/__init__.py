"""Finds certified counterexamples, and examples that meet assumptions. It proves nothing."""

from lossproof.refuter.api import evaluate, find_counterexample, has_example
from lossproof.refuter.counterexample import Counterexample

__all__ = ["Counterexample", "evaluate", "find_counterexample", "has_example"]
