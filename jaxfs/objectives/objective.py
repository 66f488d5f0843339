"""An objective: named terms and penalties over blocks of variables."""

from collections.abc import Callable
from typing import Any, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxfs.objectives.data import Data
from jaxfs.objectives.forms import Quadratic, RowNorms
from jaxfs.objectives.module import Module
from jaxfs.objectives.naming import arguments, call_by_name, hint
from jaxfs.objectives.parts import Part, Term
from jaxfs.objectives.penalties import Penalty
from jaxfs.objectives.problem import Blocks, Contents, Problem, unknown_hyperparameter
from jaxfs.objectives.scales import measure
from jaxfs.objectives.sharing import Shared


def zero_weights(data: Data) -> Blocks:
    """The default start: W = 0, with a row for each feature and a column for each label."""
    if data.Y is None:
        raise ValueError(
            "This objective requires y to be passed, but the target y is None. "
            "Without labels, give the Objective a `start` that makes its blocks."
        )
    return {"W": np.zeros((data.X.shape[1], data.Y.shape[1]), data.dtype)}  # type: ignore[dict-item]


class Objective(Module):
    """A sum of named parts: `Objective(loss=squared, sparsity=L21(gamma=0.1))`.

    Args:
        start: `start(data, key, *, options)` returns the blocks by name, at their first values.
            It may leave out `key`, and may name `terms`, the prepared terms. The default is one
            block, W = 0, shaped (d, q).
        scores: `scores(blocks..., data)` returns one score for each feature. The default is the
            row norms of W.
        **parts: Each a `Term`, a bare function (a term without a weight) or a `Penalty`.
            Parts that use the same name for a hyperparameter share it.
    """

    names: tuple[str, ...] = eqx.field(static=True)
    parts: tuple[Part, ...]
    start: Term
    scores: Callable[..., Array] | None = eqx.field(static=True)

    def __init__(
        self,
        *,
        start: Term | Callable[..., Blocks] = zero_weights,
        scores: Callable[..., Array] | None = None,
        **parts: Part | Callable[..., Any],
    ) -> None:
        self.names = tuple(parts)
        self.parts = tuple(p if isinstance(p, Part) else Term(p) for p in parts.values())
        self.start = start if isinstance(start, Term) else Term(start)
        self.scores = scores

    def __check_init__(self) -> None:
        if not self._of(Term):
            raise ValueError("An objective needs a term, such as loss=jaxfs.squared_loss.")
        blocks = [penalty.block for penalty in self._of(Penalty).values()]
        if len(set(blocks)) < len(blocks):
            raise ValueError(
                "Each block takes one penalty. For W ≥ 0 as well, pass nonnegative=True to it; "
                "SparseGroup and RowElasticNet are sums of two."
            )
        values = self.hyperparameters
        for part in (*self.parts, self.start):
            for name, value in part.hyperparameters.items():
                if value is not values[name] and value != values[name]:
                    raise ValueError(
                        f"{name} is {value!r} in one part and {values[name]!r} in another. Parts "
                        "share a hyperparameter by its name: give it one value, or rename one."
                    )

    def __getitem__(self, name: str) -> Part:
        return self._of(Part)[name]

    def _of(self, kind: type[Any]) -> dict[str, Any]:
        pairs = zip(self.names, self.parts, strict=True)
        return {name: part for name, part in pairs if isinstance(part, kind)}

    @property
    def hyperparameters(self) -> dict[str, Any]:
        """Every weight and option, under its flat name."""
        parts = (*self.parts, self.start)
        return {name: value for part in parts for name, value in part.hyperparameters.items()}

    @property
    def weight_names(self) -> list[str]:
        """The hyperparameters that multiply a part."""
        return list(dict.fromkeys(part.weight_name for part in self.parts if part.weight_name))

    @property
    def traced(self) -> list[str]:
        """The hyperparameters that can change without preparing or compiling again."""
        fixed = set(self.start.hyperparameters).union(*(t.fixed for t in self._of(Term).values()))
        return [name for name in self.hyperparameters if name not in fixed]

    def at(self, **hyperparameters: Any) -> Self:
        """A copy with some hyperparameters changed."""
        for name in hyperparameters.keys() - self.hyperparameters.keys():
            raise unknown_hyperparameter(name, self.hyperparameters)
        parts = tuple(part.at(hyperparameters) for part in self.parts)
        return self._changed(parts=parts, start=self.start.at(hyperparameters))

    def replace(self, **parts: Any) -> Self:
        """A copy with parts added, swapped by name, or (given as None) removed."""
        for name, part in parts.items():
            if part is None and name not in (*self.names, "scores"):
                raise ValueError(f"There is no part {name!r} to remove.{hint(name, self.names)}")
        merged = {"start": self.start, "scores": self.scores, **self._of(Part), **parts}
        return type(self)(**{name: part for name, part in merged.items() if part is not None})

    def prepare(self, data: Data, seed: int = 0) -> Problem:
        """Do, once, the work that no traced hyperparameter changes: graphs, Gram matrices.

        A term that needs preparing and has weight 0 is left out, and that weight is then fixed.
        """
        values, declared = self.hyperparameters, self._of(Term)
        skipped = {name for name, term in declared.items() if term.is_prepared and _is_zero(term)}
        declared = {name: term for name, term in declared.items() if name not in skipped}
        fixed = (values.keys() - self.traced) | {self[name].weight_name for name in skipped}
        penalties = self._of(Penalty)
        parts = declared | penalties
        fixed -= {part.weight_name for part in parts.values()}
        numbers = {name: _number(value) for name, value in values.items() if name not in fixed}

        if self.start.function is zero_weights:
            zero_weights(data)  # says that Y is missing, before a term trips over that
        terms = {name: prepare_term(name, term, data) for name, term in declared.items()}
        start = self._first_blocks(data, terms, seed)
        self._check_blocks(start, terms | penalties, data)
        penalties = {name: penalty.at(numbers) for name, penalty in penalties.items()}
        problem = Problem(
            hyperparameters=numbers,
            contents=Shared(Contents(data, terms, penalties, start)),
            scales=None,
            seed=seed,
            options=tuple((name, _plain(values[name])) for name in values if name in fixed),
            names=tuple(parts),
            weight_names=tuple(part.weight_name for part in parts.values()),
            scorer=self.scores,
            convex=all(part.convex or _is_convex(terms.get(name)) for name, part in parts.items()),
        )
        scales, finite = measure(problem)
        _check_finite(finite)
        return problem._changed(scales=scales)

    def _first_blocks(self, data: Data, terms: dict[str, Any], seed: int) -> Blocks:
        offered = {"data": data, "terms": terms, **self.start.hyperparameters}
        if "key" in arguments(self.start.function):
            offered["key"] = jax.random.key(seed)
        start = call_by_name(self.start.function, offered)
        start = start if isinstance(start, dict) else {"W": start}
        # NumPy's own cast saves compiling one.
        cast: dict[bool, Any] = {True: jnp.asarray, False: np.asarray}
        return {name: cast[isinstance(x, jax.Array)](x, data.dtype) for name, x in start.items()}

    def _check_blocks(self, start: Blocks, parts: dict[str, Any], data: Data) -> None:
        for name, part in parts.items():
            if isinstance(part, Quadratic | Penalty) and part.block not in start:
                raise ValueError(
                    f"{name!r} acts on the block {part.block!r}, but the blocks are "
                    f"{', '.join(start)}. Pass it block=..., or add that block to `start`."
                )
        if self.scores is None and ("W" not in start or len(start["W"]) != data.X.shape[1]):
            raise ValueError(
                "Features are scored by the rows of the block W. Start one with a row for each "
                "feature, or give the Objective a `scores` function."
            )


