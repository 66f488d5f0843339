"""Rough-set operations on integer codes, with fixed shapes so that they compile once.

A partition of the rows is a vector `classes` of codes below a static `n_classes`.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Int, Integer


def refine(
    classes: Integer[Array, " n"], codes: Integer[Array, " n"], n_codes: int
) -> Int[Array, " n"]:
    """Split each class by one more attribute. A class is named by its first row."""
    n = len(classes)
    cells = classes.astype(int) * n_codes + codes.astype(int)
    return jax.ops.segment_min(jnp.arange(n, dtype=jnp.int32), cells, n * n_codes)[cells]


def single_valued(
    classes: Integer[Array, " n"], values: Integer[Array, "n m"], n_classes: int
) -> Bool[Array, "n_classes m"]:
    """Whether each class holds exactly one value of each column.

    Whole rows of narrow integers are compared at a time, which XLA turns into vector instructions.
    """
    low = jax.ops.segment_min(values, classes, n_classes, mode="promise_in_bounds")
    high = jax.ops.segment_max(values, classes, n_classes, mode="promise_in_bounds")
    return low == high


def positive_size(
    classes: Integer[Array, " n"], values: Integer[Array, "n m"], n_classes: int
) -> Int[Array, " m"]:
    """|POS(f)| for each column f: the number of rows whose class holds a single value of f."""
    classes = classes.astype(jnp.int32)
    sizes = jnp.zeros(n_classes, jnp.int32).at[classes].add(1, mode="promise_in_bounds")
    counted = jnp.where(single_valued(classes, values, n_classes), sizes[:, None], 0)
    return counted.sum(axis=0, dtype=jnp.int32)
