"""Approximating a similarity matrix by a low rank plus a diagonal."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Float32, Scalar

from jaxfs.kernels.devices import full_precision
from jaxfs.kernels.products import narrow_product
from jaxfs.objectives.operators import Symmetric, as_array
from jaxfs.objectives.similarities import Laplacian, SquaredProducts

_LOW_RANK, _HIGH_RANK = 96, 320
_ROUNDED_FROM = 1500  # rows; a smaller matrix stays in the cache, and float32 saves little


class Rounded(NamedTuple):
    """A matrix in float32, whose products are returned in float64."""

    entries: Float32[Array, "n n"]
    unit: Scalar

    def __matmul__(self, V: Float[Array, "n m"]) -> Float[Array, "n m"]:
        entries, unit = _rounded(V)
        return self.unit * unit * narrow_product(self.entries, entries)


class Sketch(NamedTuple):
    """Λ ≈ UᵀU + diag(rest).

    Attributes:
        remainder: Λ − UᵀU, if it is kept. With its diagonal left in, twin rows round alike. Noise
            that parted them would take hundreds of steps to remove.
    """

    U: Float[Array, "k n"]
    rest: Float[Array, " n"]
    remainder: Rounded | None = None


@jax.jit
@full_precision()
def sketch(matrix: Symmetric) -> tuple[Sketch, ...]:
    """Nyström's approximation of a positive semi-definite matrix, at one rank or at two."""
    diagonal = matrix.diagonal()
    n, small = len(diagonal), jnp.finfo(diagonal.dtype).eps ** 0.5
    if isinstance(matrix, Laplacian):  # near its diagonal already
        return (Sketch(jnp.zeros((1, n), diagonal.dtype), diagonal),)
    is_unformed = isinstance(matrix, SquaredProducts)
    rank = min(n, _unformed_rank(*matrix.Z.shape) if is_unformed else _HIGH_RANK)  # type: ignore[union-attr]
    chosen = np.linspace(0, n - 1, rank).astype(int)
    if isinstance(matrix, SquaredProducts):
        image = matrix.columns(chosen)
        core = image[chosen]
    else:  # one step of subspace iteration
        basis = jnp.linalg.qr(as_array(matrix)[:, chosen])[0]
        image = matrix @ basis
        core = basis.T @ image
    values, vectors = jnp.linalg.eigh(core)
    U = (image @ (vectors * jnp.where(values > small * values[-1], lax.rsqrt(values), 0))).T

    def completed(U: Float[Array, "k n"]) -> Sketch:
        rest = jnp.maximum(diagonal - (U * U).sum(axis=0), small * diagonal)
        if is_unformed or n < _ROUNDED_FROM or U.dtype == jnp.float32:
            return Sketch(U, rest)
        return Sketch(U, rest, Rounded(*_rounded(as_array(matrix) - U.T @ U)))

    return tuple(map(completed, [U] if is_unformed or rank <= _LOW_RANK else [U[-_LOW_RANK:], U]))


def _unformed_rank(n: int, d: int) -> int:
    """One rank serves: factorising at 6d costs only nine products with Λ. Memory caps it."""
    return max(200, min(6 * d, 1200, 20_000_000 // n))


def _rounded(array: Array) -> tuple[Array, Scalar]:
    """The array in float32, and the unit that keeps it within that type's range."""
    unit = abs(array).max()
    return (array / jnp.where(unit > 0, unit, 1)).astype(jnp.float32), unit
