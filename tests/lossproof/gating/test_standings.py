"""New names, remarks within formulas, theorems, and steps that are read on their own.

Each row is the standings of a document's lines, and then the document. ⏎ ends a line in it.
"""

import pytest

from tests.lossproof.gating.test_claims import AGAINST_THE_WORDS, FALSE

NEW_NAMES = r"""
unknown proved | The posterior mean is \[ m = \frac{a}{b} \] \[ 2s = s + s \]
unknown proved | \[ \hat\beta = (X^T X)^{-1} y \] \[ 2s = s + s \]
unknown unknown | \[ m = a/b \] Again, \[ 2m = 2 (a/b) \]
unknown unknown | It is $m = a/b$. Again, \[ m = a/b \]
unknown unknown | Solving gives \[ w = 2a \] \[ w - a = a \]
definition unknown unknown | Let \[ J(w) = (w - a)^2 \] \[ \hat w = 2a \] \[ \hat w - a = a \]
definition unknown proved | Let \[ J(w) = (w - a)^2 \] \[ w^* = a + a = 2a \]
definition definition refuted | \[ J(w) = (w - a)^2 \] \[ w^* = 2a \] \[ \arg\min_w J(w) = w^* \]
definition definition proved | \[ J(w) = (w - a)^2 \] Hence \[ u = a \] \[ \arg\min_w J(w) = u \]
definition definition proved | \[ m = a + b \] \[ r = 2m \] \[ r - 2a = 2b \]
definition proved | \[ \hat y = wx \] \[ \hat y - x = (w - 1) \cdot x \]
definition proved | \[ m = a + a = 2a \]
definition proved | \[ m := a/b \] \[ 2s = s + s \]
definition proved | \[ m \equiv a/b \] \[ 2s = s + s \]
definition proved | \[ m \triangleq a/b \] \[ 2s = s + s \]
definition proved | We define the ratio as \[ m = a/b \] \[ 2s = s + s \]
definition proved | \[ 2s = s + s, \] where the ratio is $m = a/b$.
unknown proved | Let us solve it. With the prior defined above, it is \[ m = a/b \] \[ 2s = s + s \]
skipped proved | The rate $\eta = 1/L$ is small. \[ 2s = s + s \]
"""
REMARKS = r"""
proved proved | \[ \underbrace{a - a}_{=0} + b = b \]
proved refuted | \[ \underbrace{a - b}_{=0} + b = a \]
proved refuted | \[ \overbrace{a - b}^0 + b = a \]
proved refuted | \[ \underset{\ge 0}{\underbrace{a - b}} + b = a \]
proved refuted | \[ \underbrace{a - b}_\text{> 0 by assumption} + b = a \]
proved refuted | \[ \underbrace{a - b}_{\text{bias: $= 0$}} + b = a \]
proved refuted | \[ \underbrace{a - b}_{\substack{= 0 \\ \text{by (1)}}} + b = a \]
proved proved refuted | \[ \underbrace{\underbrace{a}_{> 0} - a}_{= 0} + b = b \]
assumed proved proved | \[ \underbrace{a}_{\ge 0} + a = 2a, \quad a > 0 \]
proved | \[ \underbrace{a - b}_{\text{bias}^2} + b = a \]
skipped proved | \[ \underbrace{a - b}_{\to 0} + b = a \]
definition proved proved | \[ \underbrace{a - b}_{=: d} + b = d + b = a \]
definition definition proved | \[ L = (y - f)^2 \\ \intertext{With $r = y - f$,} = r^2 \]
unknown proved | \[ \underbrace{a - b}_{= d} + b = a \]
skipped proved | % lossproof: skip⏎\[ \underbrace{a}_{= 0} + b \approx b \] \[ 2s = s + s \]
refuted proved | \[ 2a = a + a \quad \text{as $(a + b)^2 = a^2 + b^2$} \]
skipped refuted | \[ |x| = x \quad \text{because $x > 0$} \]
refuted proved | \begin{align} 2a &= a + a \intertext{Recall that $3a = a + a$.} \end{align}
"""
THEOREM = r"\begin{theorem} Then \[ %s \] \end{theorem} \begin{proof} %s \end{proof} %s"
THEOREMS = [
    ("assumed proved", ("2a = 2b", "⏎% lossproof: assume⏎\\[ a = b \\]", "")),
    ("definition proved proved", ("v = 2a", r"We define \[ v = a + a = 2a \]", "")),
    ("unknown proved unknown", ("v = 3a", r"\[ v = a + 2a = 3a \]", "")),
    ("assumed proved refuted", ("|x| = x", r"Assume $x > 0$. Then \[ |x| = x \]", "")),
    ("definition proved refuted", ("|x| = x", r"Let $x = t^2$. Then \[ |x| = t^2 \]", "")),
    ("unknown unknown", ("f(x) \\ge 0", r"Let \[ f(x) = x^2 \]", "")),
    (
        "proved refuted assumed proved",
        ("|x| = x", r"\[ 2s = s + s \]", "⏎% lossproof: x > 0⏎\\[ |x| = x \\]"),
    ),
]
ON_THEIR_OWN = r"""
assumed proved | UNMET \[ 2s = s + s \]
assumed unknown | UNMET \[ 3s = s + s \]
assumed unknown | % lossproof: x + y = 1, 2x + 2y = 5⏎\[ 2 \cdot (x + y) + 3 = 2x + 2y \]
assumed assumed unknown | UNMET % lossproof: f(a) = f(2a)⏎\[ f(1) = f(2) \]
assumed assumed proved unknown | UNMET \[ |x| = x, \quad x > 0 \] \[ |x| = x \]
definition proved proved | \[ m = \arg\min_w (w - a)^2 = a \] \[ 2m = a + a \]
definition refuted proved | Let \[ f(t) = t x \] \[ f'(x) = 2x \] \[ f'(x) = x \]
definition refuted unknown | \[ m = \arg\min_w (w - a)^2 = 2a \] \[ 2m = 4a \]
assumed proved | \section{A bound for the loss} Let $x > 0$. Then we have it. \[ |x| = x \]
"""
TIED = "% lossproof: u + 2w = 2a\n"
SLOPE = r"\[ \frac{\partial}{\partial w} (w \cdot a) = a \]"
UNMET = "% lossproof: B \\sim \\mathrm{Bern}(\\rho)\n"  # nothing says that its chance is one
TABLES = NEW_NAMES + REMARKS + ON_THEIR_OWN.replace("UNMET", UNMET.replace("\n", "⏎"))
ROWS = [row.split(" | ", 1) for row in TABLES.splitlines() if row]
ROWS += [[standings, THEOREM % parts] for standings, parts in THEOREMS]


