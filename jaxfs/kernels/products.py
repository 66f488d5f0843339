"""Matrix products, laid out as XLA's CPU kernels like them and never in reduced precision."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.custom_batching import custom_vmap
from jax.custom_derivatives import SymbolicZero
from jaxtyping import Array, Float

from jaxfs.kernels.devices import precision
from jaxfs.kernels.threads import count_cores, on_all_cores, one_blas_thread

_VECTOR = 8  # columns; the kernel is quicker on a multiple of this than on fewer
_PANEL, _MOST_PANELS = 48, 6


def product(A: Array, B: Array) -> Array:
    """A @ B, never in a GPU's reduced precision."""
    return jnp.matmul(A, B, precision=precision())


def fenced_product(A: Array, B: Array) -> Array:
    """A @ B for a large B.

    The barriers keep XLA from folding transposes or other work into the product, which on a CPU
    would make it two to four times slower.
    """
    return lax.optimization_barrier(product(lax.optimization_barrier(A), B))


def transposed_product(A: Float[Array, "n d"], V: Float[Array, "n ..."]) -> Float[Array, "d ..."]:
    """AᵀV for a large A, as (VᵀA)ᵀ."""
    return fenced_product(V.T, A).T


@jax.custom_jvp
def narrow_product(A: Float[Array, "m n"], V: Float[Array, "n ..."]) -> Float[Array, "m ..."]:
    """A @ V for a large A. A batch of V stands side by side, so that A is read once, in place."""
    return _stackable(A, V) if V.ndim == 2 else product(A, V)


def _narrow_jvp(primals: tuple[Array, Array], tangents: tuple[Any, Any]) -> tuple[Array, Array]:
    """With plain products, since `custom_vmap` has no reverse mode."""
    (A, V), (dA, dV) = primals, tangents
    pairs = [(A, dV)] * (type(dV) is not SymbolicZero) + [(dA, V)] * (type(dA) is not SymbolicZero)
    return narrow_product(A, V), sum(product(*pair) for pair in pairs)  # type: ignore[return-value]


narrow_product.defjvp(_narrow_jvp, symbolic_zeros=True)


@custom_vmap
def _stackable(A: Float[Array, "m n"], V: Float[Array, "n k"]) -> Float[Array, "m k"]:
    width = V.shape[1]
    if width <= 2 or width % _VECTOR == 0:
        return product(A, V)
    padded = lax.optimization_barrier(jnp.pad(V, [(0, 0), (0, -width % _VECTOR)]))
    return lax.optimization_barrier(product(A, padded))[:, :width]


@_stackable.def_vmap
def _side_by_side(size: int, is_batched: list[bool], A: Array, V: Array) -> tuple[Array, bool]:
    if is_batched[0]:
        return product(A, V), True
    image = _stackable(A, jnp.moveaxis(V, 0, 1).reshape(A.shape[1], -1))
    return jnp.moveaxis(image.reshape(len(A), size, -1), 1, 0), True


def lower_gram(rows: Float[Array, "d n"], h: Float[Array, " n"]) -> Float[Array, "d d"]:
    """rows·diag(h)·rowsᵀ, in panels of columns. Only the lower triangle is right."""
    d, start, panels = len(rows), 0, []
    for some in jnp.array_split(rows, min(max(d // _PANEL, 1), _MOST_PANELS)):
        panel = narrow_product(rows[start:], h[:, None] * some.T)
        panels.append(jnp.pad(panel, [(start, 0), (0, 0)]))
        start += len(some)
    return jnp.hstack(panels)


def host_gram(X: Float[np.ndarray, "n d"]) -> Float[np.ndarray, "d d"]:
    """XᵀX by BLAS's symmetric product, which XLA lacks and which takes half the work."""
    n, d = X.shape
    pieces = min(count_cores(), n * d * d // 10**7, max(2 * n // d, 2))
    with one_blas_thread():
        first, *rest = on_all_cores(lambda part: part.T @ part, np.array_split(X, max(pieces, 1)))
    for other in rest:
        first += other
    return first
