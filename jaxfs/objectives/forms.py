"""Terms whose structure a solver can use: quadratic forms and sums of row norms."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Scalar

from jaxfs.objectives.module import Module
from jaxfs.objectives.operators import Symmetric, apply, by_row, row_norms


class Quadratic(Module):
    """tr(Wᵀ·left·W·right) − 2·tr(Wᵀ·linear) + constant.

    Its value and gradient together cost one product.

    Attributes:
        left: A symmetric matrix or operator; None is the identity. So is `right`.
        block: The name of the variable.
        convex: Whether `left` and `right` are positive semi-definite.
    """

    left: Symmetric | None = None
    right: Symmetric | None = None
    linear: Float[ArrayLike, "d ..."] = 0
    constant: Float[ArrayLike, ""] = 0.0
    block: str = eqx.field(static=True, default="W", kw_only=True)
    convex: bool = eqx.field(static=True, default=True, kw_only=True)

    def __call__(self, W: Float[Array, "d ..."]) -> Scalar:
        value = _symmetric_form(W, (self.left, self.right)) + self.constant
        is_absent = isinstance(self.linear, int) and self.linear == 0  # XLA would multiply by it
        return value if is_absent else value - 2 * (W * self.linear).sum()

    def product(self, W: Float[Array, "d ..."]) -> Float[Array, "d ..."]:
        """left·W·right."""
        return apply(self.left, W, self.right)

    def curvature(self, W: Float[Array, "d ..."]) -> Float[Array, "d ..."]:
        """The magnitude of the Hessian's diagonal, averaged along each row of W."""
        rows = jnp.ones(len(W), W.dtype) if self.left is None else self.left.diagonal()
        columns = 1 if self.right is None else self.right.diagonal().mean()
        return by_row(2 * abs(rows * columns), W)

    def __abs__(self) -> Quadratic:
        """The form Ā that bounds this one's entries, so that (Ā ± A)/2 are its two parts."""
        left, right = (None if side is None else abs(side) for side in (self.left, self.right))
        return Quadratic(left, right, block=self.block, convex=False)


@eqx.filter_custom_jvp
def _symmetric_form(W: Array, sides: tuple[Any, Any]) -> Scalar:
    return (W * apply(sides[0], W, sides[1])).sum()


@_symmetric_form.def_jvp
def _symmetric_form_jvp(primals: tuple[Any, Any], tangents: tuple[Any, Any]) -> tuple[Array, Array]:
    """Autodiff cannot know that the form is symmetric, and would multiply by it twice."""
    (W, sides), (dW, dsides) = primals, tangents
    image = apply(sides[0], W, sides[1])
    tangent = jnp.zeros((), image.dtype) if dW is None else (dW * (2 * image)).sum()
    if any(map(eqx.is_array, jax.tree.leaves(dsides))):
        dimage = eqx.filter_jvp(lambda sides: apply(sides[0], W, sides[1]), (sides,), (dsides,))[1]
        tangent += (W * dimage).sum()
    return (W * image).sum(), tangent


class RowNorms(Module):
    """‖R‖₂,₁, the sum of the norms of the rows of R = residual(blocks, data).

    A norm r below `floor` counts as (r²/floor + floor)/2. That gives the term a gradient, and is
    the function that reweighted least squares with that floor descends.

    Attributes:
        residual: An affine function of the blocks, with arguments named as a term's are.
    """

    residual: Callable[..., Float[Array, "n q"]] = eqx.field(static=True)
    floor: float = eqx.field(static=True, default=1e-8)

    def total(self, R: Float[Array, "n q"]) -> Scalar:
        """The value, given the residual."""
        norms = row_norms(R, self.floor)
        return ((R * R).sum(axis=1) / norms + norms).sum() / 2

    def weights(self, R: Float[Array, "n q"]) -> Float[Array, " n"]:
        """The h for which Σ hᵢ‖rᵢ‖², plus a constant, touches the term at R and bounds it."""
        return 1 / (2 * row_norms(R, self.floor))
