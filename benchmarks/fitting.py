"""fit_linear and fit_curve against their fastest peers, in float64, input checks included.

python -m benchmarks.fitting [ROW ...]     (--help lists the rows)
"""

import argparse
import contextlib
import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optimistix
import scipy.linalg
import scipy.optimize
import statsmodels.api as sm
import sympy as sp
import torch
from sklearn.linear_model import LinearRegression

from benchmarks.timing import duration, print_table, race
from numerics import Model, fit_curve, fit_linear

jax.config.update("jax_enable_x64", True)

Runners = dict[str, Callable[[], Any]]
OURS = "lossproof"
M = 10**6
SETTLE = 0.05  # seconds, while the last library's idle threads spin


class Row(NamedTuple):
    title: str
    build: Callable[[], Runners]


def linear(n: int, p: int, *, batch: tuple[int, ...] = (), kind: str = "plain") -> Runners:
    random = np.random.default_rng(0)
    X = random.standard_normal((*batch, n, p))
    if kind in ("uncentred", "intercept"):
        X += random.uniform(10, 1000, p)
        X[..., 0] = 1
    elif kind == "ill-conditioned":
        rotation = np.linalg.qr(random.standard_normal((p, p)))[0]
        X = X @ (np.logspace(0, -8, p)[:, None] * rotation)
    elif kind == "deficient":
        X[..., 0], X[..., 1] = 1, X[..., 1] > 0
        X[..., 2] = 1 - X[..., 1]
    elif kind == "fortran":
        X = np.asfortranarray(X)
    y = X @ random.standard_normal(p) + 0.1 * random.standard_normal((*batch, n))

    if kind == "weights":
        w = random.uniform(0.5, 2, n)
        return {OURS: lambda: fit_linear(X, y, weights=w).params} | linear_peers(X, y, w)
    if kind == "intercept":
        features = X[..., 1:].copy()
        return {OURS: lambda: fit_linear(features, y, intercept=True).params} | linear_peers(X, y)
    peers = linear_peers(X, y)
    if kind == "deficient":
        del peers["torch gels"]  # it needs full rank
    return {OURS: lambda: fit_linear(X, y).params} | peers


def beside_numpy(n: int, p: int) -> Runners:
    return {name: run for name, run in linear(n, p).items() if name in (OURS, "NumPy")}


def beside_scipy(n: int) -> Runners:
    runners = curves(decay, 1, n, symbolic=False)
    return {name: runners[name] for name in (OURS, "SciPy curve_fit")}


def shared_design(n: int, p: int, targets: int) -> Runners:
    random = np.random.default_rng(0)
    X = random.standard_normal((n, p))
    y = random.standard_normal((targets, p)) @ X.T + random.standard_normal((targets, n))
    return {OURS: lambda: fit_linear(X, y).params} | linear_peers(X, y.T)


def linear_peers(X: Any, y: Any, weights: Any = None) -> Runners:
    targets = y if y.ndim == X.ndim else y[..., None]

    def scaled(solve: Callable[..., Any], convert: Callable[..., Any]) -> Callable[[], Any]:
        """Convert the data outside the clock; apply weights inside it, as a user must."""
        a, b = convert(X), convert(targets)
        if weights is None:
            return lambda: solve(a, b)
        w = convert(weights[:, None])
        return lambda: solve(a * (root := w**0.5), b * root)

    solve = jnp.vectorize(lambda a, b: jnp.linalg.lstsq(a, b)[0], signature="(n,p),(n,k)->(p,k)")
    compiled = jax.jit(solve).lower(X, targets).compile()
    peers = {
        "torch": scaled(torch.linalg.lstsq, torch.from_numpy),
        "torch gels": scaled(partial(torch.linalg.lstsq, driver="gels"), torch.from_numpy),
        "JAX": scaled(lambda a, b: compiled(a, b).block_until_ready(), jnp.asarray),
    }
    if X.ndim > 2:  # the others would loop over the problems in Python
        return peers
    peers["NumPy"] = scaled(np.linalg.lstsq, np.asarray)
    peers["SciPy gelsy"] = scaled(partial(scipy.linalg.lstsq, lapack_driver="gelsy"), np.asarray)
    peers["scikit-learn"] = lambda: LinearRegression(fit_intercept=False).fit(X, y, weights)
    peers["statsmodels"] = scaled(lambda a, b: sm.OLS(b, a).fit(), np.asarray)
    return peers


def decay(library: Any, x: Any, a: Any, b: Any, c: Any) -> Any:
    return a * library.exp(-b * x) + c


def peak(library: Any, x: Any, a: Any, centre: Any, width: Any, c: Any) -> Any:
    return a * library.exp(-((x - centre) ** 2) / (2 * width**2)) + c


# The range of each true parameter, and the start.
CURVES: dict[Callable[..., Any], Any] = {
    decay: ([(1, 5), (0.3, 2), (-1, 1)], (1, 1, 0)),
    peak: ([(1, 5), (1.5, 2.5), (0.3, 0.7), (-1, 1)], (2, 2, 0.5, 0)),
}


def curves(formula: Callable[..., Any], count: int, n: int, *, symbolic: bool) -> Runners:
    x, y, peers = curve_peers(formula, count, n)
    start = CURVES[formula][1]
    t, *params = sp.symbols(f"t p:{len(start)}")
    model = Model(formula(sp, t, *params), t, params) if symbolic else partial(formula, np)
    return {OURS: lambda: fit_curve(model, x, y if count > 1 else y[0], start)} | peers


