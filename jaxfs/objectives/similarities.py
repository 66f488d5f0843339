"""Dense similarities between points, such as squared correlations, in memory linear in the data."""

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, ArrayLike, Float, Int

from jaxfs.kernels.devices import full_precision
from jaxfs.kernels.products import product
from jaxfs.objectives.features import DenseFeatures
from jaxfs.objectives.operators import Diagonal, Operator, Symmetric, as_array

_SMALL = 4096  # points; their matrix takes 134 MB
_COPIES = 8  # a larger matrix is formed only if it is at most this many times the data


class SquaredProducts(Operator):
    """(ZZᵀ)∘(ZZᵀ). Its product with v is the row sums of (Z·(Zᵀ·diag(v)·Z))∘Z."""

    Z: Float[Array, "n d"]

    def __matmul__(self, V: Float[Array, "n ..."]) -> Float[Array, "n ..."]:
        def times(v: Float[Array, " n"]) -> Float[Array, " n"]:
            return (product(self.Z, product(self.Z.T, v[:, None] * self.Z)) * self.Z).sum(axis=1)

        return lax.map(times, V.reshape(len(V), -1).T).T.reshape(V.shape)

    def __abs__(self) -> SquaredProducts:
        return self

    def diagonal(self) -> Float[Array, " n"]:
        return (self.Z**2).sum(axis=1) ** 2

    def columns(self, chosen: Int[ArrayLike, " k"]) -> Float[Array, "n k"]:
        """Some of the matrix's columns."""
        return product(self.Z, self.Z[chosen].T) ** 2

    def dense(self) -> Float[Array, "n n"]:
        return product(self.Z, self.Z.T) ** 2


class Laplacian(Operator):
    """diag(degree) − S, where the degrees are the row sums of S."""

    degree: Float[Array, " n"]
    similarity: Symmetric

    def __matmul__(self, V: Float[Array, "n ..."]) -> Float[Array, "n ..."]:
        return Diagonal(self.degree) @ V - self.similarity @ V

    def __abs__(self) -> Symmetric:
        return abs(self.dense())

    def diagonal(self) -> Float[Array, " n"]:
        return self.degree - self.similarity.diagonal()

    def dense(self) -> Float[Array, "n n"]:
        return jnp.diag(self.degree) - as_array(self.similarity)


@jax.jit
def squared_correlations(points: Float[Array, "n d"]) -> Symmetric:
    """The squared Pearson correlations between rows. A constant row correlates 0 with all."""
    n, d = points.shape
    implicit = SquaredProducts(DenseFeatures(points.T).scaled("standard").array.T / d**0.5)
    return implicit.dense() if is_formed(n, d) else implicit


def is_formed(n: int, d: int) -> bool:
    """Whether the similarities of n points in d dimensions are cheaper as a matrix, and fit."""
    return n < d * d and n <= max(_SMALL, _COPIES * d)


@jax.jit
def laplacian_of(similarity: Symmetric) -> Laplacian:
    """The Laplacian of the graph that has these edge weights."""
    with full_precision():
        return Laplacian(similarity @ jnp.ones_like(similarity.diagonal()), similarity)
