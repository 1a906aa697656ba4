"""The open claims, which are kept outside the project in ../shared/claims."""

import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from lossproof import ArgMax, ArgMin

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "claims"


def open_claims():
    """The claims with their optima in our own classes, or none if the folder is not there."""
    if not (FOLDER / "open_claims.py").exists():
        return []
    sys.path.append(str(FOLDER))
    try:
        claims = import_module("open_claims").CLAIMS
    finally:
        sys.path.remove(str(FOLDER))
    return [replace(claim, lhs=_side(claim.lhs), rhs=_side(claim.rhs)) for claim in claims]


def _side(side):
    if not hasattr(side, "sense"):
        return side
    return (ArgMax if side.sense == "max" else ArgMin)(side.objective, *side.over)
