"""What the gate takes for a claim, a definition or an assumption, and what must fail it."""

from itertools import pairwise

import pytest

from lossproof import InputError


def standings(steps):
    return " ".join(step.status for step in steps)


TRUE = r"\[ (s + 1)^2 = s^2 + 2s + 1 \]" + "\n"
ONE_HOT = r"\[ \sum_j y_j \cdot (z_j - c) = \sum_j y_j z_j - c \]"
PASSES = {
    "a comment's equation": ("% lossproof: \\sum_j y_j = 1\n" + ONE_HOT, "assumed proved"),
    "assume with a condition": ("% lossproof: assume $x > 0$\n\\[ |x| = x \\]", "assumed proved"),
    "several letters": ("% lossproof: a, b > 0\n\\[ |ab| = ab \\]", "assumed assumed proved"),
    "advice, pasted": ("% lossproof: σ > 0 and x₁ ≥ 0\n\\[ |σ x_1| = σ x_1 \\]", "assumed proved"),
    "a condition on a condition": (
        "% lossproof: \\text{if } x > 0 \\text{ then } y > 0\n\\[ |y| = y, \\quad x > 1 \\]",
        "assumed assumed proved",
    ),
    "a result that is marked": (
        "Hence\n% lossproof: define\n\\[ w = 2a \\] \\[ w - a = a \\]",
        "definition proved",
    ),
    "an interval": ("%lossproof: q \\in (0, 1]\n\\[ q^2 \\le q \\]", "assumed proved"),
    "labels": ("% lossproof: y \\in \\{0, 1\\}\n\\[ y^2 = y \\]", "assumed proved"),
    "a range": ("% lossproof: n = 1, \\dots, 9\n\\[ n^2 \\ge n \\]", "assumed proved"),
    "for all": ("% lossproof: \\forall u: f(u) > 0\n\\[ |f(2)| = f(2) \\]", "assumed proved"),
    "a bound in the prose": (r"Let $x > 0$. Then \[ |x| = x \]", "assumed proved"),
    "a bound just after": (r"\[ |x| = x \] for all $x \ge 0$.", "assumed proved"),
    "a definition": (r"\[ J = (y - wx)^2 \] \[ \frac{dJ}{dw} = -2x \cdot (y - wx) \]", None),
    "where": (r"\[ (y - f)^2 = r^2, \] where $r = y - f$.", "definition proved"),
    "top down": (r"\[ A = 2b \] \[ b = c + 1 \] \[ A - 2 = 2c \]", "definition definition proved"),
    "a function": (r"\[ g(x) = x^2 \] \[ g(a + 1) - g(a) = 2a + 1 \]", "definition proved"),
    "successive equations": (
        "% lossproof: assume\n\\begin{align} 2x + 1 &= 5 \\\\ \\Rightarrow x &= 2 \\end{align}",
        "assumed proved",
    ),
    "one row assumed": (
        "\\begin{align}\n a + b &= 1 \\\\ % lossproof: assume\n a - 1 &= -b \n\\end{align}",
        "assumed proved",
    ),
    "one link skipped": (
        "\\begin{align}\n 2a &= a + a \\\\\n"
        " &\\approx b \\\\ % lossproof: skip\n &= 1b\n\\end{align}",
        "proved skipped proved",
    ),
    "an unread display skipped": (
        "% lossproof: skip\n\\[ \\odd{x} = 1 \\]" + TRUE,
        "skipped proved",
    ),
    "a claim in the prose": (r"Expand $(a + b)^2 = a^2 + 2ab + b^2$.", "proved"),
    "a law": (
        r"Let $X \sim \mathcal{N}(\mu, \sigma^2)$. \[ \mathbb{E}[X^2] = \mu^2 + \sigma^2 \]",
        None,
    ),
    "a law given two": (
        "% lossproof: Y \\mid X, W \\sim \\mathcal{N}(XW, 1)\n"
        "\\[ \\mathbb{E}[Y \\mid X, W] = XW \\]",
        "assumed proved",
    ),
    "a law for each row": (
        r"\[ Z_i \sim \mathcal{N}(0, 1), \quad i = 1, \dots, n \] \[ \mathbb{E}[Z_1^2] = 1 \]",
        "assumed proved",
    ),
    "a deviation with a subscript": (
        r"Let $Z \sim \mathcal{N}(0, \sigma_0^2)$. \[ \mathbb{E}[Z^2] = \sigma_0^2 \]",
        "assumed proved",
    ),
    "one letter, exact and summed": (
        "% lossproof: E[X] = 0\n\\[ \\mathbb{E}_{r}[2X] = 2 \\, \\mathbb{E}_{r}[X] \\]",
        "assumed proved",
    ),
    "independence given two": (
        "% lossproof: A \\perp B \\mid C, D\n"
        r"\[ p(a, b \mid c, d) = p(a \mid c, d) p(b \mid c, d) \]",
        "assumed proved",
    ),
    "a sample in a comment": (
        "% lossproof: Z_i \\sim \\mathcal{N}(0, 1) \\text{ i.i.d.}\n\\[ E[Z_1 Z_2] = 0 \\]",
        "assumed proved",
    ),
    "independence": ("% lossproof: X \\perp Y\n\\[ E[XY] = E[X] E[Y] \\]", "assumed proved"),
    "a sample": (
        r"Let $X_i \overset{iid}{\sim} \mathcal{N}(0, 1)$."
        r"\[ \operatorname{Var}\left(\sum_{i=1}^n X_i\right) = n \]",
        "assumed proved",
    ),
    "a constant": (
        r"\[ f(x) = 3 e^{x + a} \propto e^x \] \[ g(x) = (x + a)^2 = x^2 + 2ax + \text{const} \]",
        "definition proved definition proved",
    ),
    "a symmetric matrix": (
        "% lossproof: A \\text{ is symmetric}\n\\[ \\nabla_x (x^\\top A x) = 2Ax \\]",
        "assumed proved",
    ),
}


