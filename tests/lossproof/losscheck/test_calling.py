"""Bad arguments, and the places that a check is called from."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lossproof import InputError, assert_loss_matches
from tests.lossproof.losscheck.losses import absolute, categorical, check, failure, squared, zeros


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


@settings(max_examples=1)
@given(st.floats(0.5, 2))
def test_it_works_inside_a_property_test(factor):
    assert check(lambda f, y: factor * squared(f, y)).factor == pytest.approx(2 * factor, rel=1e-6)
    assert "absolute error" in failure(absolute)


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
