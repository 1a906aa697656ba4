"""Break each part of the kernel so that it proves a false step. The run must stop, not pass."""

from pathlib import Path

import pytest
import sympy as sp
from sympy import Derivative, Integral, MatrixSymbol, Sum, Trace, exp, oo, sqrt

from lossproof import Expectation, InternalError, Random, Variance, kernel, p, prove
from lossproof.kernel import calculus, domains, logic, matrices, reading, terms
from lossproof.kernel.logic import RULES, Claim
from lossproof.kernel.matrix_calculus import MatrixSlopes
from lossproof.kernel.primitives import PRIMITIVES
from lossproof.kernel.terms import ZERO, lift, make
from lossproof.prover import search
from tests.lossproof.checking.symbols import N, a, b, g, i, q, t, x

A, B = MatrixSymbol("A", N, N), MatrixSymbol("B", N, N)
X, Y = Random("X"), Random("Y")
xs, ys = X.at(a), Y.at(b)


def doubling(name):
    """The rule, with twice the right side in its conclusion, unless that says only "it holds"."""
    honest = RULES[name]

    def doubled(*arguments):
        conditions, claim = honest(*arguments)
        is_flag = arguments[-1] is True
        return conditions, claim if is_flag else Claim(claim.left, claim.signs, claim.right * 2)

    return lambda patch: patch.setitem(RULES, name, doubled)


def setting(owner, name, value):
    return lambda patch: (patch.setitem if type(owner) is dict else patch.setattr)(
        owner, name, value
    )


def doubled_slope(honest):
    return lambda *arguments: honest(*arguments) * 2


def twice_the_total(domain, body, convergence=False, honest=domains.total):
    return honest(domain, body if convergence else body * 2, convergence)


def no_sign_check(patch):
    patch.setattr(logic.Claim, "__init__", _as_equation(logic.Claim.__init__))


def _as_equation(honest):
    """Every claim that two things are equal is taken to say nothing."""
    return lambda self, left, signs, right=0: honest(
        self, left, signs, left if signs == ZERO else right
    )


def with_the_whole_search(sabotage):
    """After a quick counterexample the search only glances, which never reaches the bounds."""

    def both(patch):
        sabotage(patch)
        patch.setattr("lossproof.checking.decision.search", lambda problem, **_: search(problem))

    return both


def first_factors(first, second, honest=terms._times):
    return first if first == second else honest(first, second)


# For each file of the kernel: how it is broken, and the false step that it then proves.
SABOTAGE = {
    "terms": (setting(terms, "_times", first_factors), lambda: prove(g(t) ** 2, g(t))),
    "logic": (no_sign_check, lambda: prove(a, b)),
    "reading, a value": (
        setting(reading._FUNCTIONS, sp.erfc, lambda r, u: 1 + make("erf", u)),
        lambda: prove(sp.erfc(a), 1 + sp.erf(a)),
    ),
    "reading, being defined": (
        setting(reading._Reader, "need", lambda self, term, *_: term),
        lambda: prove((a + 1) / b, a / b + 1 / b),
    ),
    "reading, a range": (
        setting(
            reading, "bind", lambda head, k, low, high, u: terms.bind(head, k, lift(1), high, u)
        ),
        lambda: prove(Sum(x[i], (i, 0, N)), Sum(x[i], (i, 1, N))),
    ),
    "primitives": (
        setting(calculus._SLOPES, "sin", (doubled_slope(PRIMITIVES["sin"].slope), terms.ANY)),
        lambda: prove(Derivative(sp.sin(a), a), 2 * sp.cos(a)),
    ),
    "calculus": (
        setting(calculus._SLOPES, "inv", (lambda atom, u: atom.term**2, terms.NONZERO)),
        lambda: prove(Derivative(1 / q, q), 1 / q**2),
    ),
    "rules": (doubling("log_of_exp"), lambda: prove(sp.log(exp(a), evaluate=False), 2 * a)),
    "probability": (
        doubling("product_rule"),
        lambda: prove(p(ys | xs), 2 * p(xs, ys) / p(xs), [p(xs) > 0]),
    ),
    "integrals": (
        doubling("gaussian_integral"),
        lambda: prove(Integral(exp(-(t**2) / 4), (t, -oo, oo)), 4 * sqrt(sp.pi)),
    ),
    "domains": (
        setting(reading, "total", twice_the_total),
        lambda: prove(Integral(t**2, (t, 0, 3)), 18),
    ),
    "matrices": (
        setting(matrices, "transposed", lambda word: tuple(map(matrices._turned, word))),
        lambda: prove(sp.Transpose(A * B), A.T * B.T),
    ),
    "matrix_reading": (
        lambda patch: patch.setattr("lossproof.kernel.matrix_reading.transpose", lambda m: m),
        lambda: prove(A.T * B, A * B),
    ),
    "matrix_calculus": (
        setting(MatrixSlopes, "of_atom", doubled_slope(MatrixSlopes.of_atom)),
        lambda: prove(Derivative(Trace(a * A), a), 2 * Trace(A)),
    ),
    "expectation": (
        doubling("mean_linear"),
        lambda: prove(Expectation(X + 3), 2 * Expectation(X) + 6),
    ),
    "moment_reading": (
        setting(reading._STRUCTURES, Variance, lambda r, e: r.term(Expectation(e.values[0] ** 2))),
        lambda: prove(Variance(X), Expectation(X**2)),
    ),
    # False by too little for the search's floating-point filter to notice.
    "bounds": (
        with_the_whole_search(doubling("exp_taylor")),
        lambda: prove(sp.E, sp.Rational("2.7182818284591"), relation=">"),
    ),
    "matrix_rules": (doubling("trace_of_identity"), lambda: prove(Trace(sp.Identity(N)), 2 * N)),
}


@pytest.mark.parametrize("part", SABOTAGE)
def test_a_broken_kernel_is_caught_at_run_time(part, monkeypatch):
    sabotage, false_step = SABOTAGE[part]
    sabotage(monkeypatch)
    try:
        with pytest.raises(InternalError, match="was proved, and yet"):
            false_step()
    finally:
        monkeypatch.undo()
        reading._read_given.cache_clear()
    assert false_step().status == "refuted"


def test_every_part_of_the_kernel_is_sabotaged():
    files = {path.stem for path in Path(kernel.__file__).parent.glob("*.py")}
    assert files - {part.partition(",")[0] for part in SABOTAGE} == {"__init__", "limits"}
