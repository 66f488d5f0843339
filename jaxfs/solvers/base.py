"""What a solver is."""

import abc
from typing import Any, Self

import equinox as eqx
from jaxtyping import Scalar

from jaxfs.objectives.module import Module
from jaxfs.objectives.problem import Blocks, Point, Problem


class Solver(Module):
    """An algorithm, as `init` and `step`. The driver owns the loop, the history and the status.

    Numbers are traced, so changing one never recompiles. Declare any other field static.

    Attributes:
        tol: The run has converged once the optimality residual is below this.
        stall: It has stalled once a step changes the objective by less than this, relative.
        max_iter: The most steps to take.
    """

    tol: float = eqx.field(default=1e-6, kw_only=True)
    stall: float = eqx.field(default=0.0, kw_only=True)
    max_iter: int = eqx.field(default=20_000, kw_only=True)

    def prepare(self, problem: Problem) -> Self:
        """Refuse a problem that does not suit, and do the work that a whole sweep can share."""
        return self

    def start(self, problem: Problem) -> Blocks:
        """Where a run begins."""
        return problem.start

    def init(self, problem: Problem, point: Point) -> Any:
        """What the algorithm carries from step to step, besides the point."""
        return None

    @abc.abstractmethod
    def step(self, problem: Problem, point: Point, memory: Any) -> tuple[Point, Any]:
        """The next point, from `problem.evaluate`, and the next memory."""

    def bound(self, problem: Problem, point: Point) -> Scalar | None:
        """A certified lower bound on the minimum, if the solver can give one."""
        return None

    def derived_gradient(self, problem: Problem, blocks: Blocks) -> Blocks | None:
        """The gradient as derived by hand, if the algorithm rests on one, for `verify` to test."""
        return None

    def majorise(self, problem: Problem, blocks: Blocks, anchor: Blocks) -> Scalar | None:
        """The proof's auxiliary function, if any: it equals f at the anchor, and is never below."""
        return None

    @property
    def lowers_majoriser(self) -> bool:
        """Whether no step raises the auxiliary function that is anchored where the step began."""
        return self.descends

    @property
    def descends(self) -> bool:
        """Whether the algorithm claims that no step raises the objective."""
        return True

    @property
    def evaluates(self) -> bool:
        """False if a step only estimates the parts, and leaves the gradient as it was.

        The driver then evaluates the last point alone, and the history's residuals are infinite.
        """
        return True

    @property
    def retries(self) -> bool:
        """Whether a step may be taken back, so that staying put is no sign of a stall."""
        return False

    @property
    def branches(self) -> bool:
        """Whether a step chooses between ways of working, all of which `vmap` would run."""
        return False

    @property
    def lanes(self) -> int | None:
        """How many settings a CPU should advance together. None goes by the problem's size."""
        return None

    @property
    def lockstep(self) -> bool:
        """Whether early steps cost so much more that a newcomer would hold up its whole batch.

        On a CPU, such batches are also made up without regard to the clock, so a sweep repeats to
        the last digit.
        """
        return False

    def system_size(self, problem: Problem) -> int:
        """The side of the largest matrix that a step might factorise."""
        return min(problem.data.X.shape)

    @property
    def forgets_start(self) -> bool:
        """Whether a convex problem's result is the same from any start, so a warm one is safe."""
        return False
