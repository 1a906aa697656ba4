"""`prove` and its verdicts."""

import json
import os
import subprocess
import sys

import pytest
from sympy import (
    Abs,
    Derivative,
    Eq,
    Function,
    IndexedBase,
    Ne,
    Rational,
    Sum,
    Symbol,
    besselj,
    binomial,
    exp,
    gamma,
    log,
    pi,
    sqrt,
    symbols,
)

from lossproof import ArgMax, ArgMin, InternalError, Status, prove
from lossproof.checking import decision
from lossproof.kernel import logic
from lossproof.kernel.logic import Claim
from lossproof.kernel.terms import ZERO, make

i, j = symbols("i j", integer=True)
N, c = symbols("N c", integer=True, positive=True)
a, b = symbols("a b", real=True)
q = Symbol("q", positive=True)
x, y, X = symbols("x y X", cls=IndexedBase, real=True)
rows = (i, 1, N)


def test_a_verdict_is_not_a_truth_value():
    verdict = prove(a + a, 2 * a)
    assert verdict.status == "proved" and verdict.status is Status.PROVED
    assert json.dumps(verdict.status) == '"proved"'
    with pytest.raises(TypeError, match="three values"):
        bool(verdict)


def test_uses_come_from_the_proof():
    verdict = prove(log(a * q), log(a) + log(q), given=[b > 0, a > 0, N > 3])
    assert (verdict.uses, verdict.declarations) == ((a > 0,), ("q > 0",))


def test_a_refutation_is_small_and_says_where():
    verdict = prove(Sum(x[i] + 1, rows), Sum(x[i], rows) + 1)
    assert verdict.status == "refuted"
    assert verdict.counterexample.values["N"] == 2
    assert (verdict.counterexample.lhs, verdict.counterexample.rhs) == ("2", "1")
    assert f"at {__file__}:" in str(verdict)


def test_an_unknown_says_what_is_left_over():
    verdict = prove(
        gamma(q) * gamma(q + Rational(1, 2)), 2 ** (1 - 2 * q) * sqrt(pi) * gamma(2 * q)
    )
    assert verdict.status == "unknown"
    assert verdict.reason.startswith("left over: ") and "Γ(2·q)" in verdict.reason


def test_an_unknown_says_which_condition_is_missing():
    verdict = prove(Derivative(Abs(a) ** 3, a), 3 * a * Abs(a))
    assert (verdict.status, verdict.reason[:11]) == ("unknown", "needs a ≠ 0")


def test_the_statement_is_printed_as_it_was_checked():
    assert str(prove(a / a, 1, x[i] > 0)).splitlines() == [
        "proved: 1 = 1",
        "  given xᵢ > 0 for every i",
        "  SymPy had already made the two sides identical, so only that is checked",
    ]


@pytest.mark.parametrize(
    "given",
    [[a > 0, a < 0], [q < 0], [x[i] > i, x[i] < 5], [Eq(Sum(x[i] ** 2, rows), -1)]],
    ids=str,
)
def test_contradictory_assumptions_prove_nothing(given):
    for rhs in (a, a + 1):
        verdict = prove(a, rhs, given)
        assert verdict.status == "unknown" and "contradict" in verdict.reason


def test_a_bound_on_a_free_index_is_an_ordinary_condition():
    lhs, rhs = Derivative(Sum(x[j] ** 2, (j, 1, N)), x[i]), 2 * x[i]
    assert prove(lhs, rhs, [i >= 1, i <= N]).status == "proved"
    assert prove(lhs, rhs, [i >= 1]).status == "refuted"


def test_a_condition_on_one_position_says_nothing_of_the_others():
    assert prove(Abs(x[1]), x[1], x[i] > 0).status == "proved"
    assert prove(Abs(x[1]), x[1], x[c] > 0).status == "refuted"


@pytest.mark.parametrize(
    ("lhs", "relation", "rhs", "status"),
    [
        (log(q), "<=", q - 1, "proved"),
        (log(q), "<", q - 1, "refuted"),
        (a**2 + b**2, ">=", 2 * a * b, "proved"),
        (exp(a), "!=", 0, "proved"),
        (Sum(x[i] ** 2, rows), ">", 0, "refuted"),
    ],
    ids=str,
)
def test_inequalities(lhs, relation, rhs, status):
    assert prove(lhs, rhs, relation=relation).status == status