def _plain(value: Any) -> Any:
    """A NumPy scalar as Python's own, which can be static."""
    return value.item() if isinstance(value, np.generic) else value


def _number(value: Any) -> Any:
    """A Python float, whichever kind of number was given, so that the kind never recompiles."""
    return value if isinstance(value, jax.core.Tracer) else float(value)


def _is_zero(term: Term) -> bool:
    return not isinstance(term.weight, jax.core.Tracer) and bool(term.weight == 0)


def _is_convex(form: Any) -> bool:
    return isinstance(form, RowNorms) or (isinstance(form, Quadratic) and form.convex)


def prepare_term(name: str, term: Term, data: Data) -> Any:
    """A term as a problem holds it: a form, or a function of the blocks."""
    if not term.is_prepared:
        return term.function
    form = call_by_name(term.function, {"data": data, **term.hyperparameters})
    if not (callable(form) or isinstance(form, RowNorms)):
        raise ValueError(
            f"The term {name!r} names no block, so it must return a Quadratic, a RowNorms or "
            f"a function of the blocks, not {type(form).__name__}. To compute its value directly, "
            "name the blocks: f(W, data)."
        )
    return form


def _check_finite(finite: dict[str, Any]) -> None:
    for name, flags in finite.items():
        if isinstance(flags, jax.core.Tracer):
            return
        value, gradient = np.asarray(flags)
        if not value:
            raise ValueError(
                f"The term {name!r} is not finite at the start. Guard its logarithms and "
                "divisions, or give the Objective another `start`."
            )
        if not gradient:
            raise ValueError(
                f"The gradient of the term {name!r} is NaN or infinite at the start, as that of a "
                "norm or a square root is at zero. Use jaxfs.row_norms, which is safe there, or a "
                "penalty such as jaxfs.L21, or give the Objective another `start`."
            )
