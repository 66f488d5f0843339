"""EigenFS as a scikit-learn selector."""

import copy
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Self

import jax
import numpy as np
from jaxtyping import ArrayLike, Float, Int
from sklearn.utils import Tags

from jaxfs.inputs.limits import Limits, require_memory
from jaxfs.inputs.parameters import check_choice, check_count, check_number
from jaxfs.kernels.performance import best_subset, performance_matrix
from jaxfs.objectives.eigenfs import Performance, eigenfs_objective
from jaxfs.objectives.objective import Objective
from jaxfs.objectives.problem import Problem
from jaxfs.selectors.base import Setting
from jaxfs.selectors.optimising import OptimisingSelector
from jaxfs.selectors.task import Ranking, Task
from jaxfs.solvers.base import Solver
from jaxfs.solvers.driver import History, Solution
from jaxfs.solvers.eigenfs import ExactSphere, ProjectedPower, solve_sizes
from jaxfs.solvers.scheduler import solve_all

_OBJECTIVE = eigenfs_objective()


class Enumeration(NamedTuple):
    """The best subset beside the selected one, with the value wᵀMw of each."""

    best: Int[np.ndarray, " k"]
    best_value: float
    selected: Int[np.ndarray, " k"]
    selected_value: float


class EigenFS(OptimisingSelector):
    """Single-label selection of the k features whose relevance most outweighs their redundancy.

    It relaxes the choice of a subset w that maximises wᵀMw to a sphere, and keeps the k largest
    coordinates of the maximiser z. The order depends on k.

    Args:
        redundancy_weight: λ, which multiplies the entries off the diagonal of M.
        n_features_to_select: k, as a count or a fraction. The default is 20%.
        matrix: Your own M, with a row and a column for each column of X. Then y is not needed.
            By default Mᵢᵢ is the share of a feature's variance that lies between the classes, and
            Mᵢⱼ is the pair's symmetric uncertainty over −(d − 1).
        n_bins: The equal-width bins for the symmetric uncertainty.
        solver: "exact" finds the global maximum. "power" is the paper's projected power method.
        tol: The optimality residual at which the power method stops.
        max_iter: The most iterations of the power method.

    Attributes:
        scores_: z.
        objective_: The paper's zᵀAz = zᵀMz + 2·eᵀMz. It is maximised, so `history_` rises.
        bound_: No subset of k features has a larger wᵀMw. Only the exact solver gives it.
        gap_: The certificate: the global maximum exceeds `objective_` by at most this. Likewise.
    """

    target = "classes"
    order_depends_on_size = True
    maximises = True
    limits = Limits(features=50_000)

    def __init__(
        self,
        redundancy_weight: float = 1.0,
        *,
        n_features_to_select: float | None = None,
        matrix: Float[ArrayLike, "d d"] | None = None,
        n_bins: int = 10,
        solver: Literal["exact", "power"] = "exact",
        tol: float = 1e-8,
        max_iter: int = 100_000,
    ) -> None:
        self.redundancy_weight = redundancy_weight
        self.n_features_to_select = n_features_to_select
        self.matrix = matrix
        self.n_bins = n_bins
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """The published solver, with any parameter changed."""
        settings: dict[str, Any] = {"solver": "power", **changes}
        return cls(**settings)

    def default_grid(self) -> dict[str, list[Any]]:
        """The paper's sizes: 10% to 80% of the features."""
        return {"n_features_to_select": [tenths / 10 for tenths in range(1, 9)]}

    def enumerate(self, X: Any, y: Any = None, categorical: ArrayLike | None = None) -> Enumeration:
        """Try every subset of up to 20 features, to see how far the selected one falls short."""
        self._check_parameters()
        task = self._task(X, y, categorical)
        M, size = self._performance(task), self._size(task)
        M = np.where(np.eye(len(M), dtype=bool), M, self.redundancy_weight * M)
        best = best_subset(M, size)
        with jax.enable_x64(True):
            selected = np.sort(self._rank(task).best_first[:size])
        values = [float(M[np.ix_(subset, subset)].sum()) for subset in (best, selected)]
        return Enumeration(task.sources[best], values[0], task.sources[selected], values[1])

    def _check_parameters(self) -> None:
        check_number("redundancy_weight", self.redundancy_weight)
        check_count("n_bins", self.n_bins, 2, 255)
        check_choice("solver", self.solver, ("exact", "power"))
        check_number("tol", self.tol)
        check_count("max_iter", self.max_iter, high=10**9)

    def _read_target(self, y: Any) -> Any:
        return super()._read_target(y) if self.matrix is None else None

    def _task(self, X: Any, y: Any, categorical: ArrayLike | None = None) -> Task:
        task = super()._task(X, y, categorical)
        if self.matrix is None:
            return task
        # The user's matrix has one row for a text column, however many indicators that became.
        sources, first = np.unique(task.sources, return_index=True)
        return Task(task.matrix[:, first], None, task.categorical[first], sources, task.n_features)

    def _performance(self, task: Task) -> Float[np.ndarray, "d d"]:
        """M over the task's columns, before λ."""
        n, d = task.matrix.shape
        require_memory(8 * d * (8 * d + 2 * n), f"EigenFS on {n:,} rows and {d:,} features")
        if self.matrix is not None:
            M = _check_matrix(self.matrix, task.n_features)[np.ix_(task.sources, task.sources)]
            return (M + M.T) / 2
        return performance_matrix(task.X, task.Y, int(self.n_bins), task.categorical)

    def _objective(self) -> Objective:
        return _OBJECTIVE

    def _solver(self, problem: Problem) -> Solver:
        kind = ExactSphere if self.solver == "exact" else ProjectedPower
        return kind(tol=float(self.tol), max_iter=int(self.max_iter))

    def _batched(self) -> Collection[str]:
        return ("redundancy_weight", "n_features_to_select")

    def _with(self, setting: Setting) -> Self:
        """Without `set_params`, which would outlast solving for one k."""
        changed = copy.copy(self)
        changed.__dict__.update(setting)
        return changed

    def _problem(self, task: Task, settings: Sequence[Setting]) -> tuple[Problem, list[Setting]]:
        traced: list[Setting] = [
            {"size": float(one._size(task)), "redundancy_weight": float(one.redundancy_weight)}
            for one in map(self._with, settings)
        ]
        problem = self._objective().prepare(Performance(self._performance(task)))
        return problem.at(**traced[0]), traced

    def _rank_all(self, task: Task, settings: Sequence[Setting]) -> Iterator[tuple[int, Ranking]]:
        problem, settings = self._problem(task, settings)
        M = np.asarray(problem.data.X.dense())
        if self.solver == "exact":
            found = _solve_exactly(problem, settings, M)
        else:
            solved = solve_all(problem, self._solver(problem), settings)
            found = ((position, _with_first_iterate(one), {}) for position, one in solved)
        for position, solution, certificate in found:
            ranking = self._ranking(problem, solution)
            ranking.attributes.update(certificate)
            order = np.lexsort((-M.diagonal(), -ranking.scores))  # at k = d every z is 1
            yield position, replace(ranking, order=order, symmetric=self.matrix is None)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.matrix is None
        return tags


