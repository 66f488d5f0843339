"""Calling a user's function with the arguments that it names."""

import difflib
import functools
import inspect
from annotationlib import Format
from collections.abc import Callable, Collection, Mapping
from typing import Any

# A user's annotations may name types that are imported only for type checkers.
_signature = functools.partial(inspect.signature, annotation_format=Format.FORWARDREF)
_remembered_signature = functools.lru_cache(maxsize=512)(_signature)


def parameters(function: Callable[..., Any]) -> Collection[inspect.Parameter]:
    """A function's parameters. Reading them is slow, so a plain function's are remembered."""
    read = _remembered_signature if inspect.isfunction(function) else _signature
    return read(function).parameters.values()


def arguments(function: Callable[..., Any]) -> dict[str, Any]:
    """A function's named parameters with their defaults, `inspect.Parameter.empty` for none."""
    named = (p for p in parameters(function) if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return {p.name: p.default for p in named}


def call_by_name(function: Callable[..., Any], offered: Mapping[str, Any]) -> Any:
    """Call a function with those of the offered values that it names."""
    wanted = arguments(function)
    for name, default in wanted.items():
        if name not in offered and default is inspect.Parameter.empty:
            raise ValueError(
                f"{name_of(function)} takes {name!r}, but its arguments are passed by name and "
                f"must be among: {', '.join(offered)}.{hint(name, offered)}"
            )
    bound = getattr(function, "keywords", ())
    return function(
        **{name: offered[name] for name in wanted if name in offered and name not in bound}
    )


def name_of(function: Any) -> str:
    """What to call a function in a message."""
    return getattr(getattr(function, "func", function), "__name__", type(function).__name__)


def hint(value: Any, choices: Collection[Any]) -> str:
    """A sentence that suggests the choice nearest to a misspelt value, if one is near."""
    spellings = {str(choice).lower(): str(choice) for choice in choices}
    near = difflib.get_close_matches(str(value).lower(), spellings, n=1)
    return f" Did you mean {spellings[near[0]]!r}?" if near else ""
