"""Finds certified counterexamples, and examples that meet assumptions. It proves nothing."""

from lossproof.refuter.counterexample import Counterexample
from lossproof.refuter.entry import evaluate, find_counterexample, has_example

__all__ = ["Counterexample", "evaluate", "find_counterexample", "has_example"]