@cache
def curve_peers(formula: Callable[..., Any], count: int, n: int) -> tuple[Any, Any, Runners]:
    """Return x, y and the peers, compiled once for the rows that share them."""
    ranges, start = CURVES[formula]
    random = np.random.default_rng(0)
    x, function = np.linspace(0, 4, n), partial(formula, np)
    truth = [random.uniform(low, high, (count, 1)) for low, high in ranges]
    y = function(x, *truth) + 0.05 * random.standard_normal((count, n))

    def one(data: Any) -> Any:
        solver = optimistix.LevenbergMarquardt(rtol=1e-8, atol=1e-8)
        first = jnp.array(start, float)
        return optimistix.least_squares(
            lambda at, _: formula(jnp, x, *at) - data, solver, first, throw=False
        ).value

    def loop() -> None:
        for row in y:
            with contextlib.suppress(RuntimeError):  # it gives up on a few
                scipy.optimize.curve_fit(function, x, row, start)

    compiled, on_device = jax.jit(jax.vmap(one)).lower(y).compile(), jnp.asarray(y)
    peers = {"Optimistix": lambda: compiled(on_device).block_until_ready(), "SciPy curve_fit": loop}
    return x, y, peers


ROWS = {
    "tall": Row("10⁶ × 10", partial(linear, M, 10)),
    "tall-50": Row("10⁶ × 50", partial(linear, M, 50)),
    "wide": Row("20,000 × 500", partial(linear, 20_000, 500)),
    "medium": Row("10,000 × 10", partial(linear, 10_000, 10)),
    "batch": Row("10,000 problems of 100 × 4", partial(linear, 100, 4, batch=(10_000,))),
    "tiny-batch": Row("100,000 problems of 20 × 3", partial(linear, 20, 3, batch=(100_000,))),
    "decays": Row(
        "10,000 decays of 100 points, Model",
        partial(curves, decay, 10**4, 100, symbolic=True),
    ),
    "peaks": Row(
        "10,000 peaks of 100 points, Model", partial(curves, peak, 10**4, 100, symbolic=True)
    ),
    "tiny": Row("100 × 3, against NumPy", partial(beside_numpy, 100, 3)),
    "uncentred": Row("10⁶ × 10, ones and uncentred", partial(linear, M, 10, kind="uncentred")),
    "intercept": Row("The same, intercept=True", partial(linear, M, 10, kind="intercept")),
    "fortran": Row("10⁶ × 10, Fortran order", partial(linear, M, 10, kind="fortran")),
    "weights": Row("10⁶ × 10, weights", partial(linear, M, 10, kind="weights")),
    "targets": Row("1,000 × 10, 5,000 targets", partial(shared_design, 1000, 10, 5000)),
    "ill": Row("10⁶ × 10, condition 10⁸", partial(linear, M, 10, kind="ill-conditioned")),
    "deficient": Row("10⁶ × 10, rank 9", partial(linear, M, 10, kind="deficient")),
    "callables": Row("10,000 decays, callable", partial(curves, decay, 10**4, 100, symbolic=False)),
    "curve": Row("One decay, 100 points, Model", partial(curves, decay, 1, 100, symbolic=True)),
    "callable": Row("The same, callable", partial(curves, decay, 1, 100, symbolic=False)),
    "curve-scipy": Row("The same, against SciPy", partial(beside_scipy, 100)),
    "long-curve": Row("One decay, 10⁶ points, Model", partial(curves, decay, 1, M, symbolic=True)),
}


def contest(runners: Runners) -> dict[str, float]:
    """Time every runner once, then race ours against the peers that could still be the fastest."""
    times = race(runners, rounds=1)
    # A short first call may be mostly set-up, so it rules no peer out.
    for places, short in ((3, 0.05), (2, 0), (1, 0)):
        peers = sorted(times.keys() - {OURS}, key=times.__getitem__)
        best = times[peers[0]]
        close = [
            name
            for place, name in enumerate(peers)
            if times[name] < short or (place < places and times[name] < 1.3 * best + short)
        ]
        if best > 0.5:  # noise matters little to a long run
            close = peers[:1] if short else []
        for name in [OURS, *close]:
            time.sleep(SETTLE)
            rounds = min(max(int(0.06 / times[name]), 1), 200)
            times[name] = min(times[name], race({name: runners[name]}, rounds=rounds)[name])
    return times


def measure(row: Row) -> list[str]:
    times = contest(row.build())
    ours = times.pop(OURS)
    peer = min(times, key=times.__getitem__)
    ratio = f"{times[peer] / ours:.2f}×"
    return [row.title, duration(ours), f"{peer}, {duration(times[peer])}", ratio]


def scaling(n: int) -> list[str]:
    random = np.random.default_rng(0)
    X, y = random.random((n, 10)), random.random(n)
    seconds = race({OURS: lambda: fit_linear(X, y)}, rounds=3)[OURS]
    tracemalloc.start()
    fit_linear(X, y)
    extra = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    share = extra / (X.nbytes + y.nbytes)
    return [f"{n:,} × 10", duration(seconds), f"{seconds / n * 1e9:.1f} ns", f"{share:.2%}"]


def main() -> None:
    known = [*ROWS, "scaling"]
    parser = argparse.ArgumentParser(description="Time the fitting core against its peers.")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(known))
    chosen = parser.parse_args().rows or known
    if unknown := [name for name in chosen if name not in known]:
        parser.error(f"no such row: {', '.join(unknown)}; choose from {', '.join(known)}")
    warnings.simplefilter("ignore")  # the peers' own, on the hard rows
    if rows := [ROWS[name] for name in chosen if name in ROWS]:
        print_table(["Work", OURS, "Fastest peer", "Speed-up"], map(measure, rows))
    if "scaling" in chosen:
        header = ["Design", "Time", "Per row", "Memory beyond the input"]
        print_table(header, map(scaling, (10**5, 10 * M)))


if __name__ == "__main__":
    main()
