"""The Jacobian's SVD and the residual at one point, with their errors."""

from typing import Any, NamedTuple

import numpy as np

from numerics.curve.differences import StepSizes, calibrate
from numerics.curve.problems import CurveBatch, put
from numerics.inputs import Array, Mask
from numerics.matrices import EPS, Spectrum, apply, norms, rank_tolerance


class Linearisation(NamedTuple):
    params: Array  # (b, p)
    steps: Array  # (b, p): for finite differences; zero where slopes are exact
    errors: Array  # (b, p): the slopes' relative errors
    finite: Mask  # (b,)
    norm: Array  # (b,): of the residual
    sizes: Array  # (b, p): the norms of J's columns
    # The SVD of J with unit columns, and the residual along each kept singular direction.
    values: Array  # (b, p)
    directions: Array  # (b, p, p)
    kept: Mask  # (b, p)
    noise: Array  # (b, 1)
    explained: Array  # (b, p)

    @classmethod
    def at(cls, curves: CurveBatch, params: Array, calibration: StepSizes) -> "Linearisation":
        steps, errors = calibration
        upper = curves.triangle(params, steps)
        finite: Any = np.isfinite(upper).all(axis=(1, 2))
        upper[~finite] = 0
        lengths = norms(upper.mT)
        lengths[lengths < 1e-290] = 0
        sizes = lengths[:, :-1]
        unit = upper[:, :-1, :-1] / np.where(sizes > 0, sizes, np.inf)[:, None]
        tolerance = np.maximum(rank_tolerance(curves.y.shape[1]), 3 * errors.max(-1, keepdims=True))
        left, spectrum = Spectrum.decompose(unit, tolerance)
        explained = apply(left.mT, upper[:, :-1, -1]) * spectrum.kept
        norm = np.where(finite, lengths[:, -1], np.inf)
        return cls(
            params.copy(), steps.copy(), errors.copy(), finite, norm, sizes, *spectrum, explained
        )

    @classmethod
    def afresh(cls, curves: CurveBatch, params: Array) -> "Linearisation":
        """Linearise with newly calibrated differences, if the model's own slopes will not do."""
        if not curves.function.has_slopes:
            return cls.at(curves, params, calibrate(curves.function, params))
        local = cls.at(curves, params, StepSizes(*np.zeros((2, *params.shape))))
        if len(steep := np.flatnonzero(~local.finite)):
            calibration = calibrate(curves.function, params[steep])
            put(local, steep, cls.at(curves.take(steep), params[steep], calibration))
        return local

    def moved(self, curves: CurveBatch, params: Array) -> "Linearisation":
        return Linearisation.at(curves, params, StepSizes(self.steps, self.errors))

    @property
    def spectrum(self) -> Spectrum:
        return Spectrum(self.values, self.directions, self.kept, self.noise)

    @property
    def gain(self) -> Array:
        """The part of the residual's norm that a Gauss-Newton step would remove."""
        return norms(self.explained)

    @property
    def root(self) -> Array:
        """W with WᵀW = (JᵀJ)⁺: each row is a step that changes the model by one unit."""
        return self.spectrum.root() / np.where(self.sizes > 0, self.sizes, np.inf)[:, None]

    def rounding(self, y_norm: Array) -> Array:
        """Return the least error that the computed residual can have, as a norm."""
        from_parameters = EPS * (y_norm + np.vecdot(np.abs(self.params), self.sizes))
        return np.maximum(from_parameters, (self.errors * self.steps * self.sizes).max(axis=-1))
