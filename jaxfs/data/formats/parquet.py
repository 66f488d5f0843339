"""Parquet files, through the optional pyarrow."""

from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from jaxfs.data.matrices import require_room


def require_pyarrow() -> None:
    """Say how to get Parquet support if it is absent."""
    if find_spec("pyarrow") is None:
        raise ValueError("Parquet files need pyarrow: pip install 'jaxfs[parquet]'.")


def read_parquet(path: Path) -> pd.DataFrame:
    """The table. An index that pandas saved under a name is a column like any other."""
    require_pyarrow()
    from pyarrow import parquet

    with parquet.ParquetFile(path, page_checksum_verification=True) as file:
        require_room((file.metadata.num_rows, file.metadata.num_columns), "A table")
        frame = file.read().to_pandas()
    frame = frame.reset_index(drop=not any(frame.index.names))
    return frame.rename(columns=str)


def write_parquet(table: pd.DataFrame, path: Path) -> None:
    """Write the table. A column that mixes numbers and text becomes text: Parquet has one type."""
    mixed = [
        name
        for name, column in table.items()
        if pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer")
        and any(isinstance(cell, str) for cell in column)
    ]
    table.astype(dict.fromkeys(mixed, "string")).to_parquet(path, index=False)
