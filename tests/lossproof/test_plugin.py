"""The pytest plugin, run on small projects."""

import os
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from lossproof import InternalError
from lossproof.checking import verification
from tests.lossproof.projects import FALSE, LEAVES_A_MARK, TRUE, Run, derivation, python, write

STEPS = derivation('d.assume("p", c > 0)\n' + TRUE + FALSE + 'd.step("last one", Abs(c), c)')
IDS = [f"derivations/a.py::mine::{label}" for label in ("1", "2", "last one")]
A_TEST = "def test_it(): pass\n"


class Session:
    """Runs pytest in this process, and keeps the outcome of each id."""

    def __init__(self, capsys):
        self.capsys = capsys

    def __call__(self, *words):
        self.outcomes = {}
        before = set(sys.modules)
        options = "-p", "lossproof.plugin", "-pno:cacheprovider", "-pno:unraisableexception"
        status = pytest.main([*options, *words], plugins=[self])
        for name in set(sys.modules) - before:
            if str(getattr(sys.modules[name], "__file__", "")).startswith(os.getcwd()):
                del sys.modules[name]
        return Run(status, *self.capsys.readouterr())

    def pytest_runtest_logreport(self, report):
        if report.when == "call":
            self.outcomes[report.nodeid] = report.outcome


@pytest.fixture
def session(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    write({"pytest.ini": "[pytest]\nfilterwarnings = error\naddopts = --strict-markers\n"})
    return Session(capsys)


@pytest.mark.parametrize("words", [(), ("derivations",), ("derivations/a.py",)])
@pytest.mark.parametrize("package", [False, True])
def test_each_step_is_a_test_and_an_assumption_is_not(session, words, package):
    write({"derivations/a.py": STEPS} | ({"derivations/__init__.py": ""} if package else {}))
    assert session(*words).status == 1
    assert session.outcomes == dict(zip(IDS, ["passed", "failed", "passed"], strict=True))


def test_a_failure_shows_the_counterexample_and_no_traceback(session):
    write({"derivations/a.py": STEPS})
    shown = session().out
    assert f"{Path('derivations/a.py')}:7: (2) is refuted\n" in shown and "left:" in shown
    assert "items.py" not in shown and "Traceback" not in shown


@pytest.mark.parametrize("line", ['d.step("1", zeta(a), zeta(a))', 'd.define("1", a, b)'])
def test_an_unknown_fails(session, line):
    write({"derivations/a.py": derivation(f'{line}\nd.step("2", a, a)')})
    assert "(1) is unknown" in session().out
    assert session.outcomes[IDS[0]] == "failed"


@pytest.mark.parametrize(
    ("words", "run"),
    [
        (("-k", "last"), IDS[2:]),
        (("-x",), IDS[:2]),
        ((IDS[2], IDS[0]), [IDS[2], IDS[0]]),
        (("derivations/a.py::mine",), IDS),
        (("--deselect", IDS[1]), IDS[::2]),
        (("-m", "not lossproof"), []),
    ],
)
def test_selection(session, words, run):
    write({"derivations/a.py": STEPS})
    session(*words)
    assert list(session.outcomes) == run


def test_nothing_is_proved_before_it_is_needed_nor_twice(session, monkeypatch):
    calls, check = [], verification._check
    monkeypatch.setattr(verification, "_check", lambda *given: calls.append(1) or check(*given))
    write({"derivations/a.py": STEPS})
    for words, count in (("--collect-only",), 0), ((IDS[0],), 1), ((), 3):
        calls.clear()
        session(*words)
        assert len(calls) == count


def test_contradictory_assumptions_below_the_last_step_fail_it(session):
    write({"derivations/a.py": derivation(TRUE + 'd.assume("late", a > 0, a < 0)')})
    assert "late is unknown" in session().out
    assert session.outcomes == {IDS[0]: "failed"}


def test_a_step_run_alone_still_fails_with_what_it_rests_on(session):
    write({"derivations/a.py": derivation(FALSE + 'd.then("3", b**2 + a**2)')})
    assert "rests on (2)" in session("derivations/a.py::mine::3").out


def test_any_label_gives_an_id_that_can_be_typed_back(session):
    labels = "x[i] > 0", "a::b", "note:", "σ²", "two\nlines", "\x1b[2J", "95%"
    body = "".join(f"d.step({label!r}, a, a)\n" for label in labels)
    write({"derivations/a.py": derivation(body, "odd[name]:")})
    assert "\x1b" not in session("-v").out
    ids = list(session.outcomes)
    assert len(ids) == len(labels)
    for one in ids:
        session(one)
        assert session.outcomes == {one: "passed"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (derivation("d.step("), "a.py:5: syntax error"),
        (derivation("1/0"), "a.py:5: ZeroDivisionError"),
        (derivation('d.assume("p", a > 0)'), "has no step to check"),
        (derivation(TRUE + "import pytest; pytest.importorskip('absent')"), "absent"),
        ("import lossproof", "there is no Derivation"),
    ],
    ids=["syntax", "raises", "no step", "skips", "no derivation"],
)
@pytest.mark.parametrize("words", [(), ("derivations/a.py",)])
def test_a_file_with_nothing_to_check_is_an_error(session, text, cause, words):
    write({"derivations/a.py": text, "test_other.py": A_TEST})
    run = session(*words)
    assert run.status == pytest.ExitCode.INTERRUPTED
    assert cause in run.out and "loading.py" not in run.out


