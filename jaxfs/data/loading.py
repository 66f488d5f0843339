"""`load`: from a benchmark's name or a path to a data set."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from jaxfs.data.columns import read_features
from jaxfs.data.dataset import Dataset, Origin
from jaxfs.data.download import fetch
from jaxfs.data.files import FORMATS, format_of, read_table, read_variables, reading, split_name
from jaxfs.data.formats.arff import read_mulan_labels
from jaxfs.data.joining import join_labels
from jaxfs.data.labels import Columns, find_columns, read_target
from jaxfs.data.locating import locate, mulan_file
from jaxfs.data.registry import catalogue
from jaxfs.data.table import Table
from jaxfs.data.variables import from_variables
from jaxfs.data.writing import PathLike


def load(
    source: PathLike,
    labels: Columns | PathLike | None = None,
    *,
    labels_file: PathLike | None = None,
    test: PathLike | None = None,
    ignore: Columns | None = None,
    keep: Columns | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
) -> Dataset:
    """Open a named benchmark, or a CSV, TSV, Excel, Parquet, ARFF, `.mat` or `.npz` file.

    Args:
        source: A benchmark's name, or a path. `data/yeast` or `data/yeast.xml` opens the pair
            `data/yeast-train.arff` and `data/yeast-test.arff` as one set with a split.
        labels: The label columns: names in any letter case, patterns such as `tag_*`, positions,
            or one column of lists such as `a;b`. Or the path of a second file that holds them.
            Without it, only labels that the file itself declares are used. `[]` means none.
        labels_file: A second file, for when `labels` picks among its columns.
        test: A file with the same columns, whose rows become the test split.
        ignore: Columns to leave out.
        keep: Columns that are features although they look like identifiers or spoilt numbers.
        header: Whether the table's first row holds names. By default its cells decide.
        sheet: The workbook's sheet. By default, the first that holds a table.
    """
    columns, second = _columns_and_file(labels, labels_file)
    benchmark = None if Path(source).is_file() else catalogue().get(_as_name(source))
    if benchmark is None:
        name, paths = locate(Path(source).expanduser())
    else:
        name, paths = benchmark.name, [p for p in fetch(benchmark) if p.suffix != ".xml"]
        columns = benchmark.labels if columns is None and second is None else columns
    if test is not None:
        paths.append(Path(test).expanduser())
    if columns is None and second is None and format_of(paths[0]) == "arff":
        second = mulan_file(paths[0])

    if format_of(paths[0]) == "variables":
        data = _load_arrays(paths, columns, second, ignore)
    else:
        origin = Origin(tuple(paths), header, sheet)
        data = _load_tables(origin, columns, second, ignore, keep, papers=benchmark is not None)
    return replace(data, name=name, files=(*paths, second) if second else tuple(paths))


def _as_name(source: PathLike) -> str:
    return re.sub(r"[- ]", "_", str(source).lower())


def _columns_and_file(labels: Any, file: PathLike | None) -> tuple[Any, Path | None]:
    """The label columns asked for, and the second file, which `labels` itself may name."""
    only = labels[0] if isinstance(labels, list | tuple) and len(labels) == 1 else labels
    is_path = isinstance(only, os.PathLike) or (
        isinstance(only, str)
        and split_name(Path(only))[1] in FORMATS
        and Path(only).expanduser().is_file()
    )
    if file is None and is_path:
        labels, file = None, only
    return labels, None if file is None else Path(file).expanduser()


def _load_tables(
    origin: Origin,
    labels: Columns | None,
    second: Path | None,
    ignore: Columns | None,
    keep: Columns | None,
    *,
    papers: bool,
) -> Dataset:
    """One table, or a training table and a test table."""
    path = origin.paths[0]
    table, *tests = (read_table(part, origin.header, origin.sheet) for part in origin.paths)
    n_train = table.values.shape[0] if tests else None
    with reading(origin.paths[-1]):
        if len(tests) > 1:
            raise ValueError("The set has a test split already.")
        table = table.above(tests[0]) if tests else table
    if second is not None and format_of(second) == "mulan":
        with reading(second):
            named = sorted(find_columns(table.names, read_mulan_labels(second)))
        table, second = replace(table, labels=named), None
    if second is None:
        with reading(path):
            positions = table.labels if labels is None else find_columns(table.names, labels)
            Y, label_names = read_target(table, positions)
        taken = [table.names[position] for position in positions]
        origin = replace(origin, label_columns=tuple(taken))
    else:
        Y, label_names, taken = join_labels(table, second, labels)
    with reading(path):
        left_out = {*find_columns(table.names, taken), *find_columns(table.names, ignore)}
        rest = [position for position in range(len(table.names)) if position not in left_out]
        data = read_features(table, rest, find_columns(table.names, keep), papers=papers)
    keys = [name for name in taken if second and name not in label_names]
    data = replace(data, set_aside=keys + data.set_aside, n_train=n_train, origin=origin)
    return replace(data, Y=Y, label_names=label_names)


def _load_arrays(
    paths: list[Path], labels: Columns | None, second: Path | None, ignore: Columns | None
) -> Dataset:
    """A `.mat` or `.npz` file."""
    if len(paths) > 1:
        raise ValueError(f"{paths[0]}: put the test rows in the same file, as X_test and Y_test.")
    variables = read_variables(paths[0])
    with reading(paths[0]):
        data = from_variables(variables, None if second else labels, ignore)
    if second is not None:
        Y, names, _ = join_labels(Table(data.feature_names, data.X, {}), second, labels)
        return replace(data, Y=Y, label_names=names)
    is_declined = labels is not None and not find_columns(list(variables), labels)
    return replace(data, Y=None, label_names=[]) if is_declined else data
