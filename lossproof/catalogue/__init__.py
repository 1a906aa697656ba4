"""The bundled derivations, a module each, and the functions with which they set out.

>>> from lossproof.catalogue import huber
>>> huber.d.name
'huber'
"""

from pathlib import Path

import lazy_loader

# A wheel has the files in this folder. A checkout has them in derivations/, beside the package.
_HERE = Path(__file__).resolve().parent
BUNDLED = _HERE if (_HERE / "least_squares.py").exists() else _HERE.parents[1] / "derivations"
__path__ = [str(BUNDLED)]


def bundled_names() -> list[str]:
    """Least squares is first, since the others borrow from it."""
    names = (file.stem for file in BUNDLED.glob("[!_.]*.py"))
    return sorted(names, key=lambda name: (name != "least_squares", name))


__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, bundled_names(), {"_shared": ["noise", "supervised", "theorem", "with_prior"]}
)
