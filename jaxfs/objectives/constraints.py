"""Constraints that are not convex. The proximal operator of each is its projection."""

import math
from typing import Any, ClassVar

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxfs.kernels.products import product
from jaxfs.objectives.operators import by_row, row_norms
from jaxfs.objectives.penalties import Block, Constraint, Reweightable, Step


class TopRows(Constraint, Reweightable):
    """Only k rows of W are not zero. k is traced, so a sweep batches it."""

    options: ClassVar[dict[str, Any]] = {"k": None}
    ranges: ClassVar[dict[str, tuple[float, float]]] = {"k": (1, math.inf)}
    convex: ClassVar[bool] = False

    def __init__(self, k: int, *, block: str = "W", nonnegative: bool = False) -> None:
        super().__init__(block=block, nonnegative=nonnegative, k=k)

    def shrink(self, V: Block, step: Step) -> Block:
        """Keep the k rows that would cost most to zero, ‖vᵢ‖²/stepᵢ. Ties go to the lower index."""
        cost = (by_row(row_norms(V), V) ** 2 / step).reshape(len(V))
        order = jnp.argsort(cost, descending=True, stable=True)
        is_first = jnp.arange(1, len(V) + 1) <= self.hyperparameters["k"]
        return jnp.where(by_row(jnp.zeros_like(is_first).at[order].set(is_first), V), V, 0)

    def stiffness(self, sizes: Block) -> float:
        return 0.0


class Orthogonal(Constraint):
    """FᵀF = I.

    Attributes:
        centred: Whether Fᵀ1 = 0 as well, which rules out a constant column.
    """

    centred: bool = eqx.field(static=True)

    convex: ClassVar[bool] = False
    rowwise: ClassVar[bool] = False

    def __init__(self, *, block: str = "F", centred: bool = False) -> None:
        super().__init__(block=block)
        self.centred = centred

    def shrink(self, V: Block, step: Step) -> Block:
        if V.ndim != 2 or V.shape[1] > len(V) - self.centred:
            raise ValueError(
                f"{self.block} has shape {V.shape}, so its columns cannot be orthonormal"
                f"{' and centred' * self.centred}. Give it fewer columns, or more rows."
            )
        if not self.centred:
            return _polar(V)
        # Centring V would not do: where it lacks rank, its polar factor may take in 1.
        return _reflect(jnp.pad(_polar(_reflect(V)[1:]), ((1, 0), (0, 0))))


def _polar(V: Float[Array, "n c"]) -> Float[Array, "n c"]:
    """The nearest matrix with orthonormal columns."""
    left, _, right = jnp.linalg.svd(V, full_matrices=False)
    return product(left, right)


def _reflect(V: Float[Array, "n c"]) -> Float[Array, "n c"]:
    """The Householder reflection that swaps the constant direction with the first axis."""
    normal = jnp.full(len(V), len(V) ** -0.5, V.dtype).at[0].add(1)
    return V - jnp.outer(normal / normal[0], product(normal, V))
