"""The weighted ridge solve at the heart of every reweighted method."""

from collections.abc import Callable

import jax.numpy as jnp
from jax.scipy.linalg import cho_factor, cho_solve, lu_factor, lu_solve
from jaxtyping import Array, Float

from jaxfs.objectives.features import Gram
from jaxfs.objectives.operators import Diagonal, Symmetric, apply, as_array, product

Solve = Callable[[Float[Array, "d ..."]], Float[Array, "d ..."]]


def factor_ridge(A: Symmetric, variances: Float[Array, " d"]) -> Solve:
    """B ↦ (A + diag(1/variances))⁻¹B, for A positive semi-definite, factorised once.

    For γ‖W‖₂,₁ beside a squared loss the variances are 2‖wᵢ‖/γ. A variance may be 0, and that row
    of the answer is then 0. Where A is a `Gram` XᵀMX that is wide and not formed, the system is
    n×n, by Woodbury's identity.
    """
    root = Diagonal(jnp.sqrt(variances))
    if isinstance(A, Gram) and A.formed is None and A.X.shape[0] < A.X.shape[1]:
        solve = _factor_wide(A.X.dense() * root.entries, A.middle)
    else:
        solve = _factor_shifted(root @ as_array(A) * root.entries)
    return lambda B: root @ solve(root @ B)


def _factor_shifted(A: Float[Array, "m m"]) -> Solve:
    """B ↦ (I + A)⁻¹B."""
    factor = cho_factor(A + jnp.eye(len(A), dtype=A.dtype), lower=True)
    return lambda B: cho_solve(factor, B)


def _factor_wide(Z: Float[Array, "n d"], middle: Symmetric | None) -> Solve:
    """B ↦ (I + ZᵀMZ)⁻¹B, which is B − Zᵀ(I + MZZᵀ)⁻¹MZB."""
    if isinstance(middle, Diagonal):
        Z, middle = Diagonal(jnp.sqrt(middle.entries)) @ Z, None
    kernel = product(Z, Z.T)
    if middle is None:
        solve = _factor_shifted(kernel)
    else:
        factor = lu_factor(apply(middle, kernel) + jnp.eye(len(Z), dtype=Z.dtype))
        solve = lambda R: lu_solve(factor, apply(middle, R))  # noqa: E731
    return lambda B: B - product(solve(product(Z, B)).T, Z).T
