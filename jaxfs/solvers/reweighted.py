"""Iteratively reweighted least squares."""

import math
from typing import NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Scalar

from jaxfs.objectives.penalties import Reweightable
from jaxfs.objectives.problem import Blocks, Point, Problem
from jaxfs.solvers.base import Solver
from jaxfs.solvers.blocks import choose, minus, plus
from jaxfs.solvers.bound import Bound, Sizes, reweighted_majoriser, sizes_at

_NEGLIGIBLE = 1e-2  # of the largest size; a smaller one may be set to zero outright
_DRIFT = 0.4  # a Gram matrix is kept while its rows' sizes drift less, in mean logarithm,
_STRAYS = 4  # and only this many drift far, each of which costs about one conjugate-gradient step


class _Kept(NamedTuple):
    """A Gram matrix, which costs as much as ten conjugate-gradient steps, and its sizes."""

    gram: Float[Array, "d d"] | None
    sizes: Sizes


class _Memory(NamedTuple):
    sizes: Sizes
    previous: Sizes
    streak: Scalar  # the steps accepted in a row; at 0 the next is the textbook one
    trust: Scalar  # how much may enter or leave zero in one step
    length: Scalar  # below 1 only where a term is not quadratic, or a constraint cuts a step
    kept: _Kept | None


class Reweighted(Solver):
    """Bound each norm by a square that touches it, minimise that, and repeat.

    For ‖XW − Y‖² + γ‖W‖₂,₁ a step is W ← (XᵀX + γ·diag(1/(2‖wᵢ‖)))⁻¹XᵀY. It suits an ℓ2,1 loss,
    whose kinks stop a gradient method. All blocks move together, and a term that is a plain
    function takes a damped Newton step. Unlike in the textbook method a zero row can come back,
    and a step that would raise the objective is taken back.

    Attributes:
        accelerated: Whether to extrapolate the norms, set vanishing rows to exactly zero, and
            reuse a weighted Gram matrix, as a preconditioner, while its weights change little.
    """

    accelerated: bool = eqx.field(static=True, default=True)

    @property
    def retries(self) -> bool:
        return True

    @property
    def lowers_majoriser(self) -> bool:
        return False  # a zero row may come back, and the sizes may be extrapolated

    def majorise(self, problem: Problem, blocks: Blocks, anchor: Blocks) -> Scalar:
        return reweighted_majoriser(problem, blocks, anchor)

    def prepare(self, problem: Problem) -> Self:
        for name, penalty in problem.penalties.items():
            if not isinstance(penalty, Reweightable):
                raise ValueError(
                    f"Reweighted cannot bound {name!r} ({type(penalty).__name__}) by weighted "
                    "squares. Use Alternating or ProximalGradient, which take any penalty."
                )
        return self

    def start(self, problem: Problem) -> Blocks:
        """In place of a penalised block of zeros, a ridge solution, as is usual."""
        start, metric = problem.start, problem.metric()
        sizes = _evened(sizes_at(problem, start))
        for name, penalty in problem.penalties.items():
            # The size at which the rows together would about explain the whole loss.
            typical = jnp.sqrt(problem.scales.size / metric[penalty.block] / sizes[name].size)
            sizes[name] = jnp.broadcast_to(typical, sizes[name].shape)
        is_zero = jnp.array([~start[p.block].any() for p in problem.penalties.values()], bool)
        gram = Bound(problem, sizes).form_gram(even=True)
        return choose(is_zero.any(), Bound(problem, sizes, gram).minimiser(start), start)

    def init(self, problem: Problem, point: Point) -> _Memory:
        sizes, one = sizes_at(problem, point.blocks), jnp.ones((), point.parts.dtype)
        keeps, evened = self.accelerated and sizes.keys() & problem.terms.keys(), _evened(sizes)
        gram = Bound(problem, evened).form_gram(even=True) if keeps else None
        return _Memory(sizes, sizes, one, one, one, None if gram is None else _Kept(gram, evened))

    def step(self, problem: Problem, point: Point, memory: _Memory) -> tuple[Point, _Memory]:
        sizes, previous, streak, trust, length, kept = memory
        is_bold = streak > 0
        guess = choose(is_bold, self._guess(problem, point, memory), sizes)
        kept = None if kept is None else _refreshed(problem, guess, kept)
        target = Bound(problem, guess, None if kept is None else kept.gram).minimiser(point.blocks)
        damped = plus(target, minus(point.blocks, target), 1 - length)
        new = problem.evaluate(problem.project(damped))

        accepted = _Memory(
            sizes_at(problem, new.blocks),
            sizes,
            streak + 1,
            jnp.where(is_bold, jnp.minimum(2 * trust, 1), trust),
            jnp.minimum(2 * length, 1),
            None,
        )
        trust, length = choose(is_bold, (trust / 4, length), (trust, length / 4))
        refused = _Memory(sizes, previous, 0 * streak, trust, length, None)
        descends = problem.value(new) <= problem.value(point) + problem.rounding(point)
        point, memory = choose(descends, (new, accepted), (point, refused))
        return point, memory._replace(kept=kept)

    def _guess(self, problem: Problem, point: Point, memory: _Memory) -> Sizes:
        """Where the sizes are heading. They change by ratios, so their logarithms coast."""
        momentum = self.accelerated * (memory.streak - 1) / (memory.streak + 2)

        def coast(now: Array, then: Array) -> Array:
            return now * jnp.clip(jnp.where(then > 0, now / then, 1), 0.1, 10) ** momentum

        guess = jax.tree.map(coast, memory.sizes, memory.previous)
        for name in guess.keys() & problem.terms.keys():
            guess[name] = jnp.maximum(guess[name], problem.terms[name].floor)

        # A proximal-gradient step tells what wants to enter, and what to leave.
        steps = {block: 1 / rows for block, rows in problem.metric().items()}
        wanted = sizes_at(problem, problem.descend(point.blocks, point.gradient, steps))
        for name in problem.penalties:
            now = memory.sizes[name]
            small = now < self.accelerated * _NEGLIGIBLE * memory.trust * now.max()
            kept = jnp.where(small & (wanted[name] == 0), 0, guess[name])
            guess[name] = jnp.where(now == 0, memory.trust * wanted[name], kept)
        return guess


def _evened(sizes: Sizes) -> Sizes:
    return {name: jnp.full_like(each, each.mean()) for name, each in sizes.items()}


def _refreshed(problem: Problem, sizes: Sizes, kept: _Kept) -> _Kept:
    """The kept Gram matrix, or a new one if it would no longer precondition well."""
    ratios = [kept.sizes[name] / sizes[name] for name in problem.terms if name in sizes]
    drifts, (n, d) = abs(jnp.log(jnp.concatenate(ratios))), problem.data.X.shape
    strays = drifts > math.log1p(n / d / 2)  # a row's typical leverage is d/n
    is_stale = (strays.sum() > _STRAYS) | (drifts.mean() > _DRIFT)
    return lax.cond(is_stale, lambda: _Kept(Bound(problem, sizes).form_gram(), sizes), lambda: kept)
