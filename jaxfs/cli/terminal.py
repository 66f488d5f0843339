"""What a command shows: results on standard output, and notes on standard error."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import typer
from rich.cells import cell_len

FORMAT_VERSION = 1
_FIGURE = re.compile(r"-?\d[\d.,e%+-]*( [±(].*)?")

type Row = Mapping[str, Any]


@dataclass(frozen=True)
class Report:
    """A command's result.

    Attributes:
        document: What `--json` prints.
        view: What is printed otherwise, with a blank line between the pieces. A piece is text,
            the rows of a table, or something that Rich can show.
        passed: Whether to exit with 0 rather than 1.
    """

    document: dict[str, Any]
    view: Sequence[Any]
    passed: bool = True

    def show(self, as_json: bool) -> None:
        """Print one form or the other."""
        if as_json:
            typer.echo(json.dumps(_plain(self.document | {"format_version": FORMAT_VERSION})))
            return
        for position, piece in enumerate(self.view):
            if position:
                typer.echo()
            if isinstance(piece, str):
                typer.echo("\n".join(map(_visible, piece.split("\n"))))
            elif isinstance(piece, list):
                typer.echo(_table(piece))
            else:
                from rich.console import Console

                Console().print(piece)


def note(text: str, colour: str | None = None) -> None:
    """Print one line on standard error."""
    typer.secho(_visible(re.sub(r"\s*\n\s*", " ", text.strip())), err=True, fg=colour)


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def listed(names: Sequence[Any], most: int = 8) -> str:
    """The first few names, and how many are left."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


def described(setting: Row) -> str:
    """Such as "alpha=0.1, gamma=1"."""
    return ", ".join(f"{name}={_cell(value)}" for name, value in setting.items())


def rounded(row: Row) -> Row:
    """A row of scores with four decimals each, so that their points line up."""
    return {name: f"{v:.4f}" if isinstance(v, float) else v for name, v in row.items()}


def _table(rows: list[Row]) -> str:
    """Aligned columns that are never cut short. Figures go to the right."""
    columns = []
    for name in rows[0]:
        cells = [_visible(name), *(_cell(row[name]) for row in rows)]
        is_figures = any(map(_FIGURE.fullmatch, cells[1:]))
        columns.append(_pad(cells, to_right=is_figures))
    head, *body = ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
    return "\n".join([typer.style(head, bold=True), *body])


def _pad(cells: list[str], *, to_right: bool) -> Iterable[str]:
    widths = list(map(cell_len, cells))
    widest = max(widths)
    for cell, width in zip(cells, widths, strict=True):
        gap = " " * (widest - width)
        yield gap + cell if to_right else cell + gap


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "-" if math.isnan(value) else f"{value:.6g}"
    return _visible(str(value))


def _visible(text: str) -> str:
    """Spell out the control characters in a user's text, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def _plain(value: Any) -> Any:
    """Only what JSON has. NaN and infinity become null."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)
