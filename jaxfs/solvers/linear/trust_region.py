"""The global maximum of uᵀAu + 2·gᵀu over ‖u‖ = ρ, with its certificate.

For every μ above the eigenvalues of A, the maximum is at most μρ² + gᵀ(μI − A)⁻¹g, with equality
where u = (μI − A)⁻¹g has length ρ. In A's eigenbasis that is one scalar equation for μ.
"""

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Scalar

from jaxfs.kernels.devices import full_precision

Vector = Float[Array, " d"]
Square = Float[Array, "d d"]

_NEWTON_STEPS = 100  # a cap: five are usual


@full_precision()
def maximise_on_spheres(
    A: Square, G: Float[Array, "s d"], radii: Float[Array, " s"], lean: Vector, rank: int | None
) -> tuple[Float[Array, "s d"], Float[Array, " s"]]:
    """For each row g of G and its radius, the maximiser and an upper bound on the maximum.

    Args:
        A: A symmetric matrix, with a norm near 1. It is decomposed once.
        G: The linear terms.
        radii: The radii.
        lean: Where g has nothing along the top eigenvectors (the hard case) there are several
            maximisers. A nudge along this, just above rounding, picks one at second-order cost.
        rank: If given, search only that many dimensions of the first g's Krylov subspace. The
            bound still holds over all of them, and is infinite where that cannot be shown.
    """
    eps = jnp.finfo(A.dtype).eps
    values, vectors = _eigenpairs(A, G[0], rank)
    gaps, radii, along = values[-1] - values, jnp.maximum(radii, eps), G @ vectors
    nudged = along + eps**0.6 * (lean @ vectors)
    nudged = nudged.at[:, -1].set(jnp.where(abs(nudged[:, -1]) < eps, eps, nudged[:, -1]))
    excess = jax.vmap(_secular_root, (0, None, 0))(nudged, gaps, radii)
    mu, divisors = values[-1] + excess, gaps + excess[:, None]
    bounds = mu * radii**2 + (along**2 / divisors).sum(axis=1)

    if rank is not None:
        # The subspace misses rᵀ(μI − A)⁻¹r of the bound, for the residual r of the linear system.
        inside, margin = (along / divisors) @ vectors.T, excess.min() / 2
        misses = ((mu[:, None] * inside - inside @ A - G) ** 2).sum(axis=1)
        above = (values[-1] + margin) * jnp.eye(len(A), dtype=A.dtype) - A
        is_above = jnp.isfinite(jnp.linalg.cholesky(above, symmetrize_input=False)[-1, -1])
        bounds += jnp.where(is_above, misses / margin, jnp.inf)
    return (nudged / divisors) @ vectors.T, bounds


def _eigenpairs(
    A: Square, first: Vector, rank: int | None
) -> tuple[Float[Array, " m"], Float[Array, "d m"]]:
    """A's, in rising order, or with a rank those of its Lanczos approximation."""
    if rank is None:
        return jnp.linalg.eigh(A, symmetrize_input=False)

    def extend(state: tuple[Array, Array], row: Array) -> tuple[tuple[Array, Array], Array]:
        basis, v = state
        for _ in range(2):  # once is not enough to stay orthogonal
            v -= (basis @ v) @ basis
        v /= jnp.linalg.norm(v)
        image = A @ v
        return (basis.at[row].set(v), image), image

    empty = jnp.zeros((rank, len(A)), A.dtype)
    (basis, _), images = lax.scan(extend, (empty, first), jnp.arange(rank))
    values, vectors = jnp.linalg.eigh(basis @ images.T)
    return values, basis.T @ vectors


def _secular_root(g: Float[Array, " m"], gaps: Float[Array, " m"], radius: Scalar) -> Scalar:
    """The t > 0 at which ‖g/(gaps + t)‖ = ρ. Newton's method on the reciprocal rises to it."""

    def newton(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        _, t, steps = state
        squares = (g / (gaps + t)) ** 2
        total = squares.sum()
        move = (jnp.sqrt(total) / radius - 1) * total / (squares / (gaps + t)).sum()
        return t, t + move, steps + 1

    def rising(state: tuple[Array, Array, Array]) -> Array:
        before, t, steps = state
        return (t - before > 16 * jnp.finfo(t.dtype).eps * t) & (steps < _NEWTON_STEPS)

    lowest = (abs(g) / radius - gaps).max()
    return lax.while_loop(rising, newton, (jnp.zeros_like(lowest), lowest, jnp.int32(0)))[1]