@pytest.mark.parametrize(("standings", "body"), ROWS)
def test_each_line_has_its_standing(checked, standings, body):
    assert " ".join(step.status for step in checked(body.replace("⏎", "\n"))) == standings


def test_a_tied_letter_is_held_fixed_only_by_a_comment(checked):
    optimum = r"\[ \arg\min_w (w - a)^2 = a \]"
    assert checked(TIED + optimum)[-1].status == "unknown"
    fixed = "% lossproof: u, a \\text{ are held fixed}\n"
    assert checked(TIED + SLOPE)[-1].status != "proved"
    assert checked(TIED + fixed + SLOPE)[-1].status == "proved"


def test_a_value_that_nothing_checks_says_how_to_mark_it(checked):
    (step,) = checked(r"\[ m = a/b \]")
    assert "nothing checks" in step.reason and "`lossproof: define`" in step.reason


def test_a_step_that_is_read_on_its_own_names_what_it_rests_on(checked):
    *_, optimum, step = checked(r"\[ m = \arg\min_w (w - a)^2 = a \] \[ 2m = a + a \]")
    assert step.rests_on == (optimum.label,)


@pytest.mark.parametrize("body", [*FALSE.values(), *AGAINST_THE_WORDS.strip().splitlines()])
def test_a_false_step_is_not_proved_on_its_own_either(checked, body):
    """An assumption that cannot be met leaves every step to the proofreader's judge."""
    assert not all(step.status.holds for step in checked(UNMET + body))
