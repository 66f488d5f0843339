"""Hand-derived update rules, run by the driver like any other solver."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Scalar

from jaxfs.objectives.naming import arguments, call_by_name, hint, name_of
from jaxfs.objectives.problem import Blocks, Point, Problem
from jaxfs.solvers.base import Solver

Rule = Callable[..., Any]


class RuleSolver(Solver):
    """A solver made of a user's functions, whose arguments are passed by name.

    They may name any block or hyperparameter, `data`, `terms` (the prepared terms), `weights` (the
    factor in front of each part), `problem`, `key`, and whatever `setup` returned.

    Attributes:
        setup: Runs once for a whole sweep, and returns a dict of arrays: factorisations, say.
            It must not depend on a traced hyperparameter, and is offered none.
        gradient: The hand-derived gradient, of the whole objective or of its terms alone, for
            `verify` to test. For several blocks it returns a dict.
        majoriser: The proof's auxiliary function, likewise. It also takes `anchor`, the iterate at
            which it touches the objective: an array, or for several blocks a dict.
    """

    setup: Rule | None = eqx.field(static=True, default=None, kw_only=True)
    gradient: Rule | None = eqx.field(static=True, default=None, kw_only=True)
    majoriser: Rule | None = eqx.field(static=True, default=None, kw_only=True)
    prepared: dict[str, Any] | None = eqx.field(default=None, kw_only=True, repr=False)

    def prepare(self, problem: Problem) -> Self:
        if self.setup is None:
            return self
        offered = {"data": problem.data, "terms": problem.terms, **dict(problem.options)}
        return replace(self, prepared=call_by_name(self.setup, offered))

    def derived_gradient(self, problem: Problem, blocks: Blocks) -> Blocks | None:
        if self.gradient is None:
            return None
        return problem.as_blocks(self.call(self.gradient, problem, blocks))

    def majorise(self, problem: Problem, blocks: Blocks, anchor: Blocks) -> Scalar | None:
        if self.majoriser is None:
            return None
        given = anchor if len(anchor) > 1 else next(iter(anchor.values()))
        return self.call(self.majoriser, problem, blocks, anchor=given, blocks=blocks)

    def call(self, function: Rule, problem: Problem, blocks: Blocks, /, **more: Any) -> Any:
        """Call one of the user's functions."""
        offered = {"terms": problem.terms, "weights": problem.weights, "problem": problem}
        if "key" in arguments(function):
            offered["key"] = jax.random.key(problem.seed)
        return problem.call(function, blocks, **offered, **(self.prepared or {}), **more)


class Update(RuleSolver):
    """A user's own update: `Update(lambda W, data, gamma: ...)`.

    Attributes:
        rule: Returns the next W, or a dict of the blocks and state that it changes. A tuple of
            rules runs in order within one step, each seeing the changes of those before it.
        state: Returns a dict of further variables, such as multipliers, that the rules name.
    """

    rule: Rule | tuple[Rule, ...] = eqx.field(static=True)
    state: Rule | None = eqx.field(static=True, default=None, kw_only=True)

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.rule if isinstance(self.rule, tuple) else (self.rule,)

    @property
    def lanes(self) -> int:
        return 1  # the rules may hold any number of factorisations

    def init(self, problem: Problem, point: Point) -> dict[str, Any]:
        state = {} if self.state is None else self.call(self.state, problem, point.blocks)
        return jax.tree.map(jnp.asarray, state)

    def step(self, problem: Problem, point: Point, memory: Any) -> tuple[Point, Any]:
        variables = point.blocks | memory
        for rule in self.rules:
            variables = self.apply(rule, problem, variables)
        blocks = {name: variables.pop(name) for name in point.blocks}
        return problem.evaluate(blocks), variables

    def apply(self, rule: Rule, problem: Problem, variables: dict[str, Any]) -> dict[str, Any]:
        """The blocks and state after one rule."""
        changed = problem.as_blocks(self.call(rule, problem, variables))
        for name, value in changed.items():
            if name not in variables:
                raise ValueError(
                    f"{name_of(rule)} returns {name!r}, but the variables are "
                    f"{', '.join(variables)}.{hint(name, variables)}"
                )
            if jnp.shape(value) != variables[name].shape:
                raise ValueError(
                    f"{name_of(rule)} returns {name} with shape {jnp.shape(value)}, "
                    f"but it must keep its shape {variables[name].shape}."
                )
        return variables | {k: jnp.asarray(v, variables[k].dtype) for k, v in changed.items()}
