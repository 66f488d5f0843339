"""Any Optax optimiser, followed by the proximal step."""

from typing import Any, Self

import equinox as eqx
import jax
from jaxtyping import Scalar

from jaxfs.objectives.naming import name_of
from jaxfs.objectives.problem import Blocks, Point, Problem
from jaxfs.solvers.base import Solver
from jaxfs.solvers.blocks import minus, plus

_NONCONVEX_STEP = 0.1  # under such a penalty, a long proximal step may have no fixed point


class Optax(Solver):
    """`Optax(optax.adam, learning_rate=0.01)`, or a ready optimiser: `Optax(optax.adam(0.01))`.

    Shrinking after an Adam step would settle at the wrong point, since Adam rescales the gradient
    but not the penalty. So the optimiser moves a free variable Z, with W = prox(Z, t), and is fed
    ∇f(W) + (Z − W)/t. That is the gradient plus a subgradient of the penalty, so it is zero just
    where W is stationary, however it is rescaled. For `optax.sgd` at the rate t, this is ISTA.

    Args:
        optimiser: An optimiser, or the function that makes one. The second can be pickled, and its
            float settings are traced.
        **settings: `tol`, `stall` and `max_iter`, and the arguments of that function.
    """

    optimiser: Any = eqx.field(static=True)
    traced: dict[str, Any]
    fixed: tuple[tuple[str, Any], ...] = eqx.field(static=True)

    def __init__(self, optimiser: Any, **settings: Any) -> None:
        for name in ("tol", "stall", "max_iter"):
            setattr(self, name, settings.pop(name, getattr(Solver, name)))
        self.optimiser = optimiser
        self.traced = {name: x for name, x in settings.items() if isinstance(x, float)}
        self.fixed = tuple(item for item in settings.items() if item[0] not in self.traced)
        if not (callable(optimiser) or (hasattr(optimiser, "update") and not settings)):
            raise ValueError(
                "Write Optax(optax.adam, learning_rate=0.01) or Optax(optax.adam(0.01)). A ready "
                "optimiser takes no settings here but tol, stall and max_iter."
            )

    @property
    def descends(self) -> bool:
        return False

    def prepare(self, problem: Problem) -> Self:
        try:
            self._built()
        except TypeError as error:
            raise ValueError(f"Optax cannot make {name_of(self.optimiser)}: {error}.") from error
        return self

    def init(self, problem: Problem, point: Point) -> tuple[Blocks, Any]:
        # Z is W plus the subgradient that one proximal step finds, so no row starts deep in zero.
        steps = _steps(problem)
        ahead = jax.tree.map(lambda x, t, g: x - t * g, point.blocks, steps, point.gradient)
        free = plus(point.blocks, minus(ahead, problem.prox(ahead, steps)))
        return free, self._built().init(free)

    def step(self, problem: Problem, point: Point, memory: Any) -> tuple[Point, Any]:
        (free, state), steps = memory, _steps(problem)

        def value(free: Blocks) -> Scalar:
            return problem(problem.prox(free, steps))

        slope = jax.tree.map(
            lambda g, gap, t: g + gap / t, point.gradient, minus(free, point.blocks), steps
        )
        update, state = self._built().update(
            slope, state, free, value=problem.value(point), grad=slope, value_fn=value
        )
        free = plus(free, update)
        return problem.evaluate(problem.prox(free, steps)), (free, state)

    def _built(self) -> Any:
        import optax

        made = self.optimiser
        if callable(made):
            made = made(**self.traced, **dict(self.fixed))
        return optax.with_extra_args_support(made)


def _steps(problem: Problem) -> Blocks:
    short = {penalty.block for penalty in problem.penalties.values() if not penalty.convex}
    metric = problem.metric()
    return {name: (_NONCONVEX_STEP if name in short else 1) / metric[name] for name in metric}
