"""What assumptions are taken to say, and assumptions that would leave nothing to prove."""

import pytest
from sympy import Abs, Eq, Function, Idx, Implies, IndexedBase, Integer, Ne, Sum, floor, log, sqrt

from lossproof import (
    Covariance,
    Derivation,
    Expectation,
    ForAll,
    InputError,
    Random,
    Variance,
    prove,
    verify,
)
from lossproof.checking.indices import readings
from lossproof.checking.steps import check
from lossproof.language import Statement
from tests.lossproof.checking.symbols import K, N, a, b, classes, g, i, j, k, n, q, rows, t, x, y

counts = IndexedBase("c", integer=True, positive=True)
total = Sum(x[j], classes)


@pytest.mark.parametrize(
    ("given", "forced"),
    [
        ([Eq(y[k], 1), Eq(Sum(y[j], classes), 1)], "K = 1"),
        ([Eq(2 * y[i], 1), Eq(Sum(y[j], classes), 1)], "K = 2"),
        ([Eq(y[k], 1), Sum(counts[j], classes) < 2], "K = 1"),
    ],
)
def test_a_length_that_is_forced_in_silence_proves_nothing(given, forced):
    verdict = prove(Sum(x[j] * y[j], classes), y[1] * total, given)
    assert verdict.status == "unknown" and forced in verdict.reason


@pytest.mark.parametrize("given", [[Eq(K, 2)], [K > 1, K < 3], [Eq(K, N), Eq(N, 2)]], ids=str)
def test_a_length_may_be_said_outright(given):
    assert prove(total, x[1] + x[2], given).status == "proved"


def test_uniform_weights_leave_the_length_free():
    given = [Eq(y[k], 1 / K), Eq(Sum(y[j], classes), 1)]
    assert prove(Sum(x[j] * y[j], classes), total / K, given).status == "proved"


def test_for_all_makes_any_index_general():
    claim = Abs(x[1]), x[1]
    assert prove(*claim, x[n] > 0).status == "refuted"
    assert prove(*claim, ForAll(n, x[n] > 0)).uses == (ForAll(n, x[n] > 0),)


def test_for_all_can_be_narrowed():
    inside = ForAll(n, Implies((n >= 1) & (n <= N), x[n] > 0))
    assert prove(Sum(Abs(x[i]), rows), Sum(x[i], rows), inside).status == "proved"
    assert prove(Abs(x[0]), x[0], inside).status == "refuted"


def test_for_all_runs_over_real_numbers():
    claim = log(g(a + b) ** 2), 2 * log(g(a + b))
    assert prove(*claim, ForAll(t, g(t) > 0)).status == "proved"
    assert "ForAll(t" in prove(*claim, g(t) > 0).reason
    assert prove(*claim, ForAll(q, g(q) > 0)).status != "proved"


def test_a_for_all_that_cannot_hold_proves_nothing():
    assert prove(Abs(a), a, [ForAll(t, t < a), a > 0]).status == "unknown"
    bounded = Function("s", positive=True)
    assert prove(Abs(a), a, [ForAll(t, bounded(t) < t), a > 0]).status == "unknown"


def test_every_prefix_of_a_derivation_keeps_its_verdicts():
    lines = [
        lambda d: d.assume("positive", x[n] > 0),
        lambda d: d.assume("bound", i <= N),
        lambda d: d.step("first", Abs(x[1]), x[1]),
        lambda d: d.step("rows", Sum(2 * y[i], rows), 2 * Sum(y[i], rows)),
        lambda d: d.step("all", Sum(Abs(x[n]), (n, 1, N)), Sum(x[n], (n, 1, N))),
        lambda d: d.step("free", Abs(N - i), N - i),
    ]
    d, seen = Derivation("growing"), []
    for number, add in enumerate(lines):
        add(d)
        if number >= 2:
            seen.append([step.status for step in verify(d).steps[2:]])
    assert seen == [["refuted", "proved", "proved", "proved"][:count] for count in (1, 2, 3, 4)]
    assert "only from all on" in verify(d)["positive"].reason


@pytest.mark.parametrize("condition", [a != b, a == b])
def test_pythons_own_comparisons_are_refused(condition):
    for use in (lambda: prove(a, a, [condition]), lambda: ForAll(a, condition)):
        with pytest.raises(TypeError, match="Ne"):
            use()


