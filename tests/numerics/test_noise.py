import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from numerics.noise import chi_square_bounds, mse, mse_bounds, variance_interval


def test_mse_does_not_wrap_overflow_or_broadcast_a_column():
    assert mse(np.uint8([10, 200]), np.uint8([30, 170])) == 650
    assert mse(np.full(100, 1e154), np.zeros(100)) == pytest.approx(1e308)
    assert mse([[1], [2], [3]], [1, 2, 3]) == mse([1, 2, 3], [[1], [2], [3]]) == 0


def test_mse_of_batches_constants_and_weights():
    assert mse([[0, 0], [1, 3]], [1, 3]).tolist() == [5, 0]
    assert mse(2, [1, 3]) == 1
    assert mse([0, 0], [1, 3], weights=[3, 1]) == pytest.approx(3)


@pytest.mark.parametrize(
    ("prediction", "target", "message"),
    [([1, 2], [1, 2, 3], "has 3 rows"), ([], [], "empty"), ([1, np.nan], [1, 2], "NaN at row 1")],
)
def test_mse_refuses(prediction, target, message):
    with pytest.raises(ValueError, match=message):
        mse(prediction, target)


@pytest.mark.parametrize("degrees", [1, 30, 10**4])
def test_each_tail_holds_half_the_false_alarms(degrees):
    low, high = chi_square_bounds(degrees, false_alarm=1e-12)
    assert_allclose([stats.chi2.cdf(low, degrees), stats.chi2.sf(high, degrees)], 5e-13, rtol=1e-9)


@pytest.mark.parametrize("degrees", [4e5, 5e5, 1e8, 1e10])
def test_the_tails_at_many_degrees_match_quadrature(degrees):
    low, high = chi_square_bounds(degrees, false_alarm=1e-9)
    with mpmath.workdps(25):
        shape, reach = mpmath.mpf(degrees) / 2, 5 * degrees**0.5

        def density(t):
            return mpmath.exp((shape - 1) * mpmath.log(t / 2) - t / 2 - mpmath.loggamma(shape)) / 2

        tails = [
            mpmath.quad(density, span)
            for span in ([low - 2 * reach, low], [high, high + 2 * reach])
        ]
    assert_allclose(np.array(tails, float), 5e-10, rtol=1e-9)


def test_the_interval_for_the_variance_inverts_the_bounds():
    low, high = mse_bounds(3, 50, rank=4, false_alarm=0.01)
    assert variance_interval(50 * low, 46, false_alarm=0.01)[1] == pytest.approx(9)
    assert variance_interval(50 * high, 46, false_alarm=0.01)[0] == pytest.approx(9)


def test_bounds_need_a_degree_of_freedom():
    with pytest.raises(ValueError, match="degrees of freedom"):
        mse_bounds(1, 3, rank=3, false_alarm=0.01)
