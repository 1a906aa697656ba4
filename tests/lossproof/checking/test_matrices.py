"""Steps with matrices, as a user meets them: errors, counterexamples and what is printed."""

import pytest
import sympy as sp
from sympy import Derivative, Eq, FunctionMatrix, Identity, Lambda, MatrixSymbol, Sum, log

from lossproof import ArgMin, AsMatrix, Derivation, InputError, Norm, Scalar, prove, verify
from lossproof.checking.steps import check
from lossproof.kernel import read, replay
from lossproof.language import Statement
from lossproof.notation.text import show
from lossproof.notation.typeset import typeset
from tests.corpus.matrix_vocabulary import (
    A,
    B,
    In,
    S,
    X,
    a,
    b,
    definite,
    det,
    i,
    inv,
    j,
    k,
    lam,
    n,
    samples,
    tr,
    w,
    x,
    xs,
    y,
    z,
)


@pytest.mark.parametrize(
    ("lhs", "rhs", "given", "message"),
    [
        (A * X, X, (), "A is n × n, and X is N × d"),
        (A + x, A, (), "A is n × n, but x is n × 1"),
        (x, w, (), "x is n × 1, but w is d × 1"),
        (A, 1, (), "A is n × n, but 1 is a number"),
        (log(tr(X)), 0, (), "square matrix is needed, but X is N × d"),
        (a, a, definite(X), "square matrix is needed, but X is N × d"),
        (a, a, Eq(A, X, evaluate=False), "A is n × n, but X is N × d"),
        (ArgMin(y.T * X * w, w), y, (), "w is d × 1, but y is N × 1"),
        (Derivative(tr(A * A), A, A), 0, (), "no derivative by A"),
        (Derivative(tr(A), A) * Derivative(tr(A * B), A), B.T, (), "lost the order"),
    ],
)
def test_a_mismatch_of_shapes_names_both(lhs, rhs, given, message):
    with pytest.raises(InputError, match=message):
        prove(lhs, rhs, given)


def test_a_counterexample_is_small_and_can_be_checked_by_hand():
    example = prove(A * B, B * A, [definite(A), definite(B)]).counterexample
    first, second = example.values["A"], example.values["B"]
    assert first.shape == (2, 2) and first.is_symmetric() and second.is_symmetric()
    assert first.is_positive_definite and second.is_positive_definite
    assert example.lhs == str((first * second).tolist()) != example.rhs
    assert example.as_json()["values"]["A"] == str(first.tolist())


def test_a_free_subscript_is_in_range_and_the_verdict_says_so():
    verdict = prove(S[k, k], 0, definite(S), relation=">")
    assert verdict.status == "proved" and verdict.uses == (definite(S),)
    assert {"k ≥ 0", "k < n"} <= set(verdict.declarations)


def test_a_branch_is_not_cut_off_by_the_range_of_its_subscript():
    padded = sp.Piecewise((x[k, 0] ** 2, (k >= 0) & (k < n)), (-1, True))
    assert prove(padded, 0, relation=">=").status == "refuted"


def test_a_size_named_k_is_no_index():
    U = MatrixSymbol("U", n, k)
    assert prove(tr(U * U.T), k, Eq(U.T * U, Identity(k))).status == "proved"


def test_a_formula_for_entries_does_not_capture_an_optimiser():
    """The objective is least at i = 0 only by the matrix's own i."""
    ramp = FunctionMatrix(n, 1, Lambda((i, j), a - i))
    assert prove(ArgMin(Norm(ramp) ** 2, a), i).status == "refuted"


def test_a_number_times_its_own_vector_survives_sympy():
    assert prove(Derivative(Norm(x) ** 4, x), 4 * (x.T * x) * x).status == "proved"


def test_contradictory_properties_prove_nothing():
    assert prove(a, 1, [definite(A), definite(-A)]).status == "unknown"


def test_the_work_does_not_depend_on_a_size():
    def inferences(size):
        tall = MatrixSymbol("X", size, 3 * size)
        lhs = inv(tall.T * tall + lam * Identity(3 * size)) * tall.T
        return len(prove(lhs, tall.T * inv(tall * tall.T + lam * Identity(size))).proof.inferences)

    assert inferences(10**9) < 200 and inferences(1000) < 200


def test_a_size_too_large_for_an_example_is_named_as_the_cause():
    large = MatrixSymbol("S", 784, 784)
    assert "784" in prove(det(large), 0, definite(large), relation=">").reason


def test_a_proof_replays():
    verdict = prove(Derivative(log(det(S)) + Scalar(x.T * S * x), S), inv(S) + x * x.T, definite(S))
    assert replay(read(verdict.statement), verdict.proof).uses


def test_what_is_taken_for_granted_reads_as_a_condition_on_matrices():
    step = Statement(log(det(inv(A + B))), "==", -log(det(A + B)))
    assert {"A + B is invertible", "det(A + B) > 0"} <= set(check(step, defined=True).granted)


def test_an_unknown_shows_what_is_left_as_matrices():
    verdict = prove(A * B, B * A, Eq(n, 1))
    assert verdict.status == "unknown" and "A·B - B·A" in verdict.reason


def test_a_later_step_rests_on_an_earlier_one_that_fails():
    d = Derivation("slip")
    d.step("1", (A + B) ** 2, A**2 + 2 * A * B + B**2)
    d.then("2", A * (A + 2 * B) + B**2)
    assert [step.status for step in verify(d).steps] == ["refuted", "unknown"]


@pytest.mark.parametrize(
    ("expression", "text", "tex"),
    [
        (inv(X.T * X + lam * Identity(X.cols)), "(Xᵀ·X + λ·I)⁻¹", r"\lambda \, I"),
        (Norm(y - X * w) ** 2, "‖y - X·w‖²", r"\|"),
        (Scalar(x.T * z) * A, "(xᵀ·z)·A", r"\top"),
        (tr(A) * det(B), "det(B)·tr(A)", r"\operatorname{tr}"),
        (A[i, j] * x[i, 0], "Aᵢⱼ·xᵢ", "A_{i, j}"),
        (X[i, :], "X[i, :]", "X_{i, :}"),
        (xs[i][j, 0], "(pᵢ)ⱼ", "p_{i}"),
        (sp.HadamardProduct(A, B) * b, "(A ⊙ B)·b", r"\odot"),
        (x.applyfunc(sp.exp), "exp.(x)", r"\exp"),
        (A * AsMatrix(Sum(xs[i], samples)), "A·(Σ[i=1..N] pᵢ)", r"\sum"),
        (definite(S + In), "I + S is positive definite", r"\text{ is positive definite}"),
    ],
)
def test_how_it_is_printed(expression, text, tex):
    assert show(expression) == text
    assert tex in typeset(expression).tex
