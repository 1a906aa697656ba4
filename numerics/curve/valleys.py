"""Walk the floor of valleys that are too flat for finite differences to show their slope."""

import numpy as np

from numerics.curve.curves import Curves
from numerics.curve.local import Local
from numerics.inputs import Array, Indices, Mask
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

    def settled(live: Indices, step: Array) -> tuple[Array, Array, Mask]:
        """Step, then slide back to the floor; return the point, its residuals, and if it is on."""
        some, point = curves.take(live), local.params[live] + step
        for left in range(CORRECTIONS, -1, -1):
            residuals = some.residuals(point)
            slide = apply(across[live], residuals)
            off = norms(slide) > 0.03 * norms(centre[live] - residuals) + margin[live]
            if not (left and off.any()):
                break
            point = point + apply(steep[live].mT, slide * off[:, None])
        return point, residuals, ~off

    error = local.norm[:, None] / curves.y.shape[1] ** 0.5
    units = local.directions / np.where(local.sizes > 0, local.sizes, np.inf)[:, None]
    units *= (error / np.maximum(local.values, local.noise))[..., None]
    for j in np.flatnonzero(flat.any(axis=0)):
        for unit in (units[:, j], -units[:, j]):
            live, rose = np.flatnonzero(flat[:, j] & unit.any(axis=-1)), np.zeros(len(best), bool)
            for stride in STRIDES:
                if not len(live):
                    break
                point, residuals, on_floor = settled(live, stride * unit[live])
                norm = norms(residuals)
                if (lower := norm < bar[live]).any():
                    # Far out, rounding alone can lower the sum; but it does not vary smoothly.
                    _, beside, _ = settled(live, 0.93 * stride * unit[live])
                    lower &= norms(beside - residuals) < 0.3 * norms(centre[live] - residuals)
                    best[live[lower]], bar[live[lower]] = point[lower], norm[lower]
                rim = (local.norm + 10 * margin)[live]
                rose[live] = on_floor & (norm > rim)
                live = live[norm <= rim]
            cupped[:, j] &= rose
    return best, cupped
