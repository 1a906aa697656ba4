"""The sine experiment: SGD's speed against PyTorch, and both fits over many seeds.

    python -m benchmarks.sine [speed] [sgd] [tanh] [--sgd-seeds N] [--tanh-seeds N]

Only `speed` needs PyTorch.
"""

import argparse
from collections import Counter
from copy import deepcopy
from functools import partial
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import duration, print_table, race
from numerics.sine.data import SHIFTED_RANGE, TRAINING_RANGE, draw, error_against_sine
from numerics.sine.relu import BATCH, EPOCHS, ReluNetwork, schedule, train
from numerics.sine.tanh import fit_tanh_network


def setting(seed):
    """The data, first weights and generator that `lossproof sine --seed` has."""
    rng = np.random.default_rng(seed)
    training, validation = draw(rng)
    return training, validation, ReluNetwork.random(rng), rng


def with_numpy(epochs):
    training, validation, network, rng = setting(0)
    with threadpool_limits(1, user_api="blas"):
        return [validation.loss(network) for _ in train(network, training, schedule(epochs), rng)]


def with_torch(epochs, *, lean, threads):
    """The same weights and batches. `lean` does without `nn.Module` and the optimiser's upkeep."""
    import torch
    from torch import nn
    from torch.nn.functional import linear, mse_loss

    torch.set_num_threads(threads)
    training, validation, network, rng = setting(0)
    x, y, held_x, held_y = (
        torch.tensor(values[:, None], dtype=torch.float32)
        for values in (training.x, training.y, validation.x, validation.y)
    )
    module = nn.Sequential(
        nn.Linear(1, 50), nn.ReLU(), nn.Linear(50, 50), nn.ReLU(), nn.Linear(50, 1, bias=False)
    )
    params = w1, b1, w2, b2, w3 = list(module.parameters())
    first, second, output = network.layers
    starts = first[:, :-1], first[:, -1], second[:, :-1], second[:, -1], output[None]
    for param, start in zip(params, starts, strict=True):
        param.data.copy_(torch.tensor(start))
    optimiser = torch.optim.SGD(params)

    def usual_step(x, y, rate):
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        (mse_loss(module(x), y, reduction="sum") / 2).backward()
        optimiser.step()

    def lean_step(x, y, rate):
        prediction = linear(linear(linear(x, w1, b1).relu_(), w2, b2).relu_(), w3)
        slopes = torch.autograd.grad(prediction, params, prediction.detach() - y)
        with torch.no_grad():
            torch._foreach_add_(params, slopes, alpha=-rate)

    step, losses = lean_step if lean else usual_step, []
    for rate in schedule(epochs):
        order = torch.from_numpy(rng.permutation(len(x))[: len(x) // BATCH * BATCH])
        for batch in zip(x[order].split(BATCH), y[order].split(BATCH), strict=True):
            step(*batch, rate)
        with torch.no_grad():
            losses.append(mse_loss(module(held_x), held_y).item() / 2)
    return losses


def speed():
    runners = {
        "lossproof, NumPy, 1 thread": with_numpy,
        "PyTorch, nn and optim.SGD, 1 thread": partial(with_torch, lean=False, threads=1),
        "PyTorch, hand-tuned step, 1 thread": partial(with_torch, lean=True, threads=1),
        "PyTorch, hand-tuned step, 2 threads": partial(with_torch, lean=True, threads=2),
    }
    losses = {}

    def run(name, epochs):
        losses[name] = runners[name](epochs)[-1]

    for name in runners:
        run(name, 1)  # imports and warms up
    times = race({name: partial(run, name, EPOCHS) for name in runners}, rounds=2)
    ours = next(iter(times.values()))
    print_table(
        ["The post's recipe, 100 epochs", "Time", "Against ours", "Validation loss"],
        (
            [name, duration(t), f"{t / ours:.1f}×", f"{losses[name]:.4f}"]
            for name, t in times.items()
        ),
    )


def sgd_run(seed):
    """Train as the post does, and from halfway also a twin that keeps the first rate."""
    training, validation, network, rng = setting(seed)
    rates, half = schedule(EPOCHS), EPOCHS // 2

    def path(network, rates, rng):
        epochs = train(network, training, rates, rng)
        return [error_against_sine(network, *TRAINING_RANGE) for _ in epochs]

    before = path(network, rates[:half], rng)
    kept = path(deepcopy(network), rates[:half], deepcopy(rng))
    lowered = path(network, rates[half:], rng)
    return {
        "Validation loss at the end": validation.loss(network),
        "The same, less the sine's own": validation.loss(network) - validation.loss(np.sin),
        "MSE against the sine, mean of epochs 41 to 50": np.mean(before[-10:]),
        "Mean of epochs 91 to 100, rate kept": np.mean(kept[-10:]),
        "Mean of epochs 91 to 100, rate lowered": np.mean(lowered[-10:]),
        "Gain from lowering the rate (kept / lowered)": np.mean(kept[-10:])
        / np.mean(lowered[-10:]),
        "MSE against the sine at the end": lowered[-1],
        "Share of epochs 91 to 100 above 0.01": np.mean(np.greater(lowered[-10:], 0.01)),
        "MSE on the shifted range": error_against_sine(network, *SHIFTED_RANGE),
    }


def tanh_run(seed):
    training, validation, _, _ = setting(seed)
    began = perf_counter()
    network = fit_tanh_network(training)
    seconds = perf_counter() - began
    return network, {
        "Validation loss, less the sine's own": validation.loss(network) - validation.loss(np.sin),
        "MSE against the sine": error_against_sine(network, *TRAINING_RANGE),
        "MSE on the shifted range": error_against_sine(network, *SHIFTED_RANGE),
        "Seconds": seconds,
    }


def print_spread(title, runs):
    def spread(name):
        values = [run[name] for run in runs]
        return (f"{f(values):.3g}" for f in (np.min, np.median, np.mean, np.max))

    print_table(
        [f"{title}, seeds 0 to {len(runs) - 1}", "Lowest", "Median", "Mean", "Highest"],
        ([name, *spread(name)] for name in runs[0]),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="speed|sgd|tanh")
    parser.add_argument("--sgd-seeds", type=int, default=6, metavar="N")
    parser.add_argument("--tanh-seeds", type=int, default=20, metavar="N")
    arguments = parser.parse_args()
    known = {"speed", "sgd", "tanh"}
    parts = set(arguments.parts) or known
    if parts - known:
        parser.error(f"no such part: {', '.join(sorted(parts - known))}")
    if "speed" in parts:
        speed()
    with threadpool_limits(1, user_api="blas"):
        if "sgd" in parts:
            print_spread("SGD", [sgd_run(seed) for seed in range(arguments.sgd_seeds)])
        if "tanh" in parts:
            networks, runs = zip(*map(tanh_run, range(arguments.tanh_seeds)), strict=True)
            print_spread("Tanh network", runs)
            widths = Counter(network.width for network in networks)
            print(
                f"Converged: {sum(network.converged for network in networks)} of {len(networks)}."
            )
            print("Widths: " + ", ".join(f"{w} in {n} runs" for w, n in widths.most_common()) + ".")


if __name__ == "__main__":
    main()
