"""At a prompt, in a notebook, and through a pipe that has no Greek."""

from html.parser import HTMLParser

import pytest
from sympy import Abs, Symbol, symbols

from lossproof import Derivation, prove, verify
from lossproof.notation.terminal import encodable
from tests.lossproof.projects import python

theta, b = symbols("theta b", real=True)
MARKUP = "<script>$x$ &amp; \x1b[2J"


def mine(text="mine"):
    d, s = Derivation(text, text), Symbol(text, real=True)
    d.assume(text, s > 0)
    d.step("1", Abs(s), s)
    d.step("2", (theta + b) ** 2 / s, theta**2 + b**2)
    return d


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_at_a_prompt():
    assert repr(mine()).splitlines()[1:3] == [
        "mine  assumption  mine > 0",
        "1     step        |mine| = mine",
    ]
    result = verify(mine())
    assert repr(result).splitlines()[:4] == [
        "FAILED: mine: mine",
        "mine  assumed     mine > 0",
        "1     proved      |mine| = mine",
        "                  uses mine",
    ]
    assert repr(result["2"]).startswith("2  refuted     (b + θ)²/mine = b² + θ²\n")
    assert "left:" in repr(result["2"])


def test_in_a_notebook_formulas_are_typeset_and_a_users_text_stays_text():
    result = verify(mine(MARKUP))
    for shown in result.derivation, result, result["2"], result["2"].verdict:
        page = Page(shown._repr_html_())
        assert {"math", "mfrac", "msup"} <= page.tags and "script" not in page.tags
        assert MARKUP in page.text
    assert "\x1b" not in repr(result) + repr(result.derivation)
    assert "left:" in Page(result["2"].verdict._repr_html_()).text
    assert "proved" in Page(prove(Abs(b), b, [b > 0])._repr_html_()).text


class Pipe:
    encoding = "cp1252"


@pytest.mark.parametrize(
    ("text", "spelled"),
    [
        ("Σ[i=1..N] (yᵢ - θ)² ≤ √(2·π)", "Sum[i=1..N] (y_i - theta)² <= sqrt(2·pi)"),
        ("x¹⁰ + Aᵀ + xᵢ₊₁ + ȳ + λ′", "x^10 + A^T + x_(i+1) + y_bar + lambda'"),
        ("café 損", "café [U+640D]"),
    ],
)
def test_what_an_encoding_lacks_is_spelled_out(text, spelled):
    assert encodable(text, Pipe) == spelled


def test_a_program_can_print_to_a_narrow_pipe():
    script = """
from sympy import Symbol
from lossproof import load, prove, verify
theta, d = Symbol("theta", real=True), load("remarks")
verdict = prove(theta**2, theta, relation="<=")
print(verdict, repr(verdict), verdict.counterexample, d, verify(d))
"""
    done = python("-c", script, PYTHONIOENCODING="ascii")
    assert done.status == 0 and "theta^2 <= theta" in done.out and "\\" not in done.out
