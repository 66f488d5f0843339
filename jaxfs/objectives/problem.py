"""An objective prepared on data: a pure function of its blocks and hyperparameters."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import errors
from jaxtyping import Array, ArrayLike, Float, Int, Scalar

from jaxfs.kernels.devices import full_precision
from jaxfs.objectives.data import Data
from jaxfs.objectives.forms import Quadratic, RowNorms
from jaxfs.objectives.module import Module
from jaxfs.objectives.naming import call_by_name, hint, name_of
from jaxfs.objectives.operators import row_norms
from jaxfs.objectives.penalties import Penalty
from jaxfs.objectives.sharing import Shared

#: The variables by name, such as {"W": W, "F": F}.
type Blocks = dict[str, Array]

# A minimiser under a penalty that is not convex is a fixed point of short proximal steps only.
_NONCONVEX_REACH = 1e-5


class Point(NamedTuple):
    """Blocks, with each part's value there before its weight, and the smooth part's gradient."""

    blocks: Blocks
    parts: Float[Array, " parts"]
    gradient: Blocks


class Scales(NamedTuple):
    """What is measured once at the start: see `jaxfs.objectives.scales`."""

    curvature: dict[str, Blocks]
    units: dict[str, Scalar]
    size: Scalar


class Contents(NamedTuple):
    data: Data
    terms: dict[str, Any]
    penalties: dict[str, Penalty]
    start: Blocks


class Problem(Module):
    """What `Objective.prepare` returns and solvers take. `problem(W)` is the objective's value.

    Attributes:
        hyperparameters: The traced ones. `at` changes them without recompiling.
        options: The others, as (name, value) pairs, fixed when the problem was prepared.
        names: The terms and then the penalties, in the order of `Point.parts`.
        convex: Whether every part is known to be convex.
    """

    hyperparameters: dict[str, Any]
    contents: Shared[Contents]
    scales: Any
    seed: Int[ArrayLike, ""]
    options: tuple[tuple[str, Any], ...] = eqx.field(static=True)
    names: tuple[str, ...] = eqx.field(static=True)
    weight_names: tuple[str | None, ...] = eqx.field(static=True)
    scorer: Callable[..., Array] | None = eqx.field(static=True)
    convex: bool = eqx.field(static=True)

    def at(self, **hyperparameters: Any) -> Self:
        """The same problem at other values of its traced hyperparameters."""
        for name in hyperparameters.keys() - self.hyperparameters.keys():
            if name in dict(self.options):
                raise ValueError(
                    f"{name} was fixed at {dict(self.options)[name]!r} when the problem was "
                    "prepared. Set it on the objective and prepare again."
                )
            raise unknown_hyperparameter(name, self.hyperparameters)
        return self._changed(hyperparameters=self.hyperparameters | hyperparameters)

    @property
    def data(self) -> Data:
        return self.contents.tree().data

    @property
    def start(self) -> Blocks:
        return self.contents.tree().start

    @property
    def terms(self) -> dict[str, Any]:
        """The prepared terms by name. One whose weight was 0 when preparing is absent."""
        terms = self.contents.tree().terms
        return {name: terms[name] for name in self.names if name in terms}

    @property
    def penalties(self) -> dict[str, Penalty]:
        """The penalties by name."""
        found = self.contents.tree().penalties
        return {name: found[name].at(self.hyperparameters) for name in self.names if name in found}

    @property
    def weights(self) -> dict[str, Any]:
        """The factor in front of each part, by the part's name. Relative weights are resolved."""
        pairs = zip(self.names, self.weight_names, strict=True)
        weights = {
            part: 1.0 if name is None else self.hyperparameters[name] for part, name in pairs
        }
        return weights | {part: weights[part] * unit for part, unit in self.scales.units.items()}

    @property
    def is_quadratic(self) -> bool:
        return all(isinstance(term, Quadratic) for term in self.terms.values())

    def call(self, function: Callable[..., Any], blocks: Blocks, /, **more: Any) -> Any:
        """Call a function with whichever blocks, hyperparameters and `data` it names."""
        offered = {
            **blocks,
            "data": self.data,
            **self.hyperparameters,
            **dict(self.options),
            **more,
        }
        try:
            with full_precision():
                return call_by_name(function, offered)
        except (errors.TracerArrayConversionError, errors.ConcretizationTypeError) as error:
            raise ValueError(
                f"JAX cannot trace {name_of(function)}. Use jax.numpy in place of NumPy and math, "
                "and jnp.where in place of an `if` on an array or a hyperparameter."
            ) from error

    def as_blocks(self, value: Any) -> Blocks:
        """Blocks as they are, or a lone array as the only block."""
        names = list(self.start)
        if not isinstance(value, dict) and len(names) > 1:
            raise ValueError(f"The blocks are {', '.join(names)}: give a dict of them by name.")
        return value if isinstance(value, dict) else {names[0]: value}

    def term(self, name: str, blocks: Blocks) -> Scalar:
        """One term's value, before its weight."""
        term = self.terms[name]
        if isinstance(term, Quadratic):
            return term(blocks[term.block])
        if isinstance(term, RowNorms):
            return term.total(self.call(term.residual, blocks))
        value = self.call(term, blocks)
        if value is None or isinstance(value, tuple) or jnp.shape(value) != ():
            found = f"shape {value.shape}" if eqx.is_array(value) else type(value).__name__
            raise ValueError(f"The term {name!r} must return a scalar, not {found}. Sum it.")
        return value

    def smooth(self, blocks: Blocks) -> Scalar:
        """The weighted sum of the terms, without the penalties."""
        return self._smooth_and_parts(blocks)[0]

    def _smooth_and_parts(self, blocks: Blocks) -> tuple[Scalar, Float[Array, " parts"]]:
        weights = self.weights
        terms = {name: self.term(name, blocks) for name in self.terms}
        penalties = [penalty.value(blocks[penalty.block]) for penalty in self.penalties.values()]
        smooth = sum(weights[name] * value for name, value in terms.items())
        dtype = self.data.dtype
        return jnp.asarray(smooth, dtype), jnp.array([*terms.values(), *penalties], dtype)

    def weigh(self, parts: Float[Array, "... parts"]) -> Float[Array, "... parts"]:
        """The parts times their weights. They sum to the objective."""
        return parts * jnp.array(list(self.weights.values()), parts.dtype)

    def __call__(self, blocks: Blocks | Array) -> Scalar:
        return self.weigh(self._smooth_and_parts(self.as_blocks(blocks))[1]).sum()

    def evaluate(self, blocks: Blocks) -> Point:
        """Everything that solvers and the driver read at one point, in one pass."""
        gradient, parts = jax.grad(self._smooth_and_parts, has_aux=True)(blocks)
        return Point(blocks, parts, jax.tree.map(lambda g, x: g.astype(x.dtype), gradient, blocks))

    def value(self, point: Point) -> Scalar:
        """The objective at an evaluated point."""
        return self.weigh(point.parts).sum()

    def magnitude(self, point: Point) -> Scalar:
        """The size of the objective: |f| if no parts cancel, and positive even where f is 0."""
        limits = jnp.finfo(point.parts.dtype)
        floor = limits.eps**0.5 * self.scales.size + limits.tiny
        return abs(self.weigh(point.parts)).sum() + floor

    def rounding(self, point: Point) -> Scalar:
        """A change in the objective so small that rounding could explain it."""
        return 256 * jnp.finfo(point.parts.dtype).eps * (self.magnitude(point) + self.scales.size)

    def metric(self) -> Blocks:
        """The smooth part's curvature along each row of each block: a diagonal preconditioner."""
        weights, metric = self.weights, {}
        whole = {penalty.block for penalty in self.penalties.values() if not penalty.rowwise}
        for block, start in self.start.items():
            terms = self.scales.curvature.items()
            total = sum(abs(weights[name]) * of[block] for name, of in terms if block in of)
            total = jnp.asarray(total, start.dtype)
            total = total.mean() if block in whole else total
            metric[block] = jnp.where(total > 0, total, 1)
        return metric

    def prox(self, blocks: Blocks, steps: Blocks) -> Blocks:
        """Each penalty's proximal operator, on those of its blocks that are given."""
        weights, moved = self.weights, dict(blocks)
        for name, penalty in self.penalties.items():
            if (block := penalty.block) in blocks:
                step = jnp.asarray(weights[name] * steps[block], blocks[block].dtype)
                moved[block] = penalty.prox(blocks[block], step)
        return moved

    def project(self, blocks: Blocks) -> Blocks:
        """The nearest blocks that the constraints allow."""
        return blocks | {p.block: p.project(blocks[p.block]) for p in self.penalties.values()}

    def descend(self, blocks: Blocks, gradient: Blocks, steps: Blocks) -> Blocks:
        """One proximal-gradient step, in those blocks that have a step."""
        moved = {name: blocks[name] - step * gradient[name] for name, step in steps.items()}
        return blocks | self.prox(moved, steps)

    def residual(self, point: Point) -> Scalar:
        """How far the point is from stationary: 0 exactly where the first-order conditions hold.

        It is the length of a proximal-gradient step in the metric, over √|f|. Its square is about
        the fraction of f that one such step would gain, so it depends on no unit.
        """
        metric = self.metric()
        short = {penalty.block for penalty in self.penalties.values() if not penalty.convex}
        steps = {name: (_NONCONVEX_REACH if name in short else 1) / m for name, m in metric.items()}
        moved = self.descend(point.blocks, point.gradient, steps)
        gain = sum(
            (((x - moved[name]) / steps[name]) ** 2 / metric[name]).sum()
            for name, x in point.blocks.items()
        )
        return jnp.sqrt(gain / self.magnitude(point))

    def scores(self, point: Point) -> tuple[Float[Array, " d"], Float[Array, " d"]]:
        """Each feature's score, and for a zero row how near it is to entering."""
        if self.scorer is not None:
            scores = self.call(self.scorer, point.blocks)
            return scores, jnp.zeros_like(scores)
        scores = row_norms(point.blocks["W"])
        pulls = [penalty.pull for penalty in self.penalties.values() if penalty.block == "W"]
        pull = (pulls[0] if pulls else row_norms)(point.gradient["W"])
        return scores, jnp.where(scores == 0, pull, 0)


def unknown_hyperparameter(name: str, known: Any) -> ValueError:
    """The error for a name that is no hyperparameter."""
    return ValueError(
        f"The objective has no hyperparameter {name!r}; it has {', '.join(known) or 'none'}."
        f"{hint(name, known)}"
    )