@pytest.mark.parametrize(("body", "expected"), PASSES.values(), ids=PASSES)
def test_a_true_document_passes(checked, body, expected):
    steps = checked(body)
    assert all(step.status.holds for step in steps) and steps[-1].status == "proved"
    assert expected in (None, standings(steps))


FALSE = {
    "no comment": ONE_HOT,
    "a goal": r"We want to show that $a + b = c$. Indeed \[ a + b = c \]",
    "a bound that is a goal": r"We prove that $x > 0$. Indeed \[ |x| = x \]",
    "the second part of a case": r"If $a > 0$ and $x > 0$, it is easy. In general \[ |x| = x \]",
    "what a case gives": r"If $a > 0$, then $x > 0$. In general \[ |x| = x \]",
    "one of two": r"Either $x > 0$ or $y > 0$. In general \[ |x| = x \]",
    "a second value after where": r"\[ J = a + b \] \[ 2J = J + J \text{ where } J = a - b \]",
    "a result that looks like a definition": r"Solving gives \[ \hat w = \frac{b}{a} \]",
    "a theorem that looks like one": r"\begin{theorem} \[ v = 2a \] \end{theorem}" + TRUE,
    "a bound that is inferred": r"Hence $x > 0$. \[ |x| = x \]",
    "a second value in the prose": r"\[ J = a + b \] Clearly $J = a - b$." + TRUE,
    "a value before a comma": "% lossproof: 2t = 4\n\\[ t = 3, \\]" + TRUE,
    "a condition's own condition": "% lossproof: y > 0 \\text{ for } x > 0\n\\[ |y| = y \\]",
    "a comment that comes too late": ONE_HOT + "\n% lossproof: \\sum_j y_j = 1\n",
    "a later link of a definition": r"\[ J = (a + b)^2 = a^2 + b^2 \]",
    "a later link of an assumption": "% lossproof: assume\n\\[ a + b = c = 2c \\]",
    "a later link in the prose": r"Let $r = (a + b)^2 = a^2 + b^2$. " + TRUE,
    "an identity in the prose": r"Expanding, $(a + b)^2 = a^2 + b^2$. " + TRUE,
    "a second value for a name": r"\[ J = a + b \] \[ J = a - b \]",
    "a second value, with :=": r"\[ J := a + b \] \[ J := a - b \]",
    "a conclusion that looks like a definition": "% lossproof: 2y = 4x\n\\[ y = 3x \\]",
    "a conclusion after an arrow": "% lossproof: assume\n\\[ 2x = 4 \\Rightarrow x = 3 \\]",
    "a variance is no new name": r"\[ \operatorname{Var}(X) = \mathbb{E}[X^2] \]",
    "a derivative is no new name": r"\[ f(x) = x^3 \] \[ f'(x) = 2x^2 \]",
    "Bayes' rule, upside down": r"\[ p(a \mid b) = \frac{p(b \mid a) p(b)}{p(a)} \]",
    "a joint density is no new name": r"\[ p(x, y) = p(x) p(y) \]",
    "a posterior is no new name": r"\[ p(t) = e^{-t} \] \[ p(t \mid x) = x e^{-t} \]",
    "a bound in a display": r"\[ x \ge 0 \] \[ |x| = x \]",
    "a side condition ends with its display": r"\[ |x| = x, \quad x > 0 \] \[ \sqrt{x^2} = x \]",
    "a case ends with its sentence": r"If $x > 0$, it is easy. In general \[ |x| = x \]",
    "a special value ends too": r"At $x = 0$ both vanish. In general \[ x^2 = x \]",
    "a condition that is denied": r"We do not have $x > 0$. Yet \[ |x| = x \]",
    "what was granted is not kept": r"\[ e^{\log x} = x \] \[ |x| = x \]",
    "a new derivation forgets": "% lossproof: x > 0\n"
    + TRUE
    + "% lossproof: derivation b\n\\[|x| = x\\]",
    "a second equation in a row": r"\[ 2a = a + a, \qquad 3a = a + a \]",
    "one after a clause": r"\[ |a| = a \text{ for } a > 0, \qquad 3a = a + a \]",
    "a function without its argument": r"Let \[ f(x) = x^3 \] \[ \frac{d}{dx} (x f) = f \]",
    "a name moves": r"\[ r = y - wx \] \[ \frac{\partial}{\partial w} r^2 = 0 \]",
    "entries move under argmin": (
        r"\[ \arg\min_w (w_0 - 1)^2 + w_1^2 = \arg\min_w (w_0 - 2)^2 + w_1^2 \]"
    ),
    "a subscript moves": r"\[ \arg\min_\theta h_\theta(x) = \arg\max_\theta h_\theta(x) \]",
    "a sum of variables that is assumed": (
        "% lossproof: Y_i \\sim \\mathcal{N}(0, 1)\n% lossproof: assume\n"
        r"\[ S = \sum_{i=1}^n Y_i \] \[ S = 2S \]"
    ),
    "a link in the next display": r"\[ 2a = a + a \] \[ J = b \] \[ = 3c \]",
    "no independence": r"\[ \mathbb{E}[XY] = \mathbb{E}[X] \mathbb{E}[Y] \]",
    "a variance": r"Let $X \sim \mathcal{N}(0, 4)$. \[ \operatorname{Var}(X) = 16 \]",
    "matrices do not commute": r"Let $A, B \in \mathbb{R}^{n \times n}$. \[ AB = BA \]",
    "assumptions that clash": "% lossproof: x > 1\n% lossproof: x < 0\n\\[ x = 2x \\]",
    "nothing is defined": r"\[ \frac{1}{a - a} = \frac{2}{a - a} \]",
    "a wrong constant": r"\[ g(x) = (x + a)^2 = x^2 + \text{const} \]",
    "a range in a display": r"\[ s = 2t \] \[ s \in [0, 1] \]",
}


