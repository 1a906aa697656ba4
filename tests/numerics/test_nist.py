"""The accuracy claims on NIST's reference problems, where those are at hand."""

import numpy as np
import pytest

from benchmarks import accuracy

strd = accuracy.load_reader()
pytestmark = [
    pytest.mark.skipif(strd is None, reason=f"no NIST reference problems in {accuracy.NIST}"),
    pytest.mark.filterwarnings("ignore"),  # the peers' own
]


def test_linear():
    rows = accuracy.linear_scores(strd).values()
    assert np.mean([row["fit_linear"] for row in rows]) >= 13.5
    assert all(row["stderr: fit_linear"] >= row["stderr: statsmodels' best"] - 0.5 for row in rows)


def test_nonlinear():
    rows = accuracy.nonlinear_scores(strd).values()
    for column in ("fit_curve, Model", "fit_curve, differences"):
        digits = np.array([row[column] for row in rows])
        assert np.sum(digits >= 6) == 54
        assert np.sum(digits >= 8) >= 50
