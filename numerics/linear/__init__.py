"""Linear least squares."""

from typing import Any

import numpy as np

from numerics.fit import Fit
from numerics.inputs import Array, checked_weights, per_row, real_array, require_finite


def fit_linear(X: Any, y: Any, *, weights: Any = None, intercept: bool = False) -> Fit:
    """Minimise Σ w·(y − X·params)². X is (..., n, p), y is (..., n); an intercept comes first."""

    def design(x: Any) -> Array:
        a = real_array("X", x, row_axis=-2)
        a = a[:, None] if a.ndim == 1 else a
        return np.concatenate([np.ones((*a.shape[:-1], 1)), a], axis=-1) if intercept else a

    def predict(params: Array, x: Any) -> Array:
        return (design(x) @ params[..., None])[..., 0]

    a = design(X)
    n, p = a.shape[-2:]
    b = per_row("y", y, n, "X")
    require_finite("X", a, row_axis=-2)
    require_finite("y", b)
    w = np.ones(n) if weights is None else checked_weights(weights, n, "X")
    a, b = a * np.sqrt(w)[..., None], b * np.sqrt(w)
    scale = np.linalg.norm(a, axis=-2)
    scale[scale == 0] = 1
    u, s, vt = np.linalg.svd(a / scale[..., None, :], full_matrices=False)
    kept = s > 1e-13 * s[..., :1]
    root = vt * (kept / np.where(kept, s, 1))[..., None] / scale[..., None, :]
    params = (b[..., None, :] @ u @ root)[..., 0, :]
    rss = np.square(b - (a @ params[..., None])[..., 0]).sum(-1)
    rank = kept.sum(-1)
    identified = np.broadcast_to((vt**2 * kept[..., None]).sum(-2) > 1 - 1e-9, params.shape)
    with np.errstate(all="ignore"):
        stderr = np.sqrt((root**2).sum(-2) * (rss / ((w > 0).sum(-1) - rank))[..., None])
    names = ("intercept",) * intercept + tuple(f"x{j}" for j in range(p - intercept))
    done = np.ones(np.shape(rss), bool)[()]
    stderr = np.where(identified, stderr, np.inf)
    return Fit(params, stderr, rss, rss / w.sum(-1), rank, done, identified, names, "", predict)
