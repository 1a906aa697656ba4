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
SEALED = "sealed"  # the folder of those that nothing is tuned to


def topic(name):
    return import_module(f"tests.corpus.{name}")


def topics(folder=""):
    files = Path(__file__).parent.joinpath(folder).glob("*.py")
    modules = {file.stem: topic(f"{folder}.{file.stem}".lstrip(".")) for file in sorted(files)}
    return {name: module for name, module in modules.items() if hasattr(module, "CLAIMS")}


def sample(one_in):
    """Evenly spaced claims of the elementary topics, other than their gaps."""
    modules = map(topic, ELEMENTARY)
    return [c for module in modules for c in module.CLAIMS if c.name not in module.GAPS][::one_in]
