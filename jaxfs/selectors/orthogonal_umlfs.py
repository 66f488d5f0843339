"""OrthogonalUMLFS as a scikit-learn selector."""

from typing import Any

from jaxfs.inputs.parameters import check_choice, check_count, check_number
from jaxfs.objectives.features import SCALES, Scale
from jaxfs.objectives.objective import Objective
from jaxfs.objectives.orthogonal_umlfs import orthogonal_umlfs_objective
from jaxfs.objectives.problem import Problem
from jaxfs.selectors.optimising import OptimisingSelector
from jaxfs.solvers.base import Solver
from jaxfs.solvers.proximal import ProximalGradient


class OrthogonalUMLFS(OptimisingSelector):
    """Selection without labels: the features that predict the structure of the rows' graph.

    It minimises ‖XW − F‖₂,₁ + α·tr(WᵀLW) + β·tr(FᵀL_X F) + γ·‖W‖₂,₁ over W and pseudo-labels F with
    FᵀF = I and Fᵀ1 = 0, and scores each feature by its row norm in W. Zero rows are ordered by how
    near each is to entering. The weights are relative, so they mean the same on any table.

    Args:
        alpha: The weight of L, the squared correlations between features.
        beta: The weight of L_X, the normalised Laplacian of the rows' neighbour graph. Without
            it the loss draws F onto a few rows.
        gamma: The sparsity weight, as a fraction of the value that keeps W at zero.
        n_pseudo_labels: The columns of F. The default is 10, or a fifth of the number of rows or
            of features if that is less.
        n_features_to_select: A count or a fraction. The default is 20%.
        n_neighbors: The neighbours of each row in the graph.
        scale: "standard", or "centre" to keep each column's unit.
        graph_scale: How X is scaled for the graph.
        tol: The optimality residual to stop at.
        max_iter: The most iterations to run.
    """

    target = "none"

    def __init__(
        self,
        alpha: float = 0.0,
        beta: float = 10.0,
        gamma: float = 0.1,
        n_pseudo_labels: int | None = None,
        *,
        n_features_to_select: float | None = None,
        n_neighbors: int = 10,
        scale: Scale = "standard",
        graph_scale: Scale = "minmax",
        tol: float = 1e-4,
        max_iter: int = 20_000,
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.gamma = gamma
        self.n_pseudo_labels = n_pseudo_labels
        self.n_features_to_select = n_features_to_select
        self.n_neighbors = n_neighbors
        self.scale = scale
        self.graph_scale = graph_scale
        self.tol = tol
        self.max_iter = max_iter

    def default_grid(self) -> dict[str, list[Any]]:
        """Three values of each weight, around its default."""
        return {"alpha": [0.0, 0.1, 1.0], "beta": [3.0, 10.0, 30.0], "gamma": [0.03, 0.1, 0.3]}

    def _check_parameters(self) -> None:
        if self.n_pseudo_labels is not None:
            check_count("n_pseudo_labels", self.n_pseudo_labels)
        check_count("n_neighbors", self.n_neighbors)
        check_choice("scale", self.scale, ("standard", "centre"))
        check_choice("graph_scale", self.graph_scale, SCALES)
        check_number("tol", self.tol)
        check_count("max_iter", self.max_iter, high=10**9)
        super()._check_parameters()

    def _objective(self) -> Objective:
        names = ("alpha", "beta", "gamma", "n_pseudo_labels", "n_neighbors", "graph_scale")
        return orthogonal_umlfs_objective(**{name: getattr(self, name) for name in names})

    def _solver(self, problem: Problem) -> Solver:
        return ProximalGradient(tol=float(self.tol), max_iter=int(self.max_iter))
