"""A user's own objective as a scikit-learn selector."""

from collections.abc import Callable
from typing import Any, Self

from sklearn.utils import Tags

from jaxfs.inputs import targets
from jaxfs.inputs.parameters import check_count, check_number
from jaxfs.objectives.features import Scale
from jaxfs.objectives.objective import Objective, zero_weights
from jaxfs.objectives.problem import Problem
from jaxfs.selectors.optimising import OptimisingSelector
from jaxfs.selectors.task import Ranking
from jaxfs.solvers.base import Solver
from jaxfs.solvers.choice import default_solver
from jaxfs.solvers.driver import Solution
from jaxfs.solvers.proximal import ProximalGradient


class ObjectiveSelector(OptimisingSelector):
    """Ranks features by minimising any objective.

    The objective's hyperparameters are this selector's too, under their flat names, so
    `set_params`, `GridSearchCV`, `sweep` and `tune` all reach them.

    Args:
        objective: An `Objective`, or a lone function of W and the data.
        solver: By default, one that suits the objective.
        n_features_to_select: A count or a fraction. The default is 20%.
        scale: How X is scaled. Y is left as given.
        random_state: The seed of a random start.
    """

    def __init__(
        self,
        objective: Objective | Callable[..., Any],
        solver: Solver | None = None,
        *,
        n_features_to_select: float | None = None,
        scale: Scale = "standard",
        random_state: int = 0,
    ) -> None:
        self.objective = objective
        self.solver = solver
        self.n_features_to_select = n_features_to_select
        self.scale = scale
        self.random_state = random_state

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The selector's parameters and, if `deep`, the objective's hyperparameters."""
        own = super().get_params(deep=False)
        is_objective = isinstance(self.objective, Objective) or callable(self.objective)
        return self._objective().hyperparameters | own if deep and is_objective else own

    def set_params(self, **params: Any) -> Self:
        """Change parameters of the selector, or hyperparameters of its objective."""
        own = self.get_params(deep=False)
        super().set_params(**{name: value for name, value in params.items() if name in own})
        if others := {name: value for name, value in params.items() if name not in own}:
            self.objective = self._objective().at(**others)
        return self

    def default_grid(self) -> dict[str, list[Any]]:
        """Each weight at 0.1, 0.3, 1 and 3 times its value."""
        objective = self._objective()
        values = {name: objective.hyperparameters[name] or 0.1 for name in objective.weight_names}
        return {
            name: [float(f"{v * by:.3g}") for by in (0.1, 0.3, 1, 3)] for name, v in values.items()
        }

    def _objective(self) -> Objective:
        is_whole = isinstance(self.objective, Objective)
        return self.objective if is_whole else Objective(loss=self.objective)  # type: ignore[return-value,arg-type]

    def _solver(self, problem: Problem) -> Solver:
        return self.solver or default_solver(problem)

    def _check_parameters(self) -> None:
        if not (self.solver is None or isinstance(self.solver, Solver)):
            raise ValueError(
                f"solver must be a Solver, such as jaxfs.ProximalGradient(), not {self.solver!r}. "
                "Wrap an update rule in jaxfs.Update, and an Optax optimiser in jaxfs.Optax."
            )
        if self.solver is not None:
            check_number("tol", self.solver.tol)
            check_number("stall", self.solver.stall)
            check_count("max_iter", self.solver.max_iter, high=10**9)
            if isinstance(self.solver, ProximalGradient) and self.solver.step_size is not None:
                check_number("step_size", self.solver.step_size, 1e-100)
        for name in self._objective().hyperparameters.keys() & self.get_params(deep=False).keys():
            raise ValueError(
                f"{name!r} is a parameter of the selector. Rename that hyperparameter."
            )
        super()._check_parameters()

    def _ranking(self, problem: Problem, solution: Solution) -> Ranking:
        is_blank = not (solution.n_iter or solution.scores.any() or solution.pull.any())
        if is_blank and len(solution.blocks) > 1 and not problem.convex:
            raise ValueError(
                "The start is already stationary, as zeros are for a product of blocks, so it "
                "ranks nothing. Draw one block at random in start(data, key)."
            )
        return super()._ranking(problem, solution)

    def _read_target(self, y: Any) -> Any:
        return None if y is None else targets.as_matrix(y)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._objective().start.function is zero_weights
        return tags
