"""Turning a function that returns a report into a Typer command."""

import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer

from jaxfs.cli.terminal import Report

_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_Json = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of tables.")]


def as_command(function: Callable[..., Report]) -> Callable[..., int]:
    """Add `--json`, and spread each parameter that is a dataclass into one option a field.

    Whatever the work prints, as a user's objective may, goes to standard error.
    """
    own = inspect.signature(function).parameters.values()
    groups: dict[str, Any] = {
        p.name: p.annotation for p in own if dataclasses.is_dataclass(p.annotation)
    }

    @functools.wraps(function)
    def command(*, as_json: bool, **values: Any) -> int:
        for name, group in groups.items():
            values[name] = group(**{p.name: values.pop(p.name) for p in _options(group)})
        with redirect_stdout(sys.stderr):
            report = function(**values)
        report.show(as_json)
        return 0 if report.passed else 1

    spread = [each for p in own for each in (_options(p.annotation) if p.name in groups else [p])]
    spread.append(inspect.Parameter("as_json", _KEYWORD, default=False, annotation=_Json))
    signature = inspect.Signature([p.replace(kind=_KEYWORD) for p in spread])
    command.__signature__ = signature  # type: ignore[attr-defined]
    command.__annotations__ = {p.name: p.annotation for p in spread}
    return command


def _options(group: Any) -> list[inspect.Parameter]:
    return list(inspect.signature(group).parameters.values())
