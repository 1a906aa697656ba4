"""Choose a loss by held-out likelihood."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from numerics.auditing import likelihoods
from numerics.auditing.evidence import clipped, percent, rms
from numerics.auditing.lattice import is_multiple, lattice_step
from numerics.auditing.likelihoods import Part
from numerics.auditing.reference import Reference
from numerics.auditing.rows import Rows
from numerics.auditing.search import Coordinates
from numerics.inputs import Array, Indices

MATERIAL_GAIN = 0.01  # nats a row
FOLDS = 4
COMPARED_ROWS = 10_000
FAR_ROWS = 200
DEFAULT = "least_squares"
# Under these, the mean fixes the spread.
TIED_TO_MEAN = ("log_squared_error", "gamma_deviance", "poisson", "binary_cross_entropy")
# In a near tie, a loss gives way to a simpler one that it can imitate.
PREFERRED = {"huber": ("absolute_error",), "learned_variance": TIED_TO_MEAN}
NEAR_TIE = 0.015
NOISE = {
    "absolute_error": "Laplace noise",
    "huber": "Gaussian noise with exponential tails",
    "student_t": "Student-t noise",
    "learned_variance": "Gaussian noise whose spread depends on the inputs",
    "log_squared_error": "Multiplicative log-normal noise",
    "gamma_deviance": "Multiplicative gamma noise",
    "poisson": "A Poisson count",
    "binary_cross_entropy": "A yes-or-no outcome",
}
NOT_THE_MEAN = " It follows the bulk of the rows, which is not their mean if the noise is skewed."
CAUTIONS = dict.fromkeys(("absolute_error", "huber", "student_t"), NOT_THE_MEAN) | {
    "log_squared_error": " It predicts the median; gamma_deviance predicts the mean."
}


@dataclass(frozen=True)
class Contest:
    """Each loss's held-out log-likelihood, row by row."""

    scores: dict[str, Array]
    settings: dict[str, str]
    weight: Array

    def gain(self, loss: str, over: str = DEFAULT) -> float:
        return float(np.average(self.scores[loss] - self.scores[over], weights=self.weight))

    def error(self, loss: str, over: str = DEFAULT) -> float:
        scatter = self.scores[loss] - self.scores[over] - self.gain(loss, over)
        return float(np.linalg.norm(scatter * self.weight) / self.weight.sum())

    @property
    def gains(self) -> dict[str, float]:
        return {loss: self.gain(loss) for loss in sorted(self.scores, key=self.gain, reverse=True)}

    @property
    def winner(self) -> str:
        best = max(self.scores, key=self.gain)
        close = [
            loss
            for loss in PREFERRED.get(best, ())
            if loss in self.scores
            and self.gain(best, loss) <= min(1.5 * self.error(best, loss), NEAR_TIE)
        ]
        choice = max(close, key=self.gain, default=best)
        return choice if self.gain(choice) >= MATERIAL_GAIN else DEFAULT

    def switch(self, loss: str) -> str:
        gain, settings = self.gain(loss), self.settings[loss]
        return (
            f"{NOISE[loss]}{f' ({settings})' if settings else ''} fits best. Against least squares "
            f"it gains {gain:.3g} nats a row of held-out log-likelihood, as much as prediction "
            f"intervals {percent(-np.expm1(-gain))} narrower would.{CAUTIONS.get(loss, '')}"
        )

    def stay(self) -> str:
        rival = max((loss for loss in self.scores if loss != DEFAULT), key=self.gain)
        if self.gain(rival) < MATERIAL_GAIN:
            return f"No other loss gains {MATERIAL_GAIN} nats a row of held-out log-likelihood."
        return (
            f"The best other loss, {rival}, gains {self.gain(rival):.2g} ± {self.error(rival):.1g} "
            "nats a row of held-out log-likelihood, but the noise's shape and spread show no "
            "material departure that calls for it."
        )


def compare(rows: Rows, reference: Reference) -> Contest:
    """Score every noise model that could have made this target, all around the same mean."""
    which, weight = _compared(reference)
    y = rows.y[which]
    count = _count_unit(rows.y)
    lowest = rows.y.min()
    # Only the models with a logarithm want a unit; for the others it is undone in the settings.
    unit = count or (float(np.median(y)) if lowest > 0 else 1.0)
    mean = y - reference.mean.held_out[which]
    design = _log_design(rows.inputs(which), mean / unit, y / unit) if lowest >= 0 else y[:, None]
    natural = Part(y, mean, reference.scale[which], design, weight)
    scaled = Part(y / unit, mean / unit, natural.scale, design, weight)

    models = ["least_squares", "absolute_error", "huber", "student_t"]
    models += ["learned_variance"] * reference.spread.varies
    models += ["log_squared_error", "gamma_deviance"] * bool(lowest > count / 2)
    # Any rounded number is a count of something; a Poisson count's variance is near its mean.
    variance = clipped(y - mean).var() or np.var(y - mean)
    models += ["poisson"] * bool(0.1 * variance < count * clipped(y).mean() < 20 * variance)
    models += ["binary_cross_entropy"] * bool(0 < np.ptp(rows.y) < 1.5 * count)
    smallest = count / np.sqrt(12) if count else 1e-6 * rms(y - mean)
    # A density is comparable with a count's probability once it is averaged over the count's cell.
    offsets = count * np.linspace(-0.4, 0.4, 5)[:, None] if count else np.zeros((1, 1))
    fold = np.arange(len(y)) % FOLDS
    scores, settings = {model: np.empty(len(y)) for model in models}, {}
    for model in models:
        part, divisor = (scaled, unit) if model in TIED_TO_MEAN else (natural, 1.0)
        for held in (fold == k for k in range(FOLDS)):
            fitted = getattr(likelihoods, model)(part.take(~held), smallest / divisor)
            cell = fitted.log_density(part.take(held), part.y[held] + offsets / divisor)
            scores[model][held] = special.logsumexp(cell, axis=0) - np.log(len(cell) * divisor)
        settings[model] = fitted.settings
    return Contest(scores, settings, weight)


def _compared(reference: Reference) -> tuple[Indices, Array]:
    """A sample, and at a lower weight the farthest of the other rows, which it would miss."""
    usable = np.flatnonzero(reference.mean.informative)
    if len(usable) <= COMPARED_ROWS + FAR_ROWS:
        return usable, np.ones(len(usable))
    far = np.zeros(len(usable), bool)
    far[np.argpartition(-np.abs(reference.mean.noise), FAR_ROWS)[:FAR_ROWS]] = True
    weight = np.repeat([1, COMPARED_ROWS / (len(usable) - FAR_ROWS)], [COMPARED_ROWS, FAR_ROWS])
    return np.concatenate([usable[~far][:COMPARED_ROWS], usable[far]]), weight


def _count_unit(y: Array) -> float:
    """The size of one count, if the target is a count in some unit, and otherwise 0."""
    step = lattice_step(y)
    return step if step and y.min() >= 0 and is_multiple(y, step) else 0.0


def _log_design(x: Array, mean: Array, y: Array) -> Array:
    """Lines in the inputs suit an exponential mean, and the flexible mean's logarithm any other."""
    z = Coordinates.of(x)(x)
    least = max(np.quantile(y, 0.01), 0.02 * y.mean()) or 1.0
    lines = z[:, z.any(axis=0)] if z.shape[1] < len(z) / 10 else z[:, :0]
    return np.column_stack([np.ones(len(x)), np.log(np.maximum(mean, least)), lines])
