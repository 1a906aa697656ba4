"""Machine-check why a loss function is the right one.

PYTEST_DONT_REWRITE: there are no asserts here for pytest to explain.
"""

import lazy_loader

# The public names are listed once, in __init__.pyi. Each is imported on first use, so that the
# pytest plugin costs other projects' test runs nothing.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
