"""Handing rows of text to pandas, in pieces that the cores share."""

import io
from contextlib import suppress
from itertools import pairwise
from typing import Any

import pandas as pd

from jaxfs.kernels.threads import on_all_cores

_PIECE = 2**21  # characters,
_PIECE_ROWS = 1000  # or this many rows, since pandas spends time on each column of each piece


def parse(text: str, start: int, **options: Any) -> pd.DataFrame:
    """`read_csv` on text[start:], which has no header. All of a column's cells decide its type."""

    def read(span: tuple[int, int]) -> pd.DataFrame:
        piece = text[slice(*span)].encode()
        frame = pd.read_csv(
            io.BytesIO(piece),
            header=None,
            skipinitialspace=b" " in piece,  # which slows the parser by half
            keep_default_na=False,
            low_memory=False,
            **options,
        )
        if all(dtype.kind in "fi" for dtype in frame.dtypes):  # one block is quicker to handle
            return pd.DataFrame(frame.to_numpy(float), copy=False)
        return frame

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


def _kinds(frame: pd.DataFrame) -> tuple[Any, ...]:
    """Each column's type. Whole numbers in one piece may join fractions in another."""
    return tuple(float if dtype.kind in "fi" else dtype for dtype in frame.dtypes)
