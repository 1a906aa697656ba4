"""How the examples on the remarks judge a random figure: against its exact distribution."""

import numpy as np
from scipy.stats import chi2

FALSE_ALARM = 1e-9


def plausible(value, law):
    """Whether `value` lies in the interval that a draw from `law` leaves once in 10⁹ times.

    `law` is a SciPy distribution. Each entry of an array is a check of its own.
    """
    low, high = law.interval(1 - FALSE_ALARM)
    if np.isnan([low, high]).any() or not np.isfinite(value).all():
        raise ValueError(f"cannot judge {value} against ({low}, {high})")
    return bool(np.all((low <= value) & (value <= high)))


def has_variance(errors, variance):
    """Whether independent normal `errors` are as large as a mean of 0 and `variance` make them."""
    return plausible(np.sum(np.square(errors)) / variance, chi2(np.size(errors)))