positive_index = Symbol("l", integer=True, positive=True)
partition = Sum(exp(x[i]), rows)
SYMPY_PITFALLS = {
    "nested indices": (Sum(X[i, j], (j, 1, N), rows), Sum(X[j, j], (j, 1, N), rows), (), "refuted"),
    "last term": (Sum(x[i], (i, 1, N + 1)), Sum(x[i], rows) + x[N + 1], (), "proved"),
    "free index": (x[i] * Sum(y[i], rows), Sum(x[i] * y[i], rows), (), "refuted"),
    "sum that may be 0": (Sum(x[j] / Sum(x[i], rows), (j, 1, N)), 1, (), "refuted"),
    "value with an index": (Sum(a * x[i], rows), Sum(y[i] * x[i], rows), Eq(a, y[c]), "refuted"),
    "gradient by x[i]": (
        Derivative(log(partition), x[i]),
        exp(x[i]) / partition,
        [i >= 1, i <= N],
        "proved",
    ),
    "gradient of 1": (Derivative(log(partition), x[i]), 1, [i >= 1, i <= N], "refuted"),
    "kink": (Derivative(Abs(a), a), 0, Eq(a, 0), "refuted"),
    "binomial sum": (Sum(i * binomial(N, i), (i, 0, N)), N * 2 ** (N - 1), (), "proved"),
    "reversed range": (Sum(x[i], (i, N + 2, N - 1)), -x[N] - x[N + 1], (), "refuted"),
    "log of a square": (log(a**2), 2 * log(a), Ne(a, 0), "refuted"),
    "root of a cube": (sqrt(a**3), Abs(a) ** Rational(3, 2), (), "refuted"),
    "index outside its declaration": (
        Sum(Abs(positive_index), (positive_index, -1, 1)),
        0,
        (),
        "unknown",
    ),
}


@pytest.mark.parametrize("name", SYMPY_PITFALLS)
def test_where_sympy_goes_wrong(name):
    lhs, rhs, given, status = SYMPY_PITFALLS[name]
    assert prove(lhs, rhs, given).status == status


def test_a_function_without_rules_is_never_proved():
    verdict = prove(besselj(0, a) * (a + 1), besselj(0, a) * a + besselj(0, a))
    assert (verdict.status, verdict.reason) == ("unknown", "the function besselj is not supported")


@pytest.mark.parametrize(
    ("lhs", "rhs", "reason"),
    [
        (ArgMax(a, a), a, "mentions what is optimised"),
        (ArgMax(a * b, a), ArgMax(a * b, b), "different parameters"),
        (ArgMax(a, b), ArgMin(a, b), "neither objective depends"),
    ],
)
def test_optima_that_cannot_be_compared(lhs, rhs, reason):
    verdict = prove(lhs, rhs)
    assert verdict.status == "unknown" and reason in verdict.reason


@pytest.mark.parametrize("arguments", [("a", a), (a, Eq(a, b)), (a, a, ["a > 0"]), (a, a, [a + 1])])
def test_wrong_kinds_of_argument_stop_at_the_door(arguments):
    with pytest.raises(TypeError):
        prove(*arguments)


def test_a_disagreement_between_kernel_and_refuter_is_an_error(monkeypatch):
    def unsound(u):
        return [], Claim(make("group", u), ZERO, u - 1)

    monkeypatch.setitem(logic.RULES, "ungroup", unsound)
    with pytest.raises(InternalError):
        prove((a + 1) ** 2, a**2)


def test_the_search_cannot_pass_off_another_theorem(monkeypatch):
    stolen = decision.search(decision.read(prove(a, a).statement))
    monkeypatch.setattr(decision, "search", lambda *_, **__: stolen)
    with pytest.raises(decision.KernelError):
        prove(Function("f", real=True)(a), a)


SCRIPT = """
import sys, zlib
from lossproof import prove
from tests.corpus.topics import sample
found = {}
for claim in sample(30)[::int(sys.argv[1])]:
    verdict = prove(claim.lhs, claim.rhs, claim.given)
    rules = [inference.rule for inference in verdict.proof.inferences] if verdict.proof else []
    found[claim.name] = zlib.crc32(f"{verdict} {rules}".encode())
print(sorted(found.items()))
"""


def test_verdicts_and_proofs_depend_on_neither_hash_seeds_nor_earlier_calls(pytestconfig):
    def run(seed, direction):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        command = [sys.executable, "-c", SCRIPT, direction]
        return subprocess.check_output(command, env=environment, cwd=pytestconfig.rootpath)

    assert run("1", "1") == run("2", "-1")
