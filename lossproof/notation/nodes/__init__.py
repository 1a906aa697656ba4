"""How each kind of node is laid out. A new module in this folder needs no other mention."""

from importlib import import_module
from pkgutil import iter_modules


def register() -> None:
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
