"""How the lines of a derivation bear on each other, and what `--why` makes of them."""

from sympy import Abs, Derivative, Eq, IndexedBase, Max, Sum, Symbol, exp, log, sqrt, symbols

from lossproof import Derivation, Named, verify
from lossproof.checking.necessity import needs
from lossproof.cli import table

i = Symbol("i", integer=True)
N = Symbol("N", integer=True, positive=True)
a, b = symbols("a b", real=True)
s = Symbol("s", positive=True)
x = IndexedBase("x", real=True)


def standings(d):
    return [str(step.status) for step in verify(d).steps]


def test_a_step_sees_only_the_assumptions_above_it():
    d = Derivation("order")
    d.step("before", Abs(a), a)
    d.assume("sign", a > 0)
    d.step("after", Abs(a), a)
    assert standings(d) == ["refuted", "assumed", "proved"]


def test_a_chain_is_no_stronger_than_its_first_link():
    d = Derivation("chain")
    d.step("1", (a + b) ** 2, a**2 + b**2)
    d.then("2", (a - b) ** 2 + 2 * a * b)
    d.then("3", a * b)
    result = verify(d)
    assert standings(d) == ["refuted", "unknown", "refuted"]
    assert result["2"].reason == "rests on (1), which is refuted"


def test_a_wrong_step_does_not_spoil_an_unrelated_one():
    d = Derivation("apart")
    d.step("wrong", (a + b) ** 2, a**2 + b**2)
    d.step("unreadable", a * (0.1 + 0.2), 3 * a / 10)
    d.step("right", (a + b) ** 2, a**2 + 2 * a * b + b**2)
    assert standings(d) == ["refuted", "unknown", "proved"]


def test_a_wrong_step_cannot_be_used_to_prove_itself_again():
    d = Derivation("twice")
    d.step("1", sqrt(a**2), a)
    d.step("2", 2 * sqrt(a**2), 2 * a)
    assert standings(d) == ["refuted", "refuted"]


def test_an_earlier_step_serves_as_a_lemma():
    rows = (i, 1, N)
    gap = x[i] - Sum(x[i], rows) / N
    d = Derivation("lemma")
    d.step("each", Sum(Abs(gap), rows), Sum(2 * Max(gap, 0) - gap, rows))
    d.step("total", Sum(Abs(gap), rows), 2 * Sum(Max(gap, 0), rows))
    result = verify(d)
    assert result.ok and result["total"].rests_on == ("each",)


def test_a_definition_only_unfolds_names():
    d = Derivation("names")
    d.define("fine", Named("r", a - b) ** 2, (a - b) ** 2)
    d.step("1", Named("r", a - b) + b, a)
    d.define("smuggled", a, b)
    assert standings(d) == ["definition", "proved", "unknown"]


def test_nothing_is_settled_of_a_name_whose_definition_failed():
    d = Derivation("unnamed")
    d.define("b", b, 2 * a)
    d.assume("loss", Eq(s, b**2 + 1))
    d.step("direct", Derivative(a * b, a), b)
    d.step("through the loss", Derivative(a * s, a), 3 * s)
    d.step("apart", Sum(2 * x[i], (i, 1, N)), 2 * Sum(x[i], (i, 1, N)))
    assert standings(d) == ["unknown", "assumed", "unknown", "unknown", "proved"]
    assert verify(d)["direct"].rests_on == ("b",)


def test_a_contradiction_below_the_last_step_still_fails():
    d = Derivation("late")
    d.step("1", (a + 1) ** 2, a**2 + 2 * a + 1)
    d.assume("both", a > 0, a < 0)
    assert standings(d) == ["proved", "unknown"]


def test_why_tells_necessary_from_used_from_unused():
    d = Derivation("why")
    d.assume("above 1", a > 1)
    d.assume("is exp", Eq(b, exp(a)))
    d.assume("idle", N > 3)
    d.step("1", log(b), a)
    d.step("2", sqrt(a**2 + 2 * a + 1), Abs(a + 1))
    d.step("3", log(s**2), 2 * log(s))
    found = {need.assumption: need for need in needs(verify(d))}
    assert {name: need.standing for name, need in found.items()} == {
        "above 1": "used",
        "is exp": "necessary",
        "idle": "unused",
        "s > 0": "necessary",
    }
    assert [step.status for step in found["above 1"].without] == ["proved"]
    text = "\n".join(table.why(list(found.values())))
    assert "is exp: shown necessary\n    false: (1)\n    counterexample to (1):" in text
    assert "idle: nothing uses it" in text
