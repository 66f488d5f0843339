"""An objective's `loss` on validation rows, as a function of its hyperparameters."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import equinox as eqx
import jax
import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, Int, Scalar
from sklearn.preprocessing import StandardScaler

from jaxfs.inputs.features import Matrix, dense
from jaxfs.inputs.operators import as_features
from jaxfs.objectives.data import Data
from jaxfs.objectives.features import DenseFeatures, Features, Scale, SparseFeatures
from jaxfs.objectives.forms import Quadratic
from jaxfs.objectives.naming import arguments
from jaxfs.objectives.objective import prepare_term
from jaxfs.objectives.problem import Blocks, Contents, Problem
from jaxfs.objectives.scales import measure
from jaxfs.objectives.sharing import Shared
from jaxfs.selectors.base import Setting
from jaxfs.selectors.optimising import OptimisingSelector
from jaxfs.selectors.task import Task
from jaxfs.solvers.driver import Status
from jaxfs.solvers.implicit import as_minimiser
from jaxfs.solvers.scheduler import solve_all

Rows = Int[np.ndarray, " rows"]

_SLOPE_TOL = 1e-5  # a search needs the gradient to a few digits only


class Validation:
    """One fold: the problem on its training rows, and the loss on the others. Needs float64.

    Args:
        selector: Supplies the objective, the scaling and the solver.
        yardstick: Supplies the loss. Its options stay as they are while the selector's vary, or a
            search would choose whichever values make any error look small.
        task: All the rows.
        split: The training rows and the validation rows.
        settings: Those that the problem must serve.
    """

    def __init__(
        self,
        selector: OptimisingSelector,
        yardstick: OptimisingSelector,
        task: Task,
        split: tuple[Rows, Rows],
        settings: Sequence[Setting],
    ) -> None:
        train, held = split
        X = task.matrix[train]
        low, high = dense(X.min(axis=0)).ravel(), dense(X.max(axis=0)).ravel()
        X = X * (high > low)  # `fit` drops a constant column; zeros keep every fold's shapes alike
        X = sp.csr_array(X) if sp.issparse(X) else X
        self.problem, self.settings = selector._problem(
            replace(task, matrix=X, Y=task.Y[train]), settings
        )
        _refuse_row_blocks(self.problem)
        self.solver = selector._solver(self.problem)

        origin, unit = _scaling(X, low * (high > low), high - low, selector.scale)
        data = Data(_scaled(task.matrix[held], origin, unit), task.Y[held])
        data = eqx.tree_at(lambda data: data.training_Y, data, task.Y[train])
        objective = yardstick._objective()
        loss = {"loss": prepare_term("loss", objective["loss"], data)}  # type: ignore[arg-type]
        own = objective.hyperparameters
        self.held_out = replace(
            self.problem,
            hyperparameters={name: float(own[name]) for name in self.problem.hyperparameters},
            options=tuple((name, own[name]) for name, _ in self.problem.options),
            contents=Shared(Contents(data, loss, {}, self.problem.start)),
        )
        self.start = self.problem.start

    def losses(self) -> Iterator[tuple[int, float]]:
        """Yield (position, loss) for each of the settings, NaN where the run is not finite."""
        for position, solution in solve_all(self.problem, self.solver, self.settings):
            failed = solution.status == Status.NOT_FINITE
            yield position, np.nan if failed else float(_loss(self.held_out, solution.blocks))

    def slope(self, setting: Mapping[str, float]) -> tuple[float, Float[np.ndarray, " setting"]]:
        """The loss and its gradient at one setting, by one solve and one adjoint solve."""
        remeasure = not setting.keys() <= set(self.problem.weight_names)
        problem = _at(self.problem, setting, remeasure)
        contents = Shared(problem.contents.tree()._replace(start=self.start))
        ((_, solution),) = solve_all(replace(problem, contents=contents), self.solver, [{}])
        if problem.convex and self.solver.forgets_start and solution.status == Status.CONVERGED:
            self.start = solution.blocks
        loss, slopes = _slope(
            dict(setting), self.problem, self.held_out, solution.blocks, remeasure
        )
        return float(loss), np.array([slopes[name] for name in setting])


def _refuse_row_blocks(problem: Problem) -> None:
    loss = problem.terms["loss"]
    read = (
        [loss.block] if isinstance(loss, Quadratic) else arguments(getattr(loss, "residual", loss))
    )
    for name, block in problem.start.items():
        if name != "W" and name in read and block.shape[:1] == problem.data.X.shape[:1]:
            raise ValueError(
                f"The loss reads {name}, which has a row for each training row, so it has no value "
                "on validation rows. Pass tune a learner or a metric to judge by."
            )


def _scaling(
    X: Matrix, low: Float[np.ndarray, " d"], span: Float[np.ndarray, " d"], scale: Scale
) -> tuple[Float[np.ndarray, " d"], Float[np.ndarray, " d"]]:
    """The origin and unit that `Features.scaled` gives each column; a constant one's unit is ∞."""
    origin, unit = np.zeros_like(span), np.ones_like(span)
    if scale == "minmax":
        origin, unit = low, span
    elif scale is not None:
        moments: Any = StandardScaler(with_mean=False).fit(X)
        origin, unit = moments.mean_, np.sqrt(moments.var_) if scale == "standard" else unit
    return origin, np.where(span > 0, unit, np.inf)


def _scaled(X: Matrix, origin: Float[np.ndarray, " d"], unit: Float[np.ndarray, " d"]) -> Features:
    given = as_features(X)
    if isinstance(given, SparseFeatures):
        return replace(given, values=given.values / unit[given.columns], shift=origin / unit)
    return DenseFeatures(jax.device_put((dense(X) - origin) / unit))


def _at(problem: Problem, setting: Mapping[str, Any], remeasure: bool) -> Problem:
    """A term's option moves the weight that zeroes W, to which a penalty may be relative."""
    problem = problem.at(**setting)
    return (
        replace(problem, scales=measure(replace(problem, scales=None))[0]) if remeasure else problem
    )


@jax.jit
def _loss(held_out: Problem, blocks: Blocks) -> Scalar:
    return held_out.term("loss", blocks)


@partial(jax.jit, static_argnums=4)
@jax.value_and_grad
def _slope(
    setting: dict[str, Scalar], problem: Problem, held_out: Problem, blocks: Blocks, remeasure: bool
) -> Scalar:
    problem = _at(problem, setting, remeasure)
    return _loss(held_out, as_minimiser(problem, problem.evaluate(blocks), tol=_SLOPE_TOL).blocks)
