"""Ready-made terms: losses, and graph terms over rows, labels and features."""

from typing import Literal

import jax
from jaxtyping import Array, Float, Scalar

from jaxfs.kernels.namespaces import transposed
from jaxfs.objectives.data import Data
from jaxfs.objectives.features import Features, Scale
from jaxfs.objectives.forms import Quadratic
from jaxfs.objectives.graphs import EdgeWeights, knn_graph


def squared_loss(data: Data, *, centre_labels: bool = False) -> Quadratic:
    """‖XW − Y‖²."""
    centre = data.training_Y if centre_labels else None
    return Quadratic(data.gram, None, *_moments(data.X, data.Y, centre))


@jax.jit
def _moments(
    X: Features, Y: Float[Array, "n q"], centre: Float[Array, "m q"] | None
) -> tuple[Float[Array, "d q"], Scalar]:
    Y = Y if centre is None else Y - centre.mean(axis=0)
    return X.T @ Y, (Y * Y).sum()


def row_graph(
    data: Data,
    *,
    n_neighbors: int = 5,
    edge_weights: EdgeWeights = "heat",
    sigma: float | Literal["auto"] = "auto",
    graph_scale: Scale = "minmax",
) -> Quadratic:
    """tr(WᵀXᵀL XW), with L over the rows of X: similar rows get similar predictions."""
    graph = knn_graph(data.given.scaled(graph_scale), n_neighbors, edge_weights, sigma)
    return Quadratic(data.X.gram(graph.laplacian))


def label_graph(
    data: Data,
    *,
    n_neighbors: int = 5,
    edge_weights: EdgeWeights = "heat",
    sigma: float | Literal["auto"] = "auto",
) -> Quadratic:
    """tr(XW L WᵀXᵀ), with L over the columns of Y: similar labels get similar predictions."""
    graph = knn_graph(transposed(data.Y), n_neighbors, edge_weights, sigma)
    return Quadratic(data.gram, graph.laplacian)


def feature_graph(
    data: Data,
    *,
    n_neighbors: int = 5,
    edge_weights: EdgeWeights = "heat",
    sigma: float | Literal["auto"] = "auto",
) -> Quadratic:
    """tr(WᵀL W), with L over the columns of X: similar features get similar weights."""
    return Quadratic(
        knn_graph(transposed(data.X.dense()), n_neighbors, edge_weights, sigma).laplacian
    )
