"""Matrix products, laid out as XLA's CPU kernels like them and never in reduced precision."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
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


def narrow_product(A: Float[Array, "m n"], V: Float[Array, "n ..."]) -> Float[Array, "m ..."]:
    """A @ V for a large A. A batch of V stands side by side, so that A is read once, in place."""
    return _bind(A, V, transposed=False) if V.ndim == 2 else product(A, V)


def transposed_product(A: Float[Array, "n d"], V: Float[Array, "n ..."]) -> Float[Array, "d ..."]:
    """AᵀV, likewise."""
    return _bind(A, V, transposed=True) if V.ndim == 2 else _down_the_rows(A, V)


def _down_the_rows(A: Array, V: Array) -> Array:
    """AᵀV with neither transposed first, and fenced as in `fenced_product`."""
    image = jnp.tensordot(lax.optimization_barrier(V), A, (0, 0), precision=precision())
    return jnp.moveaxis(lax.optimization_barrier(image), -1, 0)


def _bind(A: Array, V: Array, *, transposed: bool) -> Array:
    dtype = jnp.result_type(A, V)
    return _narrow.bind(jnp.asarray(A, dtype), jnp.asarray(V, dtype), transposed=transposed)


def _laid_out(A: Array, V: Array, *, transposed: bool) -> Array:
    width = V.shape[1]
    if transposed:
        return _down_the_rows(A, V)
    if width <= 2 or width % _VECTOR == 0:
        return product(A, V)
    padded = lax.optimization_barrier(jnp.pad(V, [(0, 0), (0, -width % _VECTOR)]))
    return lax.optimization_barrier(product(A, padded))[:, :width]


def _shape(A: Any, V: Any, *, transposed: bool) -> Any:
    if A.shape[not transposed] != V.shape[0]:
        raise TypeError(f"Cannot multiply {A.shape[:: -1 if transposed else 1]} by {V.shape}.")
    return V.update(shape=(A.shape[transposed], V.shape[1]), weak_type=False)


def _pull_to_matrix(cotangent: Array, _: Any, V: Array, *, transposed: bool) -> Array:
    return product(V, cotangent.T) if transposed else product(cotangent, V.T)


def _pull_to_columns(cotangent: Array, A: Array, _: Any, *, transposed: bool) -> Array:
    return _bind(A, cotangent, transposed=not transposed)


def _side_by_side(
    _: Any, operands: tuple[Array, Array], axes: tuple[Any, Any], *, transposed: bool
) -> tuple[Array, int | None]:
    A, V = operands
    if axes[0] is not None:
        return jax.vmap(lambda A, V: product(A.T if transposed else A, V), axes)(A, V), 0
    if axes[1] is None:
        return _bind(A, V, transposed=transposed), None
    V = jnp.moveaxis(V, axes[1], 1)
    image = _bind(A, V.reshape(len(V), -1), transposed=transposed)
    return image.reshape(len(image), *V.shape[1:]), 1


# A primitive, because nothing else keeps its layout under `vmap` and in both modes of autodiff.
_narrow = Primitive("narrow_product")
_narrow.def_impl(_laid_out)
_narrow.def_abstract_eval(_shape)
mlir.register_lowering(_narrow, mlir.lower_fun(_laid_out, multiple_results=False))
ad.defbilinear(_narrow, _pull_to_matrix, _pull_to_columns)
batching.fancy_primitive_batchers[_narrow] = _side_by_side


def lower_gram(rows: Float[Array, "d n"], columns: Float[Array, "n d"]) -> Float[Array, "d d"]:
    """A symmetric product such as XᵀMX, in panels of columns. Only the lower triangle is right."""
    d, start, panels = len(rows), 0, []
    for some in jnp.array_split(columns, min(max(d // _PANEL, 1), _MOST_PANELS), axis=1):
        panel = narrow_product(rows[start:], some)
        panels.append(jnp.pad(panel, [(start, 0), (0, 0)]))
        start += some.shape[1]
    return jnp.hstack(panels)


def host_gram(X: Float[np.ndarray, "n d"]) -> Float[np.ndarray, "d d"]:
    """XᵀX by BLAS's symmetric product, which XLA lacks and which takes half the work."""
    n, d = X.shape
    pieces = min(count_cores(), n * d * d // 30_000_000, max(2 * n // d, 2))
    with one_blas_thread():
        first, *rest = on_all_cores(lambda part: part.T @ part, np.array_split(X, max(pieces, 1)))
    for other in rest:
        first += other
    return first
