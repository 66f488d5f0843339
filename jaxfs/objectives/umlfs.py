"""UMLFS: Ma, Zhang, Zhang and Zhu, "Unsupervised multi-label feature selection based on manifold
learning and L2,1 norm".

B(W, F) = ‖XW − F‖₂,₁ + α·tr(WᵀLW) + β·tr(FᵀΛF)

The published start gives W equal columns, and its updates keep them equal. B has the same value
at m equal columns as at one of them times √m, so the blocks start as that one column.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from jaxfs.objectives.data import Data
from jaxfs.objectives.features import Features
from jaxfs.objectives.forms import Quadratic, RowNorms
from jaxfs.objectives.objective import Objective
from jaxfs.objectives.operators import Symmetric
from jaxfs.objectives.parts import Term
from jaxfs.objectives.problem import Blocks
from jaxfs.objectives.similarities import laplacian_of, squared_correlations

Similarity = Float[ArrayLike, "size size"] | None


def umlfs_objective(
    *,
    feature_similarity: Similarity = None,
    row_similarity: Similarity = None,
    **hyperparameters: Any,
) -> Objective:
    """The objective, with parts `loss`, `features` and `rows`, at `UMLFS`'s defaults."""
    objective = Objective(
        loss=pseudo_label_loss,
        features=Term(partial(similar_features, given=feature_similarity), alpha=1.0),
        rows=Term(partial(similar_rows, given=row_similarity), beta=1.0),
        start=_all_ones,
    )
    return objective.at(**hyperparameters)


def pseudo_label_loss(data: Data) -> RowNorms:
    """‖XW − F‖₂,₁."""
    return RowNorms(misfit)


def misfit(W: Float[Array, "d m"], F: Float[Array, "n m"], data: Data) -> Float[Array, "n m"]:
    """XW − F."""
    return data.X @ W - F


def similar_features(data: Data, *, given: Similarity = None, laplacian: bool = False) -> Quadratic:
    """tr(WᵀLW), with L the squared correlations between features, unless it is given."""
    return Quadratic(_similarity(data.X.dense().T, given, laplacian))


def similar_rows(data: Data, *, given: Similarity = None, laplacian: bool = False) -> Quadratic:
    """tr(FᵀΛF), with Λ the squared correlations between rows, unless it is given."""
    return Quadratic(_similarity(data.X.dense(), given, laplacian), block="F")


def _similarity(points: Float[Array, "n d"], given: Similarity, laplacian: bool) -> Symmetric:
    matrix = squared_correlations(points) if given is None else jnp.asarray(given, points.dtype)
    return laplacian_of(matrix) if laplacian else matrix


def _all_ones(data: Data, *, n_pseudo_labels: int = 5) -> Blocks:
    return _equal_weights(data.X, jnp.asarray(n_pseudo_labels**0.5, data.dtype))


@jax.jit
def _equal_weights(X: Features, weight: Float[Array, ""]) -> Blocks:
    """The paper starts from H = I and no F. Residuals of ½ give that H, so step 1 descends."""
    W = jnp.full((X.shape[1], 1), weight)
    return {"W": W, "F": X @ W - 0.5}
