"""Reading a file in whichever format its extension names. A new format is added here."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxfs.data.table import Table

if TYPE_CHECKING:
    import pandas as pd

FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".data", ".dat"), "delimited"),
    **dict.fromkeys((".xlsx", ".xlsm"), "excel"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".mat", ".npz", ".npy"), "variables"),
    ".arff": "arff",
    ".xml": "mulan",
}


def split_name(path: Path) -> tuple[str, str]:
    """The name and the lower-case extension, not counting `.gz`."""
    plain = Path(re.sub(r"(?i)\.gz$", "", path.name))
    return plain.stem, plain.suffix.lower()


def format_of(path: Path) -> str:
    """The kind of file, from its extension."""
    suffix = split_name(path)[1]
    if suffix not in FORMATS:
        raise ValueError(
            f"{path}: cannot read {f'{suffix} files' if suffix else 'a file with no extension'}. "
            "Save it as .csv, .tsv, .xlsx, .parquet, .arff, .mat or .npz."
        )
    return FORMATS[suffix]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a file into one line that names it."""
    try:
        yield
    except Exception as error:  # a parser given damaged bytes may raise anything
        detail = " ".join(str(error).split()) or type(error).__name__
        if isinstance(error, FileNotFoundError | PermissionError | IsADirectoryError):
            detail = f"{error.strerror}."
        elif not (type(error) is ValueError and detail.endswith((".", "?"))):
            detail = f"The file is damaged, or is not a {split_name(path)[1]} file ({detail})."
        raise ValueError(f"{path}: {detail}") from error


def read_table(path: Path, header: bool | None = None, sheet: str | int | None = None) -> Table:
    """A file of named columns."""
    if format_of(path) == "arff":
        from jaxfs.data.formats.arff import read_arff

        with reading(path):
            return read_arff(path)
    frame, decimal = read_frame(path, header, sheet)
    with reading(path):
        return Table.from_frame(frame, decimal)


def read_frame(
    path: Path,
    header: bool | None = None,
    sheet: str | int | None = None,
    *,
    verbatim: bool = False,
) -> "tuple[pd.DataFrame, str]":
    """A text table, a sheet or a Parquet file, and its decimal mark."""
    kind = format_of(path)
    with reading(path):
        if kind == "excel":
            from jaxfs.data.formats.excel import read_excel

            return read_excel(path, header, sheet, verbatim=verbatim), "."
        if kind == "parquet":
            from jaxfs.data.formats.parquet import read_parquet

            return read_parquet(path), "."
        if kind != "delimited":
            raise ValueError("A table with named columns is needed here.")
        from jaxfs.data.formats.delimited import read_delimited

        return read_delimited(path, header, verbatim=verbatim)


def read_variables(path: Path) -> dict[str, Any]:
    """A file of named arrays."""
    from jaxfs.data.formats.matlab import read_matlab
    from jaxfs.data.formats.npz import read_npy, read_npz

    with reading(path):
        return {".mat": read_matlab, ".npz": read_npz, ".npy": read_npy}[split_name(path)[1]](path)
