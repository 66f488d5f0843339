"""MDFS: Zhang, Luo, Li, Zhou and Li (2019)."""

from typing import Any, Literal

import jax.numpy as jnp
import numpy as np
from jaxtyping import Scalar

from jaxfs.baselines.sparse.base import SparseSelector, Targets, Weights, reweighted_regression
from jaxfs.inputs.parameters import check_choice, check_count
from jaxfs.objectives.data import Data
from jaxfs.objectives.features import Scale
from jaxfs.objectives.forms import Quadratic
from jaxfs.objectives.graphs import knn_graph
from jaxfs.objectives.objective import Objective
from jaxfs.objectives.operators import as_array
from jaxfs.objectives.parts import Term
from jaxfs.objectives.penalties import L21
from jaxfs.objectives.problem import Blocks, Problem
from jaxfs.selectors.task import Task
from jaxfs.solvers.base import Solver
from jaxfs.solvers.bound import reweighted_majoriser
from jaxfs.solvers.linear.sylvester import solve_sylvester
from jaxfs.solvers.proximal import ProximalGradient
from jaxfs.solvers.rules import Update


class MDFS(SparseSelector):
    """Manifold-regularised discriminative selection: regression on smoothed labels F.

    With Y in ±1, X centred and H the centring matrix, it minimises the convex
    tr(FᵀLF) + α‖XW − HF‖² + α‖F − Y‖² + β·tr(FL₀Fᵀ) + γ‖W‖₂,₁, where L and L₀ are the Laplacians
    of 0/1 neighbour graphs over the rows and over the labels.

    Args:
        alpha: The weight of the two squared errors.
        beta: The weight of the graph over labels.
        gamma: The weight of the sparsity penalty.
        n_features_to_select: A count or a fraction. The default is 20%.
        n_neighbors: The neighbours of each node in both graphs. The default is q − 1.
        scale: How X is scaled before it is centred. Unless this is None, the graph over rows is
            built on columns scaled to [0, 1].
        solver: "alternating" is the authors' update.
        tol: The relative change in the objective at which to stop.
        max_iter: The most iterations to run.
    """

    target = "labels"
    positive = ("alpha", "gamma")

    def __init__(
        self,
        alpha: float = 1.0,
        beta: float = 1.0,
        gamma: float = 100.0,
        *,
        n_features_to_select: float | None = None,
        n_neighbors: int | None = None,
        scale: Scale = "standard",
        solver: Literal["proximal", "alternating"] = "alternating",
        tol: float = 1e-6,
        max_iter: int = 20_000,
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.gamma = gamma
        self.n_features_to_select = n_features_to_select
        self.n_neighbors = n_neighbors
        self.scale = scale
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter

    def _check_parameters(self) -> None:
        check_choice("solver", self.solver, ("proximal", "alternating"))
        if self.n_neighbors is not None:
            check_count("n_neighbors", self.n_neighbors)
        super()._check_parameters()

    def _data(self, task: Task) -> Data:
        return self._centred(task, 2 * task.Y - 1)

    def _objective(self) -> Objective:
        return Objective(
            rows=Term(_rows, p=self.n_neighbors, scale=self.scale and "minmax"),
            loss=Term(_loss, convex=True, alpha=self.alpha),
            fidelity=Term(_fidelity, alpha=self.alpha),
            labels=Term(_labels, beta=self.beta, p=self.n_neighbors),
            sparsity=L21(gamma=self.gamma),
            start=_start,
        )

    def _solver(self, problem: Problem) -> Solver:
        if self.solver == "proximal":
            return ProximalGradient(tol=float(self.tol), max_iter=int(self.max_iter))
        return Update((_update_F, _update_W), majoriser=reweighted_majoriser, **self._stopping())


def _laplacian(points: Any, data: Data, p: int | None) -> Any:
    p = p or max(data.Y.shape[1] - 1, 1)
    return knn_graph(points, p, "binary", symmetrise="mean").laplacian


def _rows(data: Data, *, p: int | None, scale: Scale) -> Quadratic:
    return Quadratic(_laplacian(data.given.scaled(scale), data, p), block="F")


def _labels(data: Data, *, p: int | None) -> Quadratic:
    return Quadratic(None, _laplacian(data.Y.T, data, p), block="F")


def _loss(W: Weights, F: Targets, data: Data) -> Scalar:
    return ((data.X @ W - F + F.mean(axis=0)) ** 2).sum()


def _fidelity(data: Data) -> Quadratic:
    return Quadratic(linear=data.Y, constant=float(data.Y.size), block="F")


def _start(data: Data) -> dict[str, Any]:
    """The minimum is the same from any start, but reweighting would keep a zero row at zero."""
    (_, d), q = data.X.shape, data.Y.shape[1]
    return {"W": np.full((d, q), 1 / d), "F": data.Y}


def _update_F(
    W: Weights, F: Targets, data: Data, terms: Any, alpha: Scalar, beta: Scalar
) -> Blocks:
    """(L + αH + αI)F + βFL₀ = α(XW + Y)."""
    L, q = terms["rows"].left, F.shape[1]
    N = beta * as_array(terms["labels"].right) if "labels" in terms else jnp.zeros((q, q), F.dtype)

    def times(F: Targets) -> Targets:
        return L @ F + alpha * (2 * F - F.mean(axis=0))

    C = alpha * (data.X @ W + data.Y)
    return {"F": solve_sylvester(times, L.diagonal() + 2 * alpha, N, C, F, tol=0.1)}


def _update_W(W: Weights, F: Targets, data: Data, alpha: Scalar, gamma: Scalar) -> Blocks:
    return {"W": reweighted_regression(W, F, data, gamma / alpha)}
