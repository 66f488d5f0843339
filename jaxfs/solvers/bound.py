"""The quadratic bound that reweighting minimises in place of the objective."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Scalar

from jaxfs.objectives.features import DenseFeatures, Features, Gram
from jaxfs.objectives.forms import Quadratic, RowNorms
from jaxfs.objectives.module import Module
from jaxfs.objectives.naming import arguments
from jaxfs.objectives.operators import Diagonal, by_row, row_norms
from jaxfs.objectives.problem import Blocks, Problem
from jaxfs.solvers.blocks import Linear, minus
from jaxfs.solvers.linear.conjugate import conjugate_gradients
from jaxfs.solvers.linear.ridge import factor_ridge

#: By the part's name, the row norms inside each `RowNorms` term, and each penalty's `sizes`.
Sizes = dict[str, Array]

_LARGEST_FACTORS = 5e7  # cells; a larger system is left to conjugate gradients alone


def sizes_at(problem: Problem, blocks: Blocks) -> Sizes:
    """The sizes at which the bound touches the objective at these blocks."""
    sizes = {name: p.sizes(blocks[p.block]) for name, p in _penalties(problem).items()}
    for name, term in problem.terms.items():
        if isinstance(term, RowNorms):
            sizes[name] = row_norms(problem.call(term.residual, blocks), term.floor)
    return sizes


def reweighted_majoriser(problem: Problem, blocks: Blocks, anchor: Blocks | Array) -> Scalar:
    """The auxiliary function of reweighting: each norm ‖r‖ becomes ‖r‖²/(2‖r₀‖) + ‖r₀‖/2.

    Give it to an `Update` as its `majoriser`. It is infinite off the anchor's zeros.
    """
    anchor = problem.as_blocks(anchor)
    bound = Bound(problem, sizes_at(problem, anchor))
    held = [jnp.where(bound._penalty(b)[1], 0, x - anchor[b]).any() for b, x in blocks.items()]
    value = problem(anchor) + (bound(blocks) - bound(anchor))
    return jnp.where(jnp.array(held).any(), jnp.inf, value)


class Bound(Module):
    """The objective with each norm ‖r‖ replaced by ‖r‖²/(2s), s being its given size.

    A penalised row or entry whose size is 0 is held at 0. `gram`, if given, is `form_gram()` from
    sizes near these, and preconditions in place of a fresh one.
    """

    problem: Problem
    sizes: Sizes
    gram: Float[Array, "d d"] | None = None

    def __call__(self, blocks: Blocks) -> Scalar:
        terms = sum(self._term(name, blocks) for name in self.problem.terms)
        penalties = sum((self._penalty(b)[0] * x * x).sum() for b, x in blocks.items())
        return jnp.asarray(terms + penalties / 2)

    def minimiser(self, blocks: Blocks) -> Blocks:
        """One Newton step from the blocks. With an exact preconditioner it is one ridge solve."""
        blocks = {block: x * self._penalty(block)[1] for block, x in blocks.items()}
        gradient, hessian = jax.linearize(jax.grad(self), blocks)
        solves = {block: self._preconditioner(block) for block in blocks}
        precondition: Linear = lambda g: {b: solves[b](g[b]) for b in g}  # noqa: E731
        return minus(blocks, conjugate_gradients(hessian, precondition, gradient, 50, tol=1e-2))

    def form_gram(self, *, even: bool = False) -> Float[Array, "d d"] | None:
        """The part Σ c·XᵀMX of the Hessian in W, if that is factorised as a d×d matrix.

        With `even`, a norm's rows must share one size, and the data's own XᵀX then serves.
        """
        X, grams = self.problem.data.X, self._through_x()
        if not grams or X.shape[0] < X.shape[1] or not _affords_factors(X, 1):
            return None
        for name in grams.keys() & self.sizes.keys() if even else ():
            grams[name] = grams[name][0] / self.sizes[name][0], self.problem.data.gram
        return jnp.asarray(sum(c * gram.dense() for c, gram in grams.values()))

    def _term(self, name: str, blocks: Blocks) -> Scalar:
        problem = self.problem
        if name not in self.sizes:
            return problem.weights[name] * problem.term(name, blocks)
        R = problem.call(problem.terms[name].residual, blocks)
        return problem.weights[name] * (R * R / by_row(self.sizes[name], R)).sum() / 2

    def _penalty(self, block: str) -> tuple[Any, Any]:
        """The curvature that the block's penalty adds, and which of the block is free to move."""
        for name, penalty in _penalties(self.problem).items():
            if penalty.block == block:
                sizes = self.sizes[name]
                stiffness = self.problem.weights[name] * penalty.stiffness(sizes)
                free = (sizes > 0) & jnp.isfinite(stiffness)
                return jnp.where(free, stiffness, 0), free
        return 0.0, True

    def _preconditioner(self, block: str) -> Callable[[Array], Array]:
        """A ridge solve for the terms that reach W through X, with the rest as its diagonal."""
        problem, (stiffness, free) = self.problem, self._penalty(block)
        grams = self._through_x() if block == "W" else {}
        rest = sum(self._curvature(name, block) for name in problem.terms if name not in grams)
        jitter = jnp.finfo(problem.data.dtype).eps ** 0.5 * problem.metric()[block]
        variances = free / (rest + stiffness + jitter)
        if grams:
            formed = self.form_gram() if self.gram is None else self.gram
            return _ridge(problem.data.X, list(grams.values()), formed, variances)
        return lambda gradient: variances * gradient

    def _through_x(self) -> dict[str, tuple[Any, Gram]]:
        """Each term whose Hessian in W is presumed to be about c·XᵀMX, as (c, XᵀMX).

        A wrong presumption costs only iterations.
        """
        problem, X, found = self.problem, self.problem.data.X, {}
        if "W" not in problem.start or problem.start["W"].shape[:-1] != X.shape[1:]:
            return {}
        for name, term in problem.terms.items():
            weight = problem.weights[name]
            if isinstance(term, Quadratic) and term.block == "W" and isinstance(term.left, Gram):
                columns = 1 if term.right is None else term.right.diagonal().mean()
                found[name] = 2 * abs(weight * columns), term.left
            elif isinstance(term, RowNorms) and "W" in arguments(term.residual):  # noqa: SIM102
                if len(self.sizes[name]) == X.shape[0]:
                    found[name] = weight, Gram(X, Diagonal(1 / self.sizes[name]), None)
        return found

    def _curvature(self, name: str, block: str) -> Any:
        """About the diagonal of one term's Hessian in one block."""
        problem, at = self.problem, self.problem.start[block]
        if name not in self.sizes:
            return abs(problem.weights[name]) * problem.scales.curvature[name].get(block, 0)
        # The row sums, which are the diagonal itself for a block such as F or an intercept.
        gradient = jax.grad(lambda x: self._term(name, problem.start | {block: x}))
        sums = abs(jax.jvp(gradient, (at,), (jnp.ones_like(at),))[1])
        return by_row(sums.reshape(len(at), -1).mean(axis=1), at) if at.ndim else sums


