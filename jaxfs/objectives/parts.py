"""What an objective is made of: terms and penalties, each with named hyperparameters."""

import difflib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Self

import equinox as eqx

from jaxfs.objectives.module import Module
from jaxfs.objectives.naming import arguments, hint, name_of, parameters

if TYPE_CHECKING:  # checkers would give each subclass a constructor made from its fields
    _Base = object
else:
    _Base = Module


class Part(_Base):
    """A summand of an objective.

    Attributes:
        hyperparameters: Its options and its weight, by name.
        weight_name: Which of them multiplies it, if any.
    """

    hyperparameters: dict[str, Any]
    weight_name: str | None = eqx.field(static=True)

    def _declare(self, owner: str, options: Mapping[str, Any], given: Mapping[str, Any]) -> None:
        """Of the given keywords, one may be no option. That one names the weight."""
        others = [name for name in given if name not in options]
        for name in others:
            _refuse_misspelling(owner, name, (*options, *(f.name for f in fields(self))))  # type: ignore[arg-type]
        if len(others) > 1:
            misspelt = [name for name in others if hint(name, options)]
            raise ValueError(
                f"{owner} takes one weight, but {' and '.join(others)} are not among its options "
                f"({', '.join(options) or 'it has none'}).{hint((misspelt + others)[0], options)}"
            )
        values = {**options, **given}
        for name, value in values.items():
            if value is inspect.Parameter.empty:
                raise ValueError(f"{owner} needs a value for {name}.")
        object.__setattr__(self, "hyperparameters", values)
        object.__setattr__(self, "weight_name", others[0] if others else None)

    @property
    def weight(self) -> Any:
        """The factor in front."""
        return 1.0 if self.weight_name is None else self.hyperparameters[self.weight_name]

    def at(self, values: Mapping[str, Any]) -> Self:
        """A copy that takes, from `values`, those hyperparameters that it has."""
        own = {name: values.get(name, old) for name, old in self.hyperparameters.items()}
        return self._changed(hyperparameters=own)  # type: ignore[attr-defined]


class Term(Part):
    """A function, with a named weight and values for its options: `Term(graph, beta=0.1, p=10)`.

    The function's arguments are passed by name, and it is one of two kinds.

    - `f(W, data, *, delta=1.0)` names blocks first and returns a scalar. An option whose default
      is a float is traced, so a sweep batches it.
    - `f(data, *, p=5)` names no block. It runs once for a whole sweep, or for each value of its
      options, and returns a `Quadratic`, a `RowNorms`, or a function of the first kind with its
      arrays bound by `jax.tree_util.Partial`.

    Attributes:
        convex: The claim that the function is convex, which allows warm starts.
    """

    function: Callable[..., Any] = eqx.field(static=True)
    convex: bool = eqx.field(static=True)

    def __init__(
        self, function: Callable[..., Any], /, *, convex: bool = False, **given: Any
    ) -> None:
        if isinstance(function, type) and issubclass(function, Part):
            raise ValueError(f"Write {function.__name__}(...) with its arguments, not the class.")
        if not callable(function):
            raise ValueError(f"A term must be a function, a Term or a penalty, not {function!r}.")
        self.function = function
        self.convex = convex or getattr(function, "convex", False)
        # A keyword that the function takes is an option, with or without a default.
        taken = {name: given[name] for name in arguments(function) if name in given}
        self._declare(f"Term({name_of(function)})", _options(function) | taken, given)

    @property
    def is_prepared(self) -> bool:
        """Whether the function is of the second kind."""
        unbound = arguments(self.function).keys() - getattr(self.function, "keywords", {}).keys()
        return unbound - self.hyperparameters.keys() == {"data"}

    @property
    def fixed(self) -> set[str]:
        """The options that cannot be traced: a new value means preparing again."""
        options = {n: x for n, x in arguments(self.function).items() if n in self.hyperparameters}
        if self.is_prepared:
            return set(options)
        return {
            name
            for name, default in options.items()
            if not isinstance(self.hyperparameters[name], int | float)
            or not (isinstance(default, float) or isinstance(self.hyperparameters[name], float))
        }


@lru_cache(maxsize=512)
def _refuse_misspelling(owner: str, name: str, known: tuple[str, ...]) -> None:
    """Any name can be a weight, so a misspelt option would otherwise become one unnoticed."""
    stem = name.rstrip("0123456789")
    rivals = [other for other in known if other.rstrip("0123456789") != stem]
    if near := difflib.get_close_matches(name, rivals, n=1, cutoff=0.85):
        raise ValueError(
            f"{owner} has no option {name!r}. Did you mean {near[0]!r}? If it is the weight, "
            "give it a name that is less alike."
        )


def _options(function: Callable[..., Any]) -> dict[str, Any]:
    """The parameters that are keyword-only or have a default, less those already bound."""
    bound = getattr(function, "keywords", ())
    return {
        p.name: p.default
        for p in parameters(function)
        if (p.kind is p.KEYWORD_ONLY or p.default is not p.empty) and p.name not in bound
    }


def convex[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a term's function as convex in the blocks."""
    function.convex = True  # type: ignore[attr-defined]
    return function
