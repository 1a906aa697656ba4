import html
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from lossproof.cli import main
from lossproof.report import citing, origin
from tests.lossproof.report.sources import GOOD, HEADER

ROOT = Path(__file__).parents[3]


def commands(run, program):
    found = re.findall(rf'<code class="copy[^"]*">({program} [^<]*)<', run.page.read_text("utf-8"))
    return [shlex.split(html.unescape(command)) for command in found]


def test_a_derivation_that_holds_exits_0(report):
    run = report({"good.py": GOOD}, "good.py")
    page = run.page.read_text("utf-8")
    assert run.status == 0
    assert 'id="good-1"' in page and "Every step holds" in page
    assert str(run.folder) not in page


def test_a_failed_step_exits_1_and_the_page_is_still_written(users):
    assert users.status == 1
    assert "(2 root) is refuted" in users.output
    assert users.page.is_file()


def test_a_failed_example_exits_1(bundled):
    assert "OK: 2 derivations" in bundled.output
    assert "test_kinds.py::test_fails_once failed" in bundled.output
    assert bundled.status == 1


def test_a_users_report_has_no_extras_and_their_tests_are_not_run(users):
    page = users.page.read_text("utf-8")
    assert 'id="examples"' not in page and 'id="figures"' not in page
    assert not (users.folder / "ran").exists()


def test_a_helper_is_shown_once(bundled):
    assert bundled.page.read_text("utf-8").count("SHARED_BY_ALL") == 1


def test_bad_input_exits_2_and_writes_nothing(report):
    run = report({}, "absent.py")
    assert run.status == 2 and "absent.py" in run.output
    assert not run.page.parent.exists()


@pytest.mark.parametrize("name", ["site", "site/index.html", "site/index_files/good.tex"])
def test_a_users_file_is_never_overwritten(report, name):
    run = report({"good.py": GOOD, name: "mine"}, "good.py")
    assert run.status == 2 and name in run.output.replace(os.sep, "/")
    assert (run.folder / name).read_text() == "mine"


def test_a_second_run_replaces_its_own_files_and_no_other(report):
    first = report({"good.py": GOOD, "site/notes.txt": "mine"}, "good.py")
    shutil.copy(first.extras / "good.tex", first.extras / "edited.tex")
    run = report({"good.py": GOOD.replace('"good"', '"better"')}, "good.py")
    assert 'id="better-1"' in run.page.read_text("utf-8")
    assert {file.name for file in run.extras.glob("*.tex")} == {"better.tex", "edited.tex"}
    assert (run.folder / "site/notes.txt").read_text() == "mine"


def test_a_swapped_line_and_one_without_its_source_are_shown_in_full(report):
    source = GOOD + (
        'e = Derivation("swapped"); e.borrow(d, through=1, swap={b: q})\n'
        'f = Derivation("alone"); f.borrow(load("remarks"), through="error")\n'
    )
    page = report({"all.py": source}, "all.py").page.read_text("utf-8")
    assert '<div class="step proved" id="swapped-1">' in page
    assert '<div class="step proved" id="alone-error">' in page


def test_the_deepest_expression_that_can_be_checked_can_be_shown(report):
    source = HEADER + (
        'f, u = Function("f", real=True), a\n'
        "for _ in range(32): u = 1 + 2*f(u)\n"
        'd = Derivation("deep"); d.step(1, (u + 1)*b, u*b + b)\n'
    )
    assert report({"deep.py": source}, "deep.py").page.is_file()


def test_the_commands_on_the_page_rerun_what_they_stand_beside(users, monkeypatch, capsys):
    monkeypatch.chdir(users.folder)
    verify = commands(users, "lossproof")[0]
    assert verify == ["lossproof", "verify", "derivations/it's $HOME.py"]
    assert main(verify[1:]) == 1 and "is refuted" in capsys.readouterr().out

    ids = [id for _, id in commands(users, "pytest")]
    rerun = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "lossproof.plugin", "-q", *ids],
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert "2 failed, 1 passed" in rerun.stdout


