"""The post's experiment: recover sin x from points that are more noise than signal."""

from numerics.sine.data import FLOOR, SHIFTED_RANGE, SIGMA, TRAINING_RANGE
from numerics.sine.experiment import Epoch, Experiment, ScoredNetwork, run_experiment

__all__ = [
    "FLOOR",
    "SHIFTED_RANGE",
    "SIGMA",
    "TRAINING_RANGE",
    "Epoch",
    "Experiment",
    "ScoredNetwork",
    "run_experiment",
]
