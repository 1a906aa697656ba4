"""How often the audit is right, on simulated data whose truth is known.

    python -m benchmarks.calibration [--runs N] [--seed N] [--only TEXT]

Every run draws its own coefficients and data. The tests draw on the same cases.
"""

import argparse
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit
from threadpoolctl import threadpool_limits

from benchmarks.timing import print_table
from numerics import audit

Rng = np.random.Generator
Noise = Callable[[Rng, int], np.ndarray]


@dataclass
class Data:
    x: np.ndarray
    y: np.ndarray
    variance: float = 1.0  # the noise's, averaged over the rows
    options: dict[str, Any] = field(default_factory=dict)

    def audit(self):
        return audit(self.x, self.y, **self.options)


def gaussian(rng: Rng, rows: int) -> np.ndarray:
    return rng.standard_normal(rows)


def autoregressive(memory: float) -> Noise:
    def draw(rng: Rng, rows: int) -> np.ndarray:
        return lfilter([np.sqrt(1 - memory**2)], [1, -memory], gaussian(rng, rows + 200))[200:]

    return draw


def plane(rng: Rng, rows: int, inputs: int) -> tuple[np.ndarray, np.ndarray]:
    """Gaussian inputs, and a linear function of them with unit variance."""
    x, slopes = rng.standard_normal((rows, inputs)), rng.uniform(0.3, 1, inputs)
    return x, x @ (slopes * rng.choice([-1, 1], inputs)) / np.linalg.norm(slopes)


def linear(rng: Rng, *, rows=2000, inputs=3, noise: Noise = gaussian, variance=1.0) -> Data:
    x, line = plane(rng, rows, inputs)
    return Data(x, 20 + 2 * line + noise(rng, rows), variance)


def curved(rng: Rng, *, mean, inputs: int, sigma=1.0, rows=2000, known=False) -> Data:
    x = rng.uniform(-2, 2, (rows, inputs))
    truth = mean(*x.T)
    options = {"prediction": truth} if known else {}
    return Data(x, truth + sigma * gaussian(rng, rows), sigma**2, options)


def friedman(*x):
    a, b, c, d, e = (np.array(x[:5]) + 2) / 4
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def awkward_inputs(rng: Rng) -> Data:
    x = np.column_stack([rng.lognormal(0, 1, 500), rng.integers(0, 5, 500), rng.random(500) < 0.1])
    return Data(x, np.round(x @ [1, 0.5, 2] + gaussian(rng, 500), 1))


def rounded(rng: Rng) -> Data:
    x = rng.integers(0, 2, (2000, 2))
    y = np.round(x @ rng.uniform(0.5, 2, 2) + gaussian(rng, 2000))
    return Data(x[:1000], y[:1000], 1 + 1 / 12, {"test": (x[1000:], y[1000:])})


def far_from_zero(rng: Rng) -> Data:
    x, line = plane(rng, 2000, 3)
    return Data(x, 1000 + line + rng.laplace(size=2000), 2.0)


def with_test_set(rng: Rng, *, rows=1000, move=0.0, tilt=0.0, louder=1.0, full=False) -> Data:
    x, line = plane(rng, 2 * rows, 3)
    noise = gaussian(rng, 2 * rows)
    x[rows:, 0] += move
    line[rows:] += tilt * x[rows:, 1]
    noise[rows:] *= louder
    truth = 2 * (x[:, 0] + line if not move else x.sum(axis=1))
    columns = {"x": x, "y": truth + noise}
    if full:
        columns |= {"prediction": truth, "time": np.arange(2 * rows)}
    training = {name: values[:rows] for name, values in columns.items()}
    training["test"] = {name: values[rows:] for name, values in columns.items()}
    return Data(training.pop("x"), training.pop("y"), 1.0, training)


def over_time(rng: Rng, *, noise: Noise = gaussian, mean=lambda t: 3 * t, rows=1000) -> Data:
    t = np.linspace(-2, 2, rows)
    return Data(t, mean(t) + noise(rng, rows), 1.0, {"time": t})


def timed(rng: Rng, **settings) -> Data:
    data = linear(rng, **settings)
    data.options["time"] = np.arange(len(data.y))
    return data


