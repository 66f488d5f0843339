"""Labels that come in a second file."""

from pathlib import Path

import numpy as np

from jaxfs.data.columns import is_identifier
from jaxfs.data.dataset import numbered
from jaxfs.data.files import format_of, read_table, read_variables, reading
from jaxfs.data.labels import Columns, find_columns, read_target
from jaxfs.data.table import Table
from jaxfs.data.variables import lone_labels


def join_labels(
    table: Table, path: Path, labels: Columns | None
) -> tuple[np.ndarray, list[str], list[str]]:
    """Y for the table's rows, its names, and the columns that both files have.

    Rows are matched by an identifier column of both files if there is one, else by position.
    """
    n = table.values.shape[0]
    if format_of(path) == "variables":
        variables = read_variables(path)
        with reading(path):
            Y = lone_labels(variables, labels, n)
        return Y, numbered("y", Y.shape[1] if Y.ndim == 2 else 1), []
    other = read_table(path)
    with reading(path):
        is_named = other.names != numbered("x", len(other.names))
        if not is_named:
            other = Table(
                numbered("y", len(other.names)), other.values, other.words, decimal=other.decimal
            )
        shared = [name for name in other.names if name in table.names]
        keys = [name for name in shared if _is_key(other, other.names.index(name))]
        positions = find_columns(other.names, labels) or [
            position
            for position, name in enumerate(other.names)
            if name not in keys and (position > 0 or not _is_row_name(other))
        ]
        found, names = read_target(other, positions)
        if found is None:
            raise ValueError("The file has no column of labels.")
        keys = [name for name in keys if name not in names]
        if keys:
            found = found[_matching_rows(table, other, keys[0])]
        elif len(found) != n:
            raise ValueError(f"There are {n} rows of features but {len(found)} rows of labels.")
    return found, names, shared


def _is_key(table: Table, position: int) -> bool:
    cells = table.spelt(position)
    return len(set(cells)) == len(cells) or is_identifier(table, position)


def _is_row_name(table: Table) -> bool:
    return len(table.names) > 1 and is_identifier(table, 0)


def _matching_rows(table: Table, other: Table, key: str) -> list[int]:
    ours, theirs = (side.spelt(side.names.index(key)) for side in (table, other))
    if ours == theirs:
        return list(range(len(ours)))
    rows = {value: row for row, value in enumerate(theirs)}
    if len(rows) < len(theirs):
        raise ValueError(f"Its column {key!r} has repeats, so rows cannot be matched by it.")
    for value in (value for value in ours if value not in rows):
        raise ValueError(f"It has no row whose {key!r} is {value!r}.")
    return [rows[value] for value in ours]
