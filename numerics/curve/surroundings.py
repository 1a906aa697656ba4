"""Probe a short way from a point along each singular direction, for curvature and for kinks."""

from collections.abc import Iterator

import numpy as np

from numerics.curve.curves import Curves
from numerics.curve.local import Local
from numerics.inputs import Array, Mask
from numerics.matrices import apply, norms

BACKTRACKING = 4.0 ** -np.arange(8)


class Surroundings:
    """Probes are steps that change the model by about `reach`, and bend it much less."""

    def __init__(self, curves: Curves, local: Local, rounding: Array, y_norm: Array) -> None:
        self.curves, self.local, self.rounding = curves, local, rounding
        error = local.norm / curves.y.shape[1] ** 0.5
        self.reach = np.maximum(1e-4 * local.norm, 30 * np.sqrt(rounding) * np.sqrt(error))
        own_size = np.where(local.params == 0, 1, np.abs(local.params))
        sizes = np.where(local.sizes > 0, local.sizes, y_norm[:, None] / own_size)
        lengths = np.minimum(self.reach[:, None] / local.values, 0.01 * y_norm[:, None])
        self.probes = local.directions * lengths[..., None] / sizes[:, None]  # (b, p, p)
        self._shorten()

    def _shorten(self) -> None:
        centre = self.curves.residuals(self.local.params)
        for probe in self.probes.swapaxes(0, 1):
            live = np.arange(len(probe))
            for _ in range(60):
                curves, params = self.curves.take(live), self.local.params[live]
                ahead, behind = (curves.residuals(params + k * probe[live]) for k in (1, -1))
                bend = norms(ahead - 2 * centre[live] + behind)
                excess = bend / (0.01 * self.reach[live] + 10 * self.rounding[live])
                long = ~(excess <= 1)
                if not len(live := live[long]):
                    break
                # Far beyond the model's scale the bend saturates, and says only "much shorter".
                wild = ~(bend[long] < 0.01 * self.local.norm[live])
                probe[live] *= np.where(wild, 1e-3, 0.5 / np.sqrt(excess[long]))[:, None]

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

    def escapes(self) -> Iterator[Array]:
        """Yield steps that may lead down: along negative curvature, and Newton's."""
        local = self.local
        steps = local.steps
        if not self.curves.function.has_slopes:  # a slope that is zero here may not be there
            steps = np.where(steps > 0, steps, 1e-3 * np.abs(self.probes).max(axis=1))
        ahead, behind = self._gradients(steps)
        self._change = (behind - ahead) / 2  # the Hessian times each probe, over ‖r‖
        hessian = _symmetric(self._change @ self.probes.mT / local.norm[:, None, None])
        curvatures, axes = np.linalg.eigh(hessian)
        steps = axes.mT @ self.probes
        if (curvatures[:, 0] < 0).any():
            for length in 4.0 ** np.arange(7):
                yield from (length * steps[:, 0], -length * steps[:, 0])
        pull = apply(steps, (ahead + behind).mean(axis=1) / 2) / local.norm[:, None]
        floor = 1e-6 * np.abs(curvatures).max(axis=-1, keepdims=True)
        newton = apply(steps.mT, pull / np.maximum(np.abs(curvatures), floor))
        yield from (length * newton for length in BACKTRACKING)

    def newton_correction(self) -> Array:
        """Return the inverse Hessian in coordinates where JᵀJ is the identity; after `escapes`."""
        local = self.local
        hessian = self._change @ local.root.mT * (local.norm[:, None] / self._lengths())[..., None]
        both_kept = local.kept[:, :, None] & local.kept[:, None, :]
        identity = np.eye(hessian.shape[-1])
        curvatures, axes = np.linalg.eigh(_symmetric(np.where(both_kept, hessian, identity)))
        return axes / np.where(curvatures > 1e-6, curvatures, 1)[:, None] @ axes.mT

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
        short = np.minimum(local.steps, 0.002 * self.reach[:, None] / local.sizes)
        scale = root.mT * local.norm[:, None, None]
        smooth = (self._lengths() * local.kept)[..., None] * np.eye(root.shape[1])
        ahead, behind = self._gradients(np.nan_to_num(short))
        ahead, behind = ahead @ scale + smooth, behind @ scale - smooth
        jumps = ahead - behind
        sizes = norms(jumps)
        jumped = (sizes > 2 * self.reach[:, None]) & np.isfinite(sizes) & rises.any(axis=1)
        _, strengths, axes = np.linalg.svd(np.where(jumped[..., None], jumps / sizes[..., None], 0))
        along = axes * (strengths < 0.1)[..., None]
        # Differences taken on a kink mix its sides, so read the gradient from beside it.
        beside = ahead[np.arange(len(root)), np.where(jumped, sizes, 0).argmax(axis=-1)]
        gradient = np.where(jumped.any(axis=-1, keepdims=True), beside, local.explained)
        tangential = apply(along.mT, apply(along, gradient))
        reverses = np.vecdot(ahead, jumps) * np.vecdot(behind, jumps) < 0
        held = (jumped & reverses).any(axis=-1) & (rises.all(axis=1) | ~jumped).all(axis=-1)
        held &= norms(tangential) <= self.reach

        slide = apply(root.mT, tangential)
        by_one = 0.01 * self.reach[:, None] / np.where(local.sizes > 0, local.sizes, np.inf)
        singly = [sign * by_one * one for sign in (1, -1) for one in np.eye(root.shape[1])]
        return [*(length * slide for length in BACKTRACKING), *sides, *singly], held


def _symmetric(matrices: Array) -> Array:
    return np.nan_to_num((matrices + matrices.mT) / 2, posinf=0, neginf=0)
