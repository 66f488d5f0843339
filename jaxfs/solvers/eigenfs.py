"""Two solvers for a quadratic on EigenFS's sphere: the published one, and an exact one.

Both read the problem as maximising zᵀMz + 2·bᵀz under a `SubsetSphere`.
"""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Scalar

from jaxfs.objectives.eigenfs import SubsetSphere, Vector, preference
from jaxfs.objectives.operators import as_array, product
from jaxfs.objectives.problem import Blocks, Point, Problem
from jaxfs.solvers.base import Solver
from jaxfs.solvers.driver import Solution, Status, begin, finish

_NEWTON_STEPS = 100  # a cap: five are usual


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
        return _relax(problem)[1]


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
        return {"z": _relax(problem)[0]}

    def init(self, problem: Problem, point: Point) -> Blocks:
        return self.start(problem)

    def step(self, problem: Problem, point: Point, memory: Blocks) -> tuple[Point, Blocks]:
        return problem.evaluate(memory), memory


@jax.jit
def solve_sizes(
    problem: Problem, sizes: Float[Array, " sizes"]
) -> tuple[Solution, Float[Array, " sizes"]]:
    """`ExactSphere` at each size, with the certified lower bound on each minimum."""
    spectrum = _decompose(problem)

    def at_size(size: Scalar) -> tuple[Solution, Scalar]:
        sized = problem.at(size=size)
        z, bound = _relax(sized, spectrum)
        run = begin(sized, ExactSphere(), {"z": z})
        status = jnp.where(jnp.isfinite(bound), Status.CONVERGED.value, Status.NOT_FINITE.value)
        return finish(sized, run._replace(status=status)), bound

    return jax.vmap(at_size)(sizes)


class _Spectrum(NamedTuple):
    """The eigenpairs of M within the plane Σu = 0, in rising order, with Me and b."""

    values: Float[Array, " m"]
    vectors: Float[Array, "d m"]
    row_sums: Vector
    linear: Vector
    scale: Scalar


def _sphere(problem: Problem) -> SubsetSphere:
    (sphere,) = problem.penalties.values()
    return sphere  # type: ignore[return-value]


def _decompose(problem: Problem) -> _Spectrum:
    weights, terms = problem.weights, problem.terms.items()
    M = jnp.asarray(sum(-weights[name] * as_array(term.left) for name, term in terms))
    linear = jnp.asarray(sum(weights[name] * term.linear for name, term in terms))
    norm, means = abs(M).sum(axis=1).max(), M.mean(axis=1)
    scale = jnp.where(norm > 0, norm, 1)
    # PMP, with the direction e sent below every other eigenvalue.
    centred = M - means - means[:, None] + (means.mean() - 2 * scale / len(M))
    values, vectors = jnp.linalg.eigh(centred, symmetrize_input=False)
    return _Spectrum(values, vectors, len(M) * means, linear, scale)


def _relax(problem: Problem, spectrum: _Spectrum | None = None) -> tuple[Vector, Scalar]:
    """The optimal z, and a lower bound on the minimum that meets its value.

    With z = c·e + u, maximising uᵀMu + 2·gᵀu over ‖u‖ = ρ is a trust-region problem. For every μ
    above the eigenvalues λ, its value is at most μρ² + Σ gᵢ²/(μ − λᵢ), with equality where
    uᵢ = gᵢ/(μ − λᵢ) has length ρ.
    """
    values, vectors, row_sums, linear, scale = spectrum or _decompose(problem)
    sphere, eps = _sphere(problem), jnp.finfo(values.dtype).eps
    centre, radius = sphere.centre_and_radius(len(vectors))
    radius = jnp.maximum(radius, eps)
    slope = centre * row_sums + linear
    g = product(slope - slope.mean(), vectors) / scale

    # Where g has nothing along the top eigenvectors (the hard case), there are several maximisers.
    # A nudge just above rounding picks the one that favours lower indices, at second-order cost.
    nudged = g + eps**0.6 * product(preference(slope), vectors)
    nudged = nudged.at[-1].set(jnp.where(abs(nudged[-1]) < eps, eps, nudged[-1]))
    gaps = (values[-1] - values) / scale
    excess = _secular_root(nudged, gaps, radius)
    z = sphere.shrink(product(vectors, nudged / (gaps + excess)), 1)

    best = (values[-1] / scale + excess) * radius**2 + (g**2 / (gaps + excess)).sum()
    constant = sum(problem.weights[name] * term.constant for name, term in problem.terms.items())
    return z, constant - scale * best - centre * (slope + linear).sum()


def _secular_root(g: Vector, gaps: Vector, radius: Scalar) -> Scalar:
    """The t > 0 at which ‖g/(gaps + t)‖ = ρ. Newton's method on the reciprocal rises to it."""

    def newton(state: tuple[Array, ...]) -> tuple[Array, ...]:
        _, t, steps = state
        squares = (g / (gaps + t)) ** 2
        total = squares.sum()
        move = (jnp.sqrt(total) / radius - 1) * total / (squares / (gaps + t)).sum()
        return t, t + move, steps + 1

    def rising(state: tuple[Array, ...]) -> Array:
        before, t, steps = state
        return (t - before > 16 * jnp.finfo(t.dtype).eps * t) & (steps < _NEWTON_STEPS)

    lowest = (abs(g) / radius - gaps).max()
    return lax.while_loop(rising, newton, (jnp.zeros_like(lowest), lowest, jnp.int32(0)))[1]