def unequal(rng: Rng, *, scale, rows=2000) -> Data:
    x, line = plane(rng, rows, 3)
    sigma = scale(x[:, 0])
    return Data(x, 2 * line + sigma * gaussian(rng, rows), float(np.mean(sigma**2)))


def around_mean(rng: Rng, *, draw, variance, exponential=True) -> Data:
    x, line = plane(rng, 2000, 3)
    mean = np.exp(1 + 0.5 * line) if exponential else np.maximum(8 + 2 * line, 0.5)
    return Data(x, draw(rng, mean), float(np.mean(variance(mean))))


def of_kind(rng: Rng, *, draw, mean, variance, rows=2000, known=False) -> Data:
    """With `known`, the true mean is given as the prediction, with a time and a test set."""
    x, line = plane(rng, 2 * rows, 3)
    truth = mean(line)
    y = 1.0 * draw(rng, truth)
    options = {}
    if known:
        test = x[rows:], y[rows:], truth[rows:], np.arange(rows)
        options = {"prediction": truth[:rows], "time": np.arange(rows), "test": test}
    return Data(x[:rows], y[:rows], float(np.mean(variance(truth[:rows]))), options)


def grouped(rng: Rng, *, named: bool, effect=1.0, groups=150, size=10) -> Data:
    """Two inputs belong to the group, and one to the row."""
    group = np.repeat(np.arange(groups), size)
    x = np.column_stack([rng.standard_normal((groups, 2))[group], gaussian(rng, len(group))])
    y = x.sum(axis=1) + effect * gaussian(rng, groups)[group] + 0.5 * gaussian(rng, len(group))
    return Data(x, y, effect**2 + 0.25, {"group": group} if named else {})


def mistyped(rng: Rng) -> Data:
    data = linear(rng, rows=500)
    data.x[rng.integers(500), 0] = 999
    return data


def doubled(rng: Rng) -> Data:
    data = linear(rng, rows=1000, inputs=2)
    return Data(np.tile(data.x, (2, 1)), np.tile(data.y, 2))


def memorised(rng: Rng, *, share: float) -> Data:
    data = curved(rng, mean=lambda a, b: np.sin(2 * a) + b, inputs=2, known=True)
    data.options["prediction"] += share * (data.y - data.options["prediction"])
    return data


def unrelated(rng: Rng) -> Data:
    return Data(rng.standard_normal((2000, 3)), gaussian(rng, 2000))


def student(freedom: float) -> Callable[[Rng], Data]:
    variance = freedom / (freedom - 2) if freedom > 2 else np.inf
    return partial(linear, noise=lambda rng, n: rng.standard_t(freedom, n), variance=variance)


def contaminated(rng: Rng, rows: int) -> np.ndarray:
    return gaussian(rng, rows) * np.where(rng.random(rows) < 0.05, 5, 1)


LOG_NORMAL = {
    "draw": lambda rng, mean: mean * rng.lognormal(-0.08, 0.4, len(mean)),
    "variance": lambda mean: mean**2 * np.expm1(0.16),
}
GAMMA = {"draw": lambda rng, mean: rng.gamma(4, mean / 4), "variance": lambda mean: mean**2 / 4}
POISSON = {"draw": lambda rng, mean: rng.poisson(mean), "variance": lambda mean: mean}
RARE_EVENTS = {
    "draw": lambda rng, mean: rng.random(len(mean)) < mean,
    "mean": lambda line: expit(line - 3.6),
    "variance": lambda mean: mean * (1 - mean),
}
OVERDISPERSED = {
    "draw": lambda rng, mean: rng.negative_binomial(1, 1 / (1 + mean)),
    "mean": lambda line: np.exp(1 + 0.5 * line),
    "variance": lambda mean: mean + mean**2,
}
CLAIMS = {
    "draw": lambda rng, mean: rng.gamma(2 * rng.poisson(mean / 1000), 500),
    "mean": lambda line: 1000 * np.exp(0.5 * line - 1.5),
    "variance": lambda mean: 1500 * mean,
}
SHARES = {
    "draw": lambda rng, mean: rng.beta(5 * mean, 5 * (1 - mean)),
    "mean": lambda line: expit(0.5 + line),
    "variance": lambda mean: mean * (1 - mean) / 6,
}
STEEP = GAMMA | {"mean": lambda line: np.exp(1.5 * line)}
SINE = {"mean": lambda a: np.sin(3 * a), "inputs": 1}

