"""Random starts."""

import math
from typing import Any

import jax
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray


@jax.jit(static_argnames=("shape", "dtype"))
def uniform(key: PRNGKeyArray, shape: tuple[int, ...], dtype: Any) -> Float[Array, "*shape"]:
    """`jax.random.uniform`'s numbers, drawn flat: a narrow matrix takes a second to compile."""
    flat = jax.random.uniform(key, (math.prod(shape),), dtype)
    return lax.optimization_barrier(flat).reshape(shape)
