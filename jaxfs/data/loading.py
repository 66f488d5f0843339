"""`load`: from a benchmark's name or a path to a data set."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from jaxfs.data.registry import catalogue
from jaxfs.data.columns import is_identifier, read_features
from jaxfs.data.dataset import Dataset, numbered
from jaxfs.data.download import fetch
from jaxfs.data.files import FORMATS, format_of, read_table, read_variables, reading, split_name
from jaxfs.data.formats.arff import read_mulan_labels
from jaxfs.data.labels import Columns, find_columns, matching_rows, read_target, require_same_rows
from jaxfs.data.table import Table
from jaxfs.data.variables import from_variables, lone_labels
from jaxfs.data.writing import PathLike
from jaxfs.inputs.parameters import hint

_PART = re.compile(r"[-_.](train|test)$", re.IGNORECASE)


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
    if labels_file is None and _is_file(labels):
        labels, labels_file = None, labels  # type: ignore[assignment]
    columns: Any = labels
    benchmark = None if Path(source).is_file() else catalogue().get(_as_name(source))
    if benchmark is None:
        name, paths = _locate(Path(source).expanduser())
    else:
        name, paths = benchmark.name, [p for p in fetch(benchmark) if p.suffix != ".xml"]
        columns = benchmark.labels if labels is None and labels_file is None else labels
    paths += [] if test is None else [Path(test).expanduser()]
    second = None if labels_file is None else Path(labels_file).expanduser()
    files = tuple(paths + ([second] if second else []))

    if format_of(paths[0]) == "variables":
        data = _load_arrays(paths, columns, second, ignore)
        return replace(data, name=name, files=files)
    tables = [read_table(path, header, sheet) for path in paths]
    if len(tables) > 2:
        raise ValueError(f"{name} has a test split already.")
    with reading(paths[-1]):
        table = tables[0] if len(tables) == 1 else tables[0].above(tables[1])
    Y, label_names, taken = _load_target(table, paths[0], columns, second)
    with reading(paths[0]):
        left_out = {*taken, *find_columns(table.names, ignore)}
        rest = [position for position in range(len(table.names)) if position not in left_out]
        kept = find_columns(table.names, keep)
        data = read_features(table, rest, kept, papers=benchmark is not None)
    n_train = tables[0].values.shape[0] if len(tables) == 2 else None
    return replace(data, name=name, Y=Y, label_names=label_names, n_train=n_train, files=files)


def _as_name(source: PathLike) -> str:
    return re.sub(r"[- ]", "_", str(source).lower())


def _is_file(labels: Any) -> bool:
    """Whether `labels` is a path. The command line hands it over in a list."""
    if isinstance(labels, str):
        return split_name(Path(labels))[1] in FORMATS and Path(labels).expanduser().is_file()
    return isinstance(labels, os.PathLike)


def _locate(path: Path) -> tuple[str, list[Path]]:
    """The set's name, and its one file or its training and test files.

    A path to a training file opens that file alone: adding the test rows unasked would leak them.
    """
    name, suffix = split_name(path)
    if path.is_file() and suffix != ".xml":
        return name, [path]
    folder = path if path.is_dir() else path.parent
    name = name if suffix in FORMATS else path.name
    beside = sorted(folder.iterdir()) if folder.is_dir() else []
    tables = {
        split_name(file)[0].lower(): file
        for file in beside
        if FORMATS.get(split_name(file)[1]) not in (None, "mulan", "variables")
        and (suffix != ".xml" or format_of(file) == "arff")
    }
    for joint in "-_.":
        pair = [tables.get(f"{name}{joint}{part}".lower()) for part in ("train", "test")]
        if pair[0] and pair[1]:
            return name, [pair[0], pair[1]]
    if suffix == ".xml" and name.lower() in tables:
        return name, [tables[name.lower()]]
    if path.exists():
        what = "a folder" if path.is_dir() else "a list of labels with no ARFF file beside it"
        raise ValueError(f"{path} is {what}. Give the path of the data file.")
    near = hint(path.name, [*catalogue(), *(file.name for file in beside)])
    raise ValueError(
        f"{str(path)!r} is neither a file nor a benchmark's name.{near} "
        "`jaxfs datasets` lists the benchmarks."
    )


def _load_arrays(paths: list[Path], labels: Any, second: Path | None, ignore: Any) -> Dataset:
    if len(paths) > 1:
        raise ValueError(f"{paths[0]}: put the test rows in the same file, as X_test and Y_test.")
    variables = read_variables(paths[0])
    with reading(paths[0]):
        data = from_variables(variables, None if second else labels, ignore)
    if second is None:
        is_declined = labels is not None and not find_columns(list(variables), labels)
        return replace(data, Y=None, label_names=[]) if is_declined else data
    Y, names, _ = _load_target(Table(data.feature_names, data.X, {}), paths[0], labels, second)
    return replace(data, Y=Y, label_names=names)


def _load_target(
    table: Table, path: Path, labels: Any, second: Path | None
) -> tuple[np.ndarray | None, list[str], list[int]]:
    """Y, its names, and the table's columns that therefore are not features."""
    if second is None and labels is None and format_of(path) == "arff":
        second = _mulan_file(path)
    if second is not None and format_of(second) != "mulan":
        return _load_second_file(table, second, labels)
    if second is not None:
        with reading(second):
            table = replace(
                table, labels=sorted(find_columns(table.names, read_mulan_labels(second)))
            )
    with reading(path):
        positions = table.labels if labels is None else find_columns(table.names, labels)
        return *read_target(table, positions), positions


def _mulan_file(path: Path) -> Path | None:
    """`yeast.xml`, beside `yeast.arff` or `yeast-train.arff`."""
    stem = split_name(path)[0]
    candidates = (path.with_name(f"{name}.xml") for name in (stem, _PART.sub("", stem)))
    return next((file for file in candidates if file.is_file()), None)


def _load_second_file(
    table: Table, path: Path, labels: Any
) -> tuple[np.ndarray | None, list[str], list[int]]:
    n = table.values.shape[0]
    if format_of(path) == "variables":
        variables = read_variables(path)
        with reading(path):
            array = lone_labels(variables, labels, n)
        return array, numbered("y", array.shape[1] if array.ndim == 2 else 1), []
    other = read_table(path)
    # Files without headers have made-up names in common, and nothing else.
    is_named = other.names != numbered("x", len(other.names))
    shared = [name for name in other.names if is_named and name in table.names]
    with reading(path):
        keys = [name for name in shared if _is_key(other, name)]
        positions = find_columns(other.names, labels) or [
            position
            for position, name in enumerate(other.names)
            if name not in keys and not (len(other.names) > 1 and is_identifier(other, position))
        ]
        Y, names = read_target(other, positions)
        if Y is None:
            raise ValueError("The file has no column of labels.")
        if keys:
            Y = Y[matching_rows(table, other, keys)]
        require_same_rows(n, len(Y))
    names = names if is_named or len(names) != len(positions) else numbered("y", len(names))
    return Y, names, [table.names.index(name) for name in shared]


def _is_key(table: Table, name: str) -> bool:
    cells = table.spelt(table.names.index(name))
    return len(set(cells)) == len(cells) or is_identifier(table, table.names.index(name))
