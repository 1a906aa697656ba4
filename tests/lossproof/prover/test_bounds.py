"""What the corpus of single steps does not show: lemmas, reasons, and the parts of the search."""

import random
from fractions import Fraction

import pytest
from sympy import Abs, Eq, Rational, Sum, exp, gamma, log, sin

from lossproof import Derivation, prove, verify
from lossproof.checking.indices import readings
from lossproof.kernel import TooLarge, read, replay
from lossproof.kernel.limits import budget, share, spend
from lossproof.language import Optimum, Statement
from lossproof.prover import search
from lossproof.prover.bounds.simplex import conic_weights
from tests.corpus import bounds, compound_bounds
from tests.corpus.bounds import P_SUMS, U_SUMS, divergence, over_classes
from tests.corpus.vocabulary import N, a, b, half, i, k, lam, p, q, s, total, u, x, x_bar


def problem_of(claim):
    given = tuple(readings(claim.given, (claim.lhs, claim.rhs)))
    return read(Statement(claim.lhs, claim.relation, claim.rhs, given))


def test_the_kernel_alone_proves_no_false_bound():
    claims = (*bounds.CLAIMS, *compound_bounds.CLAIMS)
    false = [claim for claim in claims if not claim.holds and not isinstance(claim.lhs, Optimum)]
    assert len(false) >= 40
    assert [c.name for c in false if search(problem_of(c), work=15_000).theorem] == []


@pytest.mark.parametrize("name", ["binary_pinsker", "gibbs", "cauchy_schwarz", "x_log_x_floor"])
def test_a_proof_can_be_replayed_from_its_data(name):
    problem = problem_of(next(claim for claim in bounds.CLAIMS if claim.name == name))
    theorem = search(problem).theorem
    assert replay(problem, theorem.proof).uses == theorem.uses


@pytest.mark.parametrize(
    "more",
    [[], [P_SUMS], [P_SUMS, U_SUMS], [Eq(over_classes(p[k] * u[k]), half)], [p[k] <= 2 * u[k]]],
    ids=["none", "one mass", "both masses", "an overlap", "a ratio"],
)
def test_a_further_assumption_loses_no_proof(more):
    assert prove(divergence >= over_classes(p[k] - u[k]), more).status == "proved"


def test_an_earlier_bound_is_used_together_with_calculus():
    d = Derivation("contraction")
    d.assume("shrinks", x[i + 1] <= q * x[i], q < 1)
    d.step(1, x[N] <= q**N * x[0])
    d.step(2, x[N] <= exp(-(1 - q) * N) * Abs(x[0]))
    assert verify(d).ok


def test_a_bound_in_two_steps_that_is_out_of_reach_in_one():
    mixed = over_classes(p[k] * exp(-lam * u[k]))
    quadratic = lam**2 * over_classes(p[k] * u[k] ** 2) / 2 - lam * over_classes(p[k] * u[k])
    d = Derivation("hedge")
    d.assume("mass", P_SUMS)
    d.step(1, log(mixed), mixed - 1, relation="<=")
    d.then(2, quadratic, relation="<=")
    d.step(3, log(mixed) <= quadratic)
    result = verify(d)
    assert result.ok and result[3].rests_on == ("2",)


def test_a_constant_left_over_refutes_where_the_sides_are_too_long_to_evaluate():
    verdict = prove(total(x[i] - half) / N, x_bar, N > 10**7)
    assert verdict.status == "refuted" and "left - right = -1/2" in verdict.reason
    assert verdict.counterexample.values["N"] > 10**7


def test_a_proved_opposite_refutes_nothing_if_the_assumptions_have_no_example():
    long = Sum(x[i], (i, 1, 10**7))
    assert prove(long + a, long + a + 1, [a > b, a < b]).status == "unknown"


def test_an_unknown_inequality_is_shown_with_real_logarithms():
    reason = prove(gamma(s) + log(1 - q) ** 2 >= Rational(22, 25), q < 1).reason
    assert reason.startswith("could not show ") and "log(1 - q)" in reason


def test_an_unknown_strict_inequality_says_that_the_weak_one_holds():
    assert prove(a + sin(a) < b + sin(b), a < b).reason.startswith("it holds with ≤, but")


def test_the_simplex_method_finds_weights_exactly_when_there_are_some():
    draw = random.Random(0)
    for _ in range(200):
        vectors = [{n: c for n in range(4) if (c := draw.randint(-3, 3))} for _ in range(6)]
        # Each has a first entry that is not negative, so no combination has a negative one.
        vectors = [v | {0: abs(v[0])} if 0 in v else v for v in vectors]
        target = combined(vectors, {n: Fraction(draw.randint(0, 4), 3) for n in range(6)})
        weights = conic_weights(target, vectors)
        assert all(c > 0 for c in weights.values()) and combined(vectors, weights) == target
        assert conic_weights(target | {0: -1}, vectors) is None


def combined(vectors, weights):
    entries = {key: sum(c * vectors[n].get(key, 0) for n, c in weights.items()) for key in range(4)}
    return {key: c for key, c in entries.items() if c}


def test_a_share_of_the_work_is_paid_from_the_whole():
    with budget(100):
        with pytest.raises(TooLarge), share(10):
            spend(11)
        spend(89)
        with pytest.raises(TooLarge), share(10):
            spend(1)
