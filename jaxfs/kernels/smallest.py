"""The k smallest entries in each column of a block of distances, with ties to the lower row.

`lax.top_k` is slow in float64 on a CPU, and lets rounding decide between equal distances. Here
each query is a column, so every step is one elementwise operation across all the queries.
"""

import math
from functools import partial, reduce

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Float, Int

Found = tuple[Int[Array, "k queries"], Float[Array, "k queries"]]

GROUP = 4


@partial(jax.jit, static_argnames="k")
def smallest(distances: Float[Array, "n queries"], k: int, noise: ArrayLike = 0.0) -> Found:
    """The rows of each column's k smallest entries, smallest first, and those entries.

    The k smallest entries lie in the k groups of four rows with the smallest minima, and those
    groups are found in the same way. So after the minima, only O(k log n) entries are looked at.

    Args:
        distances: Not negative. Infinity excludes an entry; k in each column must be finite.
        k: How many to find.
        noise: The absolute rounding error of the entries: one number, or one for each column.
            Entries are equal if they differ by no more than this plus a relative 2·10⁻¹²
            (6·10⁻⁶ in float32).
    """
    n, width = distances.shape
    if n < 2 * GROUP * k:
        return _insert_each(distances, k, noise)
    padded = jnp.pad(distances, ((0, -n % GROUP), (0, 0)), constant_values=jnp.inf)
    # `where` is faster than `minimum`, which must also look for NaN.
    members = jnp.unstack(padded.reshape(-1, GROUP, width), axis=1)
    groups, _ = smallest(reduce(lambda a, b: jnp.where(a < b, a, b), members), k, noise)
    within = jnp.arange(GROUP, dtype=groups.dtype)[:, None]
    rows = (ascending(groups)[:, None] * GROUP + within).reshape(-1, width)
    places, values = _insert_each(_pick(padded, rows), k, noise)
    return _pick(rows, places), values


def block_width(n: int, m: int) -> int:
    """How many of m queries to take at once: few for a CPU's cache, many to fill an accelerator."""
    most = 128 if jax.default_backend() == "cpu" else max(128, 2**26 // n)
    return min(most, 2 ** math.ceil(math.log2(m)))


def blocks_of_rows(m: int, width: int) -> Int[np.ndarray, "blocks width"]:
    """0, 1, … m − 1 in blocks of one shape. The last is filled up by starting again from 0."""
    return np.resize(np.arange(m, dtype=np.int32), (math.ceil(m / width), width))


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
        return rows, jnp.where(passes, jnp.where(value > above, value, above), values)

    empty = jnp.zeros((k, width), jnp.int32), jnp.full((k, width), jnp.inf, distances.dtype)
    return lax.fori_loop(0, n, insert, empty)


def _shift(array: Array, first: float) -> Array:
    return jnp.pad(array[:-1], ((1, 0), (0, 0)), constant_values=first)


def _pick(array: Array, rows: Array) -> Array:
    return jnp.take_along_axis(array, rows, axis=0, mode="promise_in_bounds")
