"""Nearest neighbours in nested subsets of the columns.

A squared distance is a sum over the columns, so each subset only adds its new columns to the
distances of the last. Sums of squared differences do not cancel, so no second look is needed.
"""

from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from jaxfs.kernels.smallest import smallest

Sums = tuple[Float[Array, "n width"], Float[Array, "stride n"], Float[Array, "stride width"]]


@partial(jax.jit, static_argnames=("k", "stride"))
def search_nested(
    points: Float[Array, "columns n"],
    is_point: Bool[Array, " n"],
    queries: Float[Array, "columns width"],
    selves: Int[Array, " width"],
    sizes: Int[Array, " steps"],
    k: int,
    stride: int,
) -> Int[Array, "steps k width"]:
    """One block of queries' k nearest points in the first `size` columns, for each size.

    Every array may be padded, so that few shapes serve all problems.

    Args:
        points: One row for each column of the data, and at least `stride` spare rows.
        is_point: Which points are not padding.
        queries: Laid out like the points.
        selves: The point that each query may not have as a neighbour, or -1.
        sizes: Ascending, then zeros.
        k: The number of neighbours.
        stride: How many columns each pass over the distances adds.
    """

    def grow(step: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        distances, start, found = state
        stop = sizes[step]

        def columns(first: Array) -> list[Array]:
            is_new = (first + jnp.arange(stride) < stop)[:, None]
            sides = (lax.dynamic_slice_in_dim(side, first, stride) for side in (points, queries))
            return [jnp.where(is_new, side, 0) for side in sides]

        # Each pass is handed its columns ready cut: XLA does not vectorise a pass that cuts them.
        def add(done: Array, sums: Sums) -> tuple[Array, ...]:
            distances, *sides = sums
            for x, q in zip(*sides, strict=True):
                distances += (x[:, None] - q) ** 2
            return distances, *columns(start + (done + 1) * stride)

        passes = (stop - start + stride - 1) // stride
        distances, *_ = lax.fori_loop(0, passes, add, (distances, *columns(start)))
        return distances, stop, found.at[step].set(smallest(distances, k)[0])

    is_open = is_point[:, None] & (jnp.arange(len(is_point))[:, None] != selves)
    distances = jnp.where(is_open, 0, jnp.inf).astype(points.dtype)
    found = jnp.zeros((len(sizes), k, len(selves)), jnp.int32)
    return lax.fori_loop(0, (sizes > 0).sum(), grow, (distances, 0 * sizes[0], found))[2]
