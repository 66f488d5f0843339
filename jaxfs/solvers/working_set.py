"""Proximal gradient that works on the few rows that are not zero."""

from dataclasses import replace
from functools import partial
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from jaxfs.kernels.devices import on_cpu
from jaxfs.objectives.features import DenseFeatures, Gram
from jaxfs.objectives.operators import row_norms
from jaxfs.objectives.problem import Point, Problem
from jaxfs.objectives.sharing import Shared
from jaxfs.solvers.driver import advance, begin
from jaxfs.solvers.proximal import ProximalGradient

_FROM_FEATURES = 512  # with fewer, a step on all rows is cheap enough
_INNER_STEPS = 400


class WorkingSet(ProximalGradient):
    """While W has few non-zero rows, a step solves the problem on them and the next to enter.

    Otherwise it is one step of `ProximalGradient`. The residual is always that of the whole
    problem, so a row that was wrongly left out comes in at the next step.

    Attributes:
        rows: How many rows the smaller problem has. Where that many overflow, and W has six times
            as many, it has twice as many.
    """

    rows: int = eqx.field(static=True, default=256, kw_only=True)

    @property
    def branches(self) -> bool:
        return True

    def step(self, problem: Problem, point: Point, memory: Any) -> tuple[Point, Any]:
        active = row_norms(point.blocks["W"]) > 0
        sizes = [self.rows, 2 * self.rows] if len(active) >= 6 * self.rows else [self.rows]
        ways = [partial(self._on_few_rows, problem, point, active, size) for size in sizes]
        on_all_rows = partial(ProximalGradient.step, self, problem, point, memory)
        return lax.switch((active.sum() > 0.9 * jnp.array(sizes)).sum(), [*ways, on_all_rows])

    def _on_few_rows(
        self, problem: Problem, point: Point, active: Array, size: int
    ) -> tuple[Point, Any]:
        ((name, penalty),) = problem.penalties.items()
        excess = penalty.pull(point.gradient["W"]) - problem.weights[name]
        urge = jnp.where(active, jnp.inf, excess / jnp.sqrt(problem.metric()["W"]).ravel())
        rows = lax.top_k(urge.astype(jnp.float32), size)[1]

        # Accuracy is wasted while rows that want to enter are being left out.
        gain = jnp.where((urge > 0).sum() <= size, 1e-3, 0.1)
        inner = ProximalGradient(tol=jnp.maximum(gain * problem.residual(point), 0.7 * self.tol))  # type: ignore[arg-type]
        smaller, W = _restrict(problem, rows), point.blocks["W"]
        run = advance(smaller, inner, begin(smaller, inner, {"W": W[rows]}), _INNER_STEPS, 1)[0]
        new = problem.evaluate({"W": jnp.zeros_like(W).at[rows].set(run.point.blocks["W"])})
        return new, self.init(problem, new)


def proximal_solver(problem: Problem, **stopping: Any) -> ProximalGradient:
    """Accelerated proximal gradient, with a working set where that pays."""
    d = problem.data.X.shape[1]
    if d > _FROM_FEATURES and on_cpu() and _can_restrict(problem):
        return WorkingSet(rows=max(256, d // 12), **stopping)
    return ProximalGradient(**stopping)


def _can_restrict(problem: Problem) -> bool:
    """Whether it is a convex quadratic in W alone, over dense X, whose penalty zeroes rows."""
    return (
        list(problem.start) == ["W"]
        and problem.convex
        and problem.is_quadratic
        and [p.rowwise and p.weight_name is not None for p in problem.penalties.values()] == [True]
        and all(
            isinstance(term.left, Gram) and isinstance(term.left.X, DenseFeatures)
            for term in problem.terms.values()
        )
    )


def _restrict(problem: Problem, rows: Int[Array, " rows"]) -> Problem:
    """The problem with every other row of W held at zero."""

    def take(values: Any) -> Any:
        return values[rows] if jnp.ndim(values) else values

    def take_gram(gram: Gram) -> Gram | Float[Array, "rows rows"]:
        if gram.formed is not None:
            return gram.formed[rows][:, rows]
        return DenseFeatures(gram.X.dense()[:, rows]).gram(gram.middle)

    terms = {
        name: replace(term, left=take_gram(term.left), linear=take(term.linear))
        for name, term in problem.terms.items()
    }
    contents = problem.contents.tree()._replace(
        terms=terms, start=jax.tree.map(take, problem.start)
    )
    scales = problem.scales._replace(curvature=jax.tree.map(take, problem.scales.curvature))
    return replace(problem, contents=Shared(contents), scales=scales)
