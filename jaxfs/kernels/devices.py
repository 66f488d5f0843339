"""What differs between a CPU and an accelerator."""

from collections.abc import Iterator
from contextlib import contextmanager

import jax
import numpy as np
from jaxtyping import Array

_ALIGNMENT = 64  # bytes; XLA takes over a buffer that starts at a multiple of this


def on_cpu() -> bool:
    """False on an accelerator, where a call costs more than a wider batch does."""
    return jax.default_backend() == "cpu"


def to_device(array: np.ndarray) -> Array:
    """`device_put`. On a CPU, NumPy copies: its huge pages make that up to five times as fast."""
    if on_cpu() and array.dtype.kind in "biuf":  # JAX refuses the others by name
        room = np.empty(array.nbytes + _ALIGNMENT, np.uint8)
        start = -room.ctypes.data % _ALIGNMENT
        copy = room[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
        copy[...], array = array, copy
    return jax.device_put(array)


def precision() -> str | None:
    """What to ask of a product so that it loses no digits, which on a GPU it would.

    A CPU loses none anyway, and asking makes its matrix–vector products six times slower.
    """
    return None if on_cpu() else "highest"


@contextmanager
def full_precision() -> Iterator[None]:
    """A context, or a decorator, in which every product has that `precision`."""
    with jax.default_matmul_precision(precision()):
        yield
