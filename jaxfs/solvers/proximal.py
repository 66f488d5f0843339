"""Proximal gradient, plain and accelerated."""

from collections.abc import Collection
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Scalar

from jaxfs.objectives.problem import Blocks, Point, Problem
from jaxfs.solvers.base import Solver
from jaxfs.solvers.blocks import choose, inner, minus

_RELAX = 0.9  # each step that is short enough lowers the curvature estimate by this factor


class _Memory(NamedTuple):
    previous: Point
    theta: Scalar  # grows with each step; 1 means no momentum
    curvature: Scalar  # the step is 1/(curvature × metric)


class ProximalGradient(Solver):
    """W ← prox(V − t·∇f(V)), with V = W, or a point extrapolated from the last two (FISTA).

    By default it needs no step size. Each row's step is scaled by its own curvature, a step that
    would raise the objective is taken back, and the momentum restarts when it stops helping,
    so the objective never rises. A quadratic objective costs one product a step.

    Attributes:
        accelerated: Whether to extrapolate.
        step_size: A fixed t gives the textbook method: no scaling, backtracking or restart.
    """

    accelerated: bool = eqx.field(static=True, default=True)
    step_size: float | None = None

    @property
    def forgets_start(self) -> bool:
        return True

    @property
    def retries(self) -> bool:
        return True

    @property
    def descends(self) -> bool:
        return self.step_size is None or not self.accelerated

    def majorise(self, problem: Problem, blocks: Blocks, anchor: Blocks) -> Scalar | None:
        """For a fixed t ≤ 1/L: the terms' tangent, plus ‖W − anchor‖²/(2t) and the penalties."""
        if self.step_size is None:
            return None
        value, gradient = jax.value_and_grad(problem.smooth)(anchor)
        move, penalties = minus(blocks, anchor), problem(blocks) - problem.smooth(blocks)
        return value + inner(gradient, move) + inner(move, move) / (2 * self.step_size) + penalties

    def init(self, problem: Problem, point: Point) -> _Memory:
        one = jnp.ones((), point.parts.dtype)
        is_fista = self.accelerated and self.step_size is not None  # two steps without momentum
        return _Memory(point, 0 * one if is_fista else one, one)

    def step(self, problem: Problem, point: Point, memory: _Memory) -> tuple[Point, _Memory]:
        return self.move(problem, point, memory, point.blocks)

    def move(
        self, problem: Problem, point: Point, memory: _Memory, moving: Collection[str]
    ) -> tuple[Point, _Memory]:
        """One step in some of the blocks."""
        previous, theta, curvature = memory
        base, following = point, theta
        if self.accelerated:
            # With restarts to guard it, the momentum can grow faster than Nesterov's.
            is_textbook = self.step_size is not None
            following = (1 + jnp.sqrt(1 + 4 * theta**2)) / 2 if is_textbook else theta + 1
            momentum = (theta - 1) / (following if is_textbook else theta)
            base = _extrapolate(problem, point, previous, momentum)
        if self.step_size is not None:
            steps: dict[str, Any] = dict.fromkeys(moving, self.step_size)
            new = problem.evaluate(problem.descend(base.blocks, base.gradient, steps))
            return new, _Memory(point, following, curvature)

        metric = problem.metric()
        steps = {name: 1 / (curvature * metric[name]) for name in moving}
        new = problem.evaluate(problem.descend(base.blocks, base.gradient, steps))
        move = minus(new.blocks, base.blocks)
        scaled = jax.tree.map(jnp.multiply, metric, move)
        bend, length = _bend(problem, base, new, move), inner(scaled, move)

        short_enough = bend <= curvature * length  # False for NaN too
        change, rounding = problem.value(new) - problem.value(point), problem.rounding(point)
        accept = (change < -rounding) | (short_enough & ((change <= rounding) | (theta == 1)))
        overshot = inner(scaled, minus(new.blocks, point.blocks)) < 0
        restart = jnp.where(accept, overshot, short_enough | ~jnp.isfinite(bend))
        theta = jnp.where(restart, 1, jnp.where(accept, following, theta))
        raised = jnp.clip(
            jnp.nan_to_num(1.2 * bend / length, nan=jnp.inf), 1.5 * curvature, 10 * curvature
        )
        curvature = jnp.where(short_enough, jnp.maximum(_RELAX * curvature, 1e-12), raised)
        point, previous = choose(accept, (new, point), (point, previous))
        return point, _Memory(previous, theta, curvature)


def _extrapolate(problem: Problem, point: Point, previous: Point, momentum: Scalar) -> Point:
    """The point ahead. A quadratic's gradient is affine, so it extrapolates with the blocks."""
    ahead = jax.tree.map(lambda now, then: now + momentum * (now - then), point, previous)
    return ahead if problem.is_quadratic else problem.evaluate(ahead.blocks)


def _bend(problem: Problem, base: Point, new: Point, move: Blocks) -> Scalar:
    """Twice the height of the smooth part at `new` above its tangent at `base`."""
    from_gradients = inner(minus(new.gradient, base.gradient), move)
    if problem.is_quadratic:
        return from_gradients
    rise = problem.weigh(new.parts - base.parts)[: len(problem.terms)].sum()
    from_values = 2 * (rise - inner(base.gradient, move))
    # Near the solution the values differ by rounding alone, while the gradients still tell.
    return jnp.where(abs(from_values) < 100 * problem.rounding(base), from_gradients, from_values)
