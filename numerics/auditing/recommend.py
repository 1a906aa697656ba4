"""Compare by likelihood the losses that suit the kind of target, and choose one."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from numerics.auditing import likelihoods
from numerics.auditing.evidence import percent
from numerics.auditing.likelihoods import HeldOut, NoiseFit
from numerics.auditing.losses import LOSSES
from numerics.auditing.reference import ReferenceModel
from numerics.auditing.rows import AuditRows
from numerics.auditing.target import TargetKind
from numerics.auditing.thresholds import Evidence, Material, RowCount
from numerics.inputs import Array, Indices

DEFAULT = "least_squares"
FAR_ROWS = 200
POISSON_DISPERSION = (0.5, 2)  # at which large whole numbers may be counts

NoiseModels = dict[str, Callable[[HeldOut], NoiseFit]]
ROBUST: NoiseModels = {
    "absolute_error": likelihoods.laplace,
    "huber": likelihoods.huber,
    "student_t": likelihoods.student_t,
}
MULTIPLICATIVE: NoiseModels = {
    "gamma_deviance": likelihoods.gamma,
    "log_squared_error": likelihoods.log_normal,
}
# For these kinds, Gaussian noise is impossible. The first loss stands unless another beats it.
DISCRETE: dict[TargetKind, NoiseModels] = {
    TargetKind.BINARY: {"binary_cross_entropy": likelihoods.bernoulli},
    TargetKind.COUNT: {
        "poisson": likelihoods.poisson,
        "negative_binomial": likelihoods.negative_binomial,
    },
    TargetKind.ZEROS: {"tweedie": likelihoods.tweedie},
}
TIED = tuple(name for name, loss in LOSSES.items() if loss.tied)
# In a tie, a loss gives way to a simpler one that it can imitate, or to one that keeps the mean.
GIVES_WAY = {
    "negative_binomial": ("poisson",),
    "learned_variance": TIED,
    "absolute_error": TIED,
    "student_t": TIED,
    "huber": ("absolute_error", *TIED),
}


@dataclass(frozen=True)
class Advice:
    loss: str | None
    words: str
    formula: str | None = None
    calls: dict[str, str] = field(default_factory=dict)
    gains: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class LossComparison:
    """Each loss's held-out log-likelihood, row by row, less a nat for each parameter."""

    reference: ReferenceModel
    scores: dict[str, Array]
    settings: dict[str, dict[str, float]]
    weight: Array
    independent_share: float

    @classmethod
    def of(
        cls, rows: AuditRows, reference: ReferenceModel, independent_share: float
    ) -> "LossComparison":
        """Score each noise model that could have made this target, around its best mean."""
        around = _held_out(rows, reference)
        held_out = around[0]
        fits = {
            name: max(map(fit, around), key=lambda each: held_out.average(each.log_density))
            for name, fit in _noise_models(held_out, reference).items()
        }
        count = len(held_out.y)
        scores = {name: fit.log_density - fit.parameters / count for name, fit in fits.items()}
        settings = {name: fit.settings for name, fit in fits.items()}
        weight = held_out.weight / held_out.weight.sum()
        return cls(reference, scores, settings, weight, independent_share)

    def gain(self, loss: str, over: str = DEFAULT) -> float:
        return float((self.scores[loss] - self.scores[over]) @ self.weight)

    def error(self, loss: str, over: str = DEFAULT) -> float:
        scatter = self.scores[loss] - self.scores[over] - self.gain(loss, over)
        return float(np.linalg.norm(scatter * self.weight) / np.sqrt(self.independent_share))

    def p(self, loss: str) -> float:
        """A likelihood ratio exceeds k with a chance of at most 1/k, if the noise is Gaussian."""
        total = max(self.gain(loss), 0) * len(self.weight) * self.independent_share
        return float(np.exp(-total)) * (len(self.scores) - 1)

    def best(self, *, symmetric: bool) -> str:
        """The likeliest noise model. Robust losses estimate the mean only of symmetric noise."""
        allowed = [name for name in self.scores if symmetric or name not in ROBUST]
        if "gamma_deviance" in allowed and self.gain("gamma_deviance") < Material.GAIN:
            allowed.remove("log_squared_error")
        best = max(allowed, key=self.gain)
        tied = [
            name for name in GIVES_WAY.get(best, ()) if name in allowed and self.ties(name, best)
        ]
        return max(tied, key=self.gain, default=best)

    def ties(self, simpler: str, better: str) -> bool:
        # A variance that is free to follow anything always finds a little more.
        enough = Material.TIED_SHARE * self.gain(better)
        if better == "learned_variance" and self.gain(simpler) >= enough:
            return True
        chance = min(Evidence.TIE_SIGMAS * self.error(better, simpler), Material.TIE)
        return self.gain(better, simpler) <= max(Material.GAIN, chance)

    def choice(self, best: str, *, reason: bool) -> str:
        """Leave least squares only for the kind of target, or if there is a `reason`."""
        kind = self.reference.target.kind
        if kind in DISCRETE:
            natural = next(iter(DISCRETE[kind]))
            stands = kind is TargetKind.BINARY or self.ties(natural, DEFAULT)
            return natural if best == DEFAULT and stands else best
        if not reason or self.gain(best) < Material.GAIN:
            return DEFAULT
        # Log-normal noise has the variance of gamma noise, whose loss does not give up the mean.
        return "gamma_deviance" if LOSSES[best].estimates == "median" else best

    def advice(self, loss: str, why_not_robust: str, remarks: list[str]) -> Advice:
        target, gain = self.reference.target, self.gain(loss)
        ranked = sorted(self.scores, key=self.gain, reverse=True)
        other = next(name for name in ranked if name != loss)
        words = [f"The target is {_KINDS[target.kind]}."]
        if loss != DEFAULT and gain > 0:
            narrower = (
                f", as much as prediction intervals {percent(-np.expm1(-gain))} narrower would"
            )
            words.append(
                f"This loss's model, {LOSSES[loss].noise}, gains {gain:.3g} nats a row of held-out "
                f"log-likelihood over least squares{'' if target.discrete else narrower}."
            )
        elif loss != DEFAULT:
            words.append("This is the usual loss for one, and least squares fits no better.")
        lead = self.gain(other, loss)
        ahead = f"{other} is ahead by {lead:.2g} ± {self.error(other, loss):.1g} nats a row, but"
        if lead < Material.GAIN:
            if loss == DEFAULT:
                words.append(f"No other loss gains {Material.GAIN} nats a row of log-likelihood.")
        elif LOSSES[other].estimates == "median":
            words.append(f"{ahead} it predicts the median, which is below the mean.")
        elif other in ROBUST and why_not_robust:
            words.append(f"{ahead} {why_not_robust}")
        else:
            words.append(f"{ahead} that is too little, or too unsure, to leave a simpler loss.")
        settings = {name: f"{value:.3g}" for name, value in self.settings[loss].items()}
        if (link := target.link) is not None:
            shifted = f"(y - {link.origin:.15g})" if link.origin else "y"
            settings["y"] = shifted if link.unit == 1 else f"{shifted} / {link.unit:.15g}"
        return Advice(
            loss,
            " ".join(filter(None, [*words, *remarks])),
            LOSSES[loss].formula.format_map(settings),
            LOSSES[loss].calls(settings),
            {name: self.gain(name) for name in ranked},
        )


