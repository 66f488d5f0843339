"""What differs between a CPU and an accelerator."""

from collections.abc import Iterator
from contextlib import contextmanager

import jax


def on_cpu() -> bool:
    """False on an accelerator, where a call costs more than a wider batch does."""
    return jax.default_backend() == "cpu"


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
