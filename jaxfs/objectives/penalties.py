"""Penalties and constraints. Each carries its own proximal operator."""

import abc
from collections.abc import Mapping
from numbers import Real
from typing import Any, ClassVar, Self

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Scalar

from jaxfs.objectives.operators import by_row, row_norms
from jaxfs.objectives.parts import Part

Block = Float[Array, "d ..."]
#: One step for the whole block, or one for each row, shaped to broadcast against it.
Step = Any


class Penalty(Part):
    """The part of an objective that need not be smooth: `L21(gamma=0.1)` is γ‖W‖₂,₁.

    A subclass gives `value` and `shrink`, and lists its `options`.

    Attributes:
        block: The variable that it acts on. Each block has at most one penalty.
        nonnegative: Whether it also requires W ≥ 0.
        relative: Whether the weight is a fraction of the smallest one that makes W zero, under
            the terms that carry no weight of their own. One grid then suits any data set.
    """

    block: str = eqx.field(static=True)
    nonnegative: bool = eqx.field(static=True)
    relative: bool = eqx.field(static=True)

    #: Numeric options and their defaults; read them from `self.hyperparameters`.
    options: ClassVar[dict[str, Any]] = {}
    #: The least and the greatest value of each option that has limits.
    ranges: ClassVar[dict[str, tuple[float, float]]] = {}
    convex: ClassVar[bool] = True
    #: Whether `shrink` accepts a different step for each row.
    rowwise: ClassVar[bool] = True
    #: Whether W = 0 is a local minimum whatever the data, so that a run must not start there.
    traps_zero: ClassVar[bool] = False

    def __init__(
        self,
        *unnamed: Any,
        block: str = "W",
        nonnegative: bool = False,
        relative: bool = False,
        **given: Any,
    ) -> None:
        if unnamed:
            raise ValueError(f"Name the weight: {type(self).__name__}(gamma={unnamed[0]!r}).")
        self.block, self.nonnegative, self.relative = block, nonnegative, relative
        self._declare(type(self).__name__, self.options, given)
        self._check_options()
        if relative and not self.convex:
            raise ValueError(
                f"{type(self).__name__} is not convex, so no weight is the smallest that makes "
                f"{block} zero. Leave out relative=True."
            )

    def at(self, values: Mapping[str, Any]) -> Self:
        changed = super().at(values)
        changed._check_options()
        return changed

    def _check_options(self) -> None:
        for name, (low, high) in self.ranges.items():
            value = self.hyperparameters[name]
            if not (
                eqx.is_array(value) or (isinstance(value, Real) and low <= float(value) <= high)
            ):
                raise ValueError(f"{name} must be a number from {low} to {high}, not {value!r}.")

    @abc.abstractmethod
    def value(self, W: Block) -> Scalar:
        """g(W), without the weight. A constraint's value is 0."""

    @abc.abstractmethod
    def shrink(self, V: Block, step: Step) -> Block:
        """The W that minimises g(W) + ‖W − V‖²/(2·step), whatever its sign."""

    def prox(self, V: Block, step: Step) -> Block:
        """`shrink`, under W ≥ 0 if that is required. The step includes the weight."""
        return self.shrink(jnp.maximum(V, 0) if self.nonnegative else V, step)

    def project(self, V: Block) -> Block:
        """The nearest W that is allowed."""
        return jnp.maximum(V, 0) if self.nonnegative else V

    def pull(self, gradient: Block) -> Float[Array, " d"]:
        """How hard a gradient draws each row away from zero."""
        return self.dual_norms(jnp.minimum(gradient, 0) if self.nonnegative else gradient)

    def dual_norms(self, gradient: Block) -> Float[Array, " d"]:
        """For each zero row, the weight below which this gradient makes it enter."""
        return row_norms(gradient)


class Reweightable(Penalty):
    """A penalty that weighted squares can bound, as `Reweighted` needs."""

    #: Whether it zeroes single entries, and not only whole rows.
    entrywise: ClassVar[bool] = False

    def sizes(self, W: Block) -> Block:
        """The magnitude of each thing that can be zero: each entry, or else each row."""
        return abs(W) if self.entrywise or self.nonnegative else by_row(row_norms(W), W)

    @abc.abstractmethod
    def stiffness(self, sizes: Block) -> Float[ArrayLike, "#d ..."]:
        """The c for which Σ c·W²/2, plus a constant, bounds g and touches it at these sizes.

        It is not read where a size is 0.
        """


class Constraint(Penalty):
    """A set that the block must lie in. A subclass gives `shrink`, the projection onto it."""

    def value(self, W: Block) -> Scalar:
        return jnp.zeros((), W.dtype)

    def project(self, V: Block) -> Block:
        return self.prox(V, 1.0)


class NonNegative(Constraint, Reweightable):
    """W ≥ 0 and nothing else."""

    def __init__(self, *, block: str = "W") -> None:
        super().__init__(block=block, nonnegative=True)

    def shrink(self, V: Block, step: Step) -> Block:
        return V

    def stiffness(self, sizes: Block) -> float:
        return 0.0


class L21(Reweightable):
    """‖W‖₂,₁, the sum of the row norms. It zeroes whole rows."""

    def value(self, W: Block) -> Scalar:
        return row_norms(W).sum()

    def shrink(self, V: Block, step: Step) -> Block:
        return shrink_rows(V, step)

    def stiffness(self, sizes: Block) -> Block:
        return 1 / by_row(row_norms(sizes), sizes)


def shrink_rows(V: Block, by: Step) -> Block:
    """Shorten each row, to no less than zero."""
    norms = by_row(row_norms(V), V)
    return V * (jnp.maximum(norms - by, 0) / jnp.where(norms > 0, norms, 1))