CLEAN = {
    "30 rows, 1 input": partial(linear, rows=30, inputs=1),
    "100 rows, 3 inputs": partial(linear, rows=100),
    "500 rows, skewed, discrete and rare inputs": awkward_inputs,
    "1,000 rows, binary inputs, a rounded target and a test set": rounded,
    "2,000 rows, a sine of 10 inputs' sum and its true predictions": partial(
        curved, mean=lambda *x: np.sin(sum(x)), inputs=10, sigma=0.5, known=True
    ),
    "2,000 rows, 1 input": partial(linear, inputs=1),
    "2,000 rows, 10 inputs": partial(linear, inputs=10),
    "1,000 rows, a trend over a time column": over_time,
    "2,000 rows, a sine and its true predictions": partial(curved, **SINE, known=True),
    "300 rows with predictions, time and a test set": partial(with_test_set, rows=300, full=True),
    "1,500 rows in named groups that share inputs, but no noise": partial(
        grouped, named=True, effect=0
    ),
}

# Each has 2,000 rows and 3 inputs.
ROBUST, MULTIPLICATIVE = {"absolute_error", "huber"}, {"gamma_deviance"}
NOISES = {
    "Gaussian": (linear, {"least_squares"}),
    "Laplace": (partial(linear, noise=lambda rng, n: rng.laplace(size=n), variance=2), ROBUST),
    "Laplace, around 1,000": (far_from_zero, ROBUST),
    "Student-t(3)": (student(3), {"student_t"}),
    "Cauchy": (student(1), {"student_t"}),
    "5% outliers at 5σ": (
        partial(linear, noise=contaminated, variance=2.2),
        {"huber", "student_t"},
    ),
    "scale 0.2 + abs(x)": (partial(unequal, scale=lambda x: 0.2 + abs(x)), {"learned_variance"}),
    "scale exp(0.3x)": (partial(unequal, scale=lambda x: np.exp(0.3 * x)), {"learned_variance"}),
    "log-normal factor": (partial(around_mean, **LOG_NORMAL), MULTIPLICATIVE),
    "gamma factor, linear mean": (partial(around_mean, **GAMMA, exponential=False), MULTIPLICATIVE),
    "Poisson": (partial(around_mean, **POISSON), {"poisson"}),
    "negative binomial": (partial(of_kind, **OVERDISPERSED), {"negative_binomial"}),
    "amounts, 78% of them zero": (partial(of_kind, **CLAIMS), {"tweedie"}),
    "events in 4% of the rows": (partial(of_kind, **RARE_EVENTS), {"binary_cross_entropy"}),
    "beta proportions": (partial(of_kind, **SHARES), {"binary_cross_entropy"}),
    "exponential, added to a line": (
        partial(linear, noise=lambda rng, n: rng.exponential(size=n) - 21),
        {"least_squares"},
    ),
}

# The assumptions that each fault breaks.
FAULTS = {
    "a parabola": (partial(curved, mean=lambda a: a + a**2 / 2, inputs=1), {3}),
    "a sine with little noise": (partial(curved, **SINE, sigma=0.01), {3}),
    "a ripple in 2 inputs": (
        partial(curved, mean=lambda a, b: np.sin(2 * a) * np.cos(2 * b), inputs=2, sigma=0.3),
        {3},
    ),
    "Friedman's function in 10 inputs": (partial(curved, mean=friedman, inputs=10), {3}),
    "a parabola over a time column": (partial(over_time, mean=lambda t: t**2), {3}),
    "predictions that keep 30% of the noise": (partial(memorised, share=0.3), {3}),
    "a target unrelated to the inputs": (unrelated, {2}),
    "every row twice": (doubled, {1}),
    "one mistyped input in 500 rows": (mistyped, {1}),
    "150 named groups": (partial(grouped, named=True), {1, 7}),
    "150 groups, not named": (partial(grouped, named=False), {1, 7}),
    "AR(1) noise, 0.3": (partial(timed, noise=autoregressive(0.3)), {1, 7}),
    "AR(1) noise, 0.8, around a trend": (partial(over_time, noise=autoregressive(0.8)), {1, 7}),
    "a test input moved by 0.5σ": (partial(with_test_set, move=0.5), {9}),
    "a test slope changed": (partial(with_test_set, tilt=0.25), {9}),
    "test noise 1.4 times as large": (partial(with_test_set, louder=1.4), {10}),
}

