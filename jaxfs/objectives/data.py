"""What an objective is prepared from."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from jaxfs.kernels.devices import to_device
from jaxfs.objectives.features import DenseFeatures, Features, Gram, Scale
from jaxfs.objectives.module import Module


class Data(Module):
    """The features and the target, as terms see them.

    Attributes:
        X: The scaled features. `X @ W` and `X.T @ R` always work; `X.dense()` is an array.
        Y: The target, one column for each label, or None.
        gram: XᵀX, formed unless X is wide or sparse. `gram.dense()` is an array.
        given: The features before scaling.
        training_Y: What a loss takes statistics such as the labels' means from. It is Y, except
            on validation rows, where it is still the training rows' target.
    """

    X: Features
    Y: Any
    gram: Gram
    given: Features
    training_Y: Any

    def __init__(
        self,
        X: Float[ArrayLike, "n d"] | Features,
        Y: Float[ArrayLike, "n q"] | None = None,
        scale: Scale = None,
    ) -> None:
        self.given = X if isinstance(X, Features) else DenseFeatures(_floats(X))
        self.X = self.given.scaled(scale)
        self.Y = None if Y is None else _floats(Y, self.dtype)
        self.training_Y = self.Y
        self.gram = self.X.gram()
        if self.Y is not None and (self.Y.ndim != 2 or len(self.Y) != self.X.shape[0]):
            raise ValueError(
                f"Y must be a matrix with one row for each of the {self.X.shape[0]} rows of X, "
                f"but has shape {self.Y.shape}."
            )

    @property
    def dtype(self) -> Any:
        """The floating-point type of X, which everything else follows."""
        return jax.tree.leaves(self.X)[-1].dtype


def _floats(array: Any, dtype: Any = None) -> Array:
    array = array if isinstance(array, jax.Array) else to_device(np.asarray(array))
    dtype = dtype or jnp.result_type(array, 0.0)
    return array if array.dtype == dtype else array.astype(dtype)
