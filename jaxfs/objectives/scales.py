"""Measuring a problem once: each term's curvature, and the weight that zeroes each block."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Scalar

from jaxfs.objectives.forms import Quadratic, RowNorms
from jaxfs.objectives.operators import by_row, row_norms
from jaxfs.objectives.problem import Blocks, Problem, Scales


@jax.jit
def measure(problem: Problem) -> tuple[Scales, dict[str, Bool[Array, " 2"]]]:
    """The scales, and whether each term's value and gradient are finite at the start."""
    start, curvature, finite = problem.start, {}, {}
    weighted = dict(zip(problem.names, problem.weight_names, strict=True))
    plain = [name for name in problem.terms if weighted[name] is None] or list(problem.terms)
    size = jnp.zeros((), problem.data.dtype)
    for name, term in problem.terms.items():
        if isinstance(term, Quadratic):
            curvature[name] = {term.block: term.curvature(start[term.block])}
            value = jnp.asarray(term.constant)
        else:
            curvature[name] = {block: _probe(problem, name, block) for block in start}
            value, gradient = jax.value_and_grad(problem.term, argnums=1)(name, start)
            slopes = jnp.array([jnp.isfinite(part).all() for part in gradient.values()])
            finite[name] = jnp.array([jnp.isfinite(value), slopes.all()])
        size += abs(value).astype(size.dtype) if name in plain else 0

    units = {}
    for name, penalty in problem.penalties.items():
        if penalty.relative:
            zero = start | {penalty.block: jnp.zeros_like(start[penalty.block])}
            gradient = jax.grad(lambda x: sum(problem.term(term, x) for term in plain))(zero)
            largest = penalty.pull(gradient[penalty.block]).max()
            units[name] = jnp.where(largest > 0, largest, 1)
    return Scales(curvature, units, size), finite


def _probe(problem: Problem, name: str, block: str) -> Float[Array, "d ..."]:
    """The curvature along one scattered direction near the start, shared out among the rows.

    Rows of W get shares in proportion to their columns' sums of squares, as in a linear model.
    """
    start = problem.start
    x = start[block]
    shares = jnp.ones((), x.dtype)
    if block == "W" and len(x) == problem.data.X.shape[1]:
        squares = problem.data.gram.diagonal()
        shares = by_row(jnp.where(squares > 0, squares, 1), x)
    direction = _scattered(x) / jnp.sqrt(shares)
    near: Blocks = {key: value + 1e-2 * _scattered(value) for key, value in start.items()}

    def along(t: Scalar) -> Scalar:
        moved = near | {block: x + (1e-2 + t) * direction}
        if isinstance(term := problem.terms[name], RowNorms):
            # A norm is flat along its row and kinked at zero, so probe its reweighted square.
            typical = row_norms(problem.call(term.residual, start), term.floor).mean()
            typical = jnp.where(typical > 2 * term.floor, typical, 1)
            return (problem.call(term.residual, moved) ** 2).sum() / (2 * typical)
        return problem.term(name, moved)

    def slope(t: Scalar) -> Scalar:
        return jax.jvp(along, (t,), (jnp.ones_like(t),))[1]

    bend = jax.jvp(slope, (jnp.zeros((), x.dtype),), (jnp.ones((), x.dtype),))[1]
    return jnp.where(jnp.isfinite(bend), abs(bend), 0) / x.size * shares


def _scattered(like: Array) -> Array:
    """Fixed signs with no pattern. A random generator would take longer to compile."""
    phases = jnp.arange(1, like.size + 1, dtype=like.dtype).reshape(like.shape)
    return jnp.where(jnp.sin(phases * phases) < 0, -1, 1).astype(like.dtype)
