"""Least-squares fitting and the data audit, on NumPy and SciPy.

PYTEST_DONT_REWRITE: there are no asserts here for pytest to explain.
"""

import lazy_loader

# The public names are listed once, in __init__.pyi. Each is imported on first use: a linear fit
# should not wait for SymPy or scipy.stats.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
