"""Bad arguments, and the places that a check is called from."""

import subprocess
import sys

import numpy as np
import pytest

from lossproof import InputError, assert_loss_matches
from tests.lossproof.losscheck.losses import (
    RIGHT,
    categorical,
    check,
    failure,
    huber,
    squared,
    zeros,
)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        (
            "learned_variance",
            {},
            r"calls loss\(prediction, target, sigma\), but loss takes \(f, y\)",
        ),
        ("least_squares", {"like": np.zeros(3)}, "tuple of 2 example arguments"),
        ("least_squares", {"like": zeros((4, 3), 4)}, r"shapes \(4, 3\), \(4,\) do not fit"),
        ("cross_entropy", {"like": zeros(4, 4)}, r"takes prediction \(N, K\), target \(N\)"),
        ("least_squares", {"like": zeros(0, 0)}, "prediction is empty"),
        ("least_squares", {"like": zeros(1, 1)}, "one prediction"),
        ("least_squares", {"like": zeros(3, 3, dtype=complex)}, "real numbers, not complex128"),
        ("least_squares", {"like": zeros(3, 3), "lengths": [3]}, "like fixes the shapes"),
        ("least_squares", {"like": zeros((2, 2**20), (2, 2**20))}, "the limit is 4,000,000"),
        ("binary_cross_entropy", {"like": zeros(3, 3, dtype=int)}, "no int64 prediction"),
        ("least_squares", {"equation": "99"}, "has no equation '99' to compute; it has 1, "),
        ("least_squares", {"prediction": "g"}, "has no g; it has "),
        ("least_squares", {"lengths": [0]}, "whole numbers from 1"),
        ("least_squares", {"lengths": [1]}, "add a longer one"),
        ("least_squares", {"magnitudes": (1, 1)}, "0 < small < large"),
        ("huber", {"fixed": {"beta": 1}}, "no hyperparameter beta; it has delta"),
        ("quantile", {"fixed": {"tau": 1}}, r"tau must lie in \(0, 1\)"),
    ],
)
def test_bad_arguments_name_their_cause(name, options, words):
    with pytest.raises(InputError, match=words):
        check(squared, name, **options)


def test_arguments_of_the_wrong_kind_name_their_cause():
    with pytest.raises(TypeError, match="loss must be callable"):
        check(3.0)
    with pytest.raises(TypeError, match="derivation must be a bundled name"):
        assert_loss_matches(squared, 12)
    with pytest.raises(InputError, match="no such file, folder or bundled derivation"):
        assert_loss_matches(categorical, "crossentropy")


def test_an_error_in_the_call_has_no_frames_of_ours_below_the_check():
    with pytest.raises(InputError) as caught:
        check(squared, "huber", fixed={"delta": "one"})
    assert caught.traceback[-1].name == "assert_loss_matches"


def test_arguments_go_by_keyword_and_by_name():
    def keywords(*, output, labels, delta, reduce):
        return reduce(huber(delta)(output, labels))

    like = {"labels": np.zeros(4), "delta": 2.0, "output": np.zeros(4), "reduce": np.sqrt}
    assert check(keywords, "huber", like).hyperparameters == {"delta": 2}
    poisson = RIGHT["poisson"]
    assert check(lambda y_true, y_pred: poisson(y_pred, y_true), "poisson").relation == "factor"
    assert check(lambda *, rate, count: poisson(rate, count), "poisson").relation == "factor"


def test_a_required_hyperparameter_gets_a_value_that_shows_a_slip():
    assert check(lambda f, y, delta: huber(delta)(f, y), "huber").hyperparameters["delta"] != 1
    assert "it has δ = 1," in failure(lambda f, y, delta: huber(1)(f, y), "huber")


@pytest.mark.parametrize(
    "packed", [lambda u: (u, 1.0, "parts"), lambda u: {"loss": u}, lambda u: (u, {"mse": u})]
)
def test_the_loss_may_come_with_things_to_log(packed):
    assert check(lambda f, y: packed(squared(f, y))).factor == 2


SCRIPT = """
import zlib
import numpy as np
import lossproof

digest = 0
def loss(f, y):
    global digest
    digest = zlib.crc32(f.tobytes() + y.tobytes(), digest)
    return np.sum((f - y) ** 2)

lossproof.assert_loss_matches(loss, "least_squares")
print(digest)
"""


def test_a_script_gets_the_same_inputs_and_no_files_are_left(tmp_path, capsys):
    run = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    exec(SCRIPT, {})
    assert capsys.readouterr().out == run.stdout
    assert not run.stderr and not list(tmp_path.iterdir())