def _penalties(problem: Problem) -> dict[str, Any]:
    return problem.penalties  # `Reweighted.prepare` has checked that each is `Reweightable`


def _affords_factors(X: Features, systems: int) -> bool:
    return isinstance(X, DenseFeatures) and systems * min(X.shape) * X.shape[1] <= _LARGEST_FACTORS


def _ridge(
    X: Features,
    grams: list[tuple[Any, Gram]],
    formed: Float[Array, "d d"] | None,
    variances: Float[Array, "d #q"],
) -> Callable[[Array], Array]:
    """About (Σ c·XᵀMX + diag(1/variances))⁻¹, with a factor for each column of the variances."""
    n, systems = X.shape[0], variances.shape[1]
    if not _affords_factors(X, systems):
        diagonal = sum(c * gram.diagonal() for c, gram in grams)
        return lambda B: B * variances / (1 + variances * by_row(diagonal, B))  # type: ignore[arg-type]
    A: Any = formed
    if formed is None:
        ones = jnp.ones(n, variances.dtype)
        rows = sum(c * (ones if g.middle is None else g.middle.diagonal()) for c, g in grams)
        A = Gram(X, Diagonal(rows), None)  # type: ignore[arg-type]
    if systems == 1:
        return factor_ridge(A, variances[:, 0])
    factors = jax.vmap(factor_ridge, in_axes=(None, 1))(A, variances)
    return lambda B: jax.vmap(lambda solve, b: solve(b), in_axes=(0, 1), out_axes=1)(factors, B)
