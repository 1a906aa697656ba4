"""Correct digits on NIST's Statistical Reference Datasets, with default settings, beside peers."""

import importlib.util
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import scipy.linalg
import scipy.optimize
import statsmodels.api as sm
import sympy as sp
from sklearn.linear_model import LinearRegression

from benchmarks.timing import print_table
from numerics import Model, fit_curve, fit_linear

NIST = Path(__file__).resolve().parents[2] / "shared" / "nist"

LINEAR_PEERS: dict[str, Callable[..., Any]] = {
    "NumPy": lambda X, y: np.linalg.lstsq(X, y)[0],
    "SciPy gelsy": lambda X, y: scipy.linalg.lstsq(X, y, lapack_driver="gelsy")[0],
    "scikit-learn": lambda X, y: LinearRegression(fit_intercept=False).fit(X, y).coef_,
    "statsmodels pinv": lambda X, y: sm.OLS(y, X).fit().params,
    "statsmodels qr": lambda X, y: sm.OLS(y, X).fit(method="qr").params,
}


def load_reader() -> ModuleType | None:
    """Return the module that reads the NIST files, or None if they are absent."""
    spec = importlib.util.spec_from_file_location("strd", NIST / "strd.py")
    if not (NIST / "strd.py").is_file() or spec is None or spec.loader is None:
        return None
    module = sys.modules["strd"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def linear_scores(strd: ModuleType) -> dict[str, dict[str, float]]:
    scores = {}
    for problem in strd.linear_problems():
        X, y = problem.design, problem.y
        fit = fit_linear(X, y)
        row = {"fit_linear": strd.digits(fit.params, problem.coefficients)}
        for name, solve in LINEAR_PEERS.items():
            row[name] = strd.digits(solve(X, y), problem.coefficients)
        row["stderr: fit_linear"] = strd.digits(fit.stderr, problem.standard_errors)
        row["stderr: statsmodels' best"] = max(
            strd.digits(sm.OLS(y, X).fit(method=method).bse, problem.standard_errors)
            for method in ("pinv", "qr")
        )
        scores[problem.name] = row
    return scores


def nonlinear_scores(strd: ModuleType) -> dict[str, dict[str, float]]:
    return {
        f"{problem.name}, start {number}": row
        for problem in strd.nonlinear_problems()
        for number, row in enumerate(_nonlinear_rows(strd, problem), 1)
    }


def _nonlinear_rows(strd: ModuleType, problem: Any) -> list[dict[str, float]]:
    model = Model(problem.model, problem.inputs, problem.parameters)
    formula = sp.lambdify(problem.inputs + problem.parameters, problem.model)

    def function(x: Any, *params: float) -> Any:
        # The conversion keeps fit_curve from recording the model for exact derivatives.
        return formula(*x.T, *np.array(params, float))

    def row(start: Any) -> dict[str, float]:
        exact, plain = (
            fit_curve(each, problem.x, problem.y, start, strict=False) for each in (model, function)
        )
        try:
            peer = scipy.optimize.curve_fit(function, problem.x, problem.y, start)[0]
        except RuntimeError:
            peer = np.full(len(start), np.nan)
        return {
            "fit_curve, Model": strd.digits(exact.params, problem.values) * exact.converged,
            "fit_curve, differences": strd.digits(plain.params, problem.values) * plain.converged,
            "SciPy curve_fit": strd.digits(peer, problem.values),
            "stderr: fit_curve, Model": strd.digits(exact.stderr, problem.standard_errors),
        }

    return [row(start) for start in problem.starts]


def show(title: str, scores: dict[str, dict[str, float]], thresholds: tuple[int, ...]) -> None:
    digits = np.array([list(row.values()) for row in scores.values()])
    rows = [[name, *map("{:.1f}".format, row.values())] for name, row in scores.items()]
    rows.append(["**mean**", *map("{:.1f}".format, digits.mean(axis=0))])
    rows += [
        [f"**runs to {least} digits**", *(digits >= least).sum(axis=0)] for least in thresholds
    ]
    print_table([title, *next(iter(scores.values()))], rows)


def main() -> int:
    strd = load_reader()
    if strd is None:
        print(
            f"The NIST reference problems are not in {NIST}. That folder must hold strd.py "
            "and NIST's .dat files in linear/ and nonlinear/.",
            file=sys.stderr,
        )
        return 2
    warnings.simplefilter("ignore")  # the peers overflow on their way
    print("Correct digits of the worst parameter; a fit that fails has none.\n")
    show("Linear problem", linear_scores(strd), ())
    show("Nonlinear problem", nonlinear_scores(strd), (6, 8))
    return 0


if __name__ == "__main__":
    sys.exit(main())
