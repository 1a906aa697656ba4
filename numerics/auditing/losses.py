"""The losses that the audit can recommend, under their names in the catalogue."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class AdvisedLoss:
    """In the texts, a name in braces is a fitted setting.

    Attributes:
        estimates: What a fit under this loss estimates. "centre" is the mean of symmetric noise.
        tied: Whether its noise model has a variance that the mean fixes.
        fit: The library, and its call for a model with one linear predictor of X.
        torch: The loss of predictions `f` of the targets `y`.
    """

    noise: str
    estimates: Literal["mean", "centre", "median"]
    tied: bool
    formula: str
    fit: tuple[str, str]
    torch: str

    def calls(self, settings: dict[str, str]) -> dict[str, str]:
        library, call = self.fit
        return {library: call.format_map(settings), "PyTorch": self.torch.format_map(settings)}


def _sklearn(model: str, options: str = "") -> tuple[str, str]:
    return "scikit-learn", f"from sklearn.linear_model import {model}; {model}({options}).fit(X, y)"


def _statsmodels(call: str) -> tuple[str, str]:
    return "statsmodels", f"import statsmodels.api as sm; X1 = sm.add_constant(X); {call}"


_UNPENALISED = 'alpha=0, solver="newton-cholesky"'
_FUNCTIONAL = "torch.nn.functional"

LOSSES = {
    "least_squares": AdvisedLoss(
        "Gaussian noise",
        estimates="mean",
        tied=False,
        formula="(y - f)²",
        fit=_sklearn("LinearRegression"),
        torch=f"{_FUNCTIONAL}.mse_loss(f, y)",
    ),
    "learned_variance": AdvisedLoss(
        "Gaussian noise whose spread depends on the inputs",
        estimates="mean",
        tied=False,
        formula="(v + (y - f)² / exp v) / 2, where the model also predicts the log-variance v",
        fit=_statsmodels(
            "squares = sm.OLS(y, X1).fit().resid ** 2; "
            "variance = sm.GLM(squares, X1, sm.families.Gamma(sm.families.links.Log())).fit().mu; "
            "sm.WLS(y, X1, weights=1 / variance).fit()"
        ),
        torch=f"{_FUNCTIONAL}.gaussian_nll_loss(f, y, v.exp())",
    ),
    "absolute_error": AdvisedLoss(
        "Laplace noise",
        estimates="centre",
        tied=False,
        formula="|y - f|",
        fit=_sklearn("QuantileRegressor", "quantile=0.5, alpha=0"),
        torch=f"{_FUNCTIONAL}.l1_loss(f, y)",
    ),
    "huber": AdvisedLoss(
        "Gaussian noise with exponential tails",
        estimates="centre",
        tied=False,
        formula="(y - f)² / 2 up to |y - f| = d, then d (|y - f| - d/2), with d = {delta}",
        fit=_statsmodels(
            "sm.RLM(y, X1, sm.robust.norms.HuberT({delta})).fit(start_scale=1, update_scale=False)"
        ),
        torch=f"{_FUNCTIONAL}.huber_loss(f, y, delta={{delta}})",
    ),
    "student_t": AdvisedLoss(
        "Student-t noise",
        estimates="centre",
        tied=False,
        formula="log(1 + (y - f)² / (nu s²)), with nu = {nu} and s = {s}",
        fit=_statsmodels(
            "sm.RLM(y, X1, sm.robust.norms.StudentT({s}, {nu})).fit(start_scale=1, "
            "update_scale=False)"
        ),
        torch="torch.log1p((y - f) ** 2 / ({nu} * {s} ** 2)).mean()",
    ),
    "log_squared_error": AdvisedLoss(
        "multiplicative log-normal noise",
        estimates="median",
        tied=True,
        formula="(log y - log f)²",
        fit=_statsmodels("import numpy as np; sm.OLS(np.log(y), X1).fit()"),
        torch=f"{_FUNCTIONAL}.mse_loss(f.log(), y.log())",
    ),
    "gamma_deviance": AdvisedLoss(
        "multiplicative gamma noise",
        estimates="mean",
        tied=True,
        formula="2 (log(f/y) + y/f - 1), with f > 0",
        fit=_sklearn("GammaRegressor", _UNPENALISED),
        torch="2 * (torch.log(f / y) + y / f - 1).mean()",
    ),
    "poisson": AdvisedLoss(
        "a Poisson count",
        estimates="mean",
        tied=True,
        formula="f - y log f, with f > 0",
        fit=_sklearn("PoissonRegressor", _UNPENALISED),
        torch=f"{_FUNCTIONAL}.poisson_nll_loss(f.log(), y)",
    ),
    "negative_binomial": AdvisedLoss(
        "a count that varies more than a Poisson's",
        estimates="mean",
        tied=True,
        formula="(y + r) log(f + r) - y log f, with f > 0 and r = {r}",
        fit=_statsmodels("sm.GLM(y, X1, sm.families.NegativeBinomial(alpha=1 / {r})).fit()"),
        torch="((y + {r}) * torch.log(f + {r}) - y * f.log()).mean()",
    ),
    "tweedie": AdvisedLoss(
        "a Poisson number of gamma amounts",
        estimates="mean",
        tied=True,
        formula="f^(2-p) / (2-p) - y f^(1-p) / (1-p), with f > 0 and p = {p}",
        fit=_sklearn("TweedieRegressor", f"power={{p}}, {_UNPENALISED}"),
        torch="(f ** (2 - {p}) / (2 - {p}) - y * f ** (1 - {p}) / (1 - {p})).mean()",
    ),
    "binary_cross_entropy": AdvisedLoss(
        "a Bernoulli outcome, or a share of many",
        estimates="mean",
        tied=True,
        formula="-y log f - (1 - y) log(1 - f), with y and f on a scale from 0 to 1",
        fit=_statsmodels("sm.GLM({y}, X1, sm.families.Binomial()).fit()"),
        torch=f"{_FUNCTIONAL}.binary_cross_entropy(f, {{y}})",
    ),
}
