"""RMLFS as a scikit-learn selector."""

from typing import Any, Literal, Self

import numpy as np

from jaxfs.inputs.parameters import check_choice, check_count, check_number
from jaxfs.objectives.data import Data
from jaxfs.objectives.features import SCALES, Scale
from jaxfs.objectives.graphs import EDGE_WEIGHTS, EdgeWeights
from jaxfs.objectives.objective import Objective
from jaxfs.objectives.problem import Problem
from jaxfs.objectives.rmlfs import rmlfs_objective
from jaxfs.selectors.optimising import OptimisingSelector
from jaxfs.solvers.base import Solver
from jaxfs.solvers.multiplicative import Multiplicative
from jaxfs.solvers.rmlfs import printed_update
from jaxfs.solvers.working_set import proximal_solver

PAPER_WEIGHTS = [0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0]


class RMLFS(OptimisingSelector):
    """Multi-label selection by sparse regression with a graph over rows and one over labels.

    It minimises ‖XW − Y‖² + α·tr(WᵀXᵀL_X XW) + β·tr(XW L_Y WᵀXᵀ) + γ·‖W‖₂,₁ and scores each
    feature by its row norm in W. Zero rows are ordered by how near each is to entering.

    Args:
        alpha: The weight of the graph over rows.
        beta: The weight of the graph over labels.
        gamma: The weight of the sparsity penalty.
        n_features_to_select: A count or a fraction. The default is 20%.
        relative_gamma: Whether γ is a fraction of the smallest value that makes W zero.
        nonnegative: Whether to require W ≥ 0.
        scale: How X is scaled. Y is centred whenever X is.
        graph_scale: How X is scaled for the graph over rows.
        n_neighbors: The neighbours of each node in both graphs.
        edge_weights: "heat", "cosine" or "binary".
        sigma: The heat kernel's width; "auto" takes it from each graph's edge lengths.
        solver: "proximal" is accelerated proximal gradient. "multiplicative" is the paper's update
            on non-negative data, and one that still descends on signed data. "printed" is the
            paper's update on any data. The last two need `nonnegative=True`.
        tol: For "proximal", the optimality residual to stop at (1e-6). For the others, the
            relative change in the objective (the paper's 1e-3).
        max_iter: The most iterations to run.
        random_state: The seed of a multiplicative solver's start.
    """

    def __init__(
        self,
        alpha: float = 0.1,
        beta: float = 0.1,
        gamma: float = 0.1,
        *,
        n_features_to_select: float | None = None,
        relative_gamma: bool = True,
        nonnegative: bool = False,
        scale: Scale = "standard",
        graph_scale: Scale = "minmax",
        n_neighbors: int = 5,
        edge_weights: EdgeWeights = "heat",
        sigma: float | Literal["auto"] = "auto",
        solver: Literal["proximal", "multiplicative", "printed"] = "proximal",
        tol: float | None = None,
        max_iter: int = 20_000,
        random_state: int = 0,
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.gamma = gamma
        self.n_features_to_select = n_features_to_select
        self.relative_gamma = relative_gamma
        self.nonnegative = nonnegative
        self.scale = scale
        self.graph_scale = graph_scale
        self.n_neighbors = n_neighbors
        self.edge_weights = edge_weights
        self.sigma = sigma
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """The published model and solver, with any parameter changed."""
        weights = {"alpha": 0.5, "beta": 0.5, "gamma": 0.5, "relative_gamma": False}
        model = {"nonnegative": True, "scale": None, "graph_scale": None, "sigma": 1.0}
        settings: dict[str, Any] = {**weights, **model, "solver": "multiplicative", **changes}
        return cls(**settings)

    def default_grid(self) -> dict[str, list[Any]]:
        """The paper's 343 points. A relative γ runs from 0.01 to 0.5 instead, in equal ratios."""
        relative = np.geomspace(0.01, 0.5, 7).round(3).tolist()
        gamma = relative if self.relative_gamma else PAPER_WEIGHTS
        return {"alpha": list(PAPER_WEIGHTS), "beta": list(PAPER_WEIGHTS), "gamma": list(gamma)}

    def _check_parameters(self) -> None:
        check_choice("solver", self.solver, ("proximal", "multiplicative", "printed"))
        check_choice("edge_weights", self.edge_weights, EDGE_WEIGHTS)
        for name in ("relative_gamma", "nonnegative"):
            check_choice(name, getattr(self, name), (True, False))
        check_choice("graph_scale", self.graph_scale, SCALES)
        check_count("n_neighbors", self.n_neighbors)
        if self.sigma != "auto":
            check_number("sigma, unless 'auto',", self.sigma, 1e-100)
        if self.tol is not None:
            check_number("tol", self.tol)
        check_count("max_iter", self.max_iter, high=10**9)
        super()._check_parameters()

    def _objective(self) -> Objective:
        names = ("alpha", "beta", "gamma", "n_neighbors", "edge_weights", "sigma", "graph_scale")
        return rmlfs_objective(
            nonnegative=bool(self.nonnegative),
            relative=bool(self.relative_gamma),
            centre_labels=self.scale in ("standard", "centre"),
            **{name: getattr(self, name) for name in names},
        )

    def _solver(self, problem: Problem) -> Solver:
        max_iter = int(self.max_iter)
        if self.solver == "proximal":
            tol = 1e-6 if self.tol is None else float(self.tol)
            return proximal_solver(problem, tol=tol, max_iter=max_iter)
        stall = 1e-3 if self.tol is None else float(self.tol)
        if self.solver == "printed" or _is_nonnegative(problem.data):
            return printed_update(stall=stall, max_iter=max_iter)
        return Multiplicative(stall=stall, max_iter=max_iter)


def _is_nonnegative(data: Data) -> bool:
    return bool(data.X.is_nonnegative() and np.asarray(data.Y).min() >= 0)
