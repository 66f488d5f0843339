"""Writing a user's table again with only the chosen columns and the labels."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from jaxfs.data.dataset import Dataset, Origin
from jaxfs.data.files import format_of, read_frame, read_table
from jaxfs.data.labels import find_columns
from jaxfs.data.matrices import to_dense
from jaxfs.data.writing import PathLike, check_table_output, write_table


def write_reduced(data: Dataset, selected: Iterable[str | int], path: PathLike) -> None:
    """Write the selected features, given by name or position, and the labels.

    Columns keep the file's order, and cells their values: text stays text and gaps stay gaps.
    """
    path = check_table_output(path, data.files)
    positions = sorted(find_columns(data.feature_names, selected))
    names = [data.feature_names[position] for position in positions]
    origin, decimal = data.origin, "."
    if origin is None:
        table = _frame(to_dense(data.X[:, positions]), names)
    else:
        wanted = {*names, *origin.label_columns}
        parts = [_reread(source, origin, wanted, path) for source in origin.paths]
        table, decimal = pd.concat([part for part, _ in parts], ignore_index=True), parts[0][1]
    if data.Y is not None and not (origin and origin.label_columns):
        table = pd.concat([table, _frame(data.Y, data.label_names)], axis=1)
    write_table(table, path, separator=";" if decimal == "," else ",")


def _reread(source: Path, origin: Origin, wanted: set[str], to: Path) -> tuple[pd.DataFrame, str]:
    """The wanted columns of one source file, and its decimal mark."""
    if format_of(source) == "arff":
        arff = read_table(source)
        columns = [
            _frame(arff.cells(j), [name]) for j, name in enumerate(arff.names) if name in wanted
        ]
        return pd.concat(columns, axis=1), "."
    # Text is copied letter for letter, unless it goes where a number must be stored as one.
    verbatim = format_of(to) in ("delimited", format_of(source))
    frame, decimal = read_frame(source, origin.header, origin.sheet, verbatim=verbatim)
    return frame.loc[:, frame.columns.isin(wanted)], decimal


def _frame(values: np.ndarray, names: list[str]) -> pd.DataFrame:
    """Columns in which whole numbers are written without a decimal point."""
    return pd.DataFrame(values, columns=names).convert_dtypes()
