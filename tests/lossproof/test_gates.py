"""The command, the plugin and the hook give one answer, and none of them skips a false line."""

import random
import shutil
from pathlib import Path

import pytest

from lossproof import load
from tests.lossproof import projects, test_plugin
from tests.lossproof.projects import CHECKOUT, FALSE, TRUE, derivation, python, run, write

verify, session = projects.verify, test_plugin.session

TOP = 'from sympy import *\nfrom lossproof import Derivation\na, b = symbols("a b", real=True)\n'
MAKE = 'd = Derivation("{name}")\n'
STEP = 'd.step("x", a, {rhs})\n'
INSIDE = f"    {MAKE}    {STEP}"
GOOD = 'd.step("good", a, a)\n'
# Each way to write a file, with its helper if it has one. It is false if `rhs` is b, and not a.
FILES = {
    "plain": (TOP + MAKE + STEP, None),
    "in a function": (f"{TOP}def f():\n{INSIDE}f()\n", None),
    "in a method": (f"{TOP}class C:\n  def f(self):\n{INSIDE}C().f()\n", None),
    "beside a test": (f"{TOP}{MAKE}{STEP}def test_it(): pass\n", None),
    "under another name": (
        TOP.replace("Derivation", "Derivation as New") + 'd = New("{name}")\n' + STEP,
        None,
    ),
    "relative imports alone": (
        "from .least_squares import d as base, N as a, sigma as b\n"
        'd = type(base)("{name}")\n' + STEP,
        None,
    ),
    "added to a helper's": ("from ._{name} import *\n" + STEP, TOP + MAKE),
    "by a helper's function": ("from ._{name} import f\nf()\n", f"{TOP}def f():\n{INSIDE}"),
    "in the helper itself": (
        TOP + 'from . import _{name}\nd = Derivation("{name}2")\n' + GOOD,
        TOP + MAKE + STEP,
    ),
    "a late assumption": (
        TOP + MAKE + GOOD + 'd.assume("x", a > 1, a < (2 if {rhs} == a else 0))\n'
        'd.define("n", a, a)\n',
        None,
    ),
}
FOLDERS = "", "deep/er", "dist", "build/x", "venv", "a.egg", "tests", "derivations", "with space"
NAMES = "{}.py", "test_{}.py", "{}_test.py", "{}.v2.py", "{}.PY"
SETTINGS = "", "testpaths = own_tests", "norecursedirs = deep", "python_files = *.py"


def add(kind, folder, filename, name, *, is_false):
    text, helper = FILES[kind]
    words = {"name": name, "rhs": "b" if is_false else "a"}
    write({Path(folder, filename.format(name)): text.format(**words)})
    if helper:
        write({Path(folder, f"_{name}.py"): helper.format(**words)})


def answers(verify, session, settings=""):
    write({"pytest.ini": f"[pytest]\n{settings}", "own_tests/test_ok.py": "def test_ok(): pass"})
    by_command, by_plugin = verify("derivations"), session("--import-mode=importlib")
    print(by_command.out, by_command.err, by_plugin.out)
    return by_command.status == 0, by_plugin.status == 0


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("is_false", [False, True])
@pytest.mark.parametrize("filename", ["{}.py", "dist/test_{}.py"])
def test_each_way_to_write_the_only_file(verify, session, kind, is_false, filename):
    add(kind, Path("derivations", filename).parent, Path(filename).name, "a", is_false=is_false)
    assert answers(verify, session) == (not is_false, not is_false)


@pytest.mark.parametrize("seed", range(40))
def test_generated_folders(verify, session, seed):
    draw = random.Random(seed)
    count = draw.randint(1, 4)
    false = draw.randrange(count) if seed % 3 else None
    for n in range(count):
        folder = Path("derivations", draw.choice(FOLDERS))
        if draw.random() < 0.25:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"link{n}").symlink_to(target := Path(f".store/{n}").absolute())
            folder = target
        elif draw.random() < 0.2 and folder.name != "derivations":
            write({folder / draw.choice(["__init__.py", "pyproject.toml"]): ""})
        add(draw.choice([*FILES]), folder, draw.choice(NAMES), f"f{n}", is_false=n == false)
    assert answers(verify, session, draw.choice(SETTINGS)) == (false is None, false is None)


