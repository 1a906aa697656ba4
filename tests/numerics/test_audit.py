"""The audit on fixed data sets, one behaviour each. Its rates are in test_audit_calibration.py."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree
from statsmodels import datasets

from benchmarks.calibration import CASES, FAULTS, NOISES, TRUE_MEANS, autoregressive
from numerics import audit
from numerics.auditing import FindingStatus as Status
from numerics.auditing import neighbours
from numerics.auditing.noise import inefficiency

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def line(rng):
    x = rng.standard_normal((600, 2))
    return x, x @ [1, 2] + rng.standard_normal(600)


def violated(result):
    return {finding.number for finding in result.findings if finding.violated}


def statuses(result):
    return {finding.number: finding.status for finding in result.findings}


def test_each_assumption_has_one_line_with_evidence_and_an_equation(line):
    result = audit(*line)
    assert [finding.number for finding in result.findings] == list(range(1, 11))
    assert all(finding.evidence and finding.equation for finding in result.findings)
    assert result.ok and result.loss == "least_squares" and not result.overfit
    assert "prove" not in str(result).lower()
    assert {n for n, s in statuses(result).items() if s == Status.UNTESTABLE} == {1, 4, 8, 9, 10}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_breaks_its_own_assumptions_and_no_others(name, rng):
    make, broken = FAULTS[name]
    assert violated(make(rng).audit()) == broken


@pytest.mark.parametrize("name", NOISES)
def test_each_noise_gets_its_loss_and_the_gain_is_stated(name, rng):
    make, right = NOISES[name]
    result = make(rng).audit()
    assert result.loss in right
    assert result.ok == (name == "Gaussian")
    if result.loss != "least_squares":
        assert f"gains {result.gains[result.loss]:.3g} nats" in result.advice


def test_the_gain_is_the_divergence_from_the_best_gaussian(rng):
    x = rng.standard_normal(10_000)
    gain = audit(x, x + rng.laplace(size=10_000)).gains["absolute_error"]
    assert gain == pytest.approx(0.5 * np.log(np.pi / np.e), abs=0.025)


def test_a_yes_or_no_target_gets_cross_entropy(rng):
    x = rng.standard_normal(600)
    assert audit(x, rng.random(600) < 1 / (1 + np.exp(-2 * x))).loss == "binary_cross_entropy"


@pytest.mark.parametrize("freedom", [5, 10, 30])
def test_the_cost_of_student_t_noise_is_the_textbook_one(freedom, rng):
    exact = 6 / (freedom * (freedom + 1))
    assert inefficiency(rng.standard_t(freedom, 400_000)) == pytest.approx(exact, rel=0.25)


def test_a_tiny_departure_is_not_a_violation_however_significant(rng):
    x = rng.standard_normal(200_000)
    result = audit(x, x + 0.03 * x**2 + rng.standard_t(30, 200_000) * np.exp(0.03 * x))
    assert result.ok and result.loss == "least_squares"


def test_rare_gross_outliers_beyond_the_sample_are_seen(rng):
    x = rng.standard_normal(200_000)
    y = x + rng.standard_normal(200_000)
    y[:3] += [900, -700, 800]
    result = audit(x, y)
    assert violated(result) == {6} and result.loss == "student_t"


def test_a_jump_in_the_mean_is_not_taken_for_odd_noise(rng):
    x = rng.uniform(-2, 2, 2000)
    assert violated(audit(x, 30 * (x > 0.3) + rng.standard_normal(2000))) == {3}


def test_noise_is_not_judged_through_a_mean_that_cannot_be_followed(rng):
    x = rng.uniform(-2, 2, 1000)
    result = audit(x, 3 * np.sin(400 * x) + rng.standard_normal(1000))
    assert violated(result) == {3} and result.noise_floor is None
    assert {statuses(result)[n] for n in (5, 6, 7)} == {Status.UNTESTABLE}


@pytest.mark.parametrize(
    "spoil",
    [
        lambda truth, rng: truth + 0.5,
        lambda truth, rng: 0.7 * truth,
        lambda truth, rng: truth + 0.6 * rng.standard_normal(len(truth)),
        lambda truth, rng: 0 * truth,
    ],
    ids=["biased", "shrunk", "noisy", "constant"],
)
def test_bad_predictions_break_the_mean_alone(spoil, line, rng):
    x, y = line
    assert audit(x, y, x @ [1, 2]).ok
    assert violated(audit(x, y, spoil(x @ [1, 2], rng))) == {3}


def test_memorised_targets_are_overfitting(line):
    x, y = line
    result = audit(x, y, y)
    assert result.overfit and "Overfitting" in result.findings[2].evidence
    assert result.noise_floor == audit(x, y).noise_floor


def test_five_is_tested_only_together_with_seven(rng):
    multiplied = CASES["gamma factor, linear mean"](rng).audit()
    assert {5, 7} <= violated(multiplied)
    uneven = CASES["scale 0.2 + abs(x)"](rng).audit()
    assert violated(uneven) == {7} and statuses(uneven)[5] == Status.UNTESTABLE


class TestFloor:
    def test_ten_inputs_do_not_inflate_it(self, rng):
        low, high = CASES["2,000 rows, 10 inputs"](rng).audit().noise_floor
        assert 0.5 < low < 1 < high < 1.2

    def test_many_inputs_leave_it_unknown(self, rng):
        x = rng.standard_normal((500, 40))
        result = audit(x, x.sum(axis=1) + rng.standard_normal(500))
        assert result.noise_floor is None and "Cannot tell" in result.floor_evidence

    def test_copies_do_not_shrink_it(self, line):
        x, y = line
        low, high = audit(np.tile(x, (3, 1)), np.tile(y, 3)).noise_floor
        assert low < 1 < high

    def test_rounded_replicates_are_not_copies(self, rng):
        group = rng.integers(0, 3, 1000)
        result = audit(group, np.round(group + rng.standard_normal(1000), 1))
        assert result.ok and result.noise_floor[0] < 1 < result.noise_floor[1]

    @pytest.mark.parametrize("timed", [False, True])
    def test_autocorrelated_noise_leaves_it_unknown(self, timed, rng):
        t = np.arange(600.0)
        y = t / 100 + autoregressive(0.8)(rng, 600)
        assert audit(t, y, time=t if timed else None).noise_floor is None

    def test_data_without_noise(self, line):
        x, _ = line
        result = audit(x, 5 + x @ [1, 2])
        assert result.ok and result.noise_floor[0] == 0 and result.noise_floor[1] < 1e-10


@pytest.mark.parametrize(
    "name", ["Poisson", "Laplace", "500 rows, skewed, discrete and rare inputs", "every row twice"]
)
def test_row_order_column_order_and_units_change_nothing(name, rng):
    data = CASES[name](rng)
    time = rng.integers(0, 300, len(data.y))
    before = audit(data.x, data.y, time=time)
    order, units = rng.permutation(len(time)), np.array([1e-7, -3, 1e9])[: data.x.shape[1]]
    x = ((data.x + 40) * units)[order, ::-1]
    after = audit(x, data.y[order] * 1e-5, time=1.7e9 + 60 * time[order])
    assert statuses(after) == statuses(before) and after.loss == before.loss
    assert np.array(after.noise_floor) == pytest.approx(np.array(before.noise_floor) * 1e-10)
    assert after.gains == pytest.approx(before.gains, abs=1e-4)


def test_the_targets_origin_changes_no_verdict_on_additive_noise(rng):
    x = rng.uniform(0, 3, 1000)
    y = 2 * x + (0.2 + x) * rng.standard_normal(1000)
    assert statuses(audit(x, 1.8 * y + 273)) == statuses(audit(x, y))


def test_row_order_counts_only_as_time(rng):
    x = rng.standard_normal(600)
    y = x + autoregressive(0.7)(rng, 600)
    assert audit(x, y).ok
    order = rng.permutation(600)
    days = pd.Series(pd.date_range("2024-01-01", periods=600, tz="Europe/Paris")[order])
    assert violated(audit(x[order], y[order], time=days)) == {1, 7}


def test_noise_that_grows_over_time(line):
    x, y = line
    grown = x @ [1, 2] + (y - x @ [1, 2]) * np.linspace(0.5, 2, 600)
    assert {1, 7} <= violated(audit(x, grown, time=np.arange(600)))


class TestTestSet:
    def test_more_of_the_same_passes(self, line):
        x, y = line
        result = audit(x[:300], y[:300], test=(x[300:], y[300:], None, np.arange(300)))
        assert {statuses(result)[n] for n in (8, 9, 10)} == {Status.NO_DEPARTURE}
        assert result.test_mse == pytest.approx(1, abs=0.3)

    def test_training_rows_that_leak_into_it(self, line):
        x, y = line
        assert violated(audit(x[:400], y[:400], test=(x[300:], y[300:]))) == {8}

    def test_a_shifted_range_is_not_a_change_of_noise(self, rng):
        x, far = rng.uniform(-6, 6, 2000), rng.uniform(0, 12, 1000)
        y, far_y = (np.sin(each) + 0.3 * rng.standard_normal(len(each)) for each in (x, far))
        assert violated(audit(x, y, np.sin(x), test=(far, far_y))) == {9}

    def test_inputs_that_become_correlated(self, line, rng):
        x = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 600)
        assert violated(audit(*line, test=(x, x @ [1, 2] + rng.standard_normal(600)))) == {9}

    def test_columns_are_matched_by_name(self, line):
        frame = pd.DataFrame(line[0] * [1, 50], columns=["a", "b"])
        y = line[1]
        assert audit(frame[:300], y[:300], test=(frame[300:][["b", "a"]], y[300:])).ok


class TestRealData:
    def test_engel_has_unequal_variance_whatever_the_order_of_its_file(self):
        engel = datasets.engel.load_pandas().data
        result = audit(engel[["income"]], engel.foodexp)
        assert "variance is unequal" in result.findings[6].evidence
        assert violated(result) == {5, 7} and "autocorrelated" not in str(result)

    @pytest.mark.parametrize("timed", [False, True])
    def test_carbon_dioxide_has_a_wrong_linear_mean(self, timed):
        co2 = datasets.co2.load_pandas().data.dropna()
        assert 3 in violated(audit(co2.index, co2.co2, time=co2.index if timed else None))

    def test_a_coarse_survey_has_equal_rows_but_no_copies(self):
        survey = datasets.fair.load_pandas()
        assert 1 not in violated(audit(survey.exog[::3], survey.endog[::3]))

    def test_sunspots_are_autocorrelated(self):
        sun = datasets.sunspots.load_pandas().data
        result = audit(sun.YEAR, sun.SUNACTIVITY, time=sun.YEAR)
        assert violated(result) == {1, 7} and "autocorrelated" in result.findings[6].evidence


@pytest.mark.parametrize("rows", [2, 5, 11, 12, 25])
def test_few_rows_are_too_little_data(rows, line):
    x, y = line
    result = audit(x[:rows], y[:rows], time=np.arange(rows), test=(x[-rows:], y[-rows:]))
    assert {statuses(result)[n] for n in (1, 3, 5, 6, 7, 9, 10)} == {Status.TOO_LITTLE_DATA}
    assert result.noise_floor is None


def test_constant_and_repeated_inputs_do_no_harm_and_nothing_is_modified(line):
    x, y = line
    padded = np.column_stack([x, np.full(600, 0.1), x[:, 0]])
    padded.flags.writeable = y.flags.writeable = False
    assert statuses(audit(padded, y)) == statuses(audit(x, y))


X, Y = np.arange(20.0), np.arange(20.0) % 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": Y[:5]}, r"y has shape \(5,\)"),
        ({"y": np.where(X == 3, np.nan, Y)}, "y is NaN at row 3"),
        ({"x": np.where(X == 4, np.inf, X)}, "x is infinite .* row 4"),
        ({"y": np.ma.masked_equal(X, 6)}, "y is masked at row 6"),
        ({"x": pd.DataFrame({"town": ["a"] * 20})}, "town"),
        ({"x": np.zeros((20, 2, 2))}, r"\(20, 2, 2\)"),
        ({"x": [], "y": []}, "x is empty"),
        ({"x": np.zeros((20, 1001))}, "at most 1000"),
        ({"y": np.ones(20)}, "y is 1 in every row"),
        ({"y": Y * 1e200}, "rescale"),
        ({"time": np.ones(20)}, "time is the same"),
        ({"group": [1, 2]}, r"group has shape \(2,\)"),
        ({"group": ["a", None] * 10}, "group is missing at row 1"),
        ({"group": ["a"] * 20}, "group is the same"),
        ({"prediction": np.zeros((20, 2))}, "prediction has shape"),
        ({"test": X}, r"test must be \(x, y\)"),
        ({"test": (np.zeros((20, 2)), Y)}, "test x has 2 columns"),
        ({"test": (X, Y, Y)}, "training set has none"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        audit(**{"x": X, "y": Y} | arguments)


def rippled(rng, rows):
    """A mean that turns over between one row and its neighbours."""
    x = rng.standard_normal((rows, 8))
    mean = x[:, 0] + np.sin(3 * x.sum(axis=1))
    return x, mean + 0.5 * rng.standard_normal(rows), mean


def test_a_true_model_that_knows_fine_structure_is_not_called_overfitted(rng):
    x, y, mean = rippled(rng, 2000)
    assert audit(x, y).noise_floor[0] > 0.25  # the structure is hidden from the audit
    result = audit(x, y, mean)
    assert result.ok and not result.overfit and result.noise_floor is None
    assert statuses(result)[3] == Status.UNTESTABLE
    assert audit(x, y, (mean + y) / 2).overfit


def test_a_test_set_settles_whether_predictions_below_the_floor_are_overfitted(rng):
    training, (x, y, mean) = rippled(rng, 2000), rippled(rng, 500)
    held_up = audit(*training, test=(x, y, mean))
    assert not held_up.overfit and "on the test set too" in held_up.floor_evidence
    assert audit(*training, test=(x, y, x[:, 0])).overfit


def test_averaging_a_few_rows_is_overfitting(line):
    x, y = line
    nearest = KDTree(x).query(x, 2)[1]
    assert audit(x, y, y[nearest].mean(axis=1)).overfit
    leaves = np.argsort(x @ [1, 2]).reshape(-1, 2)
    by_leaf = np.empty(len(y))
    by_leaf[leaves] = y[leaves].mean(axis=1, keepdims=True)
    assert audit(x, y, by_leaf).overfit


@pytest.mark.parametrize("levels", [2, 1000])
def test_a_target_far_from_zero_does_not_make_additive_noise_look_multiplied(levels, rng):
    x = rng.integers(0, levels, 2000) / levels
    result = audit(x, 1000 + 2 * x + rng.laplace(size=2000))
    assert result.loss == "absolute_error"
    assert result.gains["log_squared_error"] < 0.01 > result.gains["gamma_deviance"]


def test_rounding_the_target_of_discrete_inputs_is_no_departure(rng):
    x = rng.integers(0, 2, (4000, 2))
    y = np.round(x @ [0.7, 1.6] + rng.standard_normal(4000))
    assert audit(x[:3000], y[:3000], test=(x[3000:], y[3000:])).ok
    skewed = np.round(x @ [0.7, 1.6] + rng.exponential(size=4000))
    assert violated(audit(x, skewed)) == {6}


def test_a_long_memory_around_a_trend_is_not_a_curved_mean(rng):
    t = np.arange(2000)
    assert violated(audit(t, t / 400 + autoregressive(0.95)(rng, 2000), time=t)) == {1, 7}
    waves = 2 * np.sin(t / 150) + autoregressive(0.5)(rng, 2000)
    assert violated(audit(t, waves, time=t)) == {1, 3, 7}


def test_neighbours_by_matrix_product_begin_with_the_nearest(rng):
    places = rng.standard_normal((303, 9))
    distances, nearest = neighbours._nearest_of_each_part(places, 5)
    expected = KDTree(places).query(places, 6)
    assert np.array_equal(nearest[:, 0], expected[1][:, 1])
    assert np.allclose(distances, np.linalg.norm(places[nearest] - places[:, None], axis=2))
    assert expected[0][:, 1:].mean() <= distances.mean() < 1.1 * expected[0][:, 1:].mean()


def test_rings_in_many_inputs_are_a_mean_and_not_noise(rng):
    x = rng.standard_normal((2000, 10))
    result = audit(x, 2 * np.sin(2 * np.linalg.norm(x, axis=1)) + rng.standard_normal(2000))
    assert violated(result) == {3}
    assert result.noise_floor[0] < 1 < result.noise_floor[1]


@pytest.mark.parametrize("name", TRUE_MEANS)
def test_the_true_mean_is_not_faulted_whatever_the_noise(name, rng):
    assert violated(TRUE_MEANS[name](rng).audit()) <= {5, 6, 7}


def test_wrong_probabilities_of_rare_events_are_faulted(rng):
    data = TRUE_MEANS["rare events, with true predictions"](rng)
    assert 3 in violated(audit(data.x, data.y, data.options["prediction"] + 0.08))


def test_every_violation_has_a_plot(rng):
    for name in [*FAULTS, "Laplace", "Poisson"]:
        assert all(each.plots for each in CASES[name](rng).audit().findings if each.violated)


def test_a_plot_is_against_the_guilty_input(rng):
    a, b = rng.standard_normal((2, 800))
    result = audit({"a": a, "b": b}, 3 * b + a**2 + np.exp(b * b / 4) * rng.standard_normal(800))
    assert [result.findings[n - 1].plots[0].x_label for n in (3, 7)] == ["a", "b"]


class TestOverfittingOnATestSet:
    def test_it_counts_without_a_floor(self, rng):
        x = rng.standard_normal((400, 30))
        y = x[:, 0] + rng.standard_normal(400)
        kept_noise = np.where(np.arange(400) < 200, (x[:, 0] + y) / 2, x[:, 0])
        result = audit(x[:200], y[:200], kept_noise[:200], test=(x[200:], y[200:], x[200:, 0]))
        assert result.noise_floor is None and result.overfit and 3 in violated(result)

    def test_a_noisier_test_set_is_not_overfitting(self, rng):
        x = rng.standard_normal(2000)
        y = x + np.repeat([1, 2], 1000) * rng.standard_normal(2000)
        result = audit(x[:1000], y[:1000], x[:1000], test=(x[1000:], y[1000:], x[1000:]))
        assert not result.overfit and violated(result) == {10}


class TestGroups:
    def test_named_groups_give_the_floor_for_a_new_group(self, rng):
        low, high = CASES["150 named groups"](rng).audit().noise_floor
        assert low < 1.25 < high

    def test_an_identifier_among_the_inputs_is_no_curve(self, rng):
        patient, x = np.repeat(np.arange(40), 20), rng.standard_normal(800)
        y = x + rng.standard_normal(40)[patient] + 0.4 * rng.standard_normal(800)
        result = audit({"patient": patient, "x": x}, y)
        assert violated(result) == {1, 7} and result.noise_floor is None
        assert "one value of patient" in result.findings[0].evidence

    def test_rows_that_share_coarse_inputs(self, rng):
        patient = np.repeat(np.arange(50), 12)
        x = rng.integers(0, 8, (50, 3))[patient]
        noise = rng.standard_normal(50)[patient] + 0.5 * rng.standard_normal(600)
        result = audit(x, x.sum(axis=1) + noise)
        assert violated(result) == {1, 7} and result.noise_floor is None

    def test_a_crossed_design_is_no_grouping(self, rng):
        a, b = np.arange(800) % 4, np.arange(800) // 4 % 5
        y = rng.standard_normal((4, 5))[a, b] + 0.5 * rng.standard_normal(800)
        assert violated(audit({"a": a, "b": b}, y)) == {3}

    def test_a_curve_in_a_replicated_input_is_no_grouping(self, rng):
        hour = np.arange(960) % 24
        result = audit(hour, np.sin(hour * np.pi / 12) + 0.5 * rng.standard_normal(960))
        assert violated(result) == {3} and result.noise_floor[0] < 0.25 < result.noise_floor[1]

    def test_a_curve_is_still_found_among_groups(self, rng):
        data = CASES["150 named groups"](rng)
        labels = pd.Series(data.options["group"]).map("site {}".format)
        assert violated(audit(data.x, data.y + data.x[:, 0] ** 2, group=labels)) == {1, 3, 7}


class TestRowsAreNamed:
    @pytest.mark.parametrize("value", [-999, 170])
    def test_a_mistyped_input(self, value, line):
        x, y = line
        x[[41, 500], 1] = value
        result = audit(x, y)
        assert violated(result) == {1} and set(result.findings[0].rows) == {41, 500}
        assert "row 41" in str(result)

    def test_a_far_row_on_the_line_is_no_fault(self, line):
        x, y = line
        x[41, 0], y[41] = x[41, 0] + 500, y[41] + 500
        assert audit(x, y).ok

    def test_a_mistyped_target(self, line):
        x, y = line
        y[77] = 400
        result = audit(x, y)
        assert violated(result) == {6} and result.findings[5].rows == (77,)

    def test_copies(self, line):
        again = np.r_[0:600, 0:50]
        assert audit(line[0][again], line[1][again]).findings[0].rows == tuple(range(600, 650))


def test_sparse_rows_with_no_visible_relation_cannot_tell(rng):
    x = rng.uniform(-2, 2, (2000, 10))
    mean = np.sin(2 * x.sum(axis=1))
    result = audit(x, mean + 0.5 * rng.standard_normal(2000))
    assert result.noise_floor is None and statuses(result)[2] == Status.TOO_LITTLE_DATA


def test_true_predictions_with_tiny_errors_are_not_called_memorised(rng):
    x, _, mean = rippled(rng, 2000)
    result = audit(x, mean + 0.01 * rng.standard_normal(2000), mean)
    assert not result.overfit and result.noise_floor is None


def test_an_audit_prints_to_a_windows_console(rng):
    for name in "Student-t(3)", "amounts, 78% of them zero", "scale exp(0.3x)":
        text = str(CASES[name](rng).audit())
        assert text.encode("cp1252").decode("cp1252") == text
