"""The kernel, the refuter and the loss check each give a function its meaning. They must agree."""

import numpy as np
import pytest
import sympy as sp

from lossproof import ArgMin, Derivation, assert_loss_matches
from lossproof.kernel import reading
from lossproof.language import Defined
from lossproof.losscheck import evaluation
from lossproof.refuter.numbers import functions

READ = sorted(reading._FUNCTIONS, key=str)
OF_A_NUMBER = [kind for kind in Defined.__subclasses__() if kind.__module__.endswith(".functions")]
u, v = sp.symbols("u v", positive=True)
# Arguments inside each function's domain, where one number between 0 and 1 will not do.
ARGUMENTS = {
    sp.acosh: (1 + u,),
    sp.polygamma: (2, u),
    sp.harmonic: (u,),
    sp.Heaviside: (u - v, sp.S.Half),
    sp.KroneckerDelta: (sp.floor(u), sp.floor(v)),
    sp.UnevaluatedExpr: (u,),
    **dict.fromkeys((sp.Pow, sp.Max, sp.Min, sp.Mod, sp.beta), (u, v)),
    **dict.fromkeys((sp.RisingFactorial, sp.binomial), (u + v, 3)),
}
AT = {u: sp.Rational(5, 8), v: sp.Rational(1, 4)}


def applied(kind):
    if issubclass(kind, sp.Atom):
        return kind()
    arguments = map(sp.sympify, ARGUMENTS.get(kind, (u,)))
    node = kind(*arguments) if kind is sp.UnevaluatedExpr else kind(*arguments, evaluate=False)
    assert type(node) is kind
    return node


@pytest.mark.parametrize("kind", READ, ids=lambda kind: kind.__name__)
def test_what_the_kernel_reads_the_others_compute(kind):
    constants = set(map(type, functions.CONSTANTS))
    assert kind in {*functions.FUNCTIONS, *constants, sp.UnevaluatedExpr}
    node = applied(kind)
    bindings = evaluation.Bindings(np.zeros((1, 0)), (), (), {s: np.float64(AT[s]) for s in AT})
    exact = node.xreplace(AT).doit().evalf(30)
    assert evaluation.evaluate(node, bindings).value == pytest.approx(float(exact), rel=1e-13)


@pytest.mark.parametrize("kind", OF_A_NUMBER, ids=lambda kind: kind.__name__)
def test_a_defined_function_serves_in_a_loss(kind):
    f, y = sp.symbols("f y", real=True)
    code = sp.lambdify((f, y), kind(f - y).expansion)
    assert assert_loss_matches(code, kind(f - y), magnitudes=(0.01, 10), lengths=[3]).factor == 1


def test_a_loss_that_is_proved_can_be_computed():
    f, y = sp.Symbol("f", real=True), sp.IndexedBase("y", real=True)
    i, N = sp.Symbol("i", integer=True), sp.Symbol("N", integer=True, positive=True)
    total = sp.Sum(sp.acosh(1 + (f - y[i]) ** 2), (i, 1, N))
    d = Derivation("hyperbolic")
    d.step(1, ArgMin(total / N, f), ArgMin(total, f))
    match = assert_loss_matches(lambda f, y: np.arccosh(1 + (f - y) ** 2), d, lengths=[3])
    assert match.relation == "equal" and match.derived
