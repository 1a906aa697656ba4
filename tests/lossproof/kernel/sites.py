"""Find calls in the kernel's source, and tell which of them are running."""

import ast
import inspect
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lossproof import kernel

FOLDER = Path(kernel.__file__).parent


class Site(NamedTuple):
    file: str
    line: int
    column: int


@cache
def nodes():
    """Every call and `raise`, by where it ends: that tells nested and chained calls apart."""
    return {
        Site(path.name, node.end_lineno, node.end_col_offset): node
        for path in FOLDER.glob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call | ast.Raise)
    }


def calls(*names):
    """The calls of functions or methods with these names."""
    return {
        site: node
        for site, node in nodes().items()
        if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] in names
    }


def site_of(frame_or_traceback):
    """Where a frame now stands, or where a traceback stopped. None outside the kernel."""
    info = inspect.getframeinfo(frame_or_traceback, context=0)
    path, where = Path(info.filename), info.positions
    return (
        Site(path.name, where.end_lineno, where.end_col_offset) if path.parent == FOLDER else None
    )


def described(site, node=None):
    return f"{site.file}:{site.line} {ast.unparse(node or nodes()[site])}"
