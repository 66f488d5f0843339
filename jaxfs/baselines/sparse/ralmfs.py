"""RALM-FS: Cai, Nie and Huang (2013)."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from jaxtyping import Array, Float

from jaxfs.baselines.sparse.base import SparseSelector, Targets, Weights
from jaxfs.inputs.parameters import check_count, check_number
from jaxfs.objectives.constraints import TopRows
from jaxfs.objectives.data import Data
from jaxfs.objectives.features import Scale
from jaxfs.objectives.forms import RowNorms
from jaxfs.objectives.objective import Objective
from jaxfs.objectives.problem import Problem
from jaxfs.selectors.base import Setting
from jaxfs.selectors.task import Ranking, Task
from jaxfs.solvers.driver import Solution
from jaxfs.solvers.lagrangian import Lagrangian
from jaxfs.solvers.scheduler import solve_all


class RALMFS(SparseSelector):
    """Robust regression on exactly k features: it lowers ‖XW + 1bᵀ − Y‖₂,₁ over W with k rows.

    The solver is an augmented Lagrangian method from a random start. It is no descent method, and
    finds a local solution. The order depends on k.

    Args:
        n_features_to_select: k, as a count or a fraction. The default is 20%.
        mu: The first weight of the Lagrangian's squared terms.
        rho: The factor by which μ grows at each iteration.
        n_init: How many starts to try. The lowest objective is kept.
        scale: How X is scaled before it is centred. The objective's minimum does not depend on
            that, but the solver does. With "standard" it iterates as on columns of unit length,
            where it settles in a few hundred steps and float32 is enough. `objective_` is always
            computed in float64.
        tol: The relative change in the objective at which to stop.
        max_iter: The most iterations to run.
        random_state: The seed of the first start.
    """

    order_depends_on_size = True
    positive = ("mu",)

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        mu: float = 0.1,
        rho: float = 1.02,
        n_init: int = 1,
        scale: Scale = "standard",
        tol: float = 1e-9,
        max_iter: int = 1000,
        random_state: int = 0,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.mu = mu
        self.rho = rho
        self.n_init = n_init
        self.scale = scale
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def _check_parameters(self) -> None:
        check_number("rho", self.rho, 1)
        check_count("n_init", self.n_init)
        super()._check_parameters()

    def _data(self, task: Task) -> Data:
        return self._centred(task, task.Y)

    def _objective(self) -> Objective:
        return Objective(loss=_loss, support=TopRows(1), start=_start)

    def _solver(self, problem: Problem) -> Lagrangian:
        nu = float(problem.data.X.shape[0] if self.scale == "standard" else 1)
        return Lagrangian(float(self.mu), float(self.rho), nu, **self._stopping())

    def _expects_to_converge(self) -> bool:
        return False

    def _batched(self) -> Collection[str]:
        return ("n_features_to_select",)

    def _problem(self, task: Task, settings: Sequence[Setting]) -> tuple[Problem, list[Setting]]:
        sizes: list[Setting] = [{"k": float(self._with(one)._size(task))} for one in settings]
        return super()._problem(task, [{}])[0].at(**sizes[0]), sizes

    def _rank_all(self, task: Task, settings: Sequence[Setting]) -> Iterator[tuple[int, Ranking]]:
        problem, settings = self._problem(task, settings)
        solver = replace(self._solver(problem), rough=self.scale == "standard")
        best: dict[int, Solution] = {}
        for attempt in range(self.n_init):
            seeded = replace(problem, seed=int(self.random_state) + attempt)
            for position, solution in solve_all(seeded, solver, settings):
                if attempt == 0 or solution.value < best[position].value:
                    best[position] = solution
                if attempt == self.n_init - 1:
                    yield position, self._ranking(problem, best.pop(position))


def _loss(data: Data) -> RowNorms:
    return RowNorms(_errors)


def _errors(W: Weights, b: Float[Array, " q"], data: Data) -> Targets:
    return data.X @ W + b - data.Y


def _start(data: Data) -> dict[str, Any]:
    (_, d), q = data.X.shape, data.Y.shape[1]
    return {"W": np.zeros((d, q)), "b": np.zeros(q)}
