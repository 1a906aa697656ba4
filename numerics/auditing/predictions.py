"""Assumption 3 for the model under audit: can it be corrected, and has it fitted the noise?"""

import numpy as np

from numerics.auditing import relation
from numerics.auditing.evidence import Departure
from numerics.auditing.exposed import Exposed, rounding
from numerics.auditing.floor import Floor
from numerics.auditing.reference import Mean, Reference
from numerics.auditing.result import Finding, Status
from numerics.auditing.rows import Rows
from numerics.inputs import Indices


def corrected(
    rows: Rows, inputs_only: Exposed, inputs: Indices, overfit: bool
) -> tuple[Exposed, list[Departure]]:
    """Try to correct the predictions. Return the clearest view of the noise, and their faults."""
    prediction, own = np.asarray(rows.prediction), inputs_only.reference.mean
    errors = rows.y - prediction
    if overfit or np.abs(errors).max() <= rounding(rows.y):
        return inputs_only, []
    # One at a time: together they would rebuild whatever noise the predictions have absorbed.
    by_inputs = Mean.of(rows, rows.inputs, prediction, own.weight)
    by_prediction = Mean.of(rows, lambda part: prediction[part, None], prediction, own.weight)
    faults = [
        relation.correction(rows, errors, by_inputs, rows.names),
        relation.correction(rows, errors, by_prediction, ("the prediction",)),
        relation.outdone(errors, own, inputs_only.independent_share),
    ]
    best = min(by_inputs, by_prediction, key=lambda mean: mean.tame_variance)
    # What the audit's own model misses must not be laid at the door of predictions as good.
    flawed = inputs_only.missed is not None and inputs_only.missed.exceeds(relation.MATERIAL_EXCESS)
    if best.tame_variance > (1.05 if flawed else 0.98) * own.tame_variance:
        return inputs_only, faults
    return Exposed.of(Reference.around(best, rows), rows, inputs), faults


def judge_model(
    rows: Rows,
    noise: Exposed,
    inputs_only: Exposed,
    faults: list[Departure],
    floor: Floor,
    mse: float,
) -> Finding:
    if floor.is_above(mse):
        words = (
            f"Overfitting: the MSE of {mse:.4g} is below the noise floor, so the predictions "
            "follow the noise. Audit predictions for rows that the model was not trained on."
        )
        return Finding(3, Status.VIOLATED, words)
    if noise.noiseless and mse <= rounding(rows.y) ** 2:
        return Finding(3, Status.NO_DEPARTURE, "The model fits exactly.")
    finding = relation.judge_mean(faults, noise.missed if faults else None, rows=noise.spare_rows)
    ours = inputs_only.reference.mean.tame_variance
    if rows.prediction is not None and not finding.violated and (floor.beaten or mse < ours / 2):
        words = (
            "The predictions beat every smooth fit of the inputs. With no floor to compare "
            "with, only held-out rows can show whether they follow the relation or the noise."
        )
        return Finding(3, Status.UNTESTABLE, words)
    return finding
