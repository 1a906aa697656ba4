"""What is proved, what is refuted, and above all what is neither."""

import pytest

from tests.lossproof.proofreading.reviewing import cases_in, review, statuses


@pytest.mark.parametrize("text", cases_in("true"))
def test_a_true_step_is_proved(text, tmp_path):
    assert statuses(review(tmp_path, text))[-1] == "proved"


@pytest.mark.parametrize("text", cases_in("not_shown"))
def test_a_false_or_doubtful_step_is_read_and_not_proved(text, tmp_path):
    assert statuses(review(tmp_path, text))[-1] not in ("proved", "unread")


@pytest.mark.parametrize("text", cases_in("slips"))
def test_a_slip_is_refuted_and_its_edit_mends_it(text, tmp_path):
    (slip,) = (finding for finding in review(tmp_path, text) if finding.status == "refuted")
    assert slip.counterexample["lhs"] != slip.counterexample["rhs"]
    _, (where, line, _), old, new = slip.correction
    source = (tmp_path / "note.md").read_text(encoding="utf-8").split("\n")
    before, after = line[: where.column - 1], line[where.column - 1 :]
    assert source[where.line - 1] == line and after.startswith(old)
    source[where.line - 1] = before + new + after.removeprefix(old)
    mended = review(tmp_path, "\n".join(source).replace("\\\\\n", "\\\\"))
    assert statuses(mended)[-1] == "proved"


@pytest.mark.parametrize("text", cases_in("innocent"))
def test_a_condition_or_an_unsaid_assumption_raises_no_alarm(text, tmp_path):
    found = statuses(review(tmp_path, text))
    assert found and "refuted" not in found and "unread" not in found


def test_one_wrong_row_raises_one_alarm_and_the_rows_after_it_stand_alone(tmp_path):
    text = r"⟦f &= (a + b)^2 \\ &= a^2 - 2ab + b^2 \\ &= a^2 + b^2 + 2ab \\ &= b^2 + 2ab + a^2⟧"
    assert statuses(review(tmp_path, text)) == ["definition", "refuted", "unknown", "proved"]


def test_a_row_that_no_edit_mends_is_refuted_if_the_chain_closes_without_it(tmp_path):
    found = review(tmp_path, r"⟦f &= (a + b)^2 \\ &= a^2 + b^2 \\ &= a^2 + 2ab + b^2⟧")
    assert statuses(found) == ["definition", "refuted", "unknown"]
    assert "without this row" in found[1].reason and found[1].correction is None


def test_a_step_that_is_not_proved_supports_no_other(tmp_path):
    found = review(tmp_path, r"⟦f = a + 1 = b⟧ ⟦g = 2 f = 2 b⟧ ⟦h = 2 f = 2 a + 2⟧")
    assert statuses(found)[1::2] == ["unknown", "unknown", "proved"]
    assert "line 4, which is not proved" in found[3].reason


def test_a_condition_beside_a_step_holds_for_it(tmp_path):
    found = review(tmp_path, r"⟦\sqrt{t^2} = t \quad \text{for } t \ge 0⟧")
    assert statuses(found) == ["proved", "assumed"] and found[0].uses == ("t ≥ 0",)


def test_a_proof_may_not_use_its_own_theorem(tmp_path):
    step = r"⟦g = 2 \E[X] = 2 a⟧"
    assert statuses(review(tmp_path, rf"Recall ⟦\E[X] = a⟧ {step}"))[-1] == "proved"
    theorem = rf"**Theorem:** ⟦\E[X] = a⟧ **Proof:** {step}"
    assert statuses(review(tmp_path, theorem))[-1] == "unknown"


def test_a_proof_says_how_it_read_the_step_and_what_it_took_for_granted(tmp_path):
    step = review(tmp_path, r"⟦r = x + 1 \label{r}⟧ ⟦f = \frac{r}{x + 1} = 1⟧")[-1]
    assert step.reading == "r/(x + 1) = 1"
    assert step.uses == ("r (line 4)",) and step.granted == ("x + 1 ≠ 0",)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (r"⟦f = \sqrt{x^2} = x⟧", "holds if x > 0"),
        (r"⟦f = AB = BA⟧", "holds if A, B stand for numbers"),
        (
            r"⟦f = \sum_{j} y_j \log Z - \sum_j y_j o_j = \log Z - \sum_j y_j o_j⟧",
            "holds if Σ[j](y_j) = 1",
        ),
        (
            r"⟦f = p(a) p(b|a) p(c|a,b) = p(a) p(b|a) p(c|b)⟧",
            "holds if c is independent of a given b",
        ),
        (r"⟦f = p(a, b | c) = p(a|c) p(b|c)⟧", "holds if a is independent of b given c"),
        (
            r"⟦f = \mathrm{Var}(X + Y) = \mathrm{Var}(X) + \mathrm{Var}(Y)⟧",
            "holds if X and Y are uncorrelated",
        ),
        (r"⟦f = \E[X Y] = \E[X] \E[Y]⟧", "holds if X and Y are uncorrelated"),
        (r"⟦f = x^T U^T U x = x^T x⟧", "holds if Uᵀ·U = I"),
        (r"⟦f = 1 - \sigma(x) = \sigma(-x)⟧", "holds if σ is the sigmoid"),
        (r"⟦f = \sum_{i=1}^n (w^T x_i - y_i)^2 = \|Xw - y\|^2⟧", "holds if x_i = X[i, :]ᵀ"),
        (r"⟦f = Var(\sum_i X_i) = \sum_i Var(X_i)⟧", "holds if the terms X_i are uncorrelated"),
        (r"⟦f = 1/2x = x/2⟧", "how far / reaches"),
        (r"⟦f = \int x g(x) dx + \int g(x) dx = \int (x - 1) g(x) dx⟧", "may be a slip"),
    ],
)
def test_an_unknown_step_says_what_would_settle_it(text, advice, tmp_path):
    step = review(tmp_path, text)[-1]
    assert step.status == "unknown" and advice in step.reason


@pytest.mark.parametrize(
    ("family", "formula", "slip"),
    [
        ("Poisson", r"p(k) = e^{-r} \frac{r^k}{k!}", ("-r", "r")),
        (
            "Gaussian",
            r"p(x | m) = \frac{1}{\sqrt{2 \pi s^2}} e^{-\frac{(x-m)^2}{2 s^2}}",
            ("s^2}}", "s}}"),
        ),
        ("exponential", r"f(t; r) = r e^{-r t}", ("-r t", "-2 r t")),
    ],
)
def test_a_named_density_has_mass_one(family, formula, slip, tmp_path):
    wrong = formula.replace(*slip, 1)
    assert statuses(review(tmp_path, f"The {family} density is ⟦{formula}⟧")) == ["definition"]
    assert statuses(review(tmp_path, f"The {family} density is ⟦{wrong}⟧")) == ["refuted"]
    assert statuses(review(tmp_path, f"The truncated {family} is ⟦{wrong}⟧")) == ["definition"]
