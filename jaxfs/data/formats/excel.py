"""Excel workbooks."""

import warnings
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.utils.exceptions import IllegalCharacterError
from openpyxl.worksheet.formula import ArrayFormula

from jaxfs.data.cells import GAPS
from jaxfs.data.formats.layout import SAMPLE_ROWS, find_header, name_columns
from jaxfs.data.labels import find_columns
from jaxfs.data.matrices import require_room

type _Rows = list[tuple[Any, ...]]


def read_excel(
    path: Path,
    header: bool | None = None,
    sheet: str | int | None = None,
    *,
    verbatim: bool = False,
) -> pd.DataFrame:
    """One sheet's table, with formulas as their saved values. `verbatim` keeps cells like `n/a`."""
    rows = _read_rows(path, sheet)
    require_room((len(rows), max(map(len, rows), default=0)), "A sheet")
    sample = [
        ["" if cell is None else str(cell).strip() for cell in row] for row in rows[:SAMPLE_ROWS]
    ]
    top, has_header = find_header(sample, header)
    body = pd.DataFrame(rows[top:], dtype=object).iloc[int(has_header) :]
    if not verbatim:
        body = body.mask(body.isin(GAPS)).infer_objects()
    return name_columns(body, sample[top] if has_header else None)


def write_excel(table: pd.DataFrame, path: Path) -> None:
    """Write one sheet, in which every string is text and none a formula."""
    if len(table) >= 2**20 or table.shape[1] > 2**14:
        raise ValueError(
            f"A sheet cannot hold {len(table):,} rows of {table.shape[1]:,} columns. Write CSV."
        )
    try:
        with pd.ExcelWriter(path, engine="openpyxl") as writer:
            table.to_excel(writer, index=False)
            for row in writer.book.active.iter_rows():
                for cell in row:
                    if isinstance(cell.value, str):
                        cell.data_type = "s"
    except IllegalCharacterError as error:
        raise ValueError("A sheet cannot hold text with control characters. Write CSV.") from error


def _read_sheets(path: Path, sheet: str | int | None, *, values: bool) -> dict[str, _Rows]:
    """The sheet asked for, or every visible one. Formulas come as text or as saved values."""
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about styles
        pages = openpyxl.load_workbook(file, read_only=True, data_only=values).worksheets
        asked = [pages[j] for j in find_columns([page.title for page in pages], sheet, "sheet")]
        pages = asked or [page for page in pages if page.sheet_state == "visible"]
        for page in pages:
            page.reset_dimensions()  # the declared size is often wrong, and may be huge
        return {page.title: list(filter(_filled, page.values)) for page in pages}


def _read_rows(path: Path, sheet: str | int | None) -> _Rows:
    """The table's rows. Formulas stay text only if no spreadsheet has ever computed them."""
    sheets = _read_sheets(path, sheet, values=False)
    title = _choose_sheet(sheets)
    rows = sheets[title]
    formulas = sum(_is_formula(cell) for row in rows for cell in row)
    if formulas:
        computed = _read_sheets(path, title, values=True)[title]
        if sum(map(_filled, computed)) > sum(map(_filled, rows)) - formulas:
            return computed
    return rows


def _is_formula(cell: Any) -> bool:
    return isinstance(cell, ArrayFormula) or (isinstance(cell, str) and cell.startswith("="))


def _filled(row: tuple[Any, ...]) -> int:
    return len(row) - row.count(None)


def _choose_sheet(sheets: dict[str, _Rows]) -> str:
    """The first sheet that holds a table, unless a later one holds a larger."""
    tables = {name: rows for name, rows in sheets.items() if sum(len(row) > 1 for row in rows) > 1}
    sizes = {name: sum(map(len, rows)) for name, rows in (tables or sheets).items()}
    first = next(iter(sizes))
    if sizes[first] < max(sizes.values()):
        listed = ", ".join(map(repr, sizes))
        raise ValueError(f"Several sheets hold a table: {listed}. Name one in `sheet`.")
    return first
