import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from numerics import fit_linear
from numerics.parallel import borrow_blas_threads, parallel_map

X = np.random.default_rng(0).random((200_000, 5))


@pytest.mark.parametrize("threads", [1, 2])
def test_thread_settings_are_left_as_found(threads):
    with threadpool_limits(threads):
        before = threadpool_info()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda j: fit_linear(X, X[:, j % 5] ** 2), range(8)))
        with pytest.raises(ZeroDivisionError):
            parallel_map(lambda n: 1 / n, [1, 0, 2])
        assert threadpool_info() == before


def test_a_limit_of_one_thread_is_obeyed_and_changes_no_bit():
    with threadpool_limits(1):
        assert set(parallel_map(lambda _: threading.get_ident(), range(9))) == {
            threading.get_ident()
        }
        serial = fit_linear(X, X[:, 0] ** 2)
    with threadpool_limits(2):
        assert fit_linear(X, X[:, 0] ** 2).params.tolist() == serial.params.tolist()


def test_borrowed_threads_are_shared_out_once():
    def allowed(_):
        with borrow_blas_threads() as threads:
            return threads

    with borrow_blas_threads() as threads:
        assert allowed(None) == threads
        assert parallel_map(allowed, range(4)) == [1, 1, 1, 1]


class PerThreadBlas(threading.local):
    """A BLAS whose limit holds only in the thread that set it, as MKL's does."""

    num_threads = 2

    @property
    def lib_controllers(self):
        return [self]

    @contextmanager
    def limit(self, limits):
        before, self.num_threads = self.num_threads, limits
        yield
        self.num_threads = before


def test_a_limit_that_is_per_thread_holds_in_every_worker(monkeypatch):
    blas, both = PerThreadBlas(), threading.Barrier(2, timeout=30)
    monkeypatch.setattr("numerics.parallel._blas", lambda: blas)

    def limit(_):
        both.wait()
        return blas.num_threads

    assert parallel_map(limit, range(2)) == [1, 1]
    assert blas.num_threads == 2