def test_a_derivation_made_by_a_helper_is_rerun_through_the_paths_given(report):
    helper = HEADER + 'def make():\n    d = Derivation("made")\n    d.step(1, a*(b + 1), a*b + a)\n'
    run = report({"_maker.py": helper, "made.py": "from _maker import make\nmake()"}, "made.py")
    assert {tuple(words) for words in commands(run, "lossproof")} == {
        ("lossproof", "verify", "made.py")
    }


@pytest.mark.parametrize("module", ["jinja2", "ziamath"])
def test_without_the_extra_the_command_says_what_to_install(module, tmp_path):
    script = f"import sys; sys.modules[{module!r}] = None; from lossproof.cli import main; "
    script += "sys.exit(main(['report', '--out', 'site']))"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 2 and "pip install '.[report]'" in done.stderr


@pytest.mark.skipif(not shutil.which("git"), reason="there is no git on PATH")
def test_a_commit_is_given_only_for_a_tracked_file_and_changes_are_owned_up_to(tmp_path):
    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", *identity, *words], cwd=tmp_path, text=True).strip()

    tracked, untracked = tmp_path / "a.py", tmp_path / "b.py"
    tracked.touch(), untracked.touch()
    git("init", "-q"), git("add", "a.py"), git("commit", "-qm", "first", "--no-gpg-sign")
    assert origin.commit_of(tracked) == (git("rev-parse", "HEAD"), False)
    assert origin.commit_of(untracked) is None
    tracked.write_text("changed")
    assert str(origin.commit_of(tracked)).endswith("with uncommitted changes")


def test_the_citation_file_is_up_to_date():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert (ROOT / "CITATION.cff").read_text("utf-8") == citing.citation_file()
    assert f"version: {project['version']}\n" in citing.citation_file()


def test_a_derivation_that_a_user_adds_to_a_clone_is_not_credited_to_us(report):
    files = {"pyproject.toml": '[project]\nname = "lossproof"\n', "derivations/good.py": GOOD}
    files["derivations/huber.py"] = GOOD.replace('"good"', '"huber"')
    run = report(files, "derivations")
    _, good, huber = (run.extras / "references.bib").read_text("utf-8").split("\n\n")
    assert citing.AUTHORS in huber and citing.AUTHORS not in good
    assert ["lossproof", "verify", "derivations/good.py"] in commands(run, "lossproof")


def test_a_rerun_command_checks_the_file_that_the_page_shows(report, monkeypatch, capsys):
    files = {
        "remarks/notes.txt": "a folder with a bundled name",
        "derivations/remarks.py": GOOD,
        "more.py": 'from .huber import d, delta\nd.step("more", delta, 2*delta)',
    }
    run = report(files, "lossproof.catalogue.remarks", "more.py")
    assert citing.AUTHORS not in (run.extras / "references.bib").read_text("utf-8").split("@")[-1]
    assert {words[1].partition("::")[0] for words in commands(run, "pytest")} == {"more.py"}
    monkeypatch.chdir(run.folder)
    reruns = dict.fromkeys(tuple(words[1:]) for words in commands(run, "lossproof"))
    assert [main(words) for words in reruns] == [0, 1]
    out = capsys.readouterr().out
    assert out.startswith("remarks") and "more is refuted" in out


def test_a_caveat_is_shown_and_a_counterexample_is_in_the_formulas_notation(report):
    source = HEADER + (
        'd, theta = Derivation("mine"), IndexedBase("theta", real=True)\n'
        "d.step(1, a + a, 2*a)\nd.step(2, theta[1], theta[1]**2)\n"
    )
    page = report({"mine.py": source}, "mine.py").page.read_text("utf-8")
    assert "Note: SymPy had already" in page and "Uses no assumption" not in page
    assert "θ₁ = " in page