def test_an_integer_declaration_is_shown_when_it_is_used():
    assert prove(floor(a + n, evaluate=False), floor(a) + n).declarations == ("n ∈ ℤ",)
    assert prove(n >= 1, [n > 0]).declarations == ("n ∈ ℤ",)
    assert prove((n + 1) ** 2, n**2 + 2 * n + 1).declarations == ()


def test_an_idx_is_an_index_over_its_range():
    m = Idx("m", (1, N))
    assert prove(Sum(Abs(x[m]), m), Sum(x[m], m), x[m] > 0).status == "proved"
    assert prove(Abs(x[0]), x[0], x[m] > 0).status == "refuted"
    d = Derivation("entry")
    d.assume("positive", x[m] > 0)
    d.step("1", Abs(x[m]), x[m])
    assert verify(d).ok


def test_one_relation_is_a_step():
    assert prove(Eq((a + b) ** 2, a**2 + 2 * a * b + b**2)).status == "proved"
    assert prove(a <= a**2).status == "refuted"
    assert prove(a <= a**2, [a >= 1]).status == "proved"
    assert "sides are lost" in prove(Eq(a, a)).reason


def test_a_chain_knows_its_direction():
    d = Derivation("chain")
    d.step("1", 2 * a * b, a**2 + b**2, relation="<=")
    d.then("2", (a + b) ** 2 - 2 * a * b)
    d.then("3", a**2 + b**2 + 1, relation="<")
    assert verify(d).ok
    with pytest.raises(InputError, match="nothing follows"):
        d.then("4", a**2, relation=">")


def where_defined(lhs, rhs, *given):
    return check(Statement(lhs, "==", rhs, tuple(readings(given, (lhs, rhs)))), defined=True)


def test_being_defined_can_be_granted_and_is_then_listed():
    verdict = where_defined(Sum(log(x[i] * q), rows), Sum(log(x[i]), rows) + N * log(q))
    assert verdict.status == "proved" and "xᵢ > 0" in verdict.granted
    assert where_defined(log(a * b), log(a) * log(b)).status == "refuted"
    assert where_defined(sqrt(a**2), a).status == "refuted"


def test_conditions_that_exclude_each_other_are_not_granted():
    assert where_defined(log(a) + log(-a), Integer(7)).status == "unknown"
    assert where_defined(1 / (a - b), a, Eq(a, b), Ne(a, 0)).status == "unknown"


def test_a_variable_that_is_forced_to_be_constant_proves_nothing():
    X = Random("X")
    spread, uncorrelated = Sum(Variance(X[i]), rows), Eq(Covariance(X[i], X[j]), 0)
    verdict = prove(Variance(Sum(X[i], rows)), spread / N, [uncorrelated])
    assert verdict.status == "unknown" and "constant" in verdict.reason
    assert prove(Expectation(X**2), Expectation(X) ** 2, [Eq(Variance(X), 0)]).status == "proved"


def test_guarded_assumptions_that_contradict_each_other_do_not_crash_the_search():
    given = [Eq(y[k], 1), Implies(Ne(i, k), Eq(y[i], 0))]
    assert prove(y[1], 5, given).status == "unknown"


def test_a_sum_through_another_array_leaves_a_condition_on_one_entry():
    d = Derivation("one entry")
    d.assume("label", y[n] > 0)
    d.step("unrelated", Sum(2 * x[n], (n, 1, N)), 2 * Sum(x[n], (n, 1, N)))
    d.step("another entry", Abs(y[1]), y[1])
    assert verify(d)["another entry"].status == "refuted"


def test_a_sum_reaches_the_arrays_that_assumptions_tie_to_its_own():
    sizes, entries = Sum(Abs(x[n]), (n, 1, N)), Sum(x[n], (n, 1, N))
    assert prove(sizes, entries, [y[n] > 0, x[n] > y[n]]).status == "proved"


@pytest.mark.parametrize("step", [Sum(x[i], (i, 1, N)), x[1]])
def test_a_bound_beside_an_indexed_condition_is_not_ignored(step):
    verdict = prove(step > 0, given=[x[i] > 0, i >= 2])
    assert verdict.status == "unknown" and "Implies(i >= 2" in verdict.reason
    assert prove(step > 0, given=[x[i] > 0, i >= 1, i <= N]).status == "proved"
