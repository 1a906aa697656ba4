"""The audit's rates, on the cases of benchmarks/calibration.py, which measures them more finely.

Each bound is a binomial quantile. An audit that meets its targets fails a test here with
probability under 1e-7, so 3e-7 for the three.
"""

from scipy.stats import binom

from benchmarks.calibration import CLEAN, NOISES, simulate

SEED = 7


def within(failures, rate):
    failures = list(failures)
    return sum(failures) <= binom.isf(1e-7, len(failures), rate)


def test_at_most_one_clean_data_set_in_twenty_is_flagged():
    runs = [simulate(case, SEED, run) for case in CLEAN for run in range(12)]
    assert within((bool(each.violated) for each in runs), 0.05)
    control = [simulate("Laplace", SEED, run) for run in range(8)]
    assert not within((bool(each.violated) for each in control), 0.05)


def test_the_right_loss_and_a_floor_that_covers_nine_times_in_ten():
    runs = [
        (right, simulate(case, SEED, run))
        for case, (_, right) in NOISES.items()
        for run in range(3)
    ]
    assert within((each.loss not in right for right, each in runs), 0.1)
    assert not within(("least_squares" not in right for right, _ in runs), 0.1)  # never switching
    given = [each for _, each in runs if each.floor is not None]
    assert len(given) >= 15
    assert within((not each.covers() for each in given), 0.1)
    assert not within((not each.covers(times=2) for each in given), 0.1)
