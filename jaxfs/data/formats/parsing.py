"""Handing rows of text to pandas, so that the cores share the work."""

import io
import mmap
import warnings
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_object_dtype
from pandas.errors import DtypeWarning

from jaxfs.data.formats.text import is_gzipped
from jaxfs.kernels.threads import on_all_cores

_PIECE = 2**21  # characters,
_PIECE_ROWS = 1000  # or this many rows, since pandas spends time on each column of each piece
_IN_PLACE = 5 * 2**20  # bytes; pandas itself shares a plain file of this size among the cores


def parse_in_place(path: Path, has_header: bool, **options: Any) -> pd.DataFrame | None:
    """A large plain file's table, which must begin on its first line, without decoding it whole.

    None if the file is small or at all irregular: `parse` then reads it, or finds the fault.
    """
    if is_gzipped(path) or path.stat().st_size < _IN_PLACE:
        return None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content.find(b"\0") >= 0 or content.find(b"'") >= 0 or content.find(b"\n") < 0:
            return None  # not text, perhaps a guarded cell, or with the line ends of an old Mac
        has_spaces = content.find(b" ") >= 0
    with suppress(ValueError), warnings.catch_warnings(action="ignore", category=DtypeWarning):
        frame = _read(path, has_spaces, header=0 if has_header else None, **options)
        if not any(map(is_object_dtype, frame.dtypes)):  # else a column's pieces may disagree
            return _joined(frame.set_axis(range(frame.shape[1]), axis=1))
    return None


def parse(text: str, start: int, **options: Any) -> pd.DataFrame:
    """`read_csv` on text[start:], which has no header. All of a column's cells decide its type."""

    def read(span: tuple[int, int]) -> pd.DataFrame:
        piece = text[slice(*span)].encode()
        frame = _read(io.BytesIO(piece), b" " in piece, header=None, low_memory=False, **options)
        return _joined(frame)

    size = max(_PIECE, _PIECE_ROWS * (text.find("\n", start) - start))
    count = (len(text) - start) // (2 * size) * 2
    if count and text.find('"', start) < 0:  # a quoted cell may hold a line's end
        marks = range(start, len(text), (len(text) - start) // count + 1)[1:]
        cuts = {start, len(text), *(text.find("\n", mark) + 1 or start for mark in marks)}
        with suppress(pd.errors.ParserError, pd.errors.EmptyDataError):  # the whole then decides
            frames = on_all_cores(read, pairwise(sorted(cuts)))
            if len(set(map(_kinds, frames))) == 1:
                return pd.concat(frames, ignore_index=True)
    return read((start, len(text)))


def _read(source: Any, has_spaces: bool, **options: Any) -> pd.DataFrame:
    """Skipping spaces slows the parser by half."""
    return pd.read_csv(source, skipinitialspace=has_spaces, keep_default_na=False, **options)


def _joined(frame: pd.DataFrame) -> pd.DataFrame:
    """Numbers alone as one block, which is quicker to handle."""
    is_numeric = all(dtype.kind in "fi" for dtype in frame.dtypes)
    return pd.DataFrame(frame.to_numpy(float), copy=False) if is_numeric else frame


def _kinds(frame: pd.DataFrame) -> tuple[Any, ...]:
    """Each column's type. Whole numbers in one piece may join fractions in another."""
    return tuple(float if dtype.kind in "fi" else dtype for dtype in frame.dtypes)
