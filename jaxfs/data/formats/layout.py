"""Finding the header in a sheet or a text table, below any title and empty rows."""

import unicodedata
from typing import TYPE_CHECKING

import numpy as np

from jaxfs.data.cells import is_dressed_number, number

if TYPE_CHECKING:
    import pandas as pd

SAMPLE_ROWS = 200
_TOTALS = {"total", "totals", "grand total", "sum"}


def find_header(rows: list[list[str]], header: bool | None) -> tuple[int, bool]:
    """Given the first rows, the position of the table's first, and whether it is a header."""
    width = len({j for row in rows for j, cell in enumerate(row) if cell})
    top = next((i for i, row in enumerate(rows) if not _is_preamble(row, width)), None)
    if top is None:
        raise ValueError("The file has no rows of data.")
    return top, _is_header(rows[top], rows[top + 1 :]) if header is None else header


def name_columns(body: pd.DataFrame, header: list[str] | None) -> pd.DataFrame:
    """The body under its names, less empty rows, a row of totals, and empty unnamed columns."""
    names = [unicodedata.normalize("NFC", name.strip()) for name in header or ()]
    names += [""] * (body.shape[1] - len(names))
    kept = list(range(len(names)))
    if body.empty or body.iloc[0].hasnans or body.iloc[:, 0].hasnans:  # or no line is empty
        filled = body.notna().to_numpy()
        kept = [j for j, name in enumerate(names) if name or filled[:, j].any()]
        body = body.iloc[filled.any(axis=1), kept]
    if _ends_in_totals(body):
        body = body.iloc[:-1]
    for position in (j for j in kept[1:] if header and not names[j]):
        raise ValueError(
            f"Column {position + 1} has values but no name. Name it in the header row, or check "
            "for a row with too many cells."
        )
    default = "x{}" if header is None else "Unnamed: {}"
    return body.set_axis([names[j] or default.format(i) for i, j in enumerate(kept)], axis=1)


def _is_preamble(row: list[str], width: int) -> bool:
    """Whether a row is empty, a comment, or a title: text that fills at most half of the width."""
    filled = [cell for cell in row if cell]
    if not filled or (row[0].startswith(("# ", "##")) and len(filled) < width):
        return True
    is_short = 2 * len(filled) <= width and (width > 2 or bool(row[0]))
    return is_short and not any(map(_is_number, filled if len(filled) > 2 else filled[:1]))


def _is_header(top: list[str], body: list[list[str]]) -> bool:
    """Whether a row differs in kind from those below it."""
    is_new_word = []
    for position, cell in enumerate(top):
        below = [row[position] for row in body if position < len(row) and row[position]]
        if not _is_number(cell) and number(cell) is None:
            if 2 * sum(map(_is_number, below)) > len(below) and cell not in below:
                return True  # a word above numbers
            is_new_word.append(cell not in below)
    if not any(map(_is_number, top)):
        return 2 * sum(is_new_word) > len(is_new_word)
    # Numbers as names count up evenly: positions, years, wavelengths. A few may do so by chance.
    numbers = _numbers(top)
    is_telling = len(numbers) >= 5 or bool(is_new_word) or numbers[0] == 0
    is_alone = not any(_counts_up(_numbers(row)) for row in body[:1])
    return all(is_new_word) and _counts_up(numbers) and is_telling and is_alone


def _numbers(row: list[str]) -> np.ndarray:
    return np.array([number(cell) for cell in row if _is_number(cell)], dtype=float)


def _counts_up(numbers: np.ndarray) -> bool:
    if len(numbers) < 3 or not np.isfinite(numbers).all():
        return False
    steps = np.diff(numbers)
    return bool(steps[0] > 0 and np.allclose(steps, steps[0], rtol=0.05))


def _ends_in_totals(body: pd.DataFrame) -> bool:
    """Whether the last row starts with a word like `Total`, which no row above it has there."""
    if len(body) < 2 or str(body.iloc[-1, 0]).strip(" :").lower() not in _TOTALS:
        return False
    return bool((body.iloc[:, 0] == body.iloc[-1, 0]).sum() == 1)


def _is_number(cell: str) -> bool:
    value = number(cell)
    return is_dressed_number(cell) if value is None else not np.isnan(value)
