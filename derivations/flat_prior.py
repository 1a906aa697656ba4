"""Squared error under a flat prior: ½ Σ (y − f)², for real y and f.

A prior cannot be flat on the whole line, so this one is flat on [−B, B], for any B.
"""

from sympy import Abs, Integral, Sum, Symbol

from lossproof import ArgMax, ArgMin, Derivation, Law

from ._shared import Weights, with_prior
from .least_squares import M, Theta, i, log_likelihood, prediction, residual, rows, theta, y, z

B = Symbol("B", positive=True)
swap = {Theta: Weights}

d = Derivation("flat_prior", "A flat prior gives back equation (12)")
d.assume("range", Abs(theta) <= B)
most_probable = with_prior(d, swap, Law(Weights, 1 / (2 * B), given=M, where=Abs(Weights) <= B))
d.step("prior mass", Integral(1 / (2 * B), (z, -B, B)), 1)
d.step("15", most_probable, ArgMax(log_likelihood.xreplace(swap), theta), note="MAP is MLE.")
d.then("theorem", ArgMin(Sum(residual**2, rows) / 2, theta))
d.as_loss("theorem", prediction=prediction, target=y[i])
