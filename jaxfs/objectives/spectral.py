"""A graph's smoothest directions, from products with its Laplacian alone."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from jaxfs.kernels.devices import full_precision
from jaxfs.objectives.constraints import Orthogonal
from jaxfs.objectives.operators import Symmetric

Basis = Float[Array, "n k"]

_SPARE = 6  # further columns, which widen the gap that sets the rate
_ROUNDS = 12
_DEGREE = 12  # a higher one would lose the weaker columns to rounding


def spectral_embedding(laplacian: Symmetric, m: int, bound: float = 2.0) -> Float[Array, "n m"]:
    """Nearly the F that minimises tr(FᵀLF) subject to FᵀF = I and Fᵀ1 = 0, for m < n.

    This is a fixed amount of Chebyshev-filtered subspace iteration, meant as a solver's start.
    `bound` is at least L's largest eigenvalue, as 2 is for a normalised Laplacian.
    """
    n, dtype = len(laplacian.diagonal()), jax.tree.leaves(laplacian)[0].dtype
    basis = np.random.default_rng(0).standard_normal((n, min(m + _SPARE, n - 1))).astype(dtype)
    for _ in range(_ROUNDS):
        basis, leading = jax.block_until_ready(_refine(laplacian, basis, bound, m))
    return leading


@jax.jit(static_argnames="m")
@full_precision()
def _refine(laplacian: Symmetric, V: Basis, bound: float, m: int) -> tuple[Basis, Basis]:
    """Damp every eigenvalue above those that V spans, then order the new span by smoothness."""
    cut = jnp.minimum(((V * (laplacian @ V)).sum(axis=0) / (V * V).sum(axis=0)).max(), bound / 2)

    def shifted(V: Basis) -> Basis:
        image = (2 * (laplacian @ V) - (bound + cut) * V) / (bound - cut)
        return image - image.mean(axis=0)

    def recur(degree: Array, pair: tuple[Basis, Basis]) -> tuple[Basis, Basis]:
        return pair[1], jnp.where(degree == 0, 1, 2) * shifted(pair[1]) - pair[0]

    V = lax.fori_loop(0, _DEGREE, recur, (jnp.zeros_like(V), V - V.mean(axis=0)))[1]
    V = Orthogonal(centred=True).project(V)
    V = V @ jnp.linalg.eigh(V.T @ (laplacian @ V))[1]
    return V, V[:, :m]