def _solve_exactly(
    problem: Problem, settings: Sequence[Setting], M: Float[np.ndarray, "d d"]
) -> Iterator[tuple[int, Solution, dict[str, float]]]:
    """Each setting's solution and certificate, from one decomposition for each λ."""
    groups = defaultdict(list)
    for position, setting in enumerate(settings):
        groups[setting["redundancy_weight"]].append(position)
    for weight, positions in groups.items():
        sizes: Any = np.array([settings[position]["size"] for position in positions])
        solutions, bounds = solve_sizes(problem.at(redundancy_weight=weight), sizes)
        leaves, structure = jax.tree.flatten(_with_first_iterate(solutions))
        whole = M.trace() + weight * (M.sum() - M.trace())
        for position, bound, *row in zip(positions, bounds, *leaves, strict=True):
            solution = jax.tree.unflatten(structure, row)
            gap = max(float(solution.value - bound), 0.0)
            yield position, solution, {"bound_": float(whole - bound) / 4, "gap_": gap}


def _with_first_iterate(solution: Solution) -> Solution:
    """Both solvers compute their start. Where that is already optimal, it is the one iteration."""
    if solution.n_iter.any():
        return solution
    history = History(solution.parts[..., None, :], solution.residual[..., None])
    return replace(solution, n_iter=solution.n_iter + 1, history=history)


def _check_matrix(matrix: Any, d: int) -> Float[np.ndarray, "d d"]:
    M = np.asarray(matrix)
    if M.shape != (d, d) or M.dtype.kind not in "biuf":
        raise ValueError(
            f"matrix must be a dense {d}×{d} array of numbers, with a row and a column for each "
            f"column of X, but has shape {M.shape} and type {M.dtype}."
        )
    if not np.isfinite(M).all():
        row, column = np.argwhere(~np.isfinite(M))[0]
        raise ValueError(f"matrix must be finite, but holds {M[row, column]} at {row}, {column}.")
    return M.astype(np.float64, copy=False)
