from math import pi

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from numerics.sine import run_experiment
from numerics.sine.data import error_against_sine

SMALL = {"training_points": 2048, "epochs": 4}


def test_the_error_against_the_sine_is_its_integral():
    assert error_against_sine(np.sin, -2 * pi, 2 * pi) == 0
    assert error_against_sine(lambda x: np.sin(x) + x, 0, 3) == pytest.approx(3)


def test_a_seed_fixes_the_run_and_every_epoch_is_reported():
    heard, threads = [], threadpool_info()
    run = run_experiment(seed=5, on_epoch=heard.append, **SMALL)

    assert tuple(heard) == run.history == run_experiment(seed=5, **SMALL).history
    assert run.history != run_experiment(seed=6, **SMALL).history
    assert [epoch.number for epoch in heard] == [1, 2, 3, 4]
    assert heard[-1][2:] == (run.sgd.validation_loss, run.sgd.reconstruction_mse)
    assert not np.isin(run.validation.x, run.training.x).any()
    assert all(pool in threadpool_info() for pool in threads)


@pytest.mark.parametrize(
    ("name", "value"), [("seed", -1), ("seed", None), ("training_points", 511), ("epochs", 2.5)]
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=f"{name} must be an integer of at least .*, not {value}"):
        run_experiment(**{name: value})
