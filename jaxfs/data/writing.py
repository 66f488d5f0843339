"""Writing files: whole or not at all, and never over an input."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    import pandas as pd

PathLike: TypeAlias = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """Refuse a path that cannot be written or is one of the inputs. Call it before long work."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Give the name of a file to write.")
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
    draft = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_table(table: "pd.DataFrame", path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Write a table without its index."""
    with atomic_write(path, inputs) as draft:
        table.to_csv(draft, index=False)
