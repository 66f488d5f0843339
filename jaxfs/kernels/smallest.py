"""The k smallest entries in each column of a block of distances, with ties to the lower row.

`lax.top_k` is slow in float64 on a CPU, and lets rounding decide between equal distances. Here
each query is a column, so every step is one elementwise operation across all the queries.
"""

import math
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.typing import DTypeLike
from jaxtyping import Array, ArrayLike, Float, Int

from jaxfs.kernels.devices import on_cpu

Found = tuple[Int[Array, "k queries"], Float[Array, "k queries"]]

GROUP = 4
_SORT_FOUR = ((0, 1), (2, 3), (0, 2), (1, 3), (1, 2))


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
    padded = jnp.pad(distances, ((0, -n % GROUP), (0, 0)), constant_values=jnp.inf)
    if n <= 2 * GROUP * k:
        rows = _best(padded, jnp.arange(len(padded), dtype=jnp.int32)[:, None], n, k, noise)
    else:
        groups, _ = smallest(reduce(_lower, jnp.unstack(_groups(padded), axis=1)), k, noise)
        within = jnp.arange(GROUP, dtype=groups.dtype)[:, None]
        rows = (groups[:, None] * GROUP + within).reshape(-1, width)
        rows = _best(_pick(padded, rows), rows, n, k, noise)
    return rows, _pick(padded, rows)


def tie_ratio(dtype: DTypeLike) -> float:
    """Two distances are equal, up to rounding, if their ratio is no more than this."""
    return 1 + float(jnp.finfo(dtype).eps) ** 0.75


def product_noise(norms: Any, d: int) -> Any:
    """A generous bound on the rounding of ‖x‖² − 2x·q + ‖q‖², from the squared norms involved."""
    return (8 + 4 * math.sqrt(d)) * float(jnp.finfo(norms.dtype).eps) * norms


def block_width(n: int, m: int) -> int:
    """How many of m queries to take at once: few for a CPU's cache, many to fill an accelerator."""
    most = 128 if on_cpu() else max(128, 2**26 // n)
    return min(most, 2 ** math.ceil(math.log2(m)))


def blocks_of_rows(m: int, width: int) -> Int[np.ndarray, "blocks width"]:
    """0, 1, … m − 1 in blocks of one shape. The last is filled up by starting again from 0."""
    return np.resize(np.arange(m, dtype=np.int32), (math.ceil(m / width), width))


def ascending(rows: Int[Array, "k queries"]) -> Int[Array, "k queries"]:
    """Sort columns of distinct numbers by counting, which for small k beats XLA's sort."""
    place = (rows[:, None] < rows).sum(axis=0, dtype=rows.dtype)
    is_here = place[:, None] == jnp.arange(len(rows), dtype=rows.dtype)[:, None]
    return jnp.where(is_here, rows[:, None], 0).sum(axis=0, dtype=rows.dtype)


def _best(
    distances: Float[Array, "some queries"], rows: Array, n: int, k: int, noise: ArrayLike
) -> Int[Array, "k queries"]:
    """The first k rows, ordered by how many of the k smallest clearly beat them, then by number.

    Sorting bare numbers twice is faster than sorting them once with their rows.
    """
    bars = _lowest(distances, k, jnp.inf) * tie_ratio(distances.dtype) + noise
    span = 2 ** (n + GROUP).bit_length()
    dtype = jnp.int32 if (k + 1) * span < 2**31 else jnp.int64
    keys = lax.fori_loop(
        0,
        k,
        lambda place, keys: jnp.where(bars[place] < distances, keys + span, keys),
        jnp.broadcast_to(rows.astype(dtype), distances.shape),
        unroll=min(k, 16),
    )
    return (_lowest(keys, k, jnp.iinfo(dtype).max) & (span - 1)).astype(jnp.int32)


def _lowest(values: Array, k: int, most: float) -> Array:
    """Each column's k lowest values, ascending. None is negative or more than `most`.

    Four at a time are sorted and merged in. Place j of the merge of sorted a and b holds the least
    of a[j] and every max(a[j − 1 − i], b[i]).
    """

    def merge(lowest: Array, group: Array) -> tuple[Array, None]:
        four = list(group)
        for i, j in _SORT_FOUR:
            four[i], four[j] = _lower(four[i], four[j]), _higher(four[i], four[j])
        above = jnp.pad(lowest, ((GROUP, 0), (0, 0)))
        options = (_higher(above[GROUP - 1 - i :][:k], new) for i, new in enumerate(four))
        return reduce(_lower, options, lowest), None

    return lax.scan(merge, jnp.full((k, values.shape[1]), most, values.dtype), _groups(values))[0]


def _groups(values: Array) -> Array:
    return values.reshape(-1, GROUP, values.shape[1])


def _lower(a: Array, b: Array) -> Array:
    """Faster than `minimum`, which must also look for NaN."""
    return lax.select(*jnp.broadcast_arrays(a < b, a, b))


def _higher(a: Array, b: Array) -> Array:
    return lax.select(*jnp.broadcast_arrays(a > b, a, b))


def _pick(array: Array, rows: Array) -> Array:
    return jnp.take_along_axis(array, rows, axis=0, mode="promise_in_bounds")
