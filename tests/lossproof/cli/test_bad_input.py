"""Bad input gets a short message that names the cause: never a traceback, and never a pass."""

from pathlib import Path

import pytest

from tests.lossproof import projects
from tests.lossproof.projects import LEAVES_A_MARK, TRUE, derivation, write

verify = projects.verify

NESTED = 'e, f = a, Function("f", real=True)\nfor _ in range({}): e = {}\nd.step("1", e, a)'


def cases(**named):
    return [pytest.param(*case, id=name) for name, case in named.items()]


def assert_refused(run, cause):
    assert (run.status, run.out) == (2, "")
    assert cause in run.err
    assert run.err.count("\n") == 1 and len(run.err) < 400


@pytest.mark.parametrize(
    ("path", "cause"),
    cases(
        missing=("nowhere.py", "nowhere.py: there is no such file"),
        misspelt_name=("least_square", "no such file, folder or bundled derivation"),
        unset_variable=("", "a path is empty"),
        empty_folder=("empty", "empty: there is no derivation file"),
        only_helpers=("helpers", "helpers: there is no derivation file"),
        binary=("table.bin", "table.bin:1: syntax error"),
        broken_link=("links/derivations", "gone.py: No such file"),
    ),
)
def test_a_bad_path_fails_even_beside_a_good_one(verify, path, cause):
    write({"good.py": derivation(), "helpers/_only.py": derivation()})
    Path("empty").mkdir()
    Path("table.bin").write_bytes(bytes(range(256)))
    Path("links/derivations").mkdir(parents=True)
    Path("links/derivations/gone.py").symlink_to("nowhere.py")
    assert_refused(verify("good.py", path, "--json"), cause)


@pytest.mark.parametrize(
    ("text", "cause"),
    cases(
        empty=("", "mine.py: there is no Derivation"),
        no_derivation=("import lossproof", "mine.py: there is no Derivation"),
        too_many_brackets=("(" * 500 + ")" * 500, "mine.py:1: syntax error"),
        too_long_for_python=("1" + "+a" * 100_000, "nested too deeply"),
    ),
)
def test_a_file_that_is_no_derivation(verify, text, cause):
    write({"mine.py": text})
    assert_refused(verify("mine.py"), cause)


@pytest.mark.parametrize(
    ("body", "cause"),
    cases(
        no_lines=("", "mine has no step to check"),
        only_assumptions=('d.assume("p", a > 0)', "mine has no step to check"),
        only_definitions=('d.define("1", a, a)', "mine has no step to check"),
        syntax_error=('d.step("1", a,', "mine.py:5: syntax error"),
        unknown_name=('d.step("1", a, q)', "mine.py:5: NameError: name 'q'"),
        missing_module=("import no_such_thing", "mine.py:5: ModuleNotFoundError"),
        missing_data=('open("no.csv")', "mine.py:5: FileNotFoundError"),
        exits_with_0=(TRUE + "raise SystemExit(0)", "mine.py:6: SystemExit"),
        skips=(TRUE + 'import pytest; pytest.skip("no")', "mine.py:6: Skipped"),
        label_twice=(TRUE * 2, "mine.py:6: the label '1' is used twice; the first is on line 5"),
        label_twice_as_number=(TRUE + "d.step(1, a, a)", "the label '1' is used twice"),
        blank_label=('d.step(" ", a, a)', "a label must be some text"),
        no_label=("d.assume(a > 0, b > 0)", "a label must be some text"),
        name_twice=(TRUE + 'Derivation("mine")', "two derivations are named 'mine'"),
        no_condition=('d.assume("p")', "has no condition"),
        python_equality=('d.assume("p", a == b)\n' + TRUE, "write Eq(a, b)"),
        python_inequality=('d.assume("p", a != 0)\n' + TRUE, "Ne(a, b)"),
        text_for_a_side=('d.step("1", "a", a)', "expected a SymPy expression, got 'a'"),
        relation_for_a_side=('d.step("1", a > 0, True)', "lhs must be an expression"),
        unknown_relation=('d.step("1", a, a, relation="=")', "relation must be one of"),
        nothing_to_continue=('d.then("1", a)', "there is none above it"),
        borrows_a_name=('d.borrow("huber", through="5")', "borrow from a Derivation"),
        borrows_too_far=('d.borrow(load("huber"), through="99")', "huber has no line '99'"),
        deep=(NESTED.format(5000, "f(e)"), "the limit of 100"),
        long_number=("d.step(1, 10**5000*a, a)", "bits than the limit of 10,000"),
        huge=(NESTED.format(40, "f(e, e)"), "the limit of 50,000"),
        too_deep_for_sympy=(NESTED.format(5000, "f(e)").replace("e, a)", "e.diff(a), a)"), "100"),
    ),
)
def test_a_derivation_that_cannot_be_loaded(verify, body, cause):
    write({"mine.py": derivation(body)})
    assert_refused(verify("mine.py"), cause)


