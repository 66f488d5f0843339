"""EigenFS: Benkessirat and Benblidia, doi:10.1016/j.jksuci.2021.06.017.

The best subset w ∈ {0,1}ᵈ of k features maximises wᵀMw. With z = 2w − e and e all ones, the
relaxation maximises zᵀMz + 2·eᵀMz = 4·wᵀMw − eᵀMe over every z with Σz = 2k − d and ‖z‖² = d.
Solvers minimise, so the objective here is the negative of that.
"""

from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Scalar

from jaxfs.objectives.data import Data
from jaxfs.objectives.features import DenseFeatures, Gram
from jaxfs.objectives.forms import Quadratic
from jaxfs.objectives.objective import Objective
from jaxfs.objectives.operators import Diagonal, Symmetric
from jaxfs.objectives.parts import Term
from jaxfs.objectives.penalties import Constraint
from jaxfs.objectives.problem import Blocks

Vector = Float[Array, " d"]


def eigenfs_objective(size: float = 1, redundancy_weight: float = 1.0) -> Objective:
    """−(zᵀMz + 2·eᵀMz) over the block z, with M's off-diagonal entries times `redundancy_weight`.

    Prepare it on `Performance(M)`. Both hyperparameters are traced.
    """
    return Objective(
        relevance=_relevance,
        redundancy=Term(_redundancy, redundancy_weight=redundancy_weight),
        subset=SubsetSphere(block="z", size=size),
        start=_origin,
        scores=_scores,
    )


class Performance(Data):
    """The symmetric performance matrix M, which is all that the objective knows of the data."""

    def __init__(self, M: Float[ArrayLike, "d d"]) -> None:
        super().__init__(_Matrix(jax.device_put(M)))


class _Matrix(DenseFeatures):
    def gram(self, middle: Symmetric | None = None) -> Gram:
        """Never formed, as no term uses it."""
        return Gram(self, middle, None)


@jax.jit
def _relevance(data: Data) -> Quadratic:
    diagonal = data.X.dense().diagonal()
    return Quadratic(Diagonal(-diagonal), linear=diagonal, block="z", convex=False)


@jax.jit
def _redundancy(data: Data) -> Quadratic:
    M = data.X.dense()
    overlap = jnp.where(jnp.eye(len(M), dtype=bool), 0, -M)
    return Quadratic(overlap, linear=-overlap.sum(axis=1), block="z", convex=False)


def _origin(data: Data) -> Blocks:
    return {"z": np.zeros(data.X.shape[1])}  # type: ignore[dict-item]


def _scores(z: Vector) -> Vector:
    return z


class SubsetSphere(Constraint):
    """The constraint Σz = 2k − d, ‖z‖² = d: the sphere through every ±1 vector with k ones."""

    options: ClassVar[dict[str, Any]] = {"size": 1.0}
    convex = False
    rowwise = False

    def centre_and_radius(self, d: int) -> tuple[Scalar, Scalar]:
        """The value of every coordinate at the centre, and the radius."""
        k = self.hyperparameters["size"]
        return (2 * k - d) / d, 2 * jnp.sqrt(k * (d - k) / d)

    def shrink(self, V: Vector, step: Any) -> Vector:
        centre, radius = self.centre_and_radius(len(V))
        away = V - V.mean()
        # All points of the sphere are equally near a constant vector.
        is_constant = abs(away).max() <= 16 * jnp.finfo(V.dtype).eps * abs(V).max()
        away = jnp.where(is_constant, preference(V), away - away.mean())
        length = jnp.linalg.norm(away)
        return centre + away * (radius / jnp.where(length > 0, length, 1))


def preference(like: Vector) -> Vector:
    """A direction along the sphere that favours lower indices, to settle ties."""
    falling = -jnp.sqrt(jnp.arange(len(like), dtype=like.dtype) / len(like))
    return falling - falling.mean()
