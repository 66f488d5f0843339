"""(XᵀX + νI)⁻¹ for a solver that applies it many times: products are quicker than substitution."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from jaxfs.objectives.features import Features
from jaxfs.objectives.operators import product
from jaxfs.solvers.ridge import factor_ridge


@jax.jit
def invert_ridge(X: Features, nu: Float[ArrayLike, ""]) -> Float[Array, "m m"]:
    """(XᵀX + νI)⁻¹, or (XXᵀ + νI)⁻¹ if X is wide."""
    (n, d), array = X.shape, X.dense()
    gram = product(array, array.T) if n < d else product(array.T, array)
    identity = jnp.eye(len(gram), dtype=gram.dtype)
    return factor_ridge(gram, identity.diagonal() / nu)(identity)


def apply_inverse(
    X: Features, inverse: Float[Array, "m m"], nu: Float[ArrayLike, ""], B: Float[Array, "d q"]
) -> Float[Array, "d q"]:
    """(XᵀX + νI)⁻¹B, by Woodbury's identity if X is wide."""
    if len(inverse) == len(B):
        return product(inverse, B)
    return (B - X.T @ product(inverse, X @ B)) / nu
