"""Sharing the cores between our own threads, BLAS's and XLA's."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")

_controller = cache(ThreadpoolController)  # making one scans every loaded library


def on_all_cores(function: Callable[[Any], Item], items: Iterable[Any]) -> list[Item]:
    """`map` in threads, for work that releases the interpreter's lock, as XLA and LIBSVM do."""
    items = list(items)
    if len(items) == 1:
        return [function(items[0])]
    with ThreadPoolExecutor(_cores()) as pool:
        return list(pool.map(function, items))


@cache
def _cores() -> int:
    """At most 16, because each thread holds a block of distances or a kernel matrix."""
    import joblib

    return min(joblib.cpu_count(), 16)


class _SharedLimit:
    """The setting is the whole process's, so the first user sets it and the last restores it."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._limit = _controller().limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *error: Any) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limit.restore_original_limits()


#: A context without BLAS's threads, which would spin on the cores that others need.
one_blas_thread = _SharedLimit()


def with_one_blas_thread(items: Iterator[Item]) -> Iterator[Item]:
    """The items, each computed while BLAS has one thread.

    JAX hands factorisations to LAPACK. With its threads, a loop that alternates small
    factorisations with large products runs at half speed.
    """
    while True:
        with one_blas_thread:
            try:
                item = next(items)
            except StopIteration:
                return
        yield item
