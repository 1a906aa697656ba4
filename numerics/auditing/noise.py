"""Assumptions 1 and 5 to 7, and the loss that they call for."""

from dataclasses import dataclass, replace

from numerics.auditing.evidence import Departure, judge
from numerics.auditing.exposed import Exposed
from numerics.auditing.lattice import dithered, lattice_step
from numerics.auditing.recommend import DEFAULT, TIED_TO_MEAN, compare
from numerics.auditing.reference import Reference
from numerics.auditing.result import Finding, Status
from numerics.auditing.rows import Rows
from numerics.auditing.shape import judge_additivity, judge_shape, unequal_spread
from numerics.inputs import Array

COARSEST_ROUNDING = 1.5  # in standard deviations of the noise; a coarser grid is the noise's shape
NO_TIME = "Row order was not used, so dependence between rows needs a time column."


@dataclass(frozen=True)
class NoiseVerdict:
    findings: list[Finding]  # 1, 5, 6 and 7
    loss: str
    advice: str
    gains: dict[str, float]


def judge_noise(rows: Rows, noise: Exposed, repeats: Departure) -> NoiseVerdict:
    reference, in_time = noise.reference, noise.in_time
    hidden = ""
    if noise.noiseless:
        hidden = "The data have no noise beyond rounding."
    elif noise.missed is not None and noise.missed.exceeds(0.1):
        hidden = "What the model misses cannot be told from the noise: mend the mean (3) first."
    calm = "No material share of the rows are copies, and the noise has no memory or drift in time."
    one = judge(1, [repeats, *([] if hidden else in_time)], rows=noise.spare_rows, calm=calm)
    if not one.violated and (hidden or rows.time is None):
        one = Finding(1, Status.UNTESTABLE, NO_TIME if rows.time is None else hidden)
    if hidden:
        unseen = [Finding(number, Status.UNTESTABLE, hidden) for number in (5, 6, 7)]
        return NoiseVerdict([one, *unseen], DEFAULT, f"No other loss was tried. {hidden}", {})

    contest = compare(rows, reference)
    loss, spread = contest.winner, unequal_spread(reference)
    if loss in TIED_TO_MEAN and reference.spread.varies:
        spread = replace(spread, material=True)  # the likelihood has shown that it is
    six = judge_shape(
        _unrounded(rows, reference),
        spare_rows=noise.spare_rows,
        independent_share=noise.independent_share,
    )
    rest = NO_TIME if rows.time is None else "The noise has no memory or drift in time."
    seven = judge(7, [spread, *in_time], rows=noise.spare_rows, calm=f"{spread.words} {rest}")
    if not (six.violated or spread.established):
        loss = DEFAULT
    five = judge_additivity(reference, spread, seven, loss)
    advice = contest.stay() if loss == DEFAULT else contest.switch(loss)
    if noise.independent_share < 1:
        advice += " Every loss here takes the rows as independent, so model the memory too."
    return NoiseVerdict([one, five, six, seven], loss, advice, contest.gains)


def _unrounded(rows: Rows, reference: Reference) -> Array:
    mean, step = reference.mean, lattice_step(rows.y)
    if not 0 < step <= COARSEST_ROUNDING * mean.noise.std():
        return reference.standardised
    return dithered(mean.noise, step) / reference.scale[mean.informative]
