"""CSV and TSV files, with commas, semicolons, tabs, bars or spaces between the cells."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import dropwhile, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import pandas as pd

from jaxfs.data.cells import GAPS, guard, number, unguard
from jaxfs.data.formats.layout import SAMPLE_ROWS, find_header, name_columns
from jaxfs.data.formats.parsing import parse, parse_in_place
from jaxfs.data.formats.text import read_text

_SAMPLE_CHARACTERS, _SAMPLE_LINES = 50_000, 20  # the layout is told from both, one after the other
_FILLED = re.compile(r"\S")
_WITH_COMMA = re.compile(r"[-+−]?\d+,\d+([eE][-+]?\d+)?")
_WITH_POINT = re.compile(r"[-+−]?\d*\.\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


def read_delimited(
    path: Path, header: bool | None = None, *, verbatim: bool = False
) -> tuple[pd.DataFrame, str]:
    """The table and its decimal mark. With `verbatim`, every cell is the text that it was."""
    head = read_text(path, _SAMPLE_CHARACTERS, _SAMPLE_LINES)
    separator = _find_separator(head)
    sample = _sample(_trimmed(head, separator), separator)
    rows = [cells for _, cells in sample]
    top, has_header = find_header(rows, header)
    names, start = rows[top], top + has_header
    decimal = _find_decimal(rows[start:], separator)
    typed = {"dtype": object, "na_values": [""]} if verbatim else {"na_values": GAPS}
    options = {"sep": separator, "decimal": decimal, **typed}

    is_plain = not (top or verbatim or separator == " ") and len(set(map(len, rows[:2]))) == 1
    frame = parse_in_place(path, has_header, **options) if is_plain else None
    if frame is not None and not _may_be_uneven(frame, names):
        return name_columns(frame, names if has_header else None), decimal
    text = _trimmed(read_text(path), separator)
    frame = _read_body(text, sample[start - 1][0] if start else 0, names, options)
    frame = name_columns(frame, names if has_header else None)
    return _map_text(unguard, frame) if "'" in text else frame, decimal


def write_delimited(table: pd.DataFrame, path: Path, separator: str) -> None:
    """Write UTF-8 text in which no cell is a formula."""
    # With this line end, a carriage return inside a cell is quoted too.
    _map_text(guard, table).to_csv(path, sep=separator, index=False, lineterminator="\r\n")


def _read_body(text: str, skipped: int, names: list[str], options: dict[str, Any]) -> pd.DataFrame:
    """The rows below the skipped lines, which must be as wide as the names."""
    offset, separator = sum(map(len, islice(_lines(text), skipped))), options["sep"]
    if not _FILLED.search(text, offset):
        raise ValueError("The file has no rows of data.")
    try:
        frame = parse(text, offset, **options)
    except pd.errors.ParserError as error:
        _require_even_rows(text, separator, skipped, len(names))
        raise ValueError("A quotation mark is opened and never closed.") from error
    if not _may_be_uneven(frame, names):
        return frame
    _require_even_rows(text, separator, skipped, max(j for j, name in enumerate(names, 1) if name))
    return frame.reindex(columns=range(max(frame.shape[1], len(names))))


def _may_be_uneven(frame: pd.DataFrame, names: list[str]) -> bool:
    return frame.shape[1] != len(names) or frame.iloc[:, -1].hasnans  # pandas pads short rows


def _trimmed(text: str, separator: str) -> str:
    return "\n".join(map(str.strip, text.split("\n"))) if separator == " " else text


def _map_text(change: Callable[[Any], Any], table: pd.DataFrame) -> pd.DataFrame:
    """A copy with the change applied to the names and to the cells of text columns."""
    table = table.rename(columns=change)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            cells = [change(cell) for cell in table.iloc[:, position]]
            table.isetitem(position, pd.Series(cells, table.index, dtype=object))
    return table


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r".*\n|.+", text))


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with the number of the line on which it ends."""
    reader: Any = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader)


def _sample(text: str, separator: str) -> list[tuple[int, list[str]]]:
    rows = islice(_rows(text, separator), SAMPLE_ROWS)
    return [(line, list(map(str.strip, cells))) for line, cells in rows]


def _find_separator(text: str) -> str:
    """The one that gives most rows the same number of cells. A comma loses a tie: see `1,5;2,5`."""
    best, separator = (0, False, 0), ","
    for candidate in (c for c in ",;\t|" if c in text):
        try:
            widths = [len(cells) for _, cells in _sample(text, candidate) if cells]
        except csv.Error:  # a whole line of a wide file is too long for one cell
            continue
        width, rows = max(
            Counter(w for w in widths if w > 1).items(), key=itemgetter(1), default=(0, 0)
        )
        # One name above rows of uneven length is a single column of lists, such as `a;b`.
        is_lists = widths[:1] == [1] and rows < 0.8 * len(list(dropwhile((1).__eq__, widths)))
        if rows and not is_lists and (score := (rows, candidate in ";\t", width)) > best:
            best, separator = score, candidate
    return " " if not best[0] and _is_spaced(text) else separator


def _is_spaced(text: str) -> bool:
    """Whether a file with no other separator is numbers between spaces, as `savetxt` writes."""
    cells = text.rstrip().rpartition("\n")[2].split()
    return len(cells) > 1 and 2 * sum(number(cell) is not None for cell in cells) > len(cells)


def _find_decimal(rows: list[list[str]], separator: str) -> str:
    """A comma if most fractions are written with one, unless it may separate thousands."""
    commas = [
        (j, c) for row in rows for j, c in enumerate(row) if "," in c and _WITH_COMMA.fullmatch(c)
    ]
    if not commas or len(commas) <= sum(bool(_WITH_POINT.fullmatch(c)) for r in rows for c in r):
        return "."
    if separator == "," and len({column for column, _ in commas}) == 1:
        return "."  # one quoted column may be a list of label numbers
    is_certain = any(not _THOUSANDS.fullmatch(cell) for _, cell in commas)
    return "," if separator == ";" or is_certain else "."


def _require_even_rows(text: str, separator: str, skipped: int, width: int) -> None:
    """Refuse the first row with fewer cells than the first, or with more cells that are filled."""
    expected = None
    for line, cells in _rows(text, separator):
        if line <= skipped or not "".join(cells).strip():
            continue
        if expected is None and len(cells) >= width and not "".join(cells[width:]).strip():
            expected = len(cells)
        if len(cells) != expected:
            raise ValueError(
                f"Line {line} has {len(cells)} cell(s) where {expected or width} are expected. "
                f"Give every row the same number, and quote any cell that holds {separator!r}."
            )
