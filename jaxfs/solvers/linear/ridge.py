"""The weighted ridge solve at the heart of every reweighted method."""

import jax
import jax.numpy as jnp
from jax.scipy.linalg import cho_solve, lu_factor, lu_solve
from jax.tree_util import Partial
from jaxtyping import Array, ArrayLike, Float

from jaxfs.kernels.products import product
from jaxfs.objectives.features import Gram
from jaxfs.objectives.operators import Diagonal, Symmetric, apply, as_array

Columns = Float[Array, "m ..."]


def factor_ridge(A: Symmetric, variances: Float[Array, " d"]) -> Partial:
    """B ↦ (A + diag(1/variances))⁻¹B, for A positive semi-definite, factorised once.

    For γ‖W‖₂,₁ beside a squared loss the variances are 2‖wᵢ‖/γ. A variance may be 0, and that row
    of the answer is then 0. Where A is a `Gram` XᵀMX that is wide and not formed, the system is
    n×n, by Woodbury's identity.
    """
    root = Diagonal(jnp.sqrt(variances))
    if isinstance(A, Gram) and A.formed is None and A.X.shape[0] < A.X.shape[1]:
        return Partial(_scaled, root, _factor_wide(A.X.dense() * root.entries, A.middle))
    return Partial(_scaled, root, _factor_shifted(root @ as_array(A) * root.entries))


@jax.jit
def invert_ridge(A: Gram, nu: Float[ArrayLike, ""]) -> Float[Array, "m m"]:
    """(XᵀX + νI)⁻¹, or (XXᵀ + νI)⁻¹ if X is wide. Products are quicker than substitution."""
    (n, d), X = A.X.shape, A.X.dense()
    gram = product(X, X.T) if n < d else A.dense()
    identity = jnp.eye(len(gram), dtype=gram.dtype)
    return factor_ridge(gram, identity.diagonal() / nu)(identity)


def _factor_shifted(A: Float[Array, "m m"]) -> Partial:
    """B ↦ (I + A)⁻¹B."""
    shifted = A + jnp.eye(len(A), dtype=A.dtype)
    return Partial(_by_cholesky, jnp.linalg.cholesky(shifted, symmetrize_input=False))


def _factor_wide(Z: Float[Array, "n d"], middle: Symmetric | None) -> Partial:
    """B ↦ (I + ZᵀMZ)⁻¹B, which is B − Zᵀ(I + MZZᵀ)⁻¹MZB."""
    if isinstance(middle, Diagonal):
        Z, middle = Diagonal(jnp.sqrt(middle.entries)) @ Z, None
    kernel = product(Z, Z.T)
    if middle is None:
        return Partial(_woodbury, Z, None, _factor_shifted(kernel))
    shifted = apply(middle, kernel) + jnp.eye(len(Z), dtype=Z.dtype)
    return Partial(_woodbury, Z, middle, Partial(lu_solve, lu_factor(shifted)))


def _scaled(root: Diagonal, solve: Partial, B: Columns) -> Columns:
    return root @ solve(root @ B)


def _by_cholesky(lower: Float[Array, "m m"], B: Columns) -> Columns:
    return cho_solve((lower, True), B)


def _woodbury(
    Z: Float[Array, "n d"], middle: Symmetric | None, solve: Partial, B: Columns
) -> Columns:
    return B - product(solve(apply(middle, product(Z, B))).T, Z).T
