"""The k smallest entries in each column of a block of distances, with ties to the lower row.

`lax.top_k` is slow in float64 on a CPU, and lets rounding decide between equal distances. Here
each query is a column, so every step is one elementwise operation across all the queries.
"""

import math
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, ArrayLike, Float, Int

Found = tuple[Int[Array, "k queries"], Float[Array, "k queries"]]


@partial(jax.jit, static_argnames="k")
def smallest(distances: Float[Array, "n queries"], k: int, noise: ArrayLike = 0.0) -> Found:
    """The rows of each column's k smallest entries, smallest first, and those entries.

    The k smallest entries lie in the k groups of rows with the smallest minima, so after one pass
    for the minima only about 2√(nk) entries of a column are looked at.

    Args:
        distances: Not negative. Infinity excludes an entry; k in each column must be finite.
        k: How many to find.
        noise: The absolute rounding error of the entries: one number, or one for each column.
            Entries are equal if they differ by no more than this plus a relative 2·10⁻¹²
            (6·10⁻⁶ in float32).
    """
    n, width = distances.shape
    size = group_size(n, k)
    if size == 1:
        return _insert_each(distances, k, noise)
    padded = jnp.pad(distances, ((0, -n % size), (0, 0)), constant_values=jnp.inf)
    groups, _ = _insert_each(padded.reshape(-1, size, width).min(axis=1), k, noise)
    within = jnp.arange(size, dtype=groups.dtype)[:, None]
    rows = (ascending(groups)[:, None] * size + within).reshape(-1, width)
    places, values = _insert_each(_pick(padded, rows), k, noise)
    return _pick(rows, places), values


def group_size(n: int, k: int) -> int:
    """How many rows form a group. `smallest` saves a copy if n is a multiple of it."""
    return 1 if n < 16 * k else 2 ** round(math.log2(n / k) / 2)


def ascending(rows: Int[Array, "k queries"]) -> Int[Array, "k queries"]:
    """Sort columns of distinct numbers by counting, which for small k beats XLA's sort."""
    place = (rows[:, None] < rows).sum(axis=0, dtype=rows.dtype)
    is_here = place[:, None] == jnp.arange(len(rows), dtype=rows.dtype)[:, None]
    return jnp.where(is_here, rows[:, None], 0).sum(axis=0, dtype=rows.dtype)


def _insert_each(distances: Float[Array, "n queries"], k: int, noise: ArrayLike) -> Found:
    """Insertion sort into k places. A row passes only those that it beats by more than rounding."""
    n, width = distances.shape
    stretch = 1 + float(jnp.finfo(distances.dtype).eps) ** 0.75

    def insert(row: Array, found: Found) -> Found:
        rows, values = found
        value = distances[row]
        passes = value * stretch + noise < values
        above = _shift(values, -jnp.inf)
        moves = value * stretch + noise < above
        rows = jnp.where(passes, jnp.where(moves, _shift(rows, 0), row.astype(rows.dtype)), rows)
        return rows, jnp.where(passes, jnp.maximum(value, above), values)

    empty = jnp.zeros((k, width), jnp.int32), jnp.full((k, width), jnp.inf, distances.dtype)
    return lax.fori_loop(0, n, insert, empty)


def _shift(array: Array, first: float) -> Array:
    return jnp.pad(array[:-1], ((1, 0), (0, 0)), constant_values=first)


def _pick(array: Array, rows: Array) -> Array:
    return jnp.take_along_axis(array, rows, axis=0, mode="promise_in_bounds")
