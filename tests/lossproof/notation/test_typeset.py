import re
from xml.etree import ElementTree

import pytest
import sympy as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sympy.parsing import sympy_parser

from lossproof import ArgMin, Named, Random, p
from lossproof.notation import boxes
from lossproof.notation.names import name
from lossproof.notation.typeset import typeset

a, b, c = sp.symbols("a b c", real=True)
i, N = sp.symbols("i N", integer=True)
x, f = sp.IndexedBase("x"), sp.Function("f")
total = sp.Sum(x[i], (i, 1, N))

SET_AS = [
    (total**2, r"{\left( \sum_{i = 1}^{N} x_{i} \right)}^{2}"),
    (sp.Sum(x[i] ** 2, (i, 1, N)) / 2, r"\frac{1}{2} \, \sum_{i = 1}^{N} x_{i}^{2}"),
    (sp.Sum(x[i] - a, (i, 1, N)), r"\sum_{i = 1}^{N}(x_{i} - a)"),
    (
        total * sp.Product(x[i], (i, 1, N)),
        r"\left( \prod_{i = 1}^{N} x_{i} \right) \, \sum_{i = 1}^{N} x_{i}",
    ),
    (ArgMin(-(a**2), a), r"\operatorname*{arg\,min}_{a}({-} a^{2})"),
    (sp.log(a) ** 2, r"{(\log a)}^{2}"),
    (sp.log(a) * sp.sin(b), r"\log a \cdot \sin(b)"),
    (3 * 2**a, r"3 \cdot {2}^{a}"),
    (sp.Rational(1, 2) ** a, r"{\left( \frac{1}{2} \right)}^{a}"),
    (sp.factorial(N - 1), "(N - 1)!"),
    (sp.binomial(N, i), r"\binom{N}{i}"),
    (sp.Float("1e-20") * a, r"(1.0 \times {10}^{{-} 20}) \, a"),
    (sp.Derivative(f(a), (a, 2)), r"\frac{{\partial}^{2}}{\partial a^{2}} \, f(a)"),
    (sp.floor(a) + abs(b), r"| b | + \lfloor a \rfloor"),
    (2 * Named("y − f", a), r"2 \,(y - f)"),
    (Named("σ²", a) ** 2, r"{(\sigma^{2})}^{2}"),
    (p(Random("X").at(a) | Random("B").at(b)), r"p(X = a \mid b)"),
    (
        sp.Piecewise((a, (a > 0) & (b > 0)), (0, True)),
        r"\left.\begin{cases} {}a & \text{if } a > 0 \text{ and } b > 0 \\ "
        r"{}0 & \text{otherwise} \end{cases}\right\}",
    ),
]


def parsed(box):
    return ElementTree.fromstring(f"<mrow>{box.xml.replace('&nbsp;', ' ')}</mrow>")


@pytest.mark.parametrize(("expression", "expected"), SET_AS)
def test_how_it_is_set(expression, expected):
    assert typeset(expression).tex == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("theta′", r"\theta {}'"),
        ("lambda_1", r"\lambda_{1}"),
        ("x12", "x_{12}"),
        ("ȳ", r"\bar{y}"),
        ("MSE", r"\operatorname{MSE}"),
        ("log_rate", r"\text{log\_rate}"),
        ("‖y − f‖²", r"\| y - f {\|}^{2}"),
        (r"\hat{y}", r"\text{{\textbackslash}hat{\textbraceleft}y{\textbraceright}}"),
    ],
)
def test_names(text, expected):
    assert name(text).tex == expected


@settings(max_examples=300)
@given(st.text(st.sampled_from("ax1θȳ_²′'<>&\"/‖ -(") | st.characters(categories=["L", "N", "S"])))
def test_any_name_gives_well_formed_mathml(text):
    allowed = {"mrow", "mi", "mn", "mo", "mtext", "mspace", "msub", "msup", "msubsup", "mover"}
    assert {element.tag for element in parsed(name(text)).iter()} <= allowed
    assert name(text).tex.isascii()


def as_seen(element):
    """What a reader sees, on one line: only a bar, a root or a raised place groups by itself."""
    parts = [as_seen(child) for child in element]
    match element.tag:
        case "mfrac":
            return f" (({parts[0]})/({parts[1]})) "
        case "msqrt":
            return f" sqrt({''.join(parts)}) "
        case "msup":
            return f"{parts[0]}**({parts[1]}) "
        case "mi":
            return f" {element.text} ".replace(" e ", " E ")
    return "".join(parts) + (element.text or "").translate(str.maketrans("−·", "-*"))


def combined(parts):
    return (
        st.builds(sp.Add, parts, parts)
        | st.builds(sp.Mul, parts, parts)
        | st.builds(lambda u, v: u - v, parts, parts)
        | st.builds(lambda u, v: u / v, parts, parts)
        | st.builds(sp.Pow, parts, st.sampled_from([2, -2, sp.S.Half, -sp.S(3) / 2, a, -b]))
        | st.builds(sp.cos, parts)
    )


leaves = st.sampled_from([a, b, c, *map(sp.S, (2, 3, -1, -5)), sp.S(2) / 3, -sp.S.Half])


def as_written(parts):
    def node(kind, *args):
        return st.tuples(*args).map(lambda args: kind(*args, evaluate=False))

    exponents = st.sampled_from([1, 2, -1, -2, sp.S.Half, a, -b])
    return (
        node(sp.Add, parts, parts)
        | node(sp.Mul, parts, parts)
        | node(sp.Mul, parts, parts, parts)
        | node(sp.Pow, parts, exponents)
        | node(sp.cos, parts)
    )


def as_typed(text):
    raised = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
    text = re.sub("[⁰¹²³⁴-⁹⁻]+", lambda power: f"**({power[0].translate(raised)})", text)
    text = re.sub(r"√(\w+)\b(?!\()", r"√(\1)", text)
    return text.replace("·", "*").replace("^", "**").replace("√", "sqrt ")


@settings(max_examples=400)
@given(
    st.recursive(leaves, combined, max_leaves=8) | st.recursive(leaves, as_written, max_leaves=8)
)
def test_what_is_shown_reads_back_as_the_same_number(expression):
    box, point = typeset(expression), {a: sp.S(7) / 11, b: sp.S(13) / 10, c: sp.S(17) / 7}
    value = expression.doit().subs(point)
    assume(value.is_finite and not expression.has(sp.I, sp.Abs, sp.cosh, sp.re))
    rules = (*sympy_parser.standard_transformations, sympy_parser.implicit_multiplication)
    rules += (sympy_parser.implicit_application,)
    for seen in " ".join(as_seen(parsed(box)).split()), as_typed(box.plain):
        read = sympy_parser.parse_expr(seen, {"a": a, "b": b, "c": c}, rules)
        assert complex(read.subs(point)) == pytest.approx(complex(value)), seen


def test_a_long_sum_breaks_before_its_signs_and_loses_nothing():
    box = typeset(sp.exp(sum(x[n] / 2 for n in range(30))))
    runs = boxes.runs(box)
    assert len(runs) > 10 and all(run.width < boxes.UNBROKEN for run in runs)
    assert "".join(run.xml for run in runs) == box.xml
