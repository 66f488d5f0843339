"""MIFS: Jian, Li, Shu and Liu (2016). It is unrelated to Battiti's method of that name."""

from typing import Any, Literal

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray, Scalar

from jaxfs.baselines.sparse.base import SparseSelector, Targets, Weights, reweighted_regression
from jaxfs.inputs.operators import as_features
from jaxfs.inputs.parameters import check_count, check_number
from jaxfs.kernels.draws import uniform
from jaxfs.objectives.data import Data
from jaxfs.objectives.features import Scale
from jaxfs.objectives.forms import Quadratic
from jaxfs.objectives.graphs import knn_graph
from jaxfs.objectives.objective import Objective
from jaxfs.objectives.operators import Diagonal
from jaxfs.objectives.parts import Term
from jaxfs.objectives.penalties import L21
from jaxfs.objectives.problem import Blocks, Problem
from jaxfs.selectors.task import Task
from jaxfs.solvers.base import Solver
from jaxfs.solvers.bound import reweighted_majoriser
from jaxfs.solvers.linear.sylvester import solve_sylvester
from jaxfs.solvers.rules import Update

Basis = Float[Array, "c q"]


class MIFS(SparseSelector):
    """Multi-label informed selection: regression on latent labels V, from which B rebuilds Y.

    It lowers ‖XW − V‖² + α‖Y − VB‖² + β·tr(VᵀLV) + γ‖W‖₂,₁ over W, V and B in turn, from a random
    start. Shrinking W and V while B grows always lowers that, so there is no minimiser, and the
    stopping rule is part of the method.

    Args:
        alpha: The weight of the labels' reconstruction.
        beta: The weight of the heat-kernel graph over rows.
        gamma: The weight of the sparsity penalty.
        n_features_to_select: A count or a fraction. The default is 20%.
        n_components: The number of latent labels. The default is 30% of the labels.
        n_neighbors: The neighbours of each row in the graph.
        sigma: The heat kernel's width; "auto" takes it from the graph's edge lengths.
        scale: How X is scaled. Y is centred whenever X is. Unless this is None, the graph is built
            on columns scaled to [0, 1].
        tol: The relative change in the objective at which to stop.
        max_iter: The most iterations to run.
        random_state: The seed of the start.
    """

    def __init__(
        self,
        alpha: float = 1.0,
        beta: float = 0.1,
        gamma: float = 1.0,
        *,
        n_features_to_select: float | None = None,
        n_components: int | None = None,
        n_neighbors: int = 5,
        sigma: float | Literal["auto"] = 1.0,
        scale: Scale = "standard",
        tol: float = 1e-3,
        max_iter: int = 500,
        random_state: int = 0,
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.gamma = gamma
        self.n_features_to_select = n_features_to_select
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.sigma = sigma
        self.scale = scale
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    positive = ("alpha", "gamma")

    def _check_parameters(self) -> None:
        check_count("n_neighbors", self.n_neighbors)
        if self.n_components is not None:
            check_count("n_components", self.n_components)
        if self.sigma != "auto":
            check_number("sigma, unless 'auto',", self.sigma, 1e-100)
        super()._check_parameters()

    def _data(self, task: Task) -> Data:
        check_count("n_components", self.n_components or 1, high=task.Y.shape[1])
        mean = task.Y.mean(axis=0) if self.scale in ("standard", "centre") else 0
        return Data(as_features(task.matrix), task.Y - mean, self.scale)

    def _objective(self) -> Objective:
        scale = self.scale and "minmax"
        return Objective(
            loss=_loss,
            labels=Term(_labels, alpha=self.alpha),
            rows=Term(_rows, beta=self.beta, p=self.n_neighbors, sigma=self.sigma, scale=scale),
            sparsity=L21(gamma=self.gamma),
            start=Term(_start, c=self.n_components),
        )

    def _solver(self, problem: Problem) -> Solver:
        rules = (_update_W, _update_V, _update_B)
        return Update(rules, majoriser=reweighted_majoriser, tol=0.0, **self._stopping())

    def _expects_to_converge(self) -> bool:
        return False


def _loss(W: Weights, V: Targets, data: Data) -> Scalar:
    return ((data.X @ W - V) ** 2).sum()


def _labels(V: Targets, B: Basis, data: Data) -> Scalar:
    return ((data.Y - V @ B) ** 2).sum()


def _rows(data: Data, *, p: int, sigma: float, scale: Scale) -> Quadratic:
    return Quadratic(knn_graph(data.given.scaled(scale), p, "heat", sigma).laplacian, block="V")


def _start(data: Data, key: PRNGKeyArray, *, c: int | None) -> Blocks:
    (n, d), q = data.X.shape, data.Y.shape[1]
    draws = jax.device_get(uniform(key, (d + n + q, c or max(1, round(0.3 * q))), data.dtype))
    return {"W": draws[:d], "V": draws[d:-q], "B": draws[-q:].T}


def _update_W(W: Weights, V: Targets, data: Data, gamma: Scalar) -> Blocks:
    return {"W": reweighted_regression(W, V, data, gamma)}


def _update_V(
    W: Weights, V: Targets, B: Basis, data: Data, terms: Any, alpha: Scalar, beta: Scalar
) -> Blocks:
    """(I + βL)V + αVBBᵀ = XW + αYBᵀ."""
    L = terms["rows"].left if "rows" in terms else Diagonal(jnp.zeros_like(V[:, 0]))
    N, C = alpha * B @ B.T, data.X @ W + alpha * data.Y @ B.T
    return {"V": solve_sylvester(lambda F: F + beta * (L @ F), 1 + beta * L.diagonal(), N, C, V)}


def _update_B(V: Targets, data: Data) -> Blocks:
    return {"B": jnp.linalg.lstsq(V, data.Y)[0]}
