"""The sampling distribution of fitted parameters, and of what they predict."""

from typing import Any, NamedTuple

import numpy as np

from numerics.inputs import Array, Mask
from numerics.matrices import norms
from numerics.weights import Weighting

# The share of a prediction's gradient that may lie outside the design's row space by rounding.
ESTIMABLE = 1e-6


class Uncertainty(NamedTuple):
    """The covariance is noise²·rootᵀ·root. Leading axes broadcast to the batch's.

    A prediction's variance is taken from the root, since the covariance would cancel twice the
    digits: all of them, for a line through timestamps.
    """

    root: Array  # (..., directions, p)
    sizes: Array | None  # (..., p): the norms of the columns; needed where rank is lacking
    noise: Any  # (...): the standard deviation of a row of weight 1; NaN if the fit failed
    degrees: Any  # (...): of freedom in the residuals
    weighting: Weighting

    def covariance(self, identified: Mask) -> Array:
        scaled = self.root * np.asarray(self.noise)[..., None, None]
        both = identified[..., :, None] & identified[..., None, :]
        undefined = np.where(np.eye(identified.shape[-1], dtype=bool), np.inf, np.nan)
        return np.where(both, scaled.mT @ scaled, undefined)

    def half_width(self, gradients: Array, level: float, weights: Any, full_rank: bool) -> Array:
        """Return it for predictions with gradients (..., rows, p), observed with these weights."""
        from scipy.special import ndtri, stdtrit  # slow to import, and most fits never need it

        if not 0 < level < 1:
            raise ValueError(f"level must lie between 0 and 1, as 0.95 does, not {level!r}")
        tail = (1 - level) / 2
        quantile = -(ndtri(tail) if self.weighting.known else stdtrit(self.degrees, tail))
        unit_error = np.hypot(norms(gradients @ self.root.mT), 1 / np.sqrt(weights))
        width = np.asarray(quantile * self.noise)[..., None] * unit_error
        return width if full_rank else np.where(self._undetermined(gradients), np.inf, width)

    def _undetermined(self, gradients: Array) -> Mask:
        """Whether each prediction differs between parameters that fit equally well."""
        assert self.sizes is not None
        sizes = np.where(self.sizes > 0, self.sizes, 1)[..., None, :]
        span = np.nan_to_num(self.root * sizes)
        span /= np.maximum(norms(span), np.finfo(np.float64).tiny)[..., None]
        scaled = gradients / sizes
        outside = scaled - scaled @ np.linalg.pinv(span) @ span
        unseen = (gradients != 0) & ~self.root.any(axis=-2, keepdims=True)
        return (norms(outside) > ESTIMABLE * norms(scaled)) | unseen.any(axis=-1)
