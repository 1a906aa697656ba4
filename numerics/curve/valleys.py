"""Walk the floor of valleys that are too flat for finite differences to show their slope."""

import numpy as np

from numerics.curve.curves import Curves
from numerics.curve.local import Local
from numerics.inputs import Array, Mask
from numerics.matrices import apply, norms

MOST_BLUR = 0.01  # in standard errors: how far the slopes' errors may hide the minimum
STRIDES = 0.01 * 3.0 ** np.arange(26)  # in standard errors, were the valley as steep as it can be
CORRECTIONS = 4


def blur(local: Local) -> Array:
    """Return how far the slopes' errors can shift the minimum along each singular direction."""
    return 4 * local.errors.max(axis=-1, keepdims=True) / np.maximum(local.values, 1e-300)


def lowest_on_floor(curves: Curves, local: Local, margin: Array) -> tuple[Array, Mask]:
    """Return the lowest point found, and the blurred directions whose floor rises on both sides."""
    flat = blur(local) > MOST_BLUR
    best, bar, cupped = local.params.copy(), local.norm - margin, flat.copy()
    if not flat.any():
        return best, cupped
    both = curves.linearised(local.params, local.steps)
    steep = local.root * ~flat[..., None]
    across, centre = steep @ both[:, :-1], both[:, -1]

    def settled(point: Array) -> tuple[Array, Array]:
        residuals = curves.residuals(point)
        for _ in range(CORRECTIONS):
            point = point + apply(steep.mT, apply(across, residuals))
            residuals = curves.residuals(point)
        return point, residuals

    error = local.norm[:, None] / curves.y.shape[1] ** 0.5
    units = local.directions / np.where(local.sizes > 0, local.sizes, np.inf)[:, None]
    units *= (error / np.maximum(local.values, local.noise))[..., None]
    for j in np.flatnonzero(flat.any(axis=0)):
        for unit in (units[:, j], -units[:, j]):
            walking = flat[:, j] & unit.any(axis=-1)
            rose = np.zeros(len(best), bool)
            for stride in STRIDES:
                point, residuals = settled(local.params + stride * unit)
                norm = norms(residuals)
                if (lower := walking & (norm < bar)).any():
                    # Far out, rounding alone can lower the sum; but it does not vary smoothly.
                    _, beside = settled(local.params + 0.93 * stride * unit)
                    lower &= norms(beside - residuals) < 0.3 * norms(centre - residuals)
                    best[lower], bar[lower] = point[lower], norm[lower]
                on_floor = norms(apply(across, residuals)) < 0.1 * norms(centre - residuals)
                rose |= walking & on_floor & (norm > local.norm + 10 * margin)
                if not (walking := walking & (norm <= local.norm + 10 * margin)).any():
                    break
            cupped[:, j] &= rose
    return best, cupped