def test_a_bug_in_the_checker_fails_that_step_and_all_below(session, monkeypatch):
    def disagree(*_):
        raise InternalError("proved, and yet")

    monkeypatch.setattr(verification, "_check", disagree)
    write({"derivations/a.py": STEPS})
    shown = session().out
    assert session.outcomes == dict.fromkeys(IDS, "failed")
    assert "a bug in lossproof" in shown and "stopped at '1'" in shown


def test_a_file_that_reaches_lossproof_through_a_helper(session):
    write(
        {
            "derivations/_make.py": derivation(),
            "derivations/deep/a.py": "from .._make import *\n" + FALSE,
        }
    )
    session()
    assert list(session.outcomes.values()) == ["passed", "failed"]


@pytest.mark.parametrize("name", ["anywhere.py", "derivations/a.py", "derivations/t_test.py"])
def test_a_named_file_is_run_once(session, name):
    write({name: derivation(TRUE + 'with open("runs", "a") as file: file.write("x")')})
    assert session(name, "--doctest-modules").status == 0
    assert list(session.outcomes) == [f"{name}::mine::1"]
    assert Path("runs").read_text() == "x"


def test_other_peoples_files_are_not_run(session):
    write({"derivations/grammar.py": LEAVES_A_MARK + "# not lossproof", "derivations/old.py": "("})
    write({"scripts/a.py": derivation(LEAVES_A_MARK + FALSE), "test_a.py": A_TEST})
    write({"tests/derivations/helper.py": LEAVES_A_MARK + "import lossproof"})
    assert session().status == 0
    assert list(session.outcomes) == ["test_a.py::test_it"]
    assert not Path("was_run").exists()


def test_a_project_that_is_itself_called_derivations(session):
    write({"derivations/pyproject.toml": "", "derivations/train.py": LEAVES_A_MARK})
    write({"derivations/a.py": derivation()})
    assert session().status == 0
    assert not Path("was_run").exists()


@pytest.mark.parametrize("name", ["derivations/test_b.py", "derivations/b_test.py", "checks.py"])
def test_a_test_module_stays_a_test_module(session, name):
    write({name: 'from lossproof import Derivation\nd = Derivation("fixture")\n' + A_TEST})
    write({"derivations/a.py": derivation()})
    assert session(name, "derivations").status == 0
    assert set(session.outcomes) == {f"{name}::test_it", IDS[0]}


@pytest.mark.parametrize(
    ("settings", "folder", "collected"),
    [
        ("", "src/package/derivations", True),
        ("", "tests/derivations", True),
        ("", "proofs", False),
        ("derivation_folders = proofs", "proofs", True),
        ("testpaths = tests", "derivations", True),
        ("testpaths = tests derivations", "derivations", True),
        ("testpaths = tests\naddopts = --ignore derivations", "derivations", False),
        ("testpaths = tests\nderivation_folders =", "derivations", False),
    ],
)
def test_where_it_looks(session, settings, folder, collected):
    write({"pytest.ini": f"[pytest]\n{settings}", "tests/test_a.py": A_TEST})
    write({f"{folder}/a.py": derivation()})
    assert f"{1 + collected} passed" in session().out


def test_xdist_and_junit(session):
    pytest.importorskip("xdist")
    write({"pytest.ini": "[pytest]\ntestpaths = tests", "tests/test_a.py": A_TEST})
    write({"derivations/a.py": STEPS})
    assert python("-m", "pytest", "-n", "2", "--junitxml", "out.xml").status == 1
    cases = {case.get("name"): case for case in ElementTree.parse("out.xml").iter("testcase")}
    assert set(cases) == {"1", "2", "last one", "test_it"}
    assert [name for name, case in cases.items() if case.find("failure") is not None] == ["2"]
    assert cases["2"].get("classname") == "derivations.a.mine"
    assert "(2) is refuted" in cases["2"].find("failure").text


def test_it_imports_nothing_slow_until_it_collects_a_derivation(session):
    probe = """
import sys
def test_it(pytestconfig):
    assert pytestconfig.pluginmanager.has_plugin("lossproof")
    assert not {"sympy", "numpy", "flint", "scipy"} & set(sys.modules)
    ours = {name for name in sys.modules if name.startswith("lossproof.")}
    assert not {name for name in ours if name.startswith(("lossproof.check", "lossproof.lang"))}
"""
    write({"derivations/test_a.py": probe, "derivations/a.py": STEPS, "b/derivations/b.py": ""})
    words = "-m", "pytest", "-p", "lossproof", "derivations/test_a.py", "b"
    run = python(*words, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert run.status == 0, run.out
