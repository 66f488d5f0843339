"""Spreading independent pieces of work over the cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import joblib

T = TypeVar("T")


def on_all_cores(function: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
    """`map` in threads, for work that releases the interpreter's lock, as XLA and LIBSVM do."""
    with ThreadPoolExecutor(_cores()) as pool:
        return list(pool.map(function, items))


@cache
def _cores() -> int:
    """At most 16, because each thread holds a block of distances or a kernel matrix."""
    return min(joblib.cpu_count(), 16)
