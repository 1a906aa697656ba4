"""Second-order and non-smooth optimality tests, by short steps along each singular direction."""

from collections.abc import Iterator

import numpy as np

from numerics.curve.linearisation import Linearisation
from numerics.curve.problems import CurveBatch
from numerics.inputs import Array, Mask
from numerics.matrices import apply, norms

BACKTRACKING = 4.0 ** -np.arange(8)
EXTRAPOLATION = 4.0 ** np.arange(7)

# A probe's length, as a change in the model.
REACH = 1e-4  # beside the residual
REACH_OVER_NOISE = 30
MAX_REACH = 0.01  # beside y
MAX_BEND = 0.01  # its second difference, beside its reach
BEND_ROUNDINGS = 10
MAX_SHORTENINGS = 60
SHARP_CUT = 1e-3

MIN_CURVATURE = 1e-6  # relative
DIFFERENCE_STEP = 1e-3  # beside a probe

# Kinks.
KINK_STEP = 0.002  # beside the reach, for differences that must stay on one side
AXIS_STEP = 0.01  # beside the reach
MIN_JUMP_SHARE = 0.1  # a direction with less of the gradient's jumps runs along the kinks


class Probes:
    """Probes are steps that change the model by about `reach`, and bend it much less."""

    def __init__(
        self, curves: CurveBatch, local: Linearisation, rounding: Array, y_norm: Array
    ) -> None:
        self.curves, self.local, self.rounding = curves, local, rounding
        error = local.norm / curves.y.shape[1] ** 0.5
        self.reach = np.maximum(
            REACH * local.norm, REACH_OVER_NOISE * np.sqrt(rounding) * np.sqrt(error)
        )
        own_size = np.where(local.params == 0, 1, np.abs(local.params))
        sizes = np.where(local.sizes > 0, local.sizes, y_norm[:, None] / own_size)
        lengths = np.minimum(self.reach[:, None] / local.values, MAX_REACH * y_norm[:, None])
        self.probes = local.directions * lengths[..., None] / sizes[:, None]  # (b, p, p)
        self._shorten()

    def _shorten(self) -> None:
        centre = self.curves.residuals(self.local.params)
        for probe in self.probes.swapaxes(0, 1):
            live = np.arange(len(probe))
            for _ in range(MAX_SHORTENINGS):
                curves, params = self.curves.take(live), self.local.params[live]
                ahead, behind = (curves.residuals(params + k * probe[live]) for k in (1, -1))
                bend = norms(ahead - 2 * centre[live] + behind)
                excess = bend / (MAX_BEND * self.reach[live] + BEND_ROUNDINGS * self.rounding[live])
                long = ~(excess <= 1)
                if not len(live := live[long]):
                    break
                # Far beyond the model's scale the bend saturates, and says only "much shorter".
                saturated = ~(bend[long] < MAX_BEND * self.local.norm[live])
                probe[live] *= np.where(saturated, SHARP_CUT, 0.5 / np.sqrt(excess[long]))[:, None]

    def _lengths(self) -> Array:
        """Return how much each probe changes the linearised model."""
        local = self.local
        return np.vecdot(self.probes * local.sizes[:, None], local.directions) * local.values

    def _gradients(self, steps: Array) -> tuple[Array, Array]:
        """Return Jᵀr / ‖r‖ ahead and behind along each probe, (b, probes, p)."""
        local, sides = self.local, []
        for sign in (1, -1):
            gradients = []
            for probe in self.probes.swapaxes(0, 1):
                both = self.curves.linearised(local.params + sign * probe, steps)
                gradients.append(apply(both[:, :-1], both[:, -1] / local.norm[:, None]))
            sides.append(np.stack(gradients, axis=1))
        return sides[0], sides[1]

    def descent_steps(self) -> Iterator[Array]:
        """Yield steps that may lead down: along negative curvature, and Newton's."""
        local = self.local
        steps = local.steps
        if not self.curves.function.has_slopes:  # a slope that is zero here may not be there
            steps = np.where(steps > 0, steps, DIFFERENCE_STEP * np.abs(self.probes).max(axis=1))
        ahead, behind = self._gradients(steps)
        self._change = (behind - ahead) / 2  # the Hessian times each probe, over ‖r‖
        hessian = _symmetric(self._change @ self.probes.mT / local.norm[:, None, None])
        curvatures, axes = np.linalg.eigh(hessian)
        steps = axes.mT @ self.probes
        if (curvatures[:, 0] < 0).any():
            for length in EXTRAPOLATION:
                yield from (length * steps[:, 0], -length * steps[:, 0])
        pull = apply(steps, (ahead + behind).mean(axis=1) / 2) / local.norm[:, None]
        floor = MIN_CURVATURE * np.abs(curvatures).max(axis=-1, keepdims=True)
        newton = apply(steps.mT, pull / np.maximum(np.abs(curvatures), floor))
        yield from (length * newton for length in BACKTRACKING)

    def newton_correction(self) -> Array:
        """Return the inverse Hessian where JᵀJ is the identity; after `descent_steps`."""
        local = self.local
        hessian = self._change @ local.root.mT * (local.norm[:, None] / self._lengths())[..., None]
        both_kept = local.kept[:, :, None] & local.kept[:, None, :]
        identity = np.eye(hessian.shape[-1])
        curvatures, axes = np.linalg.eigh(_symmetric(np.where(both_kept, hessian, identity)))
        return axes / np.where(curvatures > MIN_CURVATURE, curvatures, 1)[:, None] @ axes.mT

    def kinks(self) -> tuple[list[Array], Mask]:
        """Return steps that may lead down along any kinks, and where a kink holds a minimum.

        That is so if the gradient jumps and reverses, the sum of squares rises on both sides of
        every jump, and no gradient is left along the kinks.
        """
        local, root = self.local, self.local.root
        sides = [sign * probe for sign in (1, -1) for probe in self.probes.swapaxes(0, 1)]
        heights = np.array([norms(self.curves.residuals(local.params + step)) for step in sides])
        rises = (heights > local.norm + self.rounding).T.reshape(len(root), 2, -1)

        # Gradients in units of the model, less the part that a smooth model would change by.
        short = np.minimum(local.steps, KINK_STEP * self.reach[:, None] / local.sizes)
        scale = root.mT * local.norm[:, None, None]
        smooth = (self._lengths() * local.kept)[..., None] * np.eye(root.shape[1])
        ahead, behind = self._gradients(np.nan_to_num(short))
        ahead, behind = ahead @ scale + smooth, behind @ scale - smooth
        jumps = ahead - behind
        sizes = norms(jumps)
        jumped = (sizes > 2 * self.reach[:, None]) & np.isfinite(sizes) & rises.any(axis=1)
        _, strengths, axes = np.linalg.svd(np.where(jumped[..., None], jumps / sizes[..., None], 0))
        along = axes * (strengths < MIN_JUMP_SHARE)[..., None]
        # Differences taken on a kink mix its sides, so read the gradient from beside it.
        beside = ahead[np.arange(len(root)), np.where(jumped, sizes, 0).argmax(axis=-1)]
        gradient = np.where(jumped.any(axis=-1, keepdims=True), beside, local.explained)
        tangential = apply(along.mT, apply(along, gradient))
        reverses = np.vecdot(ahead, jumps) * np.vecdot(behind, jumps) < 0
        held = (jumped & reverses).any(axis=-1) & (rises.all(axis=1) | ~jumped).all(axis=-1)
        held &= norms(tangential) <= self.reach

        slide = apply(root.mT, tangential)
        by_one = AXIS_STEP * self.reach[:, None] / np.where(local.sizes > 0, local.sizes, np.inf)
        singly = [sign * by_one * one for sign in (1, -1) for one in np.eye(root.shape[1])]
        return [*(length * slide for length in BACKTRACKING), *sides, *singly], held


def _symmetric(matrices: Array) -> Array:
    return np.nan_to_num((matrices + matrices.mT) / 2, posinf=0, neginf=0)