@pytest.mark.parametrize("body", FALSE.values(), ids=FALSE)
def test_a_false_document_fails(checked, body):
    assert any(step.status in ("refuted", "unknown") for step in checked(body))


# Each body starts on line 2.
UNREAD = {
    "an unknown command": (r"\[ \odd{x} = x \]", 2, r"\odd is not known"),
    "an unknown relation": (r"\[ a \odd b \]", 2, r"\odd is not known"),
    "an open bracket": (r"\[ (a + b = a \]", 2, "never closed"),
    "a system": (r"\[ \begin{cases} a = b \\ b = c \end{cases} \]", 2, "not a relation"),
    "two readings": (r"\[ a/2b = \frac{a}{2b} \]", 2, "how far / reaches"),
    "an approximation": (r"\[ e^x \approx 1 + x \]", 2, "cannot be proved"),
    "a law that is claimed": (
        r"\[ Y = 2X \] \[ Y \sim \mathcal{N}(0, 1) \]",
        2,
        "cannot be proved",
    ),
    "an equivalence": ("% lossproof: assume\n\\[ x = 2 \\iff x^2 = 4 \\]", 3, "is not checked"),
    "either of two": ("% lossproof: x = 1 \\text{ or } x = 2", 2, "is not understood"),
    "an arrow in a comment": ("% lossproof: x > 0 \\implies y > 0", 2, "is not understood"),
    "an exception": ("% lossproof: x > 0, \\text{ but not } y > 0", 2, "is not understood"),
    "an unknown display": (r"\begin{empheq}{align} a &= b \end{empheq}", 2, "empheq is not known"),
    "another way to include": (r"\import{parts/}{appendix}", 2, "is not followed"),
    "shapes": (
        r"Let $A \in \mathbb{R}^{n \times d}$, $x \in \mathbb{R}^n$. \[ Ax + Ax = 2Ax \]",
        2,
        "shapes do not fit",
    ),
    "a missing input": ("\\input{appendix}", 2, "appendix is not a file"),
    "no end": ("\\[ a = b\n\n", 2, "no closing"),
    "an empty comment": ("% lossproof:", 2, "states no condition"),
    "a misspelt mark": ("% lossproof: asume", 2, "“asume” is not understood"),
    "words in a comment": ("% lossproof: sigma > 0", 2, "“sigma” is not understood"),
    "half a condition": ("% lossproof: x >", 2, "is missing"),
    "no condition": ("% lossproof: x + 1", 2, "states no condition"),
    "unknown words": ("% lossproof: f \\text{ is convex}", 2, "states no condition"),
    "an unknown set": ("% lossproof: x \\in S", 2, "no meaning"),
    "a mark above prose": ("% lossproof: skip\nSo we have", 2, "marks nothing"),
    "a mark after a display": ("\\[ 2a = a + a \\] % lossproof: assume", 2, "marks nothing"),
    "a later link assumed": (
        "\\begin{align}\n 2a &= a + a \\\\\n &= a % lossproof: assume\n\\end{align}",
        4,
        "a later link",
    ),
    "two marks": ("% lossproof: skip\n% lossproof: assume\n\\[ a = b \\]", 3, "contradicts"),
}


