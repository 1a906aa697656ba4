"""examples/least_squares.tex compiles and passes, and each slip in it fails the gate."""

import shutil

import pytest

from lossproof import load, verify
from lossproof.checking.verification import check_lines
from tests.lossproof.projects import CHECKOUT
from tests.lossproof.report.test_latex import needs, run_latex

EXAMPLE = CHECKOUT / "examples/least_squares.tex"


def test_its_steps_are_proved_with_nothing_taken_for_granted():
    result = verify(load(EXAMPLE))
    assert result.ok and not any(step.reason for step in result.steps)
    standings = {label: result[label].status for label in range(1, 13)}
    assert standings == dict.fromkeys(standings, "proved") | {
        2: "definition",
        6: "assumed",
        7: "assumed",
    }


@needs("pdflatex")
def test_it_compiles(tmp_path):
    shutil.copy(EXAMPLE, tmp_path)
    run_latex(tmp_path, EXAMPLE.name)
    log = run_latex(tmp_path, EXAMPLE.name)
    assert "Warning" not in log and "Overfull" not in log


@pytest.mark.parametrize(
    ("old", "new", "label"),
    [
        (r"D) = \argmax_\theta \loglik.", r"D) = \argmin_\theta \loglik.", "1"),
        (r"\text{ given } \Theta, M", "", "1"),
        (r"p(D \mid \model)$", r"p(\model \mid D)$", "1"),
        (r"{=} p(x_i, y_i \mid \model)", r"{=} p(y_i \mid \model)", "2"),
        (r"p(x_i \mid \model). \tag{3}", r"p(x_i). \tag{3}", "3"),
        (r"% lossproof: X_i \perp (\Theta, M)", r"% lossproof: X_i \perp \Theta", "4"),
        (r"\log p(y_i \mid x_i, \model).", r"p(y_i \mid x_i, \model).", "5"),
        (r"\frac{1}{\sqrt{2\pi}\,\sigma} \exp", r"\frac{1}{\sqrt{\pi}\,\sigma} \exp", "6 mass"),
        (r"&= \sigma^2.", r"&= \sigma.", "6 variance"),
        (r"M) + Z_i. \tag", r"M) + 2 Z_i. \tag", "8"),
        (r"Z_i = y_i - h(X_i", r"Z_i = y_i + h(X_i", "8"),
        (r"\qquad Z_i \perp (X_i, \Theta, M)", r"\qquad Z_i \perp X_i", "9"),
        (r"\gaussian{(\residual)}", r"\gaussian{y_i}", "10"),
        (
            r"\right) - \frac{(\residual)^2}{2\sigma^2}",
            r"\right) - \frac{(\residual)^2}{\sigma^2}",
            "11",
        ),
        (r"\argmin_\theta \frac{1}{2} \sum", r"\argmax_\theta \frac{1}{2} \sum", "12"),
        (r"\frac{1}{2} \sum_{i=1}^{N}", r"\frac{1}{2} \sum_{i=2}^{N}", "12"),
        (r":= \sum_{i=1}^{N} (\residual)^2", r":= \sum_{i=1}^{N} (\residual)^4", "theorem"),
        (r"\frac{\|y - f\|^2}{N}", r"\frac{\|y - f\|^2}{N - 2}", "corollary"),
        ("% lossproof: assume\n\\begin{equation}\n  Z_i", "\\begin{equation}\n  Z_i", "line 78"),
    ],
)
def test_a_slip_fails_at_its_own_line(old, new, label, tmp_path):
    text = EXAMPLE.read_text("utf-8")
    assert text.count(old) == 1
    (tmp_path / "slip.tex").write_text(text.replace(old, new), "utf-8")
    steps = check_lines(load(tmp_path / "slip.tex"))
    assert next(step.label for step in steps if not step.status.holds) == label
