"""What the text in a cell means: a number, yes or no, a gap, or a word."""

import re
from functools import lru_cache
from typing import Any

import numpy as np

#: Spellings of a missing cell in any column.
GAPS = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"})

_GAPS_AMONG_NUMBERS = {gap.lower() for gap in GAPS} | {"none", "n.a.", "-", "–", "—", "."}
_TRUTH = dict.fromkeys(("yes", "y", "true", "t"), 1.0) | dict.fromkeys(
    ("no", "n", "false", "f"), 0.0
)
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)", re.ASCII)
_DRESSED = re.compile(
    r"[-+(]?[$€£¥]?\s?-?(\d{1,3}([.,'’\s]\d{3})+|\d+)([.,]\d+)?\s?[%$€£¥]?[-)]?|#[A-Z/0]+[!?]"
)
_FORMULA = re.compile(r"'*\s*[-+=@].", re.DOTALL)
_SWAP_MARKS = str.maketrans(",.", ".,")


def number(word: str, decimal: str = ".") -> float | None:
    """The number that a word spells, NaN for a gap, or None."""
    word = word.strip().lower().replace("−", "-")
    if word in _GAPS_AMONG_NUMBERS:
        return np.nan
    word = word.translate(_SWAP_MARKS) if decimal == "," else word
    return float(word) if _NUMBER.fullmatch(word) else None


@lru_cache(maxsize=64)  # thousands of columns share the same two words
def by_value(words: tuple[str, ...], decimal: str = ".") -> tuple[float | None, ...]:
    """What each word is worth, or None. Yes and no are 1 and 0 in a column of nothing else."""
    numbers = tuple(number(word, decimal) for word in words)
    truths = tuple(_TRUTH.get(word.lower(), n) for word, n in zip(words, numbers, strict=True))
    is_logical = all(truth is not None and (truth in (0, 1) or np.isnan(truth)) for truth in truths)
    return truths if is_logical else numbers


def guard(cell: Any) -> Any:
    """A CSV cell that a spreadsheet would run as a formula, behind the apostrophe that stops it."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and number(cell, ",") is None
    return f"'{cell}" if is_formula and number(cell) is None else cell


def unguard(text: str) -> str:
    """The text that `guard` was given."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def is_dressed_number(word: str) -> bool:
    """Whether a word is a number with a currency, a percent sign, or another file's separators."""
    return bool(_DRESSED.fullmatch(word))
