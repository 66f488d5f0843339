"""Writing files: whole or not at all, and never over an input."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

type PathLike = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """Refuse a path that cannot be written or is one of the inputs. Call it before long work."""
    path = Path(path).expanduser()
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is a folder or a device. Give the name of a file to write.")
    if not path.parent.is_dir():
        raise ValueError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.exists() and any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise ValueError(f"{path} is an input, and would be overwritten. Choose another name.")
    return path


@contextmanager
def atomic_write(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yield a temporary path to write to, which becomes `path` only if the block succeeds.

    It lies in the same folder and ends in the same name, so writers that go by extension work.
    """
    path = check_output(path, inputs)
    target = path.resolve()  # write through a symbolic link
    draft = target.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise ValueError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        draft.unlink(missing_ok=True)


def check_table_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """`check_output`, and that `write_table` knows the extension."""
    path = check_output(path, inputs)
    if path.suffix.lower() == ".parquet":
        from jaxfs.data.formats.parquet import require_pyarrow

        require_pyarrow()
    elif path.suffix.lower() != ".xlsx" and _text_suffix(path) not in (".csv", ".tsv", ".txt"):
        raise ValueError(f"Cannot write {path}: end its name in .csv, .tsv, .xlsx or .parquet.")
    return path


def write_table(
    table: "pd.DataFrame", path: PathLike, inputs: Iterable[PathLike] = (), *, separator: str = ","
) -> None:
    """Write a table without its index, as CSV, TSV, Excel or Parquet by the path's extension.

    Text such as `=1+1` stays text when a spreadsheet opens the file. A workbook marks the cell as
    text. CSV has no types, so there it gets a leading apostrophe, which `load` takes off again.
    """
    path = check_table_output(path, inputs)
    with atomic_write(path) as draft:
        if path.suffix.lower() == ".xlsx":
            from jaxfs.data.formats.excel import write_excel

            write_excel(table, draft)
        elif path.suffix.lower() == ".parquet":
            from jaxfs.data.formats.parquet import write_parquet

            write_parquet(table, draft)
        else:
            from jaxfs.data.formats.delimited import write_delimited

            write_delimited(table, draft, "\t" if _text_suffix(path) == ".tsv" else separator)


def _text_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
