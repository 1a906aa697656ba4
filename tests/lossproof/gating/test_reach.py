"""How far a condition reaches: after a display, in a case, and in a theorem. ⏎ ends a line."""

import pytest

from lossproof import load, verify

REVERSED = r"\[ a^2 + b^2 \le 2ab \]"
JENSEN = r"\[ \mathbb{E}[X^2] \le \mathbb{E}[X]^2 \]"
SYMMETRY = r"\[ x^T A y = y^T A x \]"
ROOT = r"\[ \sqrt{x^2} = x \]"
LEMMA = r"\begin{lemma} %s Then %s \end{lemma} \begin{proof} %s \end{proof} "
HYPOTHESES = [
    ("Let $x > 0$.", ROOT),
    ("Let $x$ be positive.", ROOT),
    (r"Let $x \in \mathbb{R}_{>0}$.", ROOT),
    ("⏎% lossproof: x > 0⏎", ROOT),
    ("⏎% lossproof: x \\text{ is positive}⏎", ROOT),
    ("Let $A$ be symmetric.", SYMMETRY),
    ("Let $A$ be a symmetric matrix.", r"\[ (A^{-1})^T = A^{-1} \]"),
    ("⏎% lossproof: A \\text{ is symmetric}⏎", SYMMETRY),
    ("Assume $b = 2a$.", r"\[ b - a = a \]"),
    (r"Let $X \sim \mathcal{N}(0, 1)$.", r"\[ \mathbb{E}[X^2] = 1 \]"),
]
NO_CONDITIONS = [
    *(
        f"{REVERSED} {words}."
        for words in (
            "with equality if $a = b$",
            "with equality if and only if $a - b = 0$",
            "with equality for $a = b$",
            "with equality requiring $a = b$",
            "with both sides agreeing given $a = b$",
            "where the bound is met at $a = b$",
            "where $a = b$ gives equality",
            "for $a > 0$, with equality when $b = a$",
            "with $a = b$ being the only tight case",
            "if $a - b = 0$",
        )
    ),
    r"\[ a^2 + b^2 \le 2ab \quad \text{with equality if } a = b \]",
    r"\[ |x| \le x \quad \text{with equality for } x \ge 0 \]",
    r"\[ |x| \le x \] with equality for $x \ge 0$.",
    r"\[ |x| \le x \] with equality for positive $x$.",
    f"With equality only if $a = b$, we have {REVERSED}",
    f"{JENSEN} with equality if and only if $X$ is constant.",
    f"{JENSEN} Equality holds when $X$ is constant.",
    f"{JENSEN} The bound is sharp for constant $X$.",
    f"{ROOT} where $c$ is one if $x > 0$.",
    f"{SYMMETRY} That is easy if $A$ is symmetric.",
    f"If $A$ is symmetric, then {SYMMETRY} In general {SYMMETRY}",
    r"For $k = 1, \dots, K$, we have \[ k^2 = k \]",
    r"\[ k^2 = k \] for $k = 1, \dots, K$.",
    r"The cross term satisfies $2ab \le a^2$. Hence \[ 2ab - a^2 \le 0 \]",
]
CONDITIONS = [
    r"\[ |x| \le x \] for all real $x \ge 0$.",
    r"\[ |x| \le x \] provided that $x \ge 0$.",
    r"\[ |xy| \le xy \] where $x > 0$ is the rate and $y > 0$.",
    r"\[ x + 1/x \ge 2 \] for $x > 0$, with equality if $x = 1$.",
    r"\[ x + 1/x \ge 2 \quad \text{for } x > 0, \text{ with equality if } x = 1 \]",
    r"\[ r^2 \ge (y - f)^2 \] where the residual is $r = y - f$.",
    r"\[ |x| = x \] with learning rate $x > 0$.",
    f"{SYMMETRY} if $A$ is symmetric.",
    f"If $A$ is symmetric, then {SYMMETRY}",
    rf"\begin{{lemma}} If $x > 0$, then {ROOT} \end{{lemma}} \begin{{proof}} {ROOT} \end{{proof}}",
    "⏎% lossproof: x > 0⏎" + LEMMA % ("", ROOT, "") + ROOT,
    rf"\begin{{assumption}} Let $x > 0$. \end{{assumption}} \section{{Next}} {ROOT}",
    LEMMA % (r"Let $X \sim \mathcal{N}(0, 4)$.", r"\[ E[X^2] = 4 \]", "")
    + LEMMA % (r"Let $X \sim \mathcal{N}(0, 1)$.", r"\[ E[X^2] = 1 \]", ""),
    rf"By Bayes' Theorem. Let $x > 0$. \section{{Next}} {ROOT}",
]


def verdicts(checked, body):
    steps = checked(body.replace("⏎", "\n"))
    return [step.status for step in steps if step.line.kind in ("step", "unread")]


@pytest.mark.parametrize("body", NO_CONDITIONS)
def test_a_special_case_is_not_assumed(checked, body):
    assert verdicts(checked, body)[-1] in ("refuted", "unknown")


@pytest.mark.parametrize("body", CONDITIONS)
def test_a_condition_is_used(checked, body):
    assert set(verdicts(checked, body)) == {"proved"}


@pytest.mark.parametrize(("hypothesis", "claim"), HYPOTHESES)
def test_a_hypothesis_ends_with_the_proof(checked, hypothesis, claim):
    *inside, outside = verdicts(checked, LEMMA % (hypothesis, claim, claim) + claim)
    assert inside == ["proved", "proved"] and outside in ("refuted", "unknown")


@pytest.mark.parametrize(
    "lemma",
    [
        "**Lemma 1.** Let $x > 0$. Then\n\n$$|x| = x$$\n\n**Theorem 2.** Always\n",
        "**Lemma.** Let $x > 0$.\n\n*Proof.* We have\n\n$$|x| = x$$\n\n∎\n",
        "::: {#lem-sign}\nLet $x > 0$. Then\n\n$$|x| = x$$\n:::\n\n## Next\n",
    ],
)
def test_it_does_in_markdown_too(tmp_path, lemma):
    (tmp_path / "paper.md").write_text(f"{lemma}\n$$\\sqrt{{x^2}} = x$$\n", "utf-8")
    steps = verify(load(tmp_path / "paper.md")).steps
    assert [step.status for step in steps] == ["assumed", "proved", "refuted"]
