"""Two solvers for a quadratic on EigenFS's sphere: the published one, and an exact one.

Both read the problem as maximising zᵀMz + 2·bᵀz under a `SubsetSphere`.
"""

from functools import partial
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Scalar

from jaxfs.objectives.eigenfs import SubsetSphere, Vector, preference
from jaxfs.objectives.operators import as_array
from jaxfs.objectives.problem import Blocks, Point, Problem
from jaxfs.solvers.base import Solver
from jaxfs.solvers.driver import Solution, Status, begin, finish
from jaxfs.solvers.linear.trust_region import maximise_on_spheres

Sizes = Float[Array, " sizes"]

_WIDE = 1000  # features


class _SphereSolver(Solver):
    def prepare(self, problem: Problem) -> Self:
        kinds = [type(penalty) for penalty in problem.penalties.values()]
        if not problem.is_quadratic or kinds != [SubsetSphere] or list(problem.start) != ["z"]:
            raise ValueError(
                f"{type(self).__name__} needs Quadratic terms in one block, z, under a "
                "SubsetSphere, as in eigenfs_objective. Use ProximalGradient for anything else."
            )
        return self

    def bound(self, problem: Problem, point: Point) -> Scalar:
        return _optimum(problem)[1]


class ProjectedPower(_SphereSolver):
    """z ← ρ·PAz/‖PAz‖ + n₀, from the sphere's centre n₀. Xu, Li and Schuurmans (2009).

    It improves the objective only if M is positive semi-definite, so the multiple of I that
    Gershgorin's theorem asks for is added first. That changes no maximiser.
    """

    def start(self, problem: Problem) -> Blocks:
        """The first iterate, as the centre is not on the sphere. No shift changes it."""
        origin = problem.start["z"]
        centre, _ = _sphere(problem).centre_and_radius(len(origin))
        return _power_step(problem, problem.evaluate({"z": origin + centre}), 0)

    def init(self, problem: Problem, point: Point) -> Scalar:
        weights, ones = problem.weights, jnp.ones_like(point.blocks["z"])
        shifts = jnp.zeros_like(ones)
        for name, term in problem.terms.items():
            diagonal = weights[name] * term.left.diagonal()
            shifts += abs(weights[name]) * abs(term).product(ones) - abs(diagonal) + diagonal
        return jnp.maximum(shifts.max(), 0)

    def step(self, problem: Problem, point: Point, memory: Scalar) -> tuple[Point, Scalar]:
        return problem.evaluate(_power_step(problem, point, memory)), memory


def _power_step(problem: Problem, point: Point, shift: Scalar | float) -> Blocks:
    """The gradient of what is minimised is −2·Az."""
    return {"z": _sphere(problem).shrink(shift * point.blocks["z"] - point.gradient["z"] / 2, 1)}


class ExactSphere(_SphereSolver):
    """The global optimum, from one eigendecomposition and a scalar equation.

    The decomposition does not depend on k, so `jax.vmap` over sizes computes it once.
    """

    def start(self, problem: Problem) -> Blocks:
        return {"z": _optimum(problem)[0]}

    def init(self, problem: Problem, point: Point) -> Blocks:
        return self.start(problem)

    def step(self, problem: Problem, point: Point, memory: Blocks) -> tuple[Point, Blocks]:
        return problem.evaluate(memory), memory


def solve_sizes(problem: Problem, sizes: Sizes) -> tuple[Solution, Sizes]:
    """`ExactSphere` at each size, with the certified lower bound on each minimum.

    A wide problem is first solved within one Krylov subspace, which serves every size. That answer
    stands only if its certificate shows it to be as good as the full decomposition's.
    """
    d = len(problem.start["z"])
    if d >= _WIDE:
        solutions, bounds = jax.device_get(_solve_sizes(problem, sizes, max(128, d // 20)))
        gaps = (solutions.value - bounds) / abs(solutions.parts).sum(axis=1)
        if (gaps < 1e-12).all() and (solutions.residual < 1e-8).all():
            return solutions, bounds
    return jax.tree.map(np.asarray, _solve_sizes(problem, sizes, None))


@partial(jax.jit, static_argnames="rank")
def _solve_sizes(problem: Problem, sizes: Sizes, rank: int | None) -> tuple[Solution, Sizes]:
    def certified(size: Scalar, z: Vector, bound: Scalar) -> Solution:
        sized = problem.at(size=size)
        run = begin(sized, ExactSphere(), {"z": z})
        status = jnp.where(jnp.isfinite(bound), Status.CONVERGED.value, Status.NOT_FINITE.value)
        return finish(sized, run._replace(status=status))

    optima, bounds = _relax(problem, sizes, rank)
    return jax.vmap(certified)(sizes, optima, bounds), bounds


def _sphere(problem: Problem) -> SubsetSphere:
    (sphere,) = problem.penalties.values()
    return sphere  # type: ignore[return-value]


def _optimum(problem: Problem) -> tuple[Vector, Scalar]:
    optima, bounds = _relax(problem, jnp.atleast_1d(problem.hyperparameters["size"]), None)
    return optima[0], bounds[0]


def _relax(
    problem: Problem, sizes: Sizes, rank: int | None
) -> tuple[Float[Array, "sizes d"], Sizes]:
    """For each size, the optimal z up to rounding, and a lower bound on the minimum.

    With z = c·e + u and Σu = 0, what is left is to maximise uᵀMu + 2·gᵀu over ‖u‖ = ρ.
    """
    weights, terms = problem.weights, problem.terms.items()
    M = jnp.asarray(sum(-weights[name] * as_array(term.left) for name, term in terms))
    linear = sum(weights[name] * term.linear for name, term in terms)
    constant = sum(weights[name] * term.constant for name, term in terms)
    d, norm, means = len(M), abs(M).sum(axis=1).max(), M.mean(axis=1)
    scale = jnp.where(norm > 0, norm, 1)
    # M within the plane, with the direction e sent below every other eigenvalue.
    A = (M - means - means[:, None] + means.mean()) / scale - 2 / d

    sphere = _sphere(problem).at({"size": sizes.astype(M.dtype)})
    centres, radii = sphere.centre_and_radius(d)
    slopes = jnp.outer(centres, d * means) + linear
    G = (slopes - slopes.mean(axis=1, keepdims=True)) / scale
    U, best = maximise_on_spheres(A, G, radii, preference(means), rank)
    bounds = constant - scale * best - centres * (slopes + linear).sum(axis=1)
    return centres[:, None] + U, bounds
