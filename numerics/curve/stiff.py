"""Weights so unequal that the sum of squares is lost in the heavy rows' rounding.

No method that compares sums can then work. The curve is fitted with milder weights, and then
Gauss-Newton steps, which need no comparison, are solved for the true ones.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from numerics.curve.linearisation import Linearisation
from numerics.curve.problems import CurveBatch, CurveSolution, pick, put
from numerics.inputs import Array
from numerics.linear.routes import solve_stack
from numerics.linear.stack import Stack
from numerics.matrices import EPS, norms
from numerics.weights import STIFF, VERY_STIFF, spread

TOO_STIFF = (
    "the weights are too unequal for the sum of squares to show progress, and Gauss-Newton steps "
    "did not settle; the model may be unable to pass through the heaviest rows"
)

MIN_RESIDUAL = 1e-6  # beside y; below it, the RSS may be the heavy rows' rounding
MILD = 1e4  # the spread of the weights for the first fit
STEPS = 100
TOLERANCE = 1e-11  # beside the residual
ROUNDINGS = 16  # what is allowed for a computed quantity, in units of its least error
MIN_RELAXATION = 0.02
SAME_HEIGHT = 1 + 1e-9


def repair(
    curves: CurveBatch,
    start: Array,
    solution: CurveSolution,
    solve: Callable[[CurveBatch, Array], CurveSolution],
) -> None:
    """Fit again, in place, the curves for which the weights may have spoilt `solve`'s answer."""
    assert curves.scale is not None
    y_norm, spreads = curves.y_norm(), spread(curves.scale) ** 2
    regular = (solution.reason == "") & (solution.rank == start.shape[1])
    sound = regular & (solution.residual_norm >= MIN_RESIDUAL * y_norm)
    for i in np.flatnonzero(~sound & (spreads > STIFF)):
        one = slice(i, i + 1)
        curve, before = curves.take(one), pick(solution, one)
        mild = _with_mild_weights(curve)
        found = _gauss_newton(curve, mild, before.params) if regular[i] else None
        if found is None and (first := solve(mild, start[one])).reason[0] == "":
            found = _gauss_newton(curve, mild, first.params)
        if found is None:
            if solution.reason[i] == "" and spreads[i] > VERY_STIFF:
                solution.reason[i] = TOO_STIFF
            continue
        rounding = ROUNDINGS * EPS * (y_norm[i] + np.vecdot(np.abs(found.params), found.sizes))
        if not found.residual_norm > SAME_HEIGHT * before.residual_norm + rounding:
            put(solution, one, found)


def _with_mild_weights(curve: CurveBatch) -> CurveBatch:
    assert curve.scale is not None
    logs = np.log(curve.scale / curve.scale.max())
    return replace(curve, scale=np.exp(logs * np.log(MILD) / -logs[curve.scale > 0].min() / 2))


def _gauss_newton(curve: CurveBatch, mild: CurveBatch, params: Array) -> CurveSolution | None:
    """Return the point that the steps are drawn to. A saddle repels them, so it is a minimum."""
    assert curve.scale is not None and mild.scale is not None
    local, unweighted = (
        Linearisation.afresh(mild, params),
        replace(curve, scale=np.sign(mild.scale)),
    )
    rank = int(local.kept.sum())
    if not rank:
        return None
    basis = np.eye(rank) if local.kept.all() else local.root[0, :rank]
    enough = max(TOLERANCE, ROUNDINGS * local.errors.max()) * local.norm
    enough += ROUNDINGS * local.rounding(mild.y_norm())
    relaxation, previous = 1.0, np.zeros(curve.y.shape[1])
    for _ in range(STEPS):
        both = unweighted.linearised(params, local.steps)
        if not np.isfinite(both).all():
            return None
        # Unlike BLAS, einsum gives equal rows equal results, which heavy rows must keep.
        design = np.einsum("kp,bpn->bnk", basis, both[:, :-1])
        linear = solve_stack(Stack(design, both[:, -1:], curve.scale**2, False))
        if linear.rank[0] < rank:
            return None
        step = linear.params[0] @ basis
        change = (step @ both[0, :-1] * mild.scale)[0]
        if norms(change[None]) <= enough:
            found = CurveSolution.blank(params + step)
            found.root[0, :rank], found.root[0, rank:] = linear.root[0] @ basis, 0
            found.sizes[:] = norms(both[:, :-1] * curve.scale) if local.kept.all() else local.sizes
            found.residual_norm[:], found.rank[:] = linear.residual_norm[0], rank
            found.identified[:], found.reason[:] = local.spectrum.identified(), ""
            return found
        # Steps overshoot if heavy rows hold the curve far from the rest; Aitken's rule damps that.
        if (ratio := change @ previous / (previous @ previous)) < 1:
            relaxation = min(max(relaxation / (1 - ratio), MIN_RELAXATION), 1)
        params, previous = params + relaxation * step, change
    return None
