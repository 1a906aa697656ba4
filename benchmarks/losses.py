"""Run `assert_loss_matches` on scikit-learn's and PyTorch's losses: python -m benchmarks.losses"""

import re
import statistics
import subprocess
import sys
import time
from functools import partial

import numpy as np
import sklearn
import torch
from scipy.special import softmax
from sklearn import metrics
from torch import nn

from benchmarks.timing import duration, print_table
from lossproof import assert_loss_matches, load, verify

COLD = """
import numpy as np, lossproof
lossproof.assert_loss_matches(lambda f, y: np.mean((f - y) ** 2), "least_squares")
"""


def scikit_learn():
    def of(name, derivation, **options):
        settings = ", ".join(f"{key}={value}" for key, value in options.items())
        label = f"`{name}({settings})`" if options else f"`{name}`"
        return label, derivation, partial(getattr(metrics, name), **options), None

    def weighted(f, y, w):
        return metrics.mean_squared_error(y, f, sample_weight=w)

    def multiclass(logits, y):
        return metrics.log_loss(y, softmax(logits, axis=1), labels=range(logits.shape[1]))

    yield of("mean_squared_error", "least_squares")
    yield of("mean_squared_error", "least_squares_vector")
    yield "`mean_squared_error(sample_weight=w)`", "weighted_least_squares", weighted, None
    yield of("root_mean_squared_error", "least_squares")
    yield of("root_mean_squared_error", "least_squares_vector")
    yield of("r2_score", "least_squares")
    yield of("mean_absolute_error", "absolute_error")
    yield of("median_absolute_error", "absolute_error")
    yield of("mean_pinball_loss", "quantile", alpha=0.9)
    yield of("mean_squared_log_error", "log_squared_error")
    yield of("mean_poisson_deviance", "poisson")
    yield of("mean_gamma_deviance", "gamma_deviance")
    yield of("log_loss", "binary_cross_entropy", labels=[0, 1])
    yield of("brier_score_loss", "binary_cross_entropy", pos_label=1)
    yield (
        "`log_loss` of a softmax",
        "cross_entropy",
        multiclass,
        (np.zeros((8, 3)), np.zeros(8, int)),
    )


def pytorch():
    row = torch.zeros(32)
    pair, triple, labelled = (row, row), (row, row, row), (torch.zeros(32, 10), row.long())
    gaussian, with_logits, poisson = (
        nn.GaussianNLLLoss(),
        nn.BCEWithLogitsLoss(),
        nn.PoissonNLLLoss(),
    )
    yield "`MSELoss`", "least_squares", nn.MSELoss(), pair
    yield "`MSELoss`, bfloat16", "least_squares", nn.MSELoss(), (row.bfloat16(),) * 2
    yield "`MSELoss`, (32, 1) against (32,)", "least_squares", nn.MSELoss(), (row[:, None], row)
    yield "`MSELoss`", "huber", nn.MSELoss(), pair
    yield "`L1Loss`", "absolute_error", nn.L1Loss(), pair
    yield "`HuberLoss(delta=1.35)`", "huber", nn.HuberLoss(delta=1.35), pair
    yield "`SmoothL1Loss(beta=0.5)`", "huber", nn.SmoothL1Loss(beta=0.5), pair
    yield "`GaussianNLLLoss` of σ", "learned_variance", gaussian, triple
    yield (
        "`GaussianNLLLoss` of σ²",
        "learned_variance",
        lambda f, y, s: gaussian(f, y, s**2),
        triple,
    )
    yield "`PoissonNLLLoss`", "poisson", poisson, pair
    yield "`PoissonNLLLoss` of log f", "poisson", lambda f, y: poisson(f.log(), y), pair
    yield "`PoissonNLLLoss(log_input=False)`", "poisson", nn.PoissonNLLLoss(log_input=False), pair
    yield "`BCELoss`", "binary_cross_entropy", nn.BCELoss(), pair
    yield "`BCEWithLogitsLoss`", "binary_cross_entropy", with_logits, pair
    yield (
        "`BCEWithLogitsLoss` of logit f",
        "binary_cross_entropy",
        lambda f, y: with_logits(f.logit(), y),
        pair,
    )
    yield "`CrossEntropyLoss`", "cross_entropy", nn.CrossEntropyLoss(), labelled
    smoothed = nn.CrossEntropyLoss(label_smoothing=0.01)
    yield "`CrossEntropyLoss(label_smoothing=0.01)`", "cross_entropy", smoothed, labelled
    yield "`NLLLoss`", "cross_entropy", nn.NLLLoss(), labelled


def finding(loss, derivation, like):
    try:
        match = assert_loss_matches(loss, derivation, like)
    except AssertionError as error:
        patterns = (r"likely slip: ([^.]*)", r"It (passes for .*?), as", r": (it .*)")
        return "fails", next(filter(None, map(partial(re.search, string=str(error)), patterns)))[1]
    notes = (
        note[0].lower() + note[1:].rstrip(".")
        for note in match.notes
        if not note.endswith("is right.")
    )
    return "passes", "; ".join([match.detail, *notes])


def main():
    torch.set_num_threads(1)
    seconds = {"passes": [], "fails": []}
    for title, rows in (
        (f"scikit-learn {sklearn.__version__}", scikit_learn()),
        (f"PyTorch {torch.__version__}", pytorch()),
    ):
        table = []
        for label, name, loss, like in rows:
            verify(derivation := load(name))  # a process proves each derivation once
            start = time.process_time()
            verdict, words = finding(loss, derivation, like)
            seconds[verdict].append(time.process_time() - start)
            table.append((label, f"`{name}`", verdict, words))
        print_table((title, "Derivation", "Verdict", "Finding"), table)

    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", COLD], check=True)
    cold = duration(time.perf_counter() - start)
    timings = [
        (f"A check that {verdict}", duration(statistics.median(times)), duration(max(times)))
        for verdict, times in seconds.items()
    ]
    print_table(("Time", "Median", "Longest"), [*timings, ("Import, proof and check", cold, "")])


if __name__ == "__main__":
    main()