@pytest.mark.parametrize(("body", "line", "cause"), UNREAD.values(), ids=UNREAD)
def test_what_is_not_read_fails_with_its_place_and_its_cause(checked, body, line, cause):
    steps = checked(f"{body}\n{TRUE}")
    unread = next(step for step in steps if step.status == "unread")
    assert not unread.status.holds and cause in unread.reason
    assert unread.line.location.line == line
    assert steps[-1].status == "proved"


def test_a_mark_at_the_end_marks_nothing(checked):
    assert standings(checked(TRUE + "% lossproof: skip")) == "proved unread"


@pytest.mark.parametrize(
    "body",
    [
        "Only prose.",
        "% lossproof: x > 0",
        r"\[ J := a + b \]",
        "% lossproof: skip\n" + TRUE,
        "% lossproof: assume\n" + TRUE,
        TRUE + "% lossproof: derivation empty",
        "\\iffalse" + TRUE + "\\fi",
    ],
)
def test_nothing_to_check_is_an_error(checked, body):
    with pytest.raises(InputError, match="to check"):
        checked(body)


def test_a_failed_step_supports_no_other(checked):
    steps = checked(r"\[ (a + b)^2 = a^2 + b^2 = b^2 + a^2 \] \[ (a + b)^2 = b^2 + a^2 \]")
    assert standings(steps) == "refuted proved refuted"
    assert not steps[1].rests_on and not steps[1].formula.startswith("…")


def test_what_is_taken_for_granted_is_said(checked):
    (step,) = checked(r"\[ \frac{a}{a} = 1 \]")
    assert step.status == "proved" and "takes for granted a ≠ 0" in step.reason
    (step,) = checked(r"\[ \mathbb{E}[cX] = c \, \mathbb{E}[X] \]")
    assert step.status == "proved" and "c counts as constant" in step.reason