# The noise is not Gaussian, but the predictions are the true mean and the test set is alike.
TRUE_MEANS = {
    f"{name}, with true predictions": partial(of_kind, **settings, known=True)
    for name, settings in {
        "rare events": RARE_EVENTS,
        "overdispersed counts": OVERDISPERSED,
        "amounts with zeros": CLAIMS,
        "proportions": SHARES,
        "gamma noise on a steep mean": STEEP,
    }.items()
}
NOISE_ASSUMPTIONS = {5, 6, 7}
CASES = CLEAN | TRUE_MEANS | {name: make for name, (make, _) in (NOISES | FAULTS).items()}


@dataclass(frozen=True)
class SimulatedAudit:
    violated: frozenset[int]
    loss: str
    floor: tuple[float, float] | None
    variance: float

    def covers(self, *, times: float = 1) -> bool:
        return self.floor[0] <= times * self.variance <= self.floor[1]


def simulate(case: str, seed: int, run: int) -> SimulatedAudit:
    data = CASES[case](np.random.default_rng([seed, zlib.crc32(case.encode()), run]))
    result = data.audit()
    violated = frozenset(finding.number for finding in result.findings if finding.violated)
    return SimulatedAudit(violated, result.loss, result.noise_floor, data.variance)


def share(flags) -> str:
    flags = list(flags)
    return f"{np.mean(flags):.1%}".replace(".0%", "%") if flags else "–"


def floor_cells(outcomes: list[SimulatedAudit]) -> list[str]:
    given = [each for each in outcomes if each.floor is not None]
    return [
        share(each.floor is not None for each in outcomes),
        share(each.covers() for each in given),
        f"{np.median([each.floor[1] / each.floor[0] for each in given]):.2f}" if given else "–",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Calibrate the audit by simulation.")
    parser.add_argument("--runs", type=int, default=50, help="for each case; clean ones get twice")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="run the cases whose names contain this")
    arguments = parser.parse_args()
    floor = ["Floor given", "Floor covers", "High ÷ low"]

    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:

        def rows(cases, runs, cells):
            for name in (name for name in cases if arguments.only in name):
                done = list(pool.map(partial(simulate, name, arguments.seed), range(runs)))
                yield [name, *cells(name, done), *floor_cells(done)]

        def clean_cells(name, done):
            return [share(bool(each.violated) for each in done)]

        def true_mean_cells(name, done):
            return [share(bool(each.violated - NOISE_ASSUMPTIONS) for each in done)]

        def noise_cells(name, done):
            right = NOISES[name][1]
            names = " or ".join(f"`{loss}`" for loss in sorted(right))
            return [names, share(each.loss in right for each in done)]

        def fault_cells(name, done):
            broken = FAULTS[name][1]
            return [
                ", ".join(map(str, sorted(broken))),
                share(broken <= each.violated for each in done),
                share(bool(each.violated - broken) for each in done),
            ]

        runs = arguments.runs
        print(f"Seed {arguments.seed}; {2 * runs} runs of each clean case, {runs} of each other.\n")
        print_table(["Clean data", "Flagged", *floor], rows(CLEAN, 2 * runs, clean_cells))
        print_table(["Noise", "Right loss", "Chosen", *floor], rows(NOISES, runs, noise_cells))
        header = ["Other noise", "Any but 5 to 7 flagged", *floor]
        print_table(header, rows(TRUE_MEANS, runs, true_mean_cells))
        header = ["Fault", "Breaks", "Found", "Another flagged", *floor]
        print_table(header, rows(FAULTS, runs, fault_cells))


if __name__ == "__main__":
    main()
