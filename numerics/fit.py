"""The result of a least-squares fit, and the two ways in which a failure is reported."""

import math
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from numerics.inputs import Array, Mask
from numerics.uncertainty import Uncertainty
from numerics.weights import Weighting

POOR_FIT = (
    "no better than a constant; this may be a poor local minimum, so try another start or model"
)


class Predictor(Protocol):
    def values(self, params: Array, x: Any) -> Array:
        """Return the predictions, (..., rows)."""

    def gradients(self, params: Array, x: Any) -> Array:
        """Return their derivatives by the parameters, (..., rows, p)."""


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """One fit, or a batch of them; in a batch every array has the batch's leading axes.

    Attributes:
        params: The minimiser, (..., p). An intercept comes first.
        stderr: Standard errors, (..., p), with the noise estimated as rss / (rows − rank)
            unless sigma was given. Infinite for a parameter that is not identified; NaN if
            there is nothing to estimate the noise from, or the fit failed.
        rss: The residual sum of squares, Σ w·r².
        mse: The mean squared error on the fitted data, Σ w·r² / Σ w.
        rank: The rank of the design, or of the Jacobian at the minimum.
        converged: Whether `params` is a minimum.
        identified: Whether the data determine each parameter, (..., p).
        names: The parameters' names.
        reason: Why a fit failed; the empty string if it converged.
        beats_constant: Whether a curve fits better than the mean of y, by more than its further
            parameters would by chance (Schwarz's criterion). None for a linear fit.
    """

    params: Array
    stderr: Array
    rss: Any
    mse: Any
    rank: Any
    converged: Any
    identified: Mask
    names: tuple[str, ...]
    reason: Any
    _predictor: Predictor
    _uncertainty: Uncertainty
    beats_constant: Any = None

    def predict(self, x: Any) -> Array:
        """Return the fitted values, (..., rows), at inputs shaped like those of the fit."""
        return self._predictor.values(self.params, x)

    @property
    def covariance(self) -> Array:
        """The parameters' covariance, (..., p, p); its diagonal is `stderr` squared."""
        return self._uncertainty.covariance(self.identified)

    def confidence_interval(self, x: Any, *, level: float = 0.95) -> tuple[Array, Array]:
        """Return bounds, low and high, for the true mean at each row of x."""
        return self._interval(x, level, lambda _: math.inf)

    def prediction_interval(
        self, x: Any, *, level: float = 0.95, weights: Any = None, sigma: Any = None
    ) -> tuple[Array, Array]:
        """Return bounds, low and high, for a new observation at each row of x.

        A fit that had `weights`, or a `sigma` for each row, needs those of the new rows too.
        """
        return self._interval(
            x, level, partial(self._uncertainty.weighting.of_new_rows, weights, sigma)
        )

    def _interval(self, x: Any, level: float, weigh: Callable[[Array], Any]) -> tuple[Array, Array]:
        values = self.predict(x)
        with np.errstate(all="ignore"):
            gradients = self._predictor.gradients(self.params, x)
            weights = weigh(gradients[..., 0])
            width = self._uncertainty.half_width(gradients, level, weights, not self.unidentified)
        width = width.reshape(np.shape(values))
        return values - width, values + width

    @property
    def unidentified(self) -> tuple[str, ...]:
        """The parameters that the data do not determine, in at least one problem of a batch."""
        always: Any = self.identified.reshape(-1, len(self.names)).all(axis=0)
        return tuple(name for name, known in zip(self.names, always, strict=True) if not known)

    def __repr__(self) -> str:
        heading, columns = self._describe_batch() if self.params.ndim > 1 else self._describe_one()
        names = ["parameter", *map(_printable, self.names)]
        width = max(map(len, names))
        cells = [[title, *(f"{x:.8g}" for x in values)] for title, values in columns.items()]
        lines = [
            name.ljust(width) + "".join(cell.rjust(17) for cell in row)
            for name, *row in zip(names, *cells, strict=True)
        ]
        if self.unidentified:
            lines.append("Not identified: " + ", ".join(map(_printable, self.unidentified)))
        return "\n".join([heading, *lines])

    def _describe_one(self) -> tuple[str, dict[str, Array]]:
        figures = f"rank {self.rank} of {len(self.names)}, RSS {self.rss:.6g}, MSE {self.mse:.6g}"
        failure = "" if self.converged else f"\nNot converged: {self.reason}"
        if _poor_fits(self):
            failure = f"\nThe curve is {POOR_FIT}"
        columns = {"estimate": self.params, "standard error": self.stderr}
        return f"Least-squares fit: {figures}{failure}", columns

    def _describe_batch(self) -> tuple[str, dict[str, Array]]:
        good = self.params[self.converged]
        heading = f"{self.converged.size} least-squares fits, {len(good)} converged"
        if poor := _poor_fits(self):
            heading += f", {poor} of them no better than a constant"
        if not len(good):
            return heading, {}
        return heading, {
            "lowest": good.min(0),
            "median": np.median(good, 0),
            "highest": good.max(0),
        }


