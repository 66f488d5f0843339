"""RFS: Nie, Huang, Cai and Ding (2010)."""

from jaxfs.baselines.sparse.base import SparseSelector
from jaxfs.objectives.data import Data
from jaxfs.objectives.features import Scale
from jaxfs.objectives.losses import l21_loss
from jaxfs.objectives.objective import Objective
from jaxfs.objectives.penalties import L21
from jaxfs.objectives.problem import Problem
from jaxfs.selectors.task import Task
from jaxfs.solvers.base import Solver
from jaxfs.solvers.reweighted import Reweighted


class RFS(SparseSelector):
    """Robust feature selection: the minimiser of ‖XW − Y‖₂,₁ + γ‖W‖₂,₁, with X and Y centred.

    The solver is the authors' reweighted least squares, with the weights extrapolated.

    Args:
        gamma: The weight of the sparsity penalty.
        n_features_to_select: A count or a fraction. The default is 20%.
        scale: How X is scaled before it is centred.
        tol: The relative change in the objective at which to stop.
        max_iter: The most iterations to run.
    """

    def __init__(
        self,
        gamma: float = 1.0,
        *,
        n_features_to_select: float | None = None,
        scale: Scale = "standard",
        tol: float = 1e-6,
        max_iter: int = 1000,
    ) -> None:
        self.gamma = gamma
        self.n_features_to_select = n_features_to_select
        self.scale = scale
        self.tol = tol
        self.max_iter = max_iter

    def _data(self, task: Task) -> Data:
        return self._centred(task, task.Y - task.Y.mean(axis=0))

    def _objective(self) -> Objective:
        return Objective(loss=l21_loss, sparsity=L21(gamma=self.gamma))

    def _solver(self, problem: Problem) -> Solver:
        return Reweighted(**self._stopping())
