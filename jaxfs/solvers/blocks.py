"""Arithmetic on blocks of variables."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Scalar

from jaxfs.objectives.problem import Blocks

type Linear = Callable[[Blocks], Blocks]


def plus[Tree](a: Tree, b: Tree, times: ArrayLike = 1) -> Tree:
    """a + times·b."""
    return jax.tree.map(lambda x, y: x + times * y, a, b)


def minus(a: Blocks, b: Blocks) -> Blocks:
    """a − b."""
    return jax.tree.map(jnp.subtract, a, b)


def inner(a: Blocks, b: Blocks) -> Scalar:
    """⟨a, b⟩, over the blocks of a."""
    return jnp.asarray(sum((a[name] * b[name]).sum() for name in a))


def choose(condition: Bool[Array, ""], if_true: Any, if_false: Any) -> Any:
    """One of two pytrees."""
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), if_true, if_false)
