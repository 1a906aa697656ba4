"""The appendices in examples/ pass the gate, and none does with a slip in it."""

from pathlib import Path

import pytest

from lossproof import load, verify

FOLDER = Path(__file__).parents[3] / "examples" / "appendices"
SLIPS = [
    ("logistic.tex", r"(p_i - y_i)\, x_i", r"(y_i - p_i)\, x_i"),
    ("logistic.tex", r"e^{w^\top x_i}", r"e^{-w^\top x_i}"),
    ("ridge.tex", r"\lambda I)^{-1}", r"2 \lambda I)^{-1}"),
    ("ridge.tex", r"= -2 X^\top y", r"= -X^\top y"),
    ("elbo.md", r"\log p(x) - \mathcal{L}", r"\log p(x) + \mathcal{L}"),
    ("elbo.md", r"\sigma^2 - 1 - \log \sigma^2", r"\sigma^2 - 1 - \log \sigma"),
    ("gaussian.md", r"\sigma) = \frac{1}{n}", r"\sigma) = \frac{1}{n - 1}"),
    ("gaussian.md", r"x_i^2 - \bar{x}^2", r"x_i^2 + \bar{x}^2"),
    ("bias_variance.tex", r"_{=0}", r"_{=\sigma^2}"),
    ("bias_variance.tex", r"{(f - m)^2}", r"{(f + m)^2}"),
    ("softmax.md", r"p_k (\delta_{ik} - p_i)", r"p_k (\delta_{ik} - p_k)"),
    ("softmax.md", r"&= p_i - y_i", r"&= y_i - p_i"),
]


@pytest.mark.parametrize("name", sorted({name for name, _, _ in SLIPS}))
def test_an_appendix_passes(name):
    result = verify(load(FOLDER / name))
    assert result.ok and sum(step.status == "proved" for step in result.steps) >= 4


@pytest.mark.parametrize(("name", "right", "wrong"), SLIPS)
def test_its_slipped_twin_fails(tmp_path, name, right, wrong):
    text = (FOLDER / name).read_text("utf-8")
    assert text.count(right) == 1
    (tmp_path / name).write_text(text.replace(right, wrong), "utf-8")
    statuses = {step.status for step in verify(load(tmp_path / name)).steps}
    assert statuses & {"refuted", "unknown"} and "unread" not in statuses
