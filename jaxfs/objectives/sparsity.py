"""Sparsity penalties besides `L21`. Each also takes `nonnegative=True`."""

from typing import Any, ClassVar

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Scalar

from jaxfs.objectives.operators import by_row, row_norms
from jaxfs.objectives.penalties import Block, Reweightable, Step, shrink_rows


class L1(Reweightable):
    """‖W‖₁, the sum of the magnitudes. It zeroes single entries."""

    entrywise: ClassVar[bool] = True

    def value(self, W: Block) -> Scalar:
        return abs(W).sum()

    def shrink(self, V: Block, step: Step) -> Block:
        return _shrink_entries(V, step)

    def stiffness(self, sizes: Block) -> Block:
        return 1 / sizes

    def dual_norms(self, gradient: Block) -> Float[Array, " d"]:
        return abs(gradient).reshape(len(gradient), -1).max(axis=1)


class SparseGroup(Reweightable):
    """ρ‖W‖₁ + (1 − ρ)‖W‖₂,₁, with ρ = `l1_ratio`. It zeroes rows, and entries within the rest."""

    entrywise: ClassVar[bool] = True
    options: ClassVar[dict[str, Any]] = {"l1_ratio": 0.5}
    ranges: ClassVar[dict[str, tuple[float, float]]] = {"l1_ratio": (0, 1)}

    def value(self, W: Block) -> Scalar:
        ratio = self.hyperparameters["l1_ratio"]
        return ratio * abs(W).sum() + (1 - ratio) * row_norms(W).sum()

    def shrink(self, V: Block, step: Step) -> Block:
        ratio = self.hyperparameters["l1_ratio"]
        return shrink_rows(_shrink_entries(V, ratio * step), (1 - ratio) * step)

    def stiffness(self, sizes: Block) -> Block:
        ratio = self.hyperparameters["l1_ratio"]
        return ratio / sizes + (1 - ratio) / by_row(row_norms(sizes), sizes)

    def dual_norms(self, gradient: Block) -> Float[Array, " d"]:
        """By bisection: the least step at which `shrink` zeroes each row."""

        def halve(_: int, bracket: tuple[Array, Array]) -> tuple[Array, Array]:
            low, high = bracket
            middle = (low + high) / 2
            enters = row_norms(self.shrink(gradient, by_row(middle, gradient))) > 0
            return jnp.where(enters, middle, low), jnp.where(enters, high, middle)

        norms = row_norms(gradient)
        return lax.fori_loop(0, 56, halve, (jnp.zeros_like(norms), norms))[1]


class RowElasticNet(Reweightable):
    """ρ‖W‖₂,₁ + (1 − ρ)‖W‖²/2, with ρ = `l1_ratio`. It keeps correlated features together."""

    options: ClassVar[dict[str, Any]] = {"l1_ratio": 0.5}
    ranges: ClassVar[dict[str, tuple[float, float]]] = {"l1_ratio": (0, 1)}

    def value(self, W: Block) -> Scalar:
        ratio = self.hyperparameters["l1_ratio"]
        return ratio * row_norms(W).sum() + (1 - ratio) * (W * W).sum() / 2

    def shrink(self, V: Block, step: Step) -> Block:
        ratio = self.hyperparameters["l1_ratio"]
        return shrink_rows(V, ratio * step) / (1 + (1 - ratio) * step)

    def stiffness(self, sizes: Block) -> Block:
        ratio = self.hyperparameters["l1_ratio"]
        return ratio / by_row(row_norms(sizes), sizes) + 1 - ratio

    def dual_norms(self, gradient: Block) -> Float[Array, " d"]:
        ratio = self.hyperparameters["l1_ratio"]
        return row_norms(gradient) / jnp.where(ratio > 0, ratio, 1)


class L2Half(Reweightable):
    """Σ √‖wᵢ‖, the ℓ2,½ penalty. It shrinks the kept rows less than ℓ2,1, and is not convex."""

    convex: ClassVar[bool] = False
    traps_zero: ClassVar[bool] = True

    def value(self, W: Block) -> Scalar:
        return jnp.sqrt(row_norms(W)).sum()

    def shrink(self, V: Block, step: Step) -> Block:
        """Half thresholding: √‖w‖ is the largest root of a cubic, unless zero is better."""
        norms = by_row(row_norms(V), V)
        kept = norms > 1.5 * step ** (2 / 3)
        cosine = step / 4 * (3 / jnp.where(kept, norms, 1)) ** 1.5
        angle = jnp.arccos(jnp.where(kept, cosine, 0))
        return jnp.where(kept, V * 2 / 3 * (1 + jnp.cos(2 / 3 * (jnp.pi - angle))), 0)

    def stiffness(self, sizes: Block) -> Block:
        return by_row(row_norms(sizes), sizes) ** -1.5 / 2


def _shrink_entries(V: Block, by: Step) -> Block:
    return V - jnp.clip(V, -by, by)
