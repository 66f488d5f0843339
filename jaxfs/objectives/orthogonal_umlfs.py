"""The well-posed repair of UMLFS: orthonormal pseudo-labels cannot shrink to zero.

min ‖XW − F‖₂,₁ + α′·tr(WᵀLW) + β′·tr(FᵀL_X F) + γ′·‖W‖₂,₁   subject to FᵀF = I, Fᵀ1 = 0

A typical row of F has the length ρ = √(m/n). With α′ = α·n/ρ and β′ = β/ρ, and with γ′ a fraction γ
of the value that keeps W at zero, the terms keep their balance on a table of any size.
"""

from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Float

from jaxfs.objectives.constraints import Orthogonal
from jaxfs.objectives.data import Data
from jaxfs.objectives.features import Scale
from jaxfs.objectives.forms import Quadratic, RowNorms
from jaxfs.objectives.graphs import Adjacency, Graph, knn_graph
from jaxfs.objectives.objective import Objective
from jaxfs.objectives.operators import Diagonal
from jaxfs.objectives.parts import Term
from jaxfs.objectives.penalties import L21
from jaxfs.objectives.problem import Blocks
from jaxfs.objectives.similarities import squared_correlations
from jaxfs.objectives.spectral import spectral_embedding
from jaxfs.objectives.umlfs import misfit

_FLOOR = 0.1  # of ρ. Shorter residuals count quadratically, so the loss has a gradient everywhere


def orthogonal_umlfs_objective(**hyperparameters: Any) -> Objective:
    """The objective, with parts `loss`, `features`, `rows`, `sparsity` and `orthogonal`."""
    objective = Objective(
        loss=_loss,
        features=Term(_similar_features, alpha=0.0),
        rows=Term(_smooth_labels, beta=10.0),
        sparsity=L21(gamma=0.1, relative=True),
        orthogonal=Orthogonal(block="F", centred=True),
        start=_spectral_start,
    )
    return objective.at(**hyperparameters)


def _size(data: Data, asked: int | None) -> tuple[int, float]:
    """m and ρ. With nearly as many pseudo-labels as features, noise would get one of its own."""
    n, d = data.X.shape
    m = max(1, min(10, d // 5, n // 5)) if asked is None else asked
    if m >= n:
        raise ValueError(f"n_pseudo_labels can be at most {n - 1}, as X has {n} rows, not {m}.")
    return m, (m / n) ** 0.5


def _loss(data: Data, *, n_pseudo_labels: int | None = None) -> RowNorms:
    return RowNorms(misfit, _FLOOR * _size(data, n_pseudo_labels)[1])


def _similar_features(data: Data, *, n_pseudo_labels: int | None = None) -> Quadratic:
    m, rho = _size(data, n_pseudo_labels)
    unit = Diagonal(np.full(m, data.X.shape[0] / rho, data.dtype))  # type: ignore[arg-type]
    return Quadratic(squared_correlations(data.X.dense().T), unit)


def _smooth_labels(
    data: Data,
    *,
    n_pseudo_labels: int | None = None,
    n_neighbors: int = 10,
    graph_scale: Scale = "minmax",
) -> Quadratic:
    graph = knn_graph(data.given.scaled(graph_scale), n_neighbors)
    return Quadratic(_normalised(graph, 1 / _size(data, n_pseudo_labels)[1]), block="F")


@jax.jit
def _normalised(graph: Graph, unit: Float[Array, ""]) -> Adjacency:
    """unit·L_X, with a full diagonal, so that a far outlier gets no pseudo-label for free."""
    L = graph.normalised_laplacian
    return Adjacency.of(0 * L.centre + unit, L.neighbours, unit * L.edges)


def _spectral_start(
    data: Data,
    terms: dict[str, Any],
    *,
    n_pseudo_labels: int | None = None,
    n_neighbors: int = 10,
    graph_scale: Scale = "minmax",
) -> Blocks:
    """W = 0, and the F that minimises the graph term."""
    m, rho = _size(data, n_pseudo_labels)
    rows: Any = terms.get("rows") or _smooth_labels(
        data, n_pseudo_labels=m, n_neighbors=n_neighbors, graph_scale=graph_scale
    )
    W: Any = np.zeros((data.X.shape[1], m))
    return {"W": W, "F": spectral_embedding(rows.left, m, bound=2 / rho)}