@pytest.mark.parametrize(
    "files",
    [
        {"__init__.py": derivation(FALSE, "b")},
        {"b.py": derivation(TRUE + f'if __name__ == "__main__":\n    {FALSE}', "b")},
        {"b.py": derivation(f"{TRUE}def forgotten():\n    {FALSE}", "b")},
        {"b.py": derivation(f'{TRUE}def f(d):\n    {FALSE}if __name__ == "__main__": f(d)', "b")},
        {"dist/b.py": derivation(TRUE, "mine")},
        {"dist/b.py": "import lossproof("},
        {"b.py": "print('a stray script')"},
        {"b.py": derivation(TRUE + f"exec({FALSE!r})", "b")},
        {"b.py": derivation(f"{TRUE}def second_part(d):\n    {FALSE}", "b")},
        {"b.py": derivation(f"{TRUE}import lossproof\nlossproof.prove(1, 2)\n", "b")},
    ],
    ids=[
        "init",
        "main",
        "uncalled",
        "called by main",
        "one name twice",
        "syntax",
        "stray",
        "exec",
        "uncalled with arguments",
        "verdict unused",
    ],
)
def test_both_refuse(verify, session, files):
    write({f"derivations/{name}": text for name, text in (files | {"a.py": derivation()}).items()})
    assert answers(verify, session) == (False, False)


@pytest.mark.parametrize(("target", "passes"), [("nowhere", False), ("a.py", True), (".", True)])
def test_a_link_that_is_broken_doubles_a_file_or_loops(verify, session, target, passes):
    write({"derivations/a.py": derivation()})
    Path("derivations/b.py").symlink_to(target)
    assert answers(verify, session) == (passes, passes)


@pytest.mark.parametrize("helper", ["_base", "derivations._base"])
def test_a_helper_is_checked_though_the_tests_have_imported_it(verify, session, helper):
    write({"derivations/_base.py": derivation(FALSE, "base"), "conftest.py": f"import {helper}"})
    write({"derivations/a.py": derivation(f"import {helper}\n{TRUE}")})
    assert answers(verify, session, "pythonpath = . derivations") == (False, False)
    assert session.outcomes["derivations/a.py::base::2"] == "failed"


def test_two_files_may_share_a_helpers_derivation(verify, session):
    write({"derivations/_base.py": derivation(name="base")})
    write({"derivations/a.py": derivation("from . import _base\n" + TRUE)})
    write({"derivations/b.py": 'from ._base import *\nd.step("more", a, a)'})
    assert answers(verify, session) == (True, True)
    assert "2 derivations; 3 proved" in verify().out
    assert load("derivations/a.py").name == "mine"


@pytest.mark.parametrize("ignored", ["derivations/dist", "derivations/dist/b.py"])
def test_what_is_ignored_on_purpose_is_left_out(session, ignored):
    write({"derivations/a.py": derivation(), "derivations/dist/b.py": derivation(FALSE, "b")})
    assert (session().status, session("--ignore", ignored).status) == (1, 0)
    assert session("derivations/a.py").status == 0


def test_a_file_cannot_add_to_the_catalogue_for_the_next(verify):
    from lossproof.catalogue import remarks

    for name in "ab":
        adds = "from lossproof.catalogue import remarks\nd.title = str(len(remarks.d.lines))\n"
        adds += f'remarks.d.name = "{name}2"\nremarks.d.lines.clear()\nremarks.d.step(1, a, a)\n'
        write({f"derivations/{name}.py": derivation(adds + TRUE, name)})
    out = verify().out
    assert remarks.d.name == "remarks" and out.count(f": {len(remarks.d.lines)}\n") == 2


@pytest.mark.parametrize("own", ["numerics.py", "numerics/__init__.py", "derivations/numerics.py"])
def test_a_users_own_numerics_wins_inside_their_derivations(verify, own):
    import numerics as ours

    write({own: "two = 2"})
    write({"derivations/a.py": derivation("from numerics import two\nd.step(1, two*a, 2*a)")})
    assert verify("derivations/a.py").status == 0
    import numerics

    assert numerics is ours


def test_a_users_own_numerics_is_named_where_it_hides_ours(verify):
    write({"numerics.py": "two = 2"})
    done = python("-m", "lossproof", "sine")
    assert done.status == 2 and "numerics.py hides the numerics package" in done.err


@pytest.mark.skipif(not shutil.which("pre-commit"), reason="pre-commit is not installed")
def test_the_hook_runs_on_a_commit_that_only_deletes_a_helper(verify, tmp_path):
    def git(*words):
        done = run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *words)
        assert done.status == 0, done
        return done.out.strip()

    # The hook as it is published, but run from this environment instead of a new one.
    hook = (CHECKOUT / ".pre-commit-hooks.yaml").read_text()
    hook = hook.replace("language: python", "language: system")
    config = "repos:\n- repo: local\n  hooks:\n" + "".join(f"  {s}\n" for s in hook.splitlines())
    write({".pre-commit-config.yaml": config, "derivations/_two.py": "two = 2"})
    write({"derivations/a.py": derivation("from ._two import two\nd.step(1, two*a, 2*a)")})
    git("init")
    git("add", ".")
    home = str(tmp_path / ".cache")
    assert run("pre-commit", "run", PRE_COMMIT_HOME=home).status == 0
    git("commit", "--no-gpg-sign", "-m", "Derive")
    git("rm", "derivations/_two.py")
    done = run("pre-commit", "run", PRE_COMMIT_HOME=home)
    assert done.status == 1 and "No module named '._two'" in done.out
