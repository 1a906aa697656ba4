"""Imports run one way, so that what is trusted stays small and proving starts quickly."""

import ast
import sys
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest

import lossproof
from tests.lossproof.projects import CHECKOUT, FALSE, derivation, python

OURS = "lossproof", "numerics", "derivations"
TEXT = [f"lossproof.notation.{name}" for name in ("terminal", "text", "typeset")]


def imported(source, package):
    """Every dotted name that the source imports, also inside functions or only for types."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def within(name, packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


def imports_of(package):
    files = list(CHECKOUT.joinpath(*package.split(".")).rglob("*.py"))
    assert files
    return {
        (file.name, name)
        for file in files
        for name in imported(file.read_bytes(), ".".join(file.parent.relative_to(CHECKOUT).parts))
    }


def test_every_form_of_import_is_seen():
    source = "import a.b\nfrom .. import c\ndef f():\n    from .d import e"
    assert set(imported(source, "p.q")) == {"a.b", "p.c", "p.q.d.e"}


@pytest.mark.parametrize(
    ("package", "allowed"),
    [
        ("lossproof.language", []),
        ("lossproof.kernel", ["lossproof.language"]),
        ("lossproof.refuter", ["lossproof.language", *TEXT]),
        ("numerics", []),
        ("lossproof", ["numerics"]),
        ("derivations", [f"lossproof.{name}" for name in lossproof.__all__]),
    ],
    ids=["language", "kernel", "refuter", "numerics", "lossproof", "derivations"],
)
def test_what_a_package_may_import_of_ours(package, allowed):
    ours = {(file, name) for file, name in imports_of(package) if within(name, OURS)}
    assert not {(file, name) for file, name in ours if not within(name, [package, *allowed])}


def test_the_kernel_leans_on_no_library_but_sympy():
    allowed = ["lossproof.kernel", "lossproof.language", "sympy", *sys.stdlib_module_names]
    assert not {name for _, name in imports_of("lossproof.kernel") if not within(name, allowed)}


def test_proving_imports_no_numerics_plotting_or_tables(tmp_path):
    (file := tmp_path / "wrong.py").write_text(derivation(FALSE))
    script = """
import sys
from lossproof.cli import main
status = main(["verify", "least_squares", sys.argv[1]])
print(status, *sys.modules, file=sys.stderr)
"""
    status, *modules = python("-c", script, str(file)).err.split()
    assert status == "1" and "lossproof.refuter" in modules
    banned = "numerics", "numpy", "scipy", "matplotlib", "jinja2", "duckdb", "pandas", "hypothesis"
    ours = "lossproof.datafiles", "lossproof.figures", "lossproof.report"
    assert not [name for name in modules if within(name, (*banned, *ours, "pytest"))]


def import_graph():
    files = (file for package in OURS for file in (CHECKOUT / package).rglob("*.py"))
    paths = {".".join(f.relative_to(CHECKOUT).with_suffix("").parts): f for f in files}
    modules = {name.removesuffix(".__init__"): name for name in paths}
    return {
        module: {
            name if name in modules else name.rpartition(".")[0]
            for name in imported(paths[own].read_bytes(), own.rpartition(".")[0])
        }
        & modules.keys() - {module}
        for module, own in modules.items()
    }


def test_no_module_imports_itself_by_any_route():
    graph = import_graph()
    assert "lossproof.prover.context" in graph["lossproof.prover.strategy"]
    TopologicalSorter(graph).prepare()  # raises CycleError, which names the circle


def test_no_two_types_share_a_name():
    files = (file for package in OURS for file in (CHECKOUT / package).rglob("*.py"))
    nodes = (node for file in files for node in ast.parse(file.read_bytes()).body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []
