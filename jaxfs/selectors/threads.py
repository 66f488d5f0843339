"""Keeping BLAS's threads out of XLA's way."""

from collections.abc import Iterator
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")

_controller = cache(ThreadpoolController)  # making one scans every loaded library


def with_one_blas_thread(items: Iterator[Item]) -> Iterator[Item]:
    """The items, each computed while BLAS has one thread.

    JAX hands factorisations to LAPACK, whose threads then spin on the cores that XLA's products
    need. A loop that alternates small factorisations with large products runs at half speed.
    """
    while True:
        with _controller().limit(limits=1, user_api="blas"):
            try:
                item = next(items)
            except StopIteration:
                return
        yield item
