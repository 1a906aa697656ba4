import json
import subprocess
import sys

import pytest

from lossproof.cli import main, sine
from numerics.sine import run_experiment


@pytest.fixture(scope="module")
def recording():
    return run_experiment(seed=1, training_points=512)


@pytest.fixture
def small_run(monkeypatch, recording):
    """Replay one small run, for the tests that are about the command's output."""

    def replay(*, seed, on_epoch):
        for epoch in recording.history if on_epoch else ():
            on_epoch(epoch)
        return recording

    monkeypatch.setattr(sine, "run_experiment", replay)


def test_the_json_has_the_runs_figures(small_run, recording, capsys):
    """tests/examples/test_sine.py holds the full-size run to the post's figures."""
    assert main(["sine", "--seed", "1", "--json"]) == 0
    out, err = capsys.readouterr()
    result = json.loads(out)

    assert err == ""
    assert result["seed"] == recording.seed == 1 and len(result["history"]) == 100
    assert result["noise_loss"] == recording.noise_loss
    assert result["sgd"]["reconstruction_mse"] == result["history"][-1]["reconstruction_mse"]
    for name in "sgd", "least_squares":
        keys = "validation_loss", "reconstruction_mse", "shifted_mse", "seconds"
        assert result[name] == {key: getattr(getattr(recording, name), key) for key in keys}


def test_a_terminal_sees_progress_and_then_a_table(small_run, monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(["sine"]) == 0
    out, err = capsys.readouterr()

    assert "epoch 51/100  rate 0.0003" in err and err.endswith("\r\x1b[K")
    assert "SGD, ReLU 1-50-50-1" in out and "least squares, tanh" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(("name", "mark"), [("run.PNG", b"\x89PNG"), ("run.svg", b"<?xml")])
def test_a_plot_is_written_and_leaves_the_json_clean(small_run, tmp_path, capsys, name, mark):
    assert main(["sine", "--json", "--plot", str(tmp_path / name)]) == 0
    assert (tmp_path / name).read_bytes().startswith(mark)
    assert "sgd" in json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--seed", "-1"], "--seed must be 0 or more, not -1"),
        (["--plot", "run"], "must end in .png"),
        (["--plot", "run.txt"], "must end in .png"),
        (["--plot", "missing/run.png"], "there is no folder missing"),
    ],
)
def test_bad_usage_is_refused_before_the_run(monkeypatch, tmp_path, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(sine, "run_experiment")
    assert main(["sine", *words]) == 2
    assert cause in capsys.readouterr().err


def test_without_matplotlib_a_plot_says_what_to_install(tmp_path):
    program = """
import sys
from lossproof.cli import main

class Absent:
    def find_spec(name, *_):
        if name == "matplotlib":
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, Absent)
sys.exit(main(["sine", "--plot", "run.png"]))
"""
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 2 and done.stdout == ""
    assert "`report` extra" in done.stderr
