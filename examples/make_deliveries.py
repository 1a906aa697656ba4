"""Write deliveries.csv: made-up delivery times, whose noise multiplies the mean.

python examples/make_deliveries.py
"""

from pathlib import Path

import numpy as np


def deliveries(rows: int = 600) -> str:
    rng = np.random.default_rng(1)
    days = np.datetime64("2024-01-01") + np.arange(rows)
    distance = rng.uniform(1, 20, rows).round(1)
    parcels = rng.integers(1, 9, rows)
    minutes = (6 + 2.5 * distance + 1.5 * parcels) * rng.gamma(16, 1 / 16, rows)
    lines = map("{},{},{},{:.1f}\n".format, days, distance, parcels, minutes)
    return "day,distance,parcels,minutes\n" + "".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("deliveries.csv").write_text(deliveries(), encoding="utf-8")
