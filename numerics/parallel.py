"""Share independent NumPy tasks between threads, within the process's BLAS thread limit."""

import contextvars
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# Between NumPy calls a task needs the interpreter lock, so more threads only queue for it.
MAX_THREADS = 8

_sharing = threading.Lock()
_SPARE = contextvars.ContextVar("threads borrowed and not yet shared out", default=1)


def parallel_map(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return `task(item)` for every item, in order. Nested or concurrent calls run serially."""
    if len(items) > 1:
        with borrow_blas_threads() as threads, _spare(1):
            if threads > 1:
                return _share(task, items, min(threads, len(items)))
    return [task(item) for item in items]


def even_slices(length: int, most: int) -> list[slice]:
    """Cut range(length) into the fewest slices of nearly equal size, none longer than `most`."""
    count = -(-length // max(most, 1))
    return [slice(i * length // count, (i + 1) * length // count) for i in range(count)]


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def borrow_blas_threads(*, most: int = MAX_THREADS) -> Iterator[int]:
    """Hold BLAS to one thread, and yield the number that it was allowed."""
    # One borrower at a time: a second would take the first's limit for the one to restore.
    if not _sharing.acquire(blocking=False):
        yield _SPARE.get()
        return
    try:
        limits = [library.num_threads for library in _blas().lib_controllers]
        allowed = min(limits, default=os.cpu_count() or 1)
        with _blas().limit(limits=1), _spare(min(allowed, most)):
            yield _SPARE.get()
    finally:
        _sharing.release()


@contextmanager
def _spare(threads: int) -> Iterator[None]:
    token = _SPARE.set(threads)
    try:
        yield
    finally:
        _SPARE.reset(token)


def _share(task: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))
    errors: list[BaseException] = []

    def work() -> None:
        try:
            for index in waiting:
                if errors:
                    break
                results[index] = task(items[index])
        except BaseException as error:
            errors.append(error)

    def work_in_thread() -> None:
        # MKL's and OpenMP's limits hold for one thread only. Where the limit is the process's,
        # this finds 1 and restores 1.
        with _blas().limit(limits=1):
            work()

    # The context carries np.errstate. No pool outlives the call, so forking stays safe.
    others = [
        threading.Thread(target=contextvars.copy_context().run, args=(work_in_thread,))
        for _ in range(threads - 1)
    ]
    for thread in others:
        thread.start()
    work()
    for thread in others:
        thread.join()
    if errors:
        raise errors[0]
    return results
