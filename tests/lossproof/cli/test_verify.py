"""`lossproof verify`: what it finds, what it prints, and how it exits."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from lossproof import InternalError, load
from lossproof.catalogue import bundled_names
from lossproof.checking import verification
from lossproof.readers import loading
from tests.lossproof import projects
from tests.lossproof.projects import FALSE, LEAVES_A_MARK, TRUE, derivation, write

verify = projects.verify


def names(run):
    assert run.status == 0, run
    return [one["name"] for one in json.loads(run.out)["derivations"]]


def test_least_squares_as_json(verify):
    run = verify("least_squares", "--json")
    assert names(run) == ["least_squares"]
    steps = {step["label"]: step for step in json.loads(run.out)["derivations"][0]["steps"]}
    standing = {str(n): "proved" for n in range(1, 13)}
    standing |= {"2": "definition", "6": "assumed", "7": "assumed"}
    assert {label: steps[label]["status"] for label in standing} == standing
    assert "i.i.d." in steps["1"]["uses"] and "6" not in steps["1"]["uses"]
    assert {"6", "7"} <= set(steps["12"]["uses"])


def test_a_failure_as_json(verify):
    write({"mine.py": derivation(TRUE + FALSE + 'd.step("3", zeta(a), zeta(a))')})
    run = verify("--json", "mine.py")
    report = json.loads(run.out)
    steps = report["derivations"][0]["steps"]
    assert (run.status, report["ok"]) == (1, False)
    assert [step["status"] for step in steps] == ["proved", "refuted", "unknown"]
    assert [bool(step["counterexample"]) for step in steps] == [False, True, False]
    assert (Path(steps[1]["file"]).name, steps[1]["line"]) == ("mine.py", 6)


def test_one_failure_fails_the_run_and_the_rest_is_still_checked(verify):
    write({"derivations/a.py": derivation(FALSE, "a"), "derivations/b.py": derivation(TRUE, "b")})
    run = verify()
    assert run.status == 1
    assert f"{Path('derivations/a.py')}:5: (2) is refuted" in run.out
    assert run.out.endswith("FAILED: 2 derivations; 1 proved, 1 refuted\n")


def test_brief_shortens_only_what_holds(verify):
    bodies = {"a": TRUE, "b": TRUE, "c": FALSE}
    write({f"derivations/{name}.py": derivation(body, name) for name, body in bodies.items()})
    run = verify("--brief")
    assert run.status == 1 and "(2) is refuted" in run.out
    assert run.out.count("Standing") == 2 and ["b", "1", "proved"] in map(
        str.split, run.out.splitlines()
    )


def test_with_no_path_and_no_folder_the_bundled_ones_are_taken(verify):
    found = [one.name for one in loading.load_all()]
    assert found == bundled_names()
    assert found[0] == "least_squares" and {"huber", "ridge"} <= set(found)


def test_files_folders_and_names_mix_and_count_once(verify):
    write({f"{path}.py": derivation(name=path) for path in ("one", "f/two", "f/deep/three")})
    run = verify("one.py", "--json", "f", os.path.abspath("f/two.py"), "least_squares")
    assert names(run) == ["one", "f/deep/three", "f/two", "least_squares"]


def test_helpers_tests_and_environments_are_not_run(verify):
    skipped = "_h.py", "_old/a.py", ".cache/a.py", "conftest.py", "test_a.py", "env/lib/a.py"
    write({f"derivations/{name}": LEAVES_A_MARK for name in (*skipped, "env/pyvenv.cfg")})
    in_a_test = 'import lossproof\ndef test_b(): lossproof.Derivation("b").step("1", 1, 2)\n'
    write({"derivations/b_test.py": LEAVES_A_MARK + in_a_test})
    write(
        {f"derivations/{name}.py": derivation(name=name) for name in ("t_test", "test_statistic")}
    )
    assert names(verify("--json")) == ["t_test", "test_statistic"]
    assert not Path("was_run").exists()


def test_a_linked_folder_is_checked(verify):
    write({"derivations/a.py": derivation(), "elsewhere/b.py": derivation(FALSE, "b")})
    Path("derivations/more").symlink_to("../elsewhere")
    assert verify().status == 1


def test_a_derivation_counts_even_if_its_variable_is_reused(verify):
    write({"mine.py": derivation(FALSE + 'd = Derivation("next")\n' + TRUE)})
    assert verify("mine.py").status == 1


def test_steps_added_to_an_imported_derivation_are_checked(verify):
    write({"_base.py": derivation(name="base")})
    write({"mine.py": derivation(TRUE + "from _base import d\n" + FALSE)})
    assert "(2) is refuted" in verify("mine.py").out


@pytest.mark.parametrize("init", [None, "", "raise RuntimeError"])
def test_a_users_folder_does_not_hide_the_bundled_one(verify, monkeypatch, init):
    monkeypatch.syspath_prepend(Path.cwd())  # as under `python -m lossproof`
    write({} if init is None else {"derivations/__init__.py": init})
    write({"derivations/least_squares.py": derivation(name="own"), "derivations/_shared.py": ""})
    borrower = 'from .huber import d as huber\nd.borrow(huber, through="3")'
    write({"derivations/borrower.py": derivation(borrower, "borrower")})
    assert names(verify("--json")) == ["own", "borrower"]
    assert names(verify("--json", "least_squares", "huber")) == ["least_squares", "huber"]
    assert load("least_squares").name == "least_squares"


@pytest.mark.parametrize(
    ("file", "statement"),
    [
        ("a.py", "from ._numbers import two"),
        ("a.py", "from _numbers import two"),
        ("a.py", "from derivations._numbers import two"),
        ("a.py", "from ._more.numbers import two"),
        ("a.py", "from _more.numbers import two"),
        ("deep/a.py", "from .._numbers import two"),
    ],
)
def test_a_file_sees_its_helpers_as_they_are_now(verify, monkeypatch, file, statement):
    monkeypatch.delitem(sys.modules, "derivations", raising=False)
    write({f"derivations/{file}": derivation(f"{statement}\nd.step(1, two*a, 2*a)")})
    for two, status in (2, 0), (3, 1):
        write({f"derivations/{name}.py": f"two = {two}" for name in ("_numbers", "_more/numbers")})
        assert verify().status == status


def test_a_file_is_ordinary_python_and_leaves_nothing_behind(verify):
    body = """
        import dataclasses, os
        @dataclasses.dataclass
        class Point:
            x: "int"
        print("chatter")
        os.chdir("..")
    """
    write({"derivations/a.b.py": derivation(body) + TRUE, "derivations/c.py": derivation(name="c")})
    before = Path.cwd(), sys.path[:], sys.meta_path[:]
    run = verify("--json")
    assert names(run) == ["mine", "c"] and run.err == "chatter\n"
    assert (Path.cwd(), sys.path, sys.meta_path) == before


@pytest.mark.parametrize("options", [(), ("--why",), ("--json",)])
def test_control_characters_stay_text(verify, options):
    text = "\x1b[2J\r\x07\x9b\u202e"
    body = f"""
        d.title, s = {text!r}, Symbol({text!r}, real=True)
        d.assume({text + "!"!r}, s > 0)
        d.step("1", Abs(s), s)
        d.step({text!r}, s, 1)
    """
    write({"mine.py": derivation(body, text), "raises.py": f"raise ValueError({text!r})"})
    run, refusal = verify("mine.py", *options), verify("raises.py")
    assert (run.status, refusal.status) == (1, 2)
    for printed in run.out, refusal.err:
        assert printed.replace("\n", "").isprintable() and "[2J" in printed


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_an_output_without_greek(verify, monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw := io.BytesIO(), encoding))
    assert verify("least_squares").status == 0
    printed = raw.getvalue().decode(encoding)
    assert "theta" in printed and "Sum[i=1..N]" in printed and "OK: 1 derivation" in printed
    assert "\\" not in printed and "U+" not in printed
    assert max(map(len, printed.splitlines())) <= 100


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_a_closed_pipe_ends_quietly(verify, options):
    write({"mine.py": derivation()})
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "lossproof", "verify", "mine.py", *options]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_ctrl_c_while_a_file_runs(verify):
    write({"mine.py": derivation("import signal; signal.default_int_handler(2, None)")})
    assert verify("mine.py") == (130, "", "lossproof: interrupted\n")


@pytest.mark.parametrize(
    ("error", "status", "said"),
    [
        (KeyboardInterrupt(), 130, "interrupted"),
        (InternalError("a = b was proved, and yet"), 3, "a = b was proved, and yet"),
        (KeyError("lost"), 3, "KeyError: 'lost'"),
    ],
)
def test_a_check_that_does_not_finish(verify, monkeypatch, error, status, said):
    def stop(*_):
        raise error

    monkeypatch.setattr(verification, "_check", stop)
    run = verify("least_squares", "--json")
    assert (run.status, run.out) == (status, "")
    assert said in run.err and run.err.count("\n") <= 2
    assert ("a bug in lossproof" in run.err) == (status == 3)


def test_bad_usage(verify, capsys):
    with pytest.raises(SystemExit, match="2"):
        verify("--jason")
    assert "usage: lossproof verify" in capsys.readouterr().err
