"""Products laid out so that many settings, under `vmap`, make one efficient matrix product."""

import jax.numpy as jnp
from jax.custom_batching import custom_vmap
from jaxtyping import Array, Float

from jaxfs.objectives.operators import product

_VECTOR = 8  # columns; XLA's CPU kernel is quicker on a multiple of this than on fewer
_PANEL, _MOST_PANELS = 48, 6


@custom_vmap
def narrow_product(A: Float[Array, "m n"], V: Float[Array, "n k"]) -> Float[Array, "m k"]:
    """A @ V for a large A. A batch of V stands side by side, so that A is read once, in place."""
    return product(A, V)


@narrow_product.def_vmap
def _side_by_side(size: int, is_batched: list[bool], A: Array, V: Array) -> tuple[Array, bool]:
    if is_batched[0]:
        return product(A, V), True
    wide = jnp.moveaxis(V, 0, 1).reshape(A.shape[1], -1)
    width = wide.shape[1]
    image = product(A, jnp.pad(wide, [(0, 0), (0, -width % _VECTOR)]))[:, :width]
    return jnp.moveaxis(image.reshape(len(A), size, -1), 1, 0), True


def lower_gram(rows: Float[Array, "d n"], h: Float[Array, " n"]) -> Float[Array, "d d"]:
    """rows·diag(h)·rowsᵀ, in panels of columns. Only the lower triangle is right."""
    d, start, panels = len(rows), 0, []
    for some in jnp.array_split(rows, min(max(d // _PANEL, 1), _MOST_PANELS)):
        panel = narrow_product(rows[start:], h[:, None] * some.T)
        panels.append(jnp.pad(panel, [(start, 0), (0, 0)]))
        start += len(some)
    return jnp.hstack(panels)
