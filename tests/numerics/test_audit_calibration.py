"""The audit's rates, on the cases of benchmarks/calibration.py, which measures them more finely.

Each test demands evidence that the rate is met: so few failures that an audit which failed at just
the rate in the test's name would pass with probability under 5%. At the measured rates, which are
about a fifth of those or less, a change of seed would fail a test with probability under 3%.
"""

from scipy.stats import binom

from benchmarks.calibration import CLEAN, NOISES, simulate
from numerics.auditing.thresholds import Level

SEED = 7


def shows_rate_under(rate, failures):
    failures = list(failures)
    return binom.cdf(sum(failures), len(failures), rate) < 0.05


def test_the_rule_rejects_the_rate_itself():
    assert not shows_rate_under(0.05, (run % 20 == 0 for run in range(220)))


def test_the_error_budget_is_under_one_in_twenty():
    levels = {name: level for name, level in vars(Level).items() if name.isupper()}
    spent_twice = [level for name, level in levels.items() if "MEMORY" in name or "DRIFT" in name]
    assert sum(levels.values()) + sum(spent_twice) < 0.05


def test_under_one_clean_data_set_in_twenty_is_flagged():
    runs = [simulate(case, SEED, run) for case in CLEAN for run in range(20)]
    assert shows_rate_under(0.05, (bool(each.violated) for each in runs))


def test_the_right_loss_and_a_floor_that_covers_nine_times_in_ten():
    runs = [
        (right, simulate(case, SEED, run))
        for case, (_, right) in NOISES.items()
        for run in range(8)
    ]
    assert shows_rate_under(0.1, (each.loss not in right for right, each in runs))
    given = [each for _, each in runs if each.floor is not None]
    assert shows_rate_under(0.1, (not each.covers() for each in given))
    assert not shows_rate_under(0.1, (not each.covers(times=1.2) for each in given))
