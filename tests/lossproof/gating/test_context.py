"""What the text around a step changes of its verdict. «…» is a comment."""

import re

import pytest

ROOT = r"\[ \sqrt{x^2} = x \]"
SLOPE = r"\[ \frac{\partial}{\partial w}(w a) = a \] "
SQUARE = r"Let $f(x) = (x+1)^2$. \[ f(x) = x^2 + 2x + 1 \] "
DATA = r"«X_i \sim \mathcal{N}(\mu, \sigma^2)»"
LAW = r"\sim \mathcal{N}(\mu, \sigma^2)"
MARGIN = r"\[ (y - f)^2 = (1 - yf)^2 \]"
LAST_STEP = {
    "proved": [
        SLOPE + r"Recall that $a = \sigma(x)$.",
        r"«a \text{ is held fixed}»" + SLOPE + r"Recall that $a = \sigma(w x)$.",
        SQUARE + "So $f(1) = 4$.",
        SQUARE + "At the minimum $f'(x) = 0$. Suppose $f(1) = a$.",
        rf"Let $x > 0$. For all $y \in \mathbb{{R}}$, {ROOT}",
        rf"For all $x \in \mathbb{{R}}$ with $x > 0$, {ROOT}",
        rf"Let $x > 0$. {ROOT} where $x \in \mathbb{{R}}$.",
        r"Let $z \in \mathbb{C}$. \[ |x|^2 = x^2 \]",
        r"Let $w$ be a complex model's weight. \[ |w|^2 = w^2 \]",
        DATA + rf"The noise is \[ M {LAW} \] \[ E[M] = \mu \]",
        r"«a + b = 1» \[ a x + b x = x \quad \text{(since } a + b = 1\text{)} \]",
        r"\[ |x| = x \quad \text{(for } x > 0\text{)} \]",
        r"Let $L(w) = (w-1)^2$. \[ \nabla L = 2(w - 1) \]",
        r"«\alpha_t > 0» \[ |\alpha_{t-1}| = \alpha_{t-1} \]",
        r"«x_{t+1} = a x_t» \[ x_{t+2} = a^2 x_t \]",
        r"«E[\epsilon_t] = 0» \[ E[\epsilon_t + \epsilon_{t-1}] = 0 \]",
        r"«y \in \{-1, 1\}»" + MARGIN,
        r"Let $y \in \{+1, -1\}$. " + MARGIN,
    ],
    "refuted": [
        SQUARE + "So $f(1) = 3$.",
        SQUARE + "Also $f(1) = 3$.",
        SQUARE + "Note that $f'(x) = 2x$.",
        r"Let $L(w) = (w-1)^2$. \[ \nabla L = w - 1 \]",
        r"«x_{t+1} = a x_t» \[ x_{t+2} = a x_t \]",
        r"«y \in \{-1, 1\}» \[ y^3 = 1 \]",
        r"«y \in \{\pm 1\}» \[ (a + b)^2 = a^2 + b^2 \]",
        r"\[ y^2 = y \quad \text{for } y \in S \] \[ y^3 = y \]",
    ],
    "unknown": [
        SLOPE + r"Recall that $a = \sigma(w x)$.",
        SLOPE + r"Recall that $\sigma(w x) = a$.",
        "Let $z = w x$. " + SLOPE + r"Recall that $a = \sigma(z)$.",
        DATA
        + rf"The sample mean is distributed as \[ M {LAW} \] \[ \mathrm{{Var}}(M) = \sigma^2 \]",
        DATA + rf"We have $\bar X {LAW}$. \[ \mathrm{{Var}}(\bar X) = \sigma^2 \]",
        rf"Let $x > 0$. The same holds for all $x \in \mathbb{{R}}$: {ROOT}",
        rf"Let $x > 0$. It holds for any real $x$. {ROOT}",
        rf"Let $x$ be positive. For all $x, y \in \mathbb{{R}}$, {ROOT}",
        rf"Let $x > 0$. {ROOT} for all $x \in \mathbb{{R}}$.",
        r"Let $x > 0$. \[ |x| = x \quad \forall x \in \mathbb{R} \]",
        r"«y \in \{\pm 1\}»" + MARGIN,
        r"«y \in S» «u + y = 2y» \[ u^2 + u^4 = 2u^2 \]",
        "«the labels are signs»" + MARGIN,
        r"Let $y \in S$. " + MARGIN,
        r"\[ y^2 = y \quad \text{for } y \in S \]",
        r"«Q \text{ is orthogonal}» \[ Q^T Q x = x \]",
        r"«\alpha_t > 0» \[ |\alpha_1| = \alpha_1 \]",
        r"«a_{t+1} \le a_t» \[ a_T \le a_1 \]",
        r"Let $f(x) = |x|$. So $f(x) = x$ for $x > 0$.",
        r"Assume $x_t > 0$. \[ |x_{t+1}| = x_{t+1} \]",  # as an induction does
    ],
    "unread": [
        r"\[ |z|^2 = z^2 \quad \text{for } z \in \mathbb{C} \]",
        r"Let $x \in \mathbb{C}^n$. \[ \|x\|^2 = x^T x \]",
        r"Let $z_i \in \mathbb{C}$. \[ \sum_i |z_i|^2 = \sum_i z_i^2 \]",
        r"Let $z$ be complex. \[ |z|^2 = z^2 \]",
    ],
}


@pytest.mark.parametrize(("status", "body"), [(s, b) for s, own in LAST_STEP.items() for b in own])
def test_the_last_step(checked, status, body):
    steps = checked(re.sub("«(.*?)»", r"\n% lossproof: \1\n", body))
    assert [s.status for s in steps if s.line.kind in ("step", "unread")][-1] == status
