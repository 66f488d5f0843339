"""UMLFS as a scikit-learn selector."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from jaxfs.inputs.limits import Limits, require_memory
from jaxfs.inputs.parameters import check_choice, check_count, check_number
from jaxfs.inputs.similarities import check_similarity
from jaxfs.objectives.features import Scale
from jaxfs.objectives.objective import Objective
from jaxfs.objectives.problem import Problem
from jaxfs.objectives.similarities import is_formed
from jaxfs.objectives.umlfs import umlfs_objective
from jaxfs.selectors.base import Setting
from jaxfs.selectors.optimising import OptimisingSelector
from jaxfs.selectors.task import Ranking, Task
from jaxfs.solvers.base import Solver
from jaxfs.solvers.driver import Solution
from jaxfs.solvers.umlfs import umlfs_update

_PAPER_WEIGHTS = [1e-3, 1e-2, 0.1, 1.0, 10.0, 100.0, 1000.0]


class UMLFS(OptimisingSelector):
    """The published unsupervised baseline. To select features, prefer `OrthogonalUMLFS`.

    It descends ‖XW − F‖₂,₁ + α·tr(WᵀLW) + β·tr(FᵀΛF) from W = 1, and scores each feature by its
    row norm in W. The minimum is W = F = 0, and the iteration locks before it gets there: the
    status is "stalled" or "max_iter", never "converged".

    Args:
        alpha: The weight of the term over features.
        beta: The weight of the term over rows.
        n_pseudo_labels: The number of columns of W and F.
        max_iter: The most iterations to run.
        tol: The relative change in the objective to stop at.
        n_features_to_select: A count or a fraction. The default is 20%.
        laplacian: Whether L and Λ are the similarities' Laplacians, rather than the similarities.
        feature_similarity: In place of the squared correlations between features: a d×d matrix, or
            a function that returns the similarities between the rows of an array, here Xᵀ.
        row_similarity: The same between rows: an n×n matrix, or a function of X.
        scale: How X is scaled. The paper leaves it as given.
    """

    target = "none"
    limits = Limits(rows=2_000_000, features=50_000)

    def __init__(
        self,
        alpha: float = 1.0,
        beta: float = 1.0,
        n_pseudo_labels: int = 5,
        max_iter: int = 50,
        tol: float = 1e-3,
        *,
        n_features_to_select: float | None = None,
        laplacian: bool = False,
        feature_similarity: Any = None,
        row_similarity: Any = None,
        scale: Scale = None,
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.n_pseudo_labels = n_pseudo_labels
        self.max_iter = max_iter
        self.tol = tol
        self.n_features_to_select = n_features_to_select
        self.laplacian = laplacian
        self.feature_similarity = feature_similarity
        self.row_similarity = row_similarity
        self.scale = scale

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """The published method, which the defaults already are, with any parameter changed."""
        return cls(**changes)

    def default_grid(self) -> dict[str, list[Any]]:
        """The paper's 49 points."""
        return {"alpha": list(_PAPER_WEIGHTS), "beta": list(_PAPER_WEIGHTS)}

    def _check_parameters(self) -> None:
        check_count("n_pseudo_labels", self.n_pseudo_labels)
        check_count("max_iter", self.max_iter, high=10**9)
        check_number("tol", self.tol)
        check_choice("laplacian", self.laplacian, (True, False))
        super()._check_parameters()

    def _objective(self) -> Objective:
        names = ("alpha", "beta", "n_pseudo_labels", "feature_similarity", "row_similarity")
        given = {name: getattr(self, name) for name in names}
        return umlfs_objective(laplacian=bool(self.laplacian), **given)

    def _solver(self, problem: Problem) -> Solver:
        return umlfs_update(float(self.tol), int(self.max_iter))

    def _expects_to_converge(self) -> bool:
        return False

    def _problem(self, task: Task, settings: Sequence[Setting]) -> tuple[Problem, list[Setting]]:
        n, d = task.matrix.shape
        cells = 7 * d * d + 6 * n * d + (4 * n * n if is_formed(n, d) else 0)
        require_memory(8 * cells, f"UMLFS on {n:,} rows and {d:,} features")
        resolved = self._with(self._similarities(task))
        return OptimisingSelector._problem(resolved, replace(task, matrix=task.X), settings)

    def _similarities(self, task: Task) -> Setting:
        """Those that the user gave, as checked arrays over the task's rows and columns."""
        found = {}
        for name, points, of in [("row", task.X, "rows"), ("feature", task.X.T, "columns")]:
            name, size, chosen = f"{name}_similarity", len(points), np.arange(len(points))
            if (matrix := getattr(self, name)) is None:
                continue
            if callable(matrix):
                matrix = matrix(points)
            elif of == "columns":
                size, chosen = task.n_features, task.sources
            matrix = check_similarity(name, matrix, size, of, as_graph=bool(self.laplacian))
            found[name] = matrix[np.ix_(chosen, chosen)]
        return found

    def _rank_all(self, task: Task, settings: Sequence[Setting]) -> Iterator[tuple[int, Ranking]]:
        # Settings with a like β take a like number of inner steps, so they batch well.
        # At α = 0 the W system has another null space, so those are prepared apart.
        by_beta = sorted(range(len(settings)), key=lambda i: settings[i].get("beta", 0))
        for is_zero in (True, False):
            places = [i for i in by_beta if (settings[i].get("alpha", self.alpha) == 0) == is_zero]
            if not places:
                continue
            rankings = super()._rank_all(task, [settings[i] for i in places])
            yield from ((places[index], ranking) for index, ranking in rankings)

    def _ranking(self, problem: Problem, solution: Solution) -> Ranking:
        m = self.n_pseudo_labels
        return replace(
            super()._ranking(problem, solution),
            per_column={"coef_": np.repeat(np.asarray(solution["W"]).T / m**0.5, m, axis=0)},
            symmetric=self.feature_similarity is None or callable(self.feature_similarity),
        )
