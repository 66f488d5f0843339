"""The derivative of a minimiser, from the condition that it satisfies.

A minimiser is a fixed point of a proximal-gradient step: W = prox(W − s·∇f(W)). With P the Jacobian
of prox and H the Hessian of f, a change in the problem that moves the step's result by r moves the
minimiser by the solution of (I − P + P·s·H)·dW = r. P is zero off the active rows or entries, and
on them this is a system in H + ∇²g, since ∇²g = (P⁻¹ − I)/s. A penalty need give nothing but prox.
"""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array

from jaxfs.objectives.problem import Blocks, Point, Problem
from jaxfs.solvers.blocks import Linear, inner, minus, plus
from jaxfs.solvers.linear.conjugate import conjugate_gradients

_STATIONARY = 1e-3  # the largest optimality residual at which a point counts as a minimiser
_MOST_STEPS = 3000


def obstacle(problem: Problem) -> str | None:
    """Why the problem's minimiser has no derivative to rely on, if it has none."""
    for name, penalty in problem.penalties.items():
        if not penalty.convex:
            return (
                f"{name!r} ({type(penalty).__name__}) is not convex, so the solution can jump or "
                "fail to be unique, and cannot be differentiated."
            )
    return None


@eqx.filter_custom_jvp
def as_minimiser(problem: Problem, point: Point, *, tol: float | None = None) -> Point:
    """The point as it is, but differentiated as the problem's minimiser.

    The derivative is NaN if the point is not stationary, or if its linear system cannot be solved
    to about `tol`, which by default is near the limit of the precision.
    """
    return point


@as_minimiser.def_jvp
def _as_minimiser_jvp(
    primals: tuple[Any, Any], tangents: tuple[Any, Any], *, tol: float | None = None
) -> tuple[Point, Point]:
    problem, change = primals[0], tangents[0]
    if reason := obstacle(problem):
        raise ValueError(f"{reason} Use a convex penalty such as jaxfs.L21, or jaxfs.sweep.")
    point = as_minimiser(*primals, tol=tol)
    blocks = point.blocks
    steps = lax.stop_gradient({name: 1 / rows for name, rows in problem.metric().items()})

    def step(problem: Problem) -> Blocks:
        return problem.descend(blocks, problem.evaluate(blocks).gradient, steps)

    push = eqx.filter_jvp(step, (problem,), (change,))[1]
    push = {name: 0 * x if push[name] is None else push[name] for name, x in blocks.items()}
    tol = float(jnp.finfo(problem.data.dtype).eps) ** 0.6 if tol is None else tol
    validity = jnp.where(problem.residual(point) <= _STATIONARY, 1, jnp.nan)
    moved = {name: validity * x for name, x in _respond(problem, blocks, steps, push, tol).items()}
    return point, eqx.filter_jvp(Problem.evaluate, (problem, blocks), (change, moved))[1]


def _respond(problem: Problem, blocks: Blocks, steps: Blocks, push: Blocks, tol: float) -> Blocks:
    """The dW with (I − P + P·s·H)·dW = push. With N = 1/s − H, that inverse is I + (H + ∇²g)⁺·N."""
    gradient, hessian = jax.linearize(lambda x: problem.evaluate(x).gradient, blocks)
    ahead = minus(blocks, jax.tree.map(jnp.multiply, steps, gradient))
    jacobian = jax.linearize(lambda x: problem.prox(x, steps), ahead)[1]

    def scaled_jacobian(u: Blocks) -> Blocks:
        return jacobian(jax.tree.map(jnp.multiply, steps, u))

    def slack(x: Blocks) -> Blocks:
        return minus(jax.tree.map(jnp.divide, x, steps), hessian(x))

    invert = _pseudo_inverse(scaled_jacobian, slack, tol)
    return lax.custom_linear_solve(
        lambda x: minus(x, scaled_jacobian(slack(x))),
        push,
        solve=lambda _, r: plus(r, invert(slack(r))),
        transpose_solve=lambda _, r: plus(r, slack(invert(r))),
    )


def _pseudo_inverse(M: Linear, N: Linear, tol: float) -> Linear:
    """(M⁻¹ − N)⁺ on the range of M, by conjugate gradients that M preconditions.

    Each direction is carried as the pair (M·u, u), so M is never inverted. Duplicate columns make
    the system singular, and held-out rows that tell them apart put a gradient outside its range.
    So a first solve projects onto the range, and a second inverts.
    """

    def precondition(residual: Blocks) -> Blocks:
        u = _member(residual, 0)
        return _pair(M(u), u)

    def times(direction: Blocks) -> Blocks:
        return _padded(minus(_member(direction, 1), N(_member(direction, 0))))

    def solve(b: Blocks, is_first: Array) -> tuple[Blocks, tuple[Blocks, Array]]:
        b = jax.tree.map(lambda x, y: x - is_first * y, b, N(M(b)))
        found = conjugate_gradients(times, precondition, _padded(b), _MOST_STEPS, tol=tol)
        left = minus(b, _member(times(found), 0))
        failed = inner(left, M(left)) > (100 * tol) ** 2 * inner(b, M(b))
        return _member(found, 1), (_member(found, 0), failed)

    def invert(b: Blocks) -> Blocks:
        solutions, failed = lax.scan(solve, b, jnp.array([True, False]))[1]
        return jax.tree.map(lambda x: jnp.where(failed.any(), jnp.nan, x[1]), solutions)

    return invert


def _pair(first: Blocks, second: Blocks) -> Blocks:
    return jax.tree.map(lambda a, b: jnp.stack([a, b]), first, second)


def _padded(first: Blocks) -> Blocks:
    return _pair(first, jax.tree.map(jnp.zeros_like, first))


def _member(pair: Blocks, place: int) -> Blocks:
    return {name: both[place] for name, both in pair.items()}
