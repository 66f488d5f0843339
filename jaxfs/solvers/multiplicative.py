"""Multiplicative updates, which keep W ≥ 0: derived automatically, or from a user's split."""

from dataclasses import replace
from typing import Any, Self

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Scalar

from jaxfs.kernels.draws import uniform
from jaxfs.objectives.operators import by_row, row_norms
from jaxfs.objectives.penalties import L21, NonNegative
from jaxfs.objectives.problem import Blocks, Point, Problem
from jaxfs.solvers.rules import Rule, RuleSolver

Matrix = Float[Array, "d q"]


class Multiplicative(RuleSolver):
    """W ← W ∘ numerator / denominator, from a uniform random start.

    Without a split, the update is derived from a quadratic objective. With the Hessian split into
    non-negative parts A⁺ − A⁻, and b the linear part, it is that of Sha, Lin, Saul and Lee (2007),
    w ← w·(b + √(b² + 4·A⁺w·A⁻w))/(2·A⁺w), which descends whatever the signs in the data.

    Attributes:
        split: Returns (numerator, denominator), whose difference is a multiple of the whole
            gradient, penalty included. For several blocks, a dict of splits by block, run in order.
    """

    split: Any = eqx.field(static=True, default=None, converter=lambda split: _hashable(split))

    def prepare(self, problem: Problem) -> Self:
        penalties = {penalty.block: penalty for penalty in problem.penalties.values()}
        for block, split in self.splits(problem).items():
            if block not in penalties or not penalties[block].nonnegative:
                raise ValueError(
                    f"A multiplicative update keeps {block} ≥ 0, so the objective must require it. "
                    "Pass nonnegative=True, or use the proximal solver."
                )
            derivable = problem.is_quadratic and isinstance(penalties[block], L21 | NonNegative)
            if split is None and not derivable:
                raise ValueError(
                    "A multiplicative update is derived only for Quadratic terms with L21 or "
                    "NonNegative. Give Multiplicative your own split, or use ProximalGradient."
                )
        if self.split is not None:
            return super().prepare(problem)
        return replace(self, prepared=_bounds(problem))

    def splits(self, problem: Problem) -> dict[str, Rule | None]:
        """Each block's split. None means the derived one."""
        if self.split is None:
            return dict.fromkeys(problem.start)
        return dict(self.split) if isinstance(self.split, tuple) else problem.as_blocks(self.split)  # type: ignore[return-value]

    def start(self, problem: Problem) -> Blocks:
        start, splits = problem.start, self.splits(problem)
        keys = jax.random.split(jax.random.key(problem.seed), len(splits))
        for block, key in zip(splits, keys, strict=True):
            given = start[block]
            drawn = uniform(key, given.shape, given.dtype)
            if self.split is None:
                # Sized to the data: the derived update forgets a wrong scale only slowly.
                drawn *= jnp.sqrt(problem.scales.size / problem.metric()[block]) / given.size
            start = start | {block: jnp.where((given > 0).all(), given, drawn)}
        return start

    def step(self, problem: Problem, point: Point, memory: None) -> tuple[Point, None]:
        blocks = dict(point.blocks)
        for block, split in self.splits(problem).items():
            if split is None:
                numerator, denominator = self._derived(problem, blocks[block], block)
            else:
                numerator, denominator = _pair(self.call(split, problem, blocks), blocks[block])
            empty = denominator == 0
            ratio = jnp.where(empty, 1, numerator / jnp.where(empty, 1, denominator))
            blocks[block] = (blocks[block] * ratio).astype(blocks[block].dtype)
        return problem.evaluate(blocks), None

    def derived_gradient(self, problem: Problem, blocks: Blocks) -> Blocks | None:
        """Unless a gradient was given, each split's denominator less its numerator."""
        if self.gradient is not None or self.split is None:
            return super().derived_gradient(problem, blocks)
        splits: dict[str, Any] = self.splits(problem)
        sides = {block: self.call(split, problem, blocks) for block, split in splits.items()}
        return {block: below - above for block, (above, below) in sides.items()}

    def majorise(self, problem: Problem, blocks: Blocks, anchor: Blocks) -> Scalar | None:
        """For the derived update, f(a) + Σ A⁺a·(w²/a − a) − 2·A⁻a·a·log(w/a) − 2·b·(w − a)."""
        if self.majoriser is not None or self.split is not None:
            return super().majorise(problem, blocks, anchor)
        total = problem(anchor)
        for block, a in anchor.items():
            plus, minus, linear = self._sides(problem, a, block)
            plus += 8 * jnp.finfo(a.dtype).eps * minus  # what its subtraction may have lost
            w, tiny = blocks[block], jnp.finfo(a.dtype).tiny
            logs = jnp.log(jnp.maximum(w, tiny)) - jnp.log(jnp.maximum(a, tiny))
            rise = plus * (w * w / a - a) - 2 * minus * a * logs - 2 * linear * (w - a)
            total += jnp.where(a > 0, rise, jnp.where(w == 0, 0, jnp.inf)).sum()
        return total

    def _sides(self, problem: Problem, W: Matrix, block: str) -> tuple[Matrix, Matrix, Matrix]:
        """A⁺W, A⁻W and b."""
        weights, bounds = problem.weights, self.prepared or {}
        signed = bound = linear = reweighted = jnp.zeros_like(W)
        for name, term in problem.terms.items():
            if term.block == block:
                signed += weights[name] * term.product(W)
                bound += abs(weights[name]) * bounds[name].product(W)
                linear += weights[name] * term.linear
        for name, penalty in problem.penalties.items():
            if penalty.block == block and isinstance(penalty, L21):
                reweighted = weights[name] * half_norm_gradient(W)
        plus = jnp.maximum(bound + signed, 0) / 2 + reweighted
        minus = jnp.maximum(bound - signed, 0) / 2
        return plus, minus, linear

    def _derived(self, problem: Problem, W: Matrix, block: str) -> tuple[Matrix, Matrix]:
        plus, minus, linear = self._sides(problem, W, block)
        root = jnp.sqrt(linear**2 + 4 * plus * minus)
        # The two forms are equal; each avoids cancellation for one sign of b.
        numerator = jnp.where(linear >= 0, linear + root, 2 * minus)
        return numerator, jnp.where(linear >= 0, 2 * plus, root - linear)


@eqx.filter_jit
def _bounds(problem: Problem) -> dict[str, Any]:
    return {name: abs(term) for name, term in problem.terms.items()}


def half_norm_gradient(W: Matrix) -> Matrix:
    """D·W with D = diag(1/(2‖wᵢ‖)): half the gradient of ‖W‖₂,₁, and 0 on a zero row."""
    return W / by_row(2 * row_norms(W, jnp.finfo(W.dtype).tiny ** 0.5), W)


def _pair(split: Any, W: Matrix) -> Any:
    is_pair = isinstance(split, tuple | list) and len(split) == 2
    if not (is_pair and W.shape in map(jnp.shape, split)):
        raise ValueError(
            f"A split must return (numerator, denominator), shaped {W.shape} like its block. "
            "For a function that returns the next W, use jaxfs.Update."
        )
    return split


def _hashable(split: Any) -> Any:
    return tuple(split.items()) if isinstance(split, dict) else split
