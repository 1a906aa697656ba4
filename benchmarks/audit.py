"""The audit against statsmodels' diagnostics: time, memory, and growth with the rows.

python -m benchmarks.audit
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np

from benchmarks.timing import duration, print_table, race
from numerics import audit

INPUTS = 10


def simulate(rows: int, *, clean: bool = True) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows, INPUTS))
    line = x @ np.linspace(0.5, 1.5, INPUTS)
    if clean:
        return x, line + rng.standard_normal(rows)
    return x, line + np.sin(2 * x[:, 0]) + (0.2 + np.abs(x[:, 1])) * rng.standard_t(5, rows)


def ours(x: np.ndarray, y: np.ndarray) -> None:
    # With a time column, since Breusch-Godfrey looks at the order too.
    audit(x, y, time=np.arange(len(y)))


def peer(x: np.ndarray, y: np.ndarray) -> None:
    import statsmodels.api as sm
    from statsmodels.stats import diagnostic, stattools

    design = sm.add_constant(x)
    fit = sm.OLS(y, design).fit()
    diagnostic.het_white(fit.resid, design)
    diagnostic.linear_reset(fit)
    stattools.jarque_bera(fit.resid)
    diagnostic.acorr_breusch_godfrey(fit, nlags=1, result_object=True)


def alone(rows: int, clean: bool) -> tuple[float, float]:
    """The time and the peak memory in GB, data and imports included, of a fresh process."""
    seconds = race({"audit": partial(ours, *simulate(rows, clean=clean))}, rounds=1)["audit"]
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def against_peer(rows: int, clean: bool, rounds: int) -> list[str]:
    data = simulate(rows, clean=clean)
    best = race({"ours": partial(ours, *data), "peer": partial(peer, *data)}, rounds=rounds)
    times = [duration(best["ours"]), duration(best["peer"]), f"{best['peer'] / best['ours']:.2g}×"]
    return [*describe(rows, clean), *times]


def describe(rows: int, clean: bool) -> list[str]:
    return [f"{rows:,} × {INPUTS}", "clean" if clean else "curved, unequal, heavy-tailed"]


def main() -> None:
    # First, because a child process starts from its parent's peak memory.
    growth = []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for rows, clean in ((10**6, True), (10**6, False), (10**7, True)):
            seconds, memory = pool.submit(alone, rows, clean).result()
            time = duration(seconds) if rows > 10**6 else "as above"
            growth.append([*describe(rows, clean), time, f"{memory:.2f} GB"])
    cases = [(2000, True, 20), (10**5, True, 3), (10**6, True, 1), (10**6, False, 1)]
    header = ["Size", "Data", "`audit`", "statsmodels", "Speed-up"]
    print_table(header, (against_peer(*case) for case in cases))
    print_table(["Size", "Data", "`audit`", "Peak memory"], growth)


if __name__ == "__main__":
    main()
