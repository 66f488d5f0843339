"""RALM-FS's augmented Lagrangian method, for ‖XW + 1bᵀ − Y‖₂,₁ over W with k rows.

Its constraints are W = V, weighted by ν, and E = XW + 1bᵀ − Y. Every matrix here is held
transposed, a row for each label, so that a batch of settings stacks into one product.
"""

from dataclasses import replace
from typing import NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Scalar

from jaxfs.kernels.draws import uniform
from jaxfs.kernels.products import fenced_product
from jaxfs.objectives.penalties import shrink_rows
from jaxfs.objectives.problem import Point, Problem
from jaxfs.solvers.base import Solver
from jaxfs.solvers.linear.ridge import invert_ridge

_LARGEST_MU = 1e10

Weights = Float[Array, "q d"]
Targets = Float[Array, "q n"]


class _Fixed(NamedTuple):
    rows: Float[Array, "n d"]
    columns: Float[Array, "d n"]
    Y: Targets
    inverse: Float[Array, "m m"]  # from `invert_ridge`


class _Memory(NamedTuple):
    V: Weights
    E: Targets
    Lambda: Weights  # the multipliers, each over μ
    Sigma: Targets
    mu: Scalar


class Lagrangian(Solver):
    """The block W is the k-row copy V, so that the objective is always that of a feasible point.

    Attributes:
        mu: The first weight of the squared terms.
        rho: The factor by which μ grows at each step.
        nu: The weight of the constraint W = V.
        rough: Whether to iterate in float32, which suits only a well-scaled X.
    """

    mu: float
    rho: float
    nu: float
    rough: bool = eqx.field(static=True, default=False)
    fixed: _Fixed | None = eqx.field(default=None, repr=False)

    @property
    def evaluates(self) -> bool:
        return not self.rough

    @property
    def descends(self) -> bool:
        return False

    @property
    def lanes(self) -> int:
        return 8  # a step factorises nothing, and wide products are the quicker

    def prepare(self, problem: Problem) -> Self:
        return replace(self, fixed=_fix(problem, self))

    def init(self, problem: Problem, point: Point) -> _Memory:
        assert self.fixed is not None
        (n, d), Y = problem.data.X.shape, self.fixed.Y
        draws = uniform(jax.random.key(problem.seed), (d + n, len(Y)), point.parts.dtype)
        V, E = jnp.split(draws.T.astype(Y.dtype), [d], axis=1)
        return _Memory(V / self.nu**0.5, E, 0 * V, 0 * E, jnp.asarray(self.mu, Y.dtype))

    def step(self, problem: Problem, point: Point, memory: _Memory) -> tuple[Point, _Memory]:
        assert self.fixed is not None
        (V, E, Lambda, Sigma, mu), Y = memory, self.fixed.Y
        Z = Y + E - Sigma
        b = Z.mean(axis=1, keepdims=True)
        W, fitted = _ridge(self.fixed, self.nu, V - Lambda, Z)
        V = problem.penalties["support"].project((W + Lambda).T).T
        R = fitted + b - Y + Sigma
        E = shrink_rows(R.T, 1 / mu).T
        grown = jnp.minimum(self.rho * mu, _LARGEST_MU)
        memory = _Memory(V, E, (Lambda + W - V) * (mu / grown), (R - E) * (mu / grown), grown)

        dtype = point.parts.dtype
        blocks = {"W": V.T.astype(dtype), "b": b[:, 0].astype(dtype)}
        if self.evaluates:
            return problem.evaluate(blocks), memory
        errors = (fenced_product(V, self.fixed.columns) + b - Y).astype(dtype)
        parts = point.parts.at[0].set(problem.terms["loss"].total(errors.T))
        return Point(blocks, parts, point.gradient), memory


@jax.jit
def _fix(problem: Problem, solver: Lagrangian) -> _Fixed:
    X, Y = problem.data.X, problem.data.Y
    fixed = _Fixed(X.dense(), X.dense().T, Y.T, invert_ridge(problem.data.gram, solver.nu))
    return jax.tree.map(jnp.float32, fixed) if solver.rough else fixed


def _ridge(fixed: _Fixed, nu: float, near: Weights, Z: Targets) -> tuple[Weights, Targets]:
    """The W that minimises ‖XW − Z‖² + ν‖W − near‖², and XW."""
    rows, columns, _, inverse = fixed
    if len(inverse) == len(columns):
        W = fenced_product(nu * near + fenced_product(Z, rows), inverse)
        return W, fenced_product(W, columns)
    dual = fenced_product(Z - fenced_product(near, columns), inverse)
    return near + fenced_product(dual, rows), Z - nu * dual
