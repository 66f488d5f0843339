"""Applying one function to many settings of a problem at once, and how many to take.

On a CPU, jaxlib factorises a batch of matrices by blocking one of its threads until the others have
done the work. Two such calls at once deadlock a machine with two cores. So one batch runs at a
time, and a solver whose step may hold two independent factorisations sets `lanes` to 1.
"""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np
from jaxtyping import Array

from jaxfs.kernels.devices import on_cpu
from jaxfs.objectives.problem import Problem
from jaxfs.solvers.base import Solver

AXIS = "lanes"  # names the batch, for collectives such as `lax.pmean`

_CPU_CELLS = 50_000  # a CPU gains nothing from a batch with more variables than this
_CPU_BYTES, _ACCELERATOR_BYTES = 2e9, 4e9
_WIDEST, _WIDTH_STEP = 1024, 64  # an accelerator's batch is padded, so like grids compile once
_one_batch = threading.Lock()


def batch_width(problem: Problem, solver: Solver, count: int) -> int:
    """How many of `count` settings to advance together, within the memory budget."""
    if count == 1 or solver.branches:
        return 1
    (n, d), cells = problem.data.X.shape, count_variables(problem)
    if not (problem.is_quadratic and problem.data.gram.formed is not None):
        cells += n * max(cells // d, 1)  # XW
    scratch = 0 if problem.is_quadratic else min(n, d) ** 2  # a solver's own linear system
    if on_cpu():
        budget, useful = (
            _CPU_BYTES,
            min(count, solver.lanes or min(_CPU_CELLS // (cells + scratch), 8)),
        )
    else:
        budget, useful = _ACCELERATOR_BYTES, min(count + -count % _WIDTH_STEP, _WIDEST)
    return max(1, min(useful, int(budget / (8 * (20 * cells + 4 * scratch)))))


def count_variables(problem: Problem) -> int:
    """The entries of all the blocks."""
    return sum(block.size for block in problem.start.values())


def map_settings(
    function: Callable[..., Any], lanes: Sequence[tuple[Problem, Any]], width: int, *shared: Any
) -> list[Any]:
    """`function(problem, *shared, value)` for each (problem, value), in NumPy.

    The problems differ only in their hyperparameters, and there are at most `width` of them.
    A width of 1 calls the function as it is, so it should be jitted.
    """
    problem, value = lanes[0]
    if width == 1:
        return [to_host(function(problem, *shared, value))]
    padded = ([(each.hyperparameters, value) for each, value in lanes] * width)[:width]
    stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *padded)
    with _one_batch:
        leaves, tree = jax.tree.flatten(to_host(_vmapped(function, problem, shared, *stacked)))
    return [jax.tree.unflatten(tree, [leaf[i] for leaf in leaves]) for i in range(len(lanes))]


@partial(jax.jit, static_argnums=0)
def _vmapped(
    function: Callable[..., Any],
    problem: Problem,
    shared: tuple[Any, ...],
    settings: dict[str, Array],
    values: Any,
) -> Any:
    def one(setting: dict[str, Array], value: Any) -> Any:
        return function(problem.at(**setting), *shared, value)

    return jax.vmap(one, axis_name=AXIS)(settings, values)


def to_host(tree: Any) -> Any:
    """The same tree with NumPy leaves."""
    return jax.tree.map(np.asarray, tree)
