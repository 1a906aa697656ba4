import json
import os
import subprocess
import sys
from dataclasses import FrozenInstanceError

import flint
import pytest
import sympy
from sympy import Min, Rational, Sum, exp, log

from lossproof.language import ArgMax, ArgMin
from lossproof.refuter import find_counterexample, has_example
from tests.lossproof.refuter import steps
from tests.lossproof.refuter.steps import N, a, b, i, q, rows, sse, step, theta, x


def refute(*parts):
    return find_counterexample(step(*parts), thorough=True)


@pytest.mark.parametrize("statement", steps.TRUE)
def test_a_true_step_is_never_refuted(statement, short_search):
    assert has_example(statement)
    assert find_counterexample(statement, thorough=True) is None


@pytest.mark.parametrize("statement", steps.FALSE)
def test_a_false_step_is_refuted(statement):
    found = find_counterexample(statement, thorough=True)
    assert found is not None
    assert len(str(found).splitlines()) <= 8
    symbols = statement.lhs.atoms(sympy.Symbol) | statement.rhs.atoms(sympy.Symbol)
    is_plain = not statement.lhs.has(sympy.Indexed, sympy.Derivative, ArgMin, ArgMax)
    if is_plain and "not defined" not in found.reason and not statement.rhs.has(sympy.Indexed):
        values = {symbol: found.values[symbol.name] for symbol in symbols}
        gap = (statement.lhs - statement.rhs).subs(values)
        assert sympy.Rel(gap, 0, statement.relation) is sympy.false
        assert all(given.condition.subs(values) for given in statement.given)


@pytest.mark.parametrize("given", steps.SATISFIABLE)
def test_satisfiable_assumptions_have_an_example(given):
    assert has_example(step(a, "==", a, *given))


@pytest.mark.parametrize("given", steps.CONTRADICTORY)
def test_contradictory_assumptions_have_neither_example_nor_counterexample(given, monkeypatch):
    monkeypatch.setattr("lossproof.refuter.worlds.examples._WITNESS_WORK", 60_000)
    statement = step(0, "==", 1, *given)
    assert not has_example(statement)
    assert find_counterexample(statement, thorough=True) is None


def test_dozens_of_chained_assumptions_have_an_example():
    u = sympy.symbols("u:40", real=True)
    given = [sympy.Eq(u[k + 1], u[k] / 2 + k) for k in range(19)]
    given += [u[k] < u[k + 1] for k in range(19, 39)]
    assert has_example(step(a, "==", a, *given))


@pytest.mark.parametrize("expression", steps.EXPLOSIVE, ids=range(len(steps.EXPLOSIVE)))
def test_an_explosive_expression_ends(expression, short_search):
    found = refute(expression, "==", expression)
    assert found is None


def test_a_very_deep_expression_gets_no_verdict():
    deep = a
    for _ in range(3000):
        deep = sympy.Expr.__new__(sympy.sin, deep)
    assert find_counterexample(step(deep, "==", b), thorough=False) is None


def test_the_example_is_the_smallest():
    found = refute(Sum(x[i] + b, rows), "==", Sum(x[i], rows) + b)
    assert found.values == {"N": 2, "b": 1, "x[1]": 0, "x[2]": 0}
    assert str(found) == "N = 2, b = 1, x₁ = 0, x₂ = 0\nleft:  2\nright: 1\nThe sides differ."
    assert json.loads(json.dumps(found.as_json()))["values"]["N"] == "2"
    with pytest.raises(FrozenInstanceError):
        found.lhs = "1"


def test_a_long_array_is_written_once():
    found = refute(Sum(x[i], (i, 1, Min(N, 1000))), "==", Sum(x[i], rows))
    assert found.values == {"N": 1001, "x[*]": 1}


def test_the_sides_are_shown_to_where_they_differ():
    found = refute(exp(q), "==", exp(q) + Rational(1, 10**30))
    assert found.lhs[:30] == found.rhs[:30]
    assert found.lhs != found.rhs


def test_an_undefined_side_is_named_with_its_cause():
    found = refute(log(a**2), "==", 2 * log(a), sympy.Ne(a, 0))
    assert found.values == {"a": -1}
    assert found.rhs == "undefined (the log of a number that is not positive)"
    assert found.reason == "The right side is not defined here."


def test_optima_show_both_parameter_values():
    found = refute(ArgMax(sse, theta), "==", ArgMin(sse, theta))
    assert found.values["theta"] != found.values["theta′"]
    assert isinstance(found.values["f"], sympy.Lambda)
    assert "at θ′" in found.lhs


def test_the_precision_of_flint_is_left_as_found():
    before = flint.ctx.prec
    refute(log(q + steps.tiny), "==", log(q))
    assert flint.ctx.prec == before


SCRIPT = """
import sys
from lossproof.refuter import find_counterexample
from tests.lossproof.refuter import models, steps
cases = steps.FALSE[31:36] + [models.step(*models.MUTANTS["input not given"], models.GAUSSIAN)]
order = range(6)[:: int(sys.argv[1])]
found = {k: str(find_counterexample(cases[k], thorough=True)) for k in order}
print(ascii(sorted(found.items())), "numpy" in sys.modules)
"""


def test_results_depend_on_neither_hash_seed_nor_order(pytestconfig):
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", SCRIPT, order],
            cwd=pytestconfig.rootpath,
            env=os.environ | {"PYTHONHASHSEED": seed},
            text=True,
        )
        for seed, order in (("1", "1"), ("2", "-1"))
    )
    assert first == second
    assert first.endswith("False\n") and "None" not in first
