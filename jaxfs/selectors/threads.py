"""Keeping BLAS's threads out of XLA's way."""

import threading
from collections.abc import Iterator
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")

_controller = cache(ThreadpoolController)  # making one scans every loaded library


class _SharedLimit:
    """The setting is the whole process's, so the first fit sets it and the last restores it."""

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


_one_thread = _SharedLimit()


def with_one_blas_thread(items: Iterator[Item]) -> Iterator[Item]:
    """The items, each computed while BLAS has one thread.

    JAX hands factorisations to LAPACK, whose threads then spin on the cores that XLA's products
    need. A loop that alternates small factorisations with large products runs at half speed.
    """
    while True:
        with _one_thread:
            try:
                item = next(items)
            except StopIteration:
                return
        yield item
