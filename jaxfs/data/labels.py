"""Finding the label columns of a table, and reading them as a target."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from numbers import Integral

import numpy as np

from jaxfs.data.cells import by_value
from jaxfs.data.matrices import require_room, to_dense
from jaxfs.data.strays import refuse_stray_text
from jaxfs.data.table import Table, look_up
from jaxfs.inputs.parameters import hint

type Columns = str | int | Iterable[str | int]


def find_columns(names: Sequence[str], wanted: Columns | None, noun: str = "column") -> list[int]:
    """The positions of the columns asked for, in the order asked.

    Each is a name in any letter case, a pattern such as `tag_*`, or a position counted from 0 or,
    if negative, from the end. One string may list several with commas.
    """
    if wanted is None:
        return []
    requests = [wanted] if isinstance(wanted, str | Integral) else list(wanted)  # type: ignore[arg-type]
    found = [position for request in requests for position in _find(names, request, noun)]
    return list(dict.fromkeys(found))


def _find(names: Sequence[str], request: str | int, noun: str) -> list[int]:
    if request in names:
        return [names.index(request)]
    text = _fold(str(request))
    folded = [_fold(name) for name in names]
    if isinstance(request, str):
        if folded.count(text) > 1:
            twins = " and ".join(repr(name) for name in names if _fold(name) == text)
            raise ValueError(f"{request!r} could be {twins}. Give the exact letter case.")
        if text in folded:
            return [folded.index(text)]
        if "," in text:
            return find_columns(names, filter(None, map(str.strip, request.split(","))), noun)
        pattern = text.replace("[", "[[]")
        if matches := [j for j, name in enumerate(folded) if fnmatchcase(name, pattern)]:
            return matches
    if re.fullmatch(r"-?\d+", text) and -len(names) <= int(text) < len(names):
        return [int(text) % len(names)]
    shown = (
        [*map(repr, names)]
        if len(names) <= 12
        else [*map(repr, names[:6]), "…", *map(repr, names[-6:])]
    )
    raise ValueError(
        f"No {noun} matches {request!r}.{hint(request, names)} The {noun}s are {', '.join(shown)}."
    )


def _fold(name: str) -> str:
    return " ".join(name.split()).casefold()


def read_target(table: Table, positions: list[int]) -> tuple[np.ndarray | None, list[str]]:
    """Y and its names: a matrix from several columns or one column of lists, else a vector."""
    names = [table.names[position] for position in positions]
    if not positions:
        return None, names
    if len(positions) == 1 and (lists := _split_lists(table, positions[0])):
        return _indicators(lists, table.column(positions[0]))
    Y = to_dense(table.values[:, positions])
    for target, position in enumerate(positions):
        if position in table.words:
            numbers = by_value(table.words[position], table.decimal)
            if len(positions) == 1 and (None in numbers or np.nan in numbers):  # `none` is a class
                refuse_stray_text(table, position, "Or give every class a name.")
                _require_complete(table, positions, Y)
                return table.cells(position).astype(str), names
            Y[:, target] = look_up(np.array(numbers, dtype=float), Y[:, target])
    _require_complete(table, positions, Y)
    return tidy_target(Y), names


def tidy_target(Y: np.ndarray) -> np.ndarray:
    """One column as a vector, of integers if it can be; several in float64, with −1/+1 as 0/1."""
    if Y.shape[1] == 1:
        return Y.ravel().astype(np.int64 if (np.round(Y) == Y).all() else np.float64)
    return np.ascontiguousarray(Y > 0 if (np.abs(Y) == 1).all() else Y, dtype=np.float64)


def _require_complete(table: Table, positions: list[int], Y: np.ndarray) -> None:
    for row, column in np.argwhere(~np.isfinite(Y))[:1]:
        advice = (
            "Every row needs its class: fill it in, or drop the row."
            if len(positions) == 1
            else "Each cell of several label columns must be a number, yes or no, or true or false."
        )
        raise table.complaint(positions[column], int(row), advice)


def _split_lists(table: Table, position: int) -> list[list[str]]:
    """The items in each of the column's words, or nothing if it does not hold lists."""
    words = () if position in table.labels else table.words.get(position, ())
    for separator in ";|,":
        if any(separator in word for word in words):
            lists = [_items(word, separator) for word in words]
            # A comma may belong to a class's name. It separates only if the parts recur.
            counts = Counter(item for items in lists for item in set(items))
            if separator != "," or max(counts.values(), default=0) > 1:
                return lists
    return []


def _items(word: str, separator: str) -> list[str]:
    inner = word[1:-1] if word[0] + word[-1] == "[]" else word
    return [item for part in inner.split(separator) if (item := part.strip().strip("'\""))]


def _indicators(lists: list[list[str]], codes: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """One 0/1 column for each item, whatever its letter case. An empty cell has no label."""
    spelling: dict[str, str] = {}
    for items in lists:
        for item in items:
            spelling.setdefault(_fold(item), item)
    columns = {key: position for position, key in enumerate(sorted(spelling))}
    require_room((len(codes), len(columns)), "A label matrix")
    rows = np.zeros((len(lists) + 1, len(columns)))
    for row, items in zip(rows, lists, strict=False):
        row[[columns[_fold(item)] for item in items]] = 1
    return rows[look_up(np.arange(len(lists)), codes, -1)], [spelling[key] for key in columns]
