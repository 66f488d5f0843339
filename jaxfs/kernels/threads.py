"""Sharing the cores between our own threads, BLAS's and XLA's."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import Any

from threadpoolctl import ThreadpoolController

_SHARE = 10**6  # cells; a pass over fewer does not repay starting a thread
_controller = cache(ThreadpoolController)  # making one scans every loaded library
_limiting = threading.Lock()


def on_all_cores[Item](function: Callable[[Any], Item], items: Iterable[Any]) -> list[Item]:
    """`map` in threads, for work that releases the interpreter's lock, as XLA and LIBSVM do."""
    items = list(items)
    if len(items) == 1:
        return [function(items[0])]
    with ThreadPoolExecutor(count_cores()) as pool:
        return list(pool.map(function, items))


def in_shares[Item](function: Callable[[slice], Item], length: int, width: int) -> list[Item]:
    """`function` on consecutive runs of `length` lines of `width` cells, a run for each core."""
    count = max(1, min(count_cores(), length, length * width // _SHARE))
    edges = (length * share // count for share in range(count + 1))
    return on_all_cores(function, (slice(*pair) for pair in pairwise(edges)))


@cache
def count_cores() -> int:
    """At most 16, because each thread holds a block of distances or a kernel matrix."""
    import joblib

    return min(joblib.cpu_count(), 16)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A context without BLAS's threads, which would spin on the cores that others need.

    The setting is the whole process's, and only the thread that changed it can change it back. So
    a thread that comes while another holds it leaves it alone.
    """
    if not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with _controller().limit(limits=1, user_api="blas"):
            yield
    finally:
        _limiting.release()


def with_one_blas_thread[Item](items: Iterator[Item]) -> Iterator[Item]:
    """The items, each computed while BLAS has one thread.

    JAX hands factorisations to LAPACK. With its threads, a loop that alternates small
    factorisations with large products runs at half speed.
    """
    while True:
        with one_blas_thread():
            try:
                item = next(items)
            except StopIteration:
                return
        yield item
