"""What the text in a cell means: a number, yes or no, a gap, or a word."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

import numpy as np

#: Spellings of a missing cell in any column.
GAPS = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"})

_GAPS_AMONG_NUMBERS = {gap.lower() for gap in GAPS} | {"none", "n.a.", "-", "–", "—", "."}
_TRUTHS = (
    {"yes": 1.0, "no": 0.0, "true": 1.0, "false": 0.0, "y": 1.0, "n": 0.0, "1": 1.0, "0": 0.0},
    {"true": 1.0, "false": 0.0, "t": 1.0, "f": 0.0},
)
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)", re.ASCII)
_DRESSED = re.compile(
    r"[-+(]?[$€£¥]?\s?-?(\d{1,3}([.,'’\s]\d{3})+|\d+)([.,]\d+)?\s?[%$€£¥]?[-)]?"
    r"|-?\d+([.,]\d+)? [a-zµ°]{1,2}|#[A-Z/0]+[!?]"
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
    for truth in _TRUTHS:
        if all(word.lower() in truth for word in words):
            return tuple(truth[word.lower()] for word in words)
    return tuple(number(word, decimal) for word in words)


def spelling_key(word: str) -> str:
    """Equal for `red`, `Red` and `RED`, but not for short codes such as `Aa` and `aa`."""
    word = " ".join(unicodedata.normalize("NFKC", word).split())
    is_ordinary = word.isupper() or word.istitle() or word[1:].islower()
    return word.lower() if len(word) > 2 and is_ordinary else word


def guard(cell: Any) -> Any:
    """A CSV cell that a spreadsheet would run as a formula, behind the apostrophe that stops it."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and number(cell, ",") is None
    return f"'{cell}" if is_formula and number(cell) is None else cell


def unguard(cell: Any) -> Any:
    """The cell that `guard` was given."""
    return cell[1:] if isinstance(cell, str) and cell[:1] == "'" and _FORMULA.match(cell) else cell


def is_dressed_number(word: str) -> bool:
    """Whether a word is a number with a unit, a currency or separators, or a formula's error."""
    return bool(_DRESSED.fullmatch(word))
