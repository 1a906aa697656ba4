"""The result of a least-squares fit, and the two ways in which a failure is reported."""

import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numerics.inputs import Array, Mask


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """One fit, or a batch of them; in a batch every array has the batch's leading axes.

    Attributes:
        params: The minimiser, (..., p). An intercept comes first.
        stderr: Standard errors, (..., p), with the noise estimated as rss / (rows − rank).
            Infinite for a parameter that is not identified; NaN if no residual degree of
            freedom is left or the fit failed.
        rss: The residual sum of squares, Σ w·r².
        mse: The mean squared error on the fitted data, Σ w·r² / Σ w.
        rank: The rank of the design, or of the Jacobian at the minimum.
        converged: Whether `params` is a minimum.
        identified: Whether the data determine each parameter, (..., p).
        names: The parameters' names.
        reason: Why a fit failed; the empty string if it converged.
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
    _predict: Callable[[Array, Any], Array] = field(repr=False)

    def predict(self, x: Any) -> Array:
        """Return the fitted values, (..., rows), at inputs shaped like those of the fit."""
        return self._predict(self.params, x)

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
        columns = {"estimate": self.params, "standard error": self.stderr}
        return f"Least-squares fit: {figures}{failure}", columns

    def _describe_batch(self) -> tuple[str, dict[str, Array]]:
        good = self.params[self.converged]
        heading = f"{self.converged.size} least-squares fits, {len(good)} converged"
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
    """Some fits of a batch did not reach a minimum; `Fit.converged` says which."""


def report_failures(fit: Fit) -> Fit:
    """Raise if a single fit failed, and warn once if some fits of a batch did."""
    if fit.params.ndim == 1:
        if not fit.converged:
            raise ConvergenceError(f"the fit did not converge: {fit.reason}", fit)
    elif not fit.converged.all():
        reasons = Counter(fit.reason[~fit.converged])
        warnings.warn(
            f"{reasons.total()} of {fit.converged.size} fits did not converge "
            f"(see Fit.converged and Fit.reason); most often: {reasons.most_common(1)[0][0]}",
            ConvergenceWarning,
            stacklevel=3,
        )
    return fit


def residual_statistics(
    norm: Array, rank: Any, rows: int, weights: Array | None
) -> tuple[Array, Array, Array]:
    """Return the RSS, the MSE and the noise's estimated size, from residual norms (..., k)."""
    counted: Any = rows
    total: Any = rows
    if weights is not None:
        total = weights.sum(axis=-1, keepdims=True, dtype=np.float64)
        if not weights.min() > 0:
            counted = np.count_nonzero(weights, axis=-1)
    degrees = np.asarray(counted - rank)[..., None]
    return (
        norm * norm,
        norm * (norm / total),
        norm / np.sqrt(np.where(degrees > 0, degrees, np.nan)),
    )


def unflatten(values: Any, batch: tuple[int, ...]) -> Any:
    """Give one entry a problem the batch's shape; a single fit gets plain Python scalars."""
    if batch or values.ndim > 1:
        return values.reshape(batch + values.shape[1:])
    return values.item()


def _printable(name: str) -> str:
    return name if name.isprintable() else repr(name)