def test_labels_are_the_authors_or_else_the_places(checked):
    steps = checked(
        "\\begin{align} 2a &= a + a \\label{eq:one} \\\\ &= 3a - a \\tag{2} \\label{eq:two} \\\\\n"
        " &= 4a - 2a = a + a \\end{align}\n"
        "\\begin{equation} \\label{eq:all} "
        "\\begin{split} b &= 1b \\\\ &= b1 \\end{split} \\end{equation}"
    )
    labels = ["eq:one", "2", "line 3", "line 3b", "line 4", "eq:all"]
    assert [step.label for step in steps] == labels


def test_definitions_that_explode_end_at_a_limit(checked):
    names = [f"\\mathrm{{v{'x' * n}}}" for n in range(30)]
    rows = [f"\\[ {new} = {old} + {old} \\]" for old, new in pairwise(names)]
    steps = checked("\n".join([*rows, TRUE]))
    assert any(step.status == "unread" and "limit" in step.reason for step in steps)


AGAINST_THE_WORDS = r"""
By Cauchy-Schwarz, \[ |w \cdot x| = \|w\| \|x\| \]
Let $u$ and $v$ be two word embeddings. \[ (u \cdot v)^2 = (u\cdot u)(v \cdot v) \]
We have \[ 1,000 \cdot 2 = 1,000 \cdot 3 \]
Let $N$ be a random number. \[ \E\left[\sum_{i=1}^N X_i\right] = \sum_{i=1}^N \E[X_i] \]
If $r > 0$, the loss is $r$; otherwise \[ |r| = r \]
Unless $x > 0$, we have \[ |x| = x \]
We no longer assume $x > 0$. \[ \sqrt{x^2} = x \]
Let $p + q = 1$. \[ \frac{d}{dp} (pq) = q \]
Let $x$ be the position and $\dot x$ the velocity. \[ \frac{d}{dt}(t \dot x) = \dot x \]
Let $p$ be the softmax of $z$. \[ \frac{\partial}{\partial z_k} (z_k - \log p_k) = 1 \]
Let $Z$ be the normalising constant. \[ \frac{\partial}{\partial \theta} (\theta x - \log Z) = x \]
\[ p(x | \sigma) = e^{-x}/\sigma \propto e^{-x} \] as a function of $\sigma$.
The posterior of $\mu$ is \[ p(x \mid \mu) p(\mu) \propto p(x \mid \mu) \]
We have \[ \sum_{i=1}^n x_i = n \bar x \] where $\bar x$ is the weighted mean.
Throughout, $\log$ denotes the base-2 logarithm. \[ \frac{d}{dx} \log x = \frac1x \]
Let $X \sim \mathcal{N}(\mu, \tau)$, where $\tau$ is the precision. \[ \mathrm{Var}(X) = \tau \]
$q(z)$ is an unnormalised density. \[ \int q(z) (f(z) + c) dz = \int q(z) f(z) dz + c \]
Let $X \sim \mathrm{Gamma}(k, \theta)$ with scale $\theta$. \[ \E[X] = \frac{k}{\theta} \]
Let \[ L = (y-wx)^2 = y^2 - 2wxy + w^2x^2 \] Differentiating twice, \[ L'' = 2x \]
Let \[ L = (y-wx)^2 = y^2 - 2wxy + w^2x^2 \] It is minimised by \[ w^* = x/y \]
Let $x > 0$. We no longer assume $x > 0$. \[ |x| = x \]
"""
EXCUSED = r"""
Let $I$ be the indicator of the event. \[ \mathrm{Var}(I) = \E[I^2] - \E[I]^2 = \E[I] - \E[I]^2 \]
The mask $m$ takes values 0 and 1. \[ (m x)^2 = m^2 x^2 = m x^2 \]
Up to a constant factor, \[ \nabla_w (y - wx)^2 = -(y-wx)x \]
We absorb the factor of two: \[ w - \eta \frac{d}{dw}(w-y)^2 = w - \eta (w-y) \]
In $\mathbb{F}_2$, \[ (a+b)(a-b) = a^2 + b^2 \]
"""


@pytest.mark.parametrize("body", AGAINST_THE_WORDS.strip().splitlines())
def test_a_step_that_is_false_as_the_text_means_it_fails(checked, body):
    assert any(step.status in ("refuted", "unknown", "unread") for step in checked(body))


@pytest.mark.parametrize("body", EXCUSED.strip().splitlines())
def test_a_step_that_the_words_may_make_true_is_not_refuted(checked, body):
    assert checked(body)[-1].status == "unknown"
