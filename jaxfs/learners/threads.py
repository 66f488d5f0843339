"""Spreading independent pieces of work over the cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import joblib

T = TypeVar("T")

_MOST = 16  # each thread holds a block of distances or a kernel matrix


def on_all_cores(function: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
    """`map` in threads, for work that releases the interpreter's lock, as XLA and LIBSVM do."""
    with ThreadPoolExecutor(min(joblib.cpu_count(), _MOST)) as pool:
        return list(pool.map(function, items))