@pytest.mark.parametrize(
    ("body", "cause"),
    cases(
        one_name=('d.step(1, a, Symbol("a", positive=True))', "both named a"),
        one_name_in_an_assumption=(
            'd.assume("p", Symbol("a", positive=True) > 1); d.step(1, Abs(a), a)',
            "both named a",
        ),
        symbol_not_real=('z = Symbol("z"); d.step(1, z*(z + 1), z**2 + z)', "real=True"),
        array_not_real=('z = IndexedBase("z"); d.step(1, z[1], z[1])', "z is not known to be real"),
        function_not_real=('f = Function("f"); d.step(1, f(a), f(a))', "f is not known to be real"),
        imaginary=("d.step(1, I*a, I*a)", "I is not a single finite real"),
        inexact_float=("d.step(1, a/3, 1/3*a)", "use Rational"),
        float_in_an_assumption=('d.assume("p", a > 1/3); d.step(1, Abs(a), a)', "Rational"),
        not_a_number=('d.step(1, float("nan"), float("nan"))', "nan is not"),
        unsupported_function=("d.step(1, zeta(a), zeta(a))", "zeta is not supported"),
        unsupported_condition=('d.assume("p", Q.positive(a)); d.step(1, Abs(a), a)', "supported"),
        contradiction=('d.assume("p", a > 0, a < 0); d.step(1, a, a + 1)', "contradict"),
        cycle=('d.assume("p", a > b, b > c, c > a)\n' + TRUE, "contradict"),
        unrelated_contradiction=('d.assume("p", c > 0, c < 0)\n' + TRUE, "contradict"),
        against_a_declaration=('d.assume("p", Symbol("s", positive=True) < 0)\n' + TRUE, "contra"),
        explodes=(
            "s = a + b + c; d.step(1, (s + 1)**999*(s + 1), (s + 1)**999*s + (s + 1)**999)",
            "limit",
        ),
        tower=("d.step(1, Pow(10, 10**100, evaluate=False), a)", " bits"),
        huge_power=("d.step(1, (a + b)**10**9, a)", "refuted"),
        late_contradiction=(TRUE + 'd.assume("p", a > 0, a < 0)', "contradict"),
    ),
)
def test_a_step_that_cannot_be_proved(verify, body, cause):
    write({"mine.py": derivation(body)})
    run = verify("mine.py")
    assert (run.status, run.err) == (1, "")
    assert cause in run.out and "mine.py:" in run.out
    assert len(run.out) < 1500


def test_an_exact_float_means_what_it_says(verify):
    write({"right.py": derivation("d.step(1, 0.5*a, a/2)")})
    write({"wrong.py": derivation("d.step(1, 0.25*a, a/2)")})
    assert verify("right.py").status == 0
    assert "is refuted" in verify("wrong.py").out


@pytest.mark.parametrize(("text", "cause"), [("\n1/0", "ZeroDivisionError"), ("\n(", "syntax")])
def test_a_fault_in_a_helper_is_placed_in_the_helper(verify, text, cause):
    write({"derivations/_h.py": text, "derivations/a.py": derivation("from . import _h")})
    assert_refused(verify(), f"lossproof: {Path('derivations/_h.py')}:2: {cause}")


def test_two_files_cannot_share_a_derivations_name(verify):
    write({"a.py": derivation(), "b.py": derivation()})
    assert_refused(verify("a.py", "b.py"), "two derivations are named 'mine'")


def test_naming_a_whole_project_does_not_run_its_scripts(verify):
    write({"train.py": LEAVES_A_MARK, "derivations/a.py": derivation()})
    assert_refused(verify("."), "train.py: there is no Derivation")
    assert not Path("was_run").exists()
