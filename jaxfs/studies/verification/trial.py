"""One setting and one start, with everything that the checks ask about its run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import jax
import numpy as np

from jaxfs.objectives.problem import Blocks, Point, Problem
from jaxfs.solvers.base import Solver
from jaxfs.solvers.driver import Status
from jaxfs.studies.verification.tracing import Trace
from jaxfs.studies.verification.verdicts import Check, Witness, failed

_evaluate = jax.jit(Problem.evaluate)
_project = jax.jit(Problem.project)
_metric = jax.jit(Problem.metric)
_BLOWN_UP = 1e8  # times the objective's size at the start


@dataclass
class Trial:
    """A run of the solver under test.

    Attributes:
        maximises: Whether the method's paper maximises the negative of the problem.
        rivals: Runs of other solvers on the same problem, by name.
        restart: A run of the same solver from a rival's solution, if one was needed.
    """

    problem: Problem
    solver: Solver
    hyperparameters: dict[str, Any]
    start: int
    trace: Trace
    rng: np.random.Generator
    maximises: bool = False
    rivals: dict[str, Trace] = field(default_factory=dict)
    restart: Trace | None = None

    @property
    def last(self) -> Point:
        return self.trace.run.point

    @cached_property
    def weights(self) -> np.ndarray:
        return np.array(list(self.problem.weights.values()))

    def evaluate(self, blocks: Blocks) -> Point:
        return jax.device_get(_evaluate(self.problem, blocks))

    def project(self, blocks: Blocks) -> Blocks:
        return jax.device_get(_project(self.problem, blocks))

    def value(self, point: Point) -> float:
        return float(point.parts @ self.weights)

    def magnitude(self, point: Point) -> float:
        """What a difference in the objective is measured against, as `Problem.magnitude`."""
        return float(abs(point.parts * self.weights).sum()) + 1e-8 * self.size + 1e-300

    @cached_property
    def size(self) -> float:
        """The size of the terms at the objective's own start."""
        return float(self.problem.scales.size)

    def slack(self, magnitude: Any) -> Any:
        """A difference too small to count, in values of this size.

        It allows for rounding, and for the small ε with which updates guard their divisions.
        """
        return 1e-9 * magnitude + 1e-12 * self.size

    def gap_to(self, value: float) -> float:
        """How far the run ended above a value, relative to the objective."""
        return float(self.trace.values[-1] - value) / (self.magnitude(self.last) + 1e-6 * self.size)

    def witness(self, iteration: int | None, violation: float) -> Witness:
        iteration = None if iteration is None else int(iteration)
        return Witness(self.hyperparameters, self.start, iteration, float(violation))

    def figure(self, value: float) -> str:
        """A value of the objective, with its paper's sign."""
        return f"{-value if self.maximises else value:.8g}"

    @cached_property
    def divergence(self) -> Check | None:
        """The failure of a run that has no limit: it overflowed, or is on its way there."""
        steps, values = self.trace.n_iter, self.trace.values
        if self.trace.status == Status.NOT_FINITE:
            reason = "The run diverged: the objective or its gradient is NaN or infinite"
            return failed(f"{reason} at iteration {steps:,}.", self.witness(steps, np.inf))
        growth = values[-1] / (self.magnitude(self.trace.points[0]) + self.size)
        if growth > _BLOWN_UP:
            reason = f"The run diverged: the objective reached {values[-1]:.3g}."
            return failed(reason, self.witness(steps, growth))
        return None

    def scattered(self) -> Blocks:
        """A random point, as large as the best iterate."""
        best = min(
            self.trace.points.values(), key=lambda p: np.nan_to_num(self.value(p), nan=1e308)
        )
        return scattered(self.problem, best.blocks, self.rng)


def scattered(problem: Problem, like: Blocks, rng: np.random.Generator) -> Blocks:
    """Random blocks, of the right sign, with no entry near the kinks at zero.

    They are as large as the given ones, or else large enough to explain the loss.
    """
    metric, size = jax.device_get((_metric(problem), problem.scales.size))
    positive = {penalty.block for penalty in problem.penalties.values() if penalty.nonnegative}
    blocks = {}
    for name, block in like.items():
        shape = np.shape(block)
        unit = np.broadcast_to(metric[name], shape) ** -0.5
        length = max(norm([block / unit]), float(size) ** 0.5) or 1.0
        signs = 1 if name in positive else rng.choice([-1, 1], shape)
        entries = signs * rng.uniform(0.2, 1.8, shape) * unit * length / unit.size**0.5
        blocks[name] = np.asarray(entries)
    return blocks  # type: ignore[return-value]


def norm(arrays: Sequence[Any] | Blocks) -> float:
    """The Euclidean norm of all the entries."""
    return float(sum(np.square(array).sum() for array in jax.tree.leaves(arrays)) ** 0.5)


def moved(blocks: Blocks, direction: Blocks, by: float) -> Blocks:
    """blocks + by·direction, in NumPy."""
    return {name: np.asarray(x + by * direction[name]) for name, x in blocks.items()}  # type: ignore[misc]