class ConvergenceError(RuntimeError):
    """A single fit did not reach a minimum. `fit` holds the best point that it found."""

    def __init__(self, message: str, fit: Fit | None = None) -> None:
        super().__init__(message)
        self.fit = fit


class ConvergenceWarning(RuntimeWarning):
    """Some fits of a batch did not reach a minimum, or a curve is no better than a constant."""


def report_failures(fit: Fit) -> Fit:
    """Raise if a single fit failed. Warn once of a batch's failures, and of poor curves."""
    poor, messages = _poor_fits(fit), []
    if fit.params.ndim == 1:
        if not fit.converged:
            raise ConvergenceError(f"the fit did not converge: {fit.reason}", fit)
        if poor:
            messages.append(f"the fitted curve is {POOR_FIT}")
    else:
        if reasons := Counter(fit.reason[~fit.converged]):
            messages.append(
                f"{reasons.total()} of {fit.converged.size} fits did not converge (see "
                f"Fit.converged and Fit.reason); most often: {reasons.most_common(1)[0][0]}"
            )
        if poor:
            messages.append(
                f"{poor} of {fit.converged.size} curves (see Fit.beats_constant) are {POOR_FIT}"
            )
    if messages:
        warnings.warn("\n".join(messages), ConvergenceWarning, stacklevel=3)
    return fit


def _poor_fits(fit: Fit) -> int:
    if fit.beats_constant is None or fit.beats_constant is True:
        return 0
    return int(np.count_nonzero(fit.converged & np.logical_not(fit.beats_constant)))


def regular_fit(
    params: Array,
    root: Array,
    rss: float,
    rows: int,
    weighting: Weighting,
    names: tuple[str, ...],
    predictor: Predictor,
    beats_constant: bool | None = None,
) -> Fit:
    """Return a single fit of full rank with rows to spare, in as few NumPy calls as will do."""
    weights, rank, total = weighting.weights, len(names), float(rows)
    if weights is not None:
        rows, total = int(np.count_nonzero(weights)), float(weights.sum(dtype=np.float64))
    degrees = rows - rank
    noise = 1.0 if weighting.known else math.sqrt(rss / degrees) if degrees else math.nan
    stderr = np.sqrt(np.vecdot(root.T, root.T)) * noise
    figures = rss, rss / total, rank, True, np.ones(rank, bool)
    uncertainty = Uncertainty(root, None, noise, degrees, weighting.without_rows())
    return Fit(params, stderr, *figures, names, "", predictor, uncertainty, beats_constant)


def residual_statistics(
    norm: Array, rank: Any, rows: int, weights: Array | None, known: bool
) -> tuple[Array, Array, Array, Any]:
    """Return the RSS, the MSE, the noise and the degrees of freedom, from norms (..., k)."""
    counted: Any = rows
    total: Any = rows
    if weights is not None:
        total = weights.sum(axis=-1, keepdims=True, dtype=np.float64)
        if not weights.min() > 0:
            counted = np.count_nonzero(weights, axis=-1)
    degrees = np.asarray(counted - rank)[..., None]
    noise = np.ones_like(norm) if known else norm / np.sqrt(np.where(degrees > 0, degrees, np.nan))
    return norm * norm, norm * (norm / total), noise, degrees


def unflatten(values: Any, batch: tuple[int, ...]) -> Any:
    """Give one entry a problem the batch's shape; a single fit gets plain Python scalars."""
    if batch or values.ndim > 1:
        return values.reshape(batch + values.shape[1:])
    return values.item()


def _printable(name: str) -> str:
    return name if name.isprintable() else repr(name)
