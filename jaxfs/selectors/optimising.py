"""The base of every selector that minimises an objective."""

import warnings
from collections.abc import Collection, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from jaxtyping import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from jaxfs.inputs.limits import ALL_PAIRS, require_memory
from jaxfs.inputs.operators import as_features
from jaxfs.inputs.parameters import check_choice, check_count, check_number
from jaxfs.objectives.data import Data
from jaxfs.objectives.features import SCALES, Scale
from jaxfs.objectives.objective import Objective
from jaxfs.objectives.problem import Problem
from jaxfs.selectors.base import Selector, Setting, Target
from jaxfs.selectors.task import Ranking, Task
from jaxfs.solvers.base import Solver
from jaxfs.solvers.choice import default_solver
from jaxfs.solvers.driver import Solution, Status
from jaxfs.solvers.scheduler import solve_all


class OptimisingSelector(Selector):
    """A selector that ranks by the solution of an objective.

    A subclass gives `_objective`, and may give `_solver`. The objective's traced hyperparameters
    that are also the selector's parameters are batched by `sweep`.

    Attributes:
        coef_: W transposed, shaped (q, d), on the scaled features. Only linear models have it.
        objective_: The final value.
        history_: The objective after each iteration.
        part_history_: The same for each weighted term and penalty, by name.
        residual_: The final optimality residual.
        n_iter_: The number of iterations.
        status_: "converged" (backed by the residual), "stalled" (the objective stopped changing)
            or "max_iter". A run that is "not_finite" is an error in `fit`.
    """

    target: ClassVar[Target] = "matrix"
    limits = ALL_PAIRS
    #: Whether the method's paper maximises. The problem is then its negative, and the fitted
    #: attributes carry the paper's sign.
    maximises: ClassVar[bool] = False
    scale: Scale = "standard"
    random_state: int = 0

    def _objective(self) -> Objective:
        raise NotImplementedError

    def _solver(self, problem: Problem) -> Solver:
        return default_solver(problem)

    def _data(self, task: Task) -> Data:
        return Data(as_features(task.matrix), task.Y, self.scale)

    def _check_parameters(self) -> None:
        check_choice("scale", self.scale, SCALES)
        check_count("random_state", self.random_state, 0, 2**31 - 1)
        objective = self._objective()
        values, weights = objective.hyperparameters, objective.weight_names
        for name in {*objective.traced, *weights}:
            check_number(name, values[name], 0 if name in weights else -np.inf)

    def _batched(self) -> Collection[str]:
        objective = self._objective()
        # A relative weight's unit is measured when preparing, and any option can move it.
        is_relative = any(getattr(part, "relative", False) for part in objective.parts)
        return [n for n in objective.traced if n in objective.weight_names or not is_relative]

    def problem(self, X: Any, y: Any = None, categorical: ArrayLike | None = None) -> Problem:
        """The pure JAX problem that `fit` would solve, over the columns that are not constant.

        It is in float64 only if that is enabled, as by `with jax.enable_x64(True):`.
        """
        self._check_parameters()
        return self._problem(self._task(X, y, categorical), [{}])[0]

    def _problem(self, task: Task, settings: Sequence[Setting]) -> tuple[Problem, list[Setting]]:
        """One problem that serves all the settings, and each setting in its terms."""
        (n, d), q = task.matrix.shape, 1 if task.Y is None else task.Y.shape[1]
        size = f"{n:,} rows, {d:,} features and {q:,} labels"
        require_memory(8 * q * (20 * d + 4 * n), f"{type(self).__name__} on {size}")
        objective = self._objective()
        own = objective.hyperparameters
        names = {name for setting in settings for name in setting}
        largest = {name: max(s.get(name, own[name]) for s in settings) for name in names}
        problem = objective.at(**largest).prepare(self._data(task), int(self.random_state))
        traced = names & problem.hyperparameters.keys()
        return problem, [{name: s.get(name, own[name]) for name in traced} for s in settings]

    def _rank_all(self, task: Task, settings: Sequence[Setting]) -> Iterator[tuple[int, Ranking]]:
        problem, settings = self._problem(task, settings)
        for position, solution in solve_all(problem, self._solver(problem), settings):
            yield position, self._ranking(problem, solution)

    def _ranking(self, problem: Problem, solution: Solution) -> Ranking:
        scores, W = np.asarray(solution.scores), solution.blocks.get("W")
        is_linear = W is not None and W.ndim == 2 and len(W) == len(scores)
        sign = -1 if self.maximises else 1
        parts = sign * solution.history.parts
        return Ranking(
            scores,
            order=np.lexsort((-solution.pull, -scores)),
            per_column={"coef_": np.asarray(W).T} if is_linear else {},
            attributes={
                "objective_": sign * float(solution.value),
                "history_": parts.sum(axis=-1),
                "part_history_": dict(zip(problem.names, parts.T, strict=True)),
                "residual_": float(solution.residual),
                "n_iter_": int(solution.n_iter),
                "status_": str(Status(int(solution.status))),
            },
        )

    def _check_ranking(self, ranking: Ranking) -> None:
        name, found = type(self).__name__, ranking.attributes
        if found["status_"] == "not_finite" or not np.isfinite(ranking.scores).all():
            raise ValueError(
                f"{name}'s objective or scores are not finite after {found['n_iter_']} iterations. "
                "Scale the data, shorten a fixed step, or check the update with jaxfs.verify."
            )
        if found["status_"] == "max_iter" and self._expects_to_converge():
            warnings.warn(
                f"{name} did not converge in {found['n_iter_']} iterations: its optimality "
                f"residual is {found['residual_']:.1e}. Raise max_iter, or the sparsity weight.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _expects_to_converge(self) -> bool:
        """False for a method whose iteration count is part of its definition."""
        return True