_KINDS = {
    TargetKind.BINARY: "binary",
    TargetKind.COUNT: "a count",
    TargetKind.PROPORTION: "a proportion",
    TargetKind.ZEROS: "an amount with many zeros",
    TargetKind.POSITIVE: "a positive amount",
    TargetKind.REAL: "a real number",
}


def _noise_models(rows: HeldOut, reference: ReferenceModel) -> NoiseModels:
    target = reference.target
    models: NoiseModels = {DEFAULT: likelihoods.gaussian}
    if target.kind in DISCRETE:
        return models | DISCRETE[target.kind]
    if not target.discrete:  # a heavy tail would shrink onto the commonest value
        models |= ROBUST
    if reference.spread.varies:
        models["learned_variance"] = likelihoods.gaussian_of_varying_spread
    if target.kind is TargetKind.REAL:
        return models
    models |= MULTIPLICATIVE if rows.y.min() > 0 else DISCRETE[TargetKind.ZEROS]
    if target.kind is TargetKind.PROPORTION:
        models["binary_cross_entropy"] = likelihoods.beta
    elif target.step == 1:
        dispersion = reference.mean.variance / rows.average(rows.y)
        if POISSON_DISPERSION[0] < dispersion < POISSON_DISPERSION[1]:
            models["poisson"] = likelihoods.poisson
    return models


def _held_out(rows: AuditRows, reference: ReferenceModel) -> list[HeldOut]:
    which, weight = _compared(reference)
    y, link, step = rows.y[which], reference.target.link, reference.target.step
    resolution = step
    if link is not None and not step:
        gaps = np.minimum(y, link.unit - y) if link.power is None else y
        resolution = float(gaps[gaps > 0].min(initial=link.unit / 2))
    scale, parameters = reference.scale[which], reference.spread.smooth.basis.rank
    return [
        HeldOut(y, y - mean.held_out[which], scale, parameters, weight, link, step, resolution)
        for mean in (reference.mean, *reference.other_means)
    ]


def _compared(reference: ReferenceModel) -> tuple[Indices, Array]:
    """A sample, and at a lower weight the farthest of the other rows, which it would miss."""
    usable, most = np.flatnonzero(reference.mean.informative), RowCount.COMPARISON
    if len(usable) <= most + FAR_ROWS:
        return usable, np.ones(len(usable))
    far = np.zeros(len(usable), bool)
    far[np.argpartition(-np.abs(reference.mean.noise), FAR_ROWS)[:FAR_ROWS]] = True
    weight = np.repeat([1, most / (len(usable) - FAR_ROWS)], [most, FAR_ROWS])
    return np.concatenate([usable[~far][:most], usable[far]]), weight
