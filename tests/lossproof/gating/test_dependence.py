"""What moves with a variable, names that are indexed by a count, and what may be granted."""

from pathlib import Path

import pytest

from lossproof import load, verify

PRECISION = "% lossproof: \\sigma > 0\n% lossproof: \\tau = 1/\\sigma^2\n"
SLOPE = r"\[ \frac{\partial}{\partial\tau} (\log\sigma + \tau x^2/2) = x^2/2 \]"
TOTAL = r"Let $S_n = \sum_{i=1}^n x_i$. "
MEAN = r"Let $\bar x_n = \frac1n \sum_{i=1}^n x_i$. "
UNMET = "% lossproof: B \\sim \\mathrm{Bern}(\\rho)\n"  # which leaves each step to the judge
NOT_PROVED = [
    PRECISION + SLOPE,
    PRECISION + r"\[ \arg\min_\tau (\tau - 1)^2 + \log\sigma = 1 \]",
    PRECISION + r"\[ \frac{\partial}{\partial\tau} \log\sigma = 0 \]",
    r"Let $\Lambda = \Sigma^{-1}$. \[ \nabla_\Lambda (\log\det\Sigma + \mathrm{tr}\Lambda) = I \]",
    r"Let $\theta = (\mu, s)$. \[ \frac{\partial}{\partial\mu} (\log p_\theta(x) + \mu) = 1 \]",
    r"Let $\theta = 2\mu$. \[ \frac{\partial}{\partial\mu} (Z_\theta + \mu) = 1 \]",
    MEAN + r"\[ \frac{\partial}{\partial x_1} (x_1 - \bar x_{n-1}) = 1 \]",
    TOTAL + r"\[ S_{n+1} = S_n + x_n \]",
    r"Let $V_n = \sum_{i=1}^n (x_i - \bar x)^2$. \[ V_{n+1} = V_n + (x_{n+1} - \bar x)^2 \]",
    r"Let $m_n = \sum_{i=1}^n x_i + 1$. \[ m_0 = 1 \]",
    "% lossproof: u + 2w = 2a\n" + r"\[ \frac{\partial}{\partial w} (w \cdot u) = u \]",
    "% lossproof: u + 2w = 1, u > 0\n" + r"\[ \arg\min_w (w - 1)^2 = 1 \]",
    "% lossproof: w > 2\n" + r"\[ \arg\min_w (w - 1)^2 = 1 \]",
    "% lossproof: x_1 + x_2 = 1\n" + r"\[ \frac{\partial}{\partial x_1} (x_1 + x_2) = 1 \]",
    "% lossproof: u + w = v, v + t = 1\n" + r"\[ \frac{d}{dw} (w \cdot t) = t \]",
    "% lossproof: X \\sim \\mathcal{N}(0, 1)\n" + r"\[ E[\log X^2] = 2 E[\log X] \]",
    r"\[ \frac{\sum_{i=1}^n (x_i - \bar x) y}{\sum_{i=1}^n (x_i - \bar x)} = y \]",
    r"\[ \arg\min_{m, s} \frac{(x - m)^2}{2s^2} + \log s = \arg\min_{m, s} (x - m)^2 \]",
]
PROVED = [
    PRECISION + "% lossproof: \\sigma \\text{ is held fixed}\n" + SLOPE,
    r"Let $z = wx + b$. \[ \frac{\partial}{\partial z} (z - y)^2 = 2 (z - y) \]",
    r"Let $m = \frac1n \sum_{i=1}^n x_i$. \[ \frac{d}{dm} \sum_{i=1}^n (x_i - m)^2 = 0 \]",
    TOTAL + r"\[ S_{n+1} = S_n + x_{n+1} \]",
    TOTAL + r"\[ S_2 = x_1 + x_2 \]",
    MEAN + "Let $n \\ge 2$. " + r"\[ \bar x_n = \bar x_{n-1} + \frac1n (x_n - \bar x_{n-1}) \]",
    r"Let $\bar a_t = \prod_{s=1}^t a_s$ and $t \ge 2$. \[ \bar a_t = a_t \bar a_{t-1} \]",
    r"Let $H(n) = \sum_{i=1}^n x_i$. \[ H(n + 1) - H(n) = x_{n+1} \]",
]
ADVICE = [
    (r"\[ \mathrm{softmax}(z + c)_i = \mathrm{softmax}(z)_i \]", "write the entry out"),
    (r"\[ \max_x (-f(x)) = -\max_x f(x) \]", "a greatest or least value"),
    ("% lossproof: X, Y \\text{ are independent}\n\\[ E[XY] = E[X] E[Y] \\]", r"X \perp Y"),
    ("% lossproof: Q \\text{ is orthogonal}\n\\[ 2s = s + s \\]", r"Q^\top Q = I"),
    (r"\[ P(A \cup B) = P(A) + P(B) - P(A \cap B) \]", "`lossproof: assume`"),
]


@pytest.mark.parametrize("start", ["", UNMET])
@pytest.mark.parametrize("body", NOT_PROVED)
def test_neither_prover_takes_the_convenient_reading(checked, start, body):
    assert checked(start + body)[-1].status in ("refuted", "unknown", "unread")


@pytest.mark.parametrize("body", PROVED)
def test_its_true_twin_is_proved(checked, body):
    assert checked(body)[-1].status == "proved"


def test_a_defined_name_is_not_free_in_a_counterexample(checked):
    assert checked(TOTAL + r"\[ S_0 + S_n = S_n \]")[-1].status == "unknown"


@pytest.mark.parametrize(("body", "advice"), ADVICE)
def test_what_fails_says_what_to_write(checked, body, advice):
    assert any(advice in step.reason for step in checked(body))


def test_nothing_is_granted_of_an_objective_that_a_step_does_not_look_into():
    steps = verify(load(Path(__file__).parents[3] / "examples/appendices/gaussian.md")).steps
    (step,) = (step for step in steps if step.label == "line 38")
    assert step.status == "proved" and "π" not in step.reason and "True" not in step.reason


def test_a_step_rests_on_nothing_that_the_author_did_not_write(checked):
    (step,) = checked(UNMET + r"\[ E[\log (YZ)] = E[\log Y] + E[\log Z] \]")[1:]
    assert step.status == "proved" and not any("weight" in u or "#" in u for u in step.uses)
