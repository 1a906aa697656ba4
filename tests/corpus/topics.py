"""Finds the corpus. A topic is any module in this folder that has `CLAIMS`.

Its `GAPS` names the claims that are out of reach. When one is decided, its test fails until it
leaves that set.
"""

from importlib import import_module
from pathlib import Path

# Those that need nothing but sums, products and derivatives of real numbers.
ELEMENTARY = (
    "densities",
    "gradients",
    "moments",
    "optimisers",
    "priors",
    "products",
    "rare_failures",
    "side_conditions",
    "sigmoid_softmax",
    "sums",
)


def topic(name):
    return import_module(f"tests.corpus.{name}")


def topics():
    names = sorted(file.stem for file in Path(__file__).parent.glob("*.py"))
    return {name: topic(name) for name in names if hasattr(topic(name), "CLAIMS")}


def sample(one_in):
    """Evenly spaced claims of the elementary topics, other than their gaps."""
    modules = map(topic, ELEMENTARY)
    return [c for module in modules for c in module.CLAIMS if c.name not in module.GAPS][::one_in]
