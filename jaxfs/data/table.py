"""Named columns as a file holds them, before anything is decided about their meaning."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float

from jaxfs.data.cells import spelling_key
from jaxfs.data.matrices import stack_rows, to_dense

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Table:
    """What every reader of named columns returns.

    Attributes:
        names: The columns' names, all different.
        values: Dense or CSR. A number, a position in the column's `words`, or NaN if missing.
        words: For each text column, its distinct values.
        declared: Whether the file itself declares those columns to be categories.
        labels: The columns that the file itself says are labels.
        decimal: The decimal mark of any numbers among the words.
    """

    names: list[str]
    values: Any
    words: dict[int, tuple[str, ...]]
    declared: bool = False
    labels: list[int] = field(default_factory=list)
    decimal: str = "."

    def __post_init__(self) -> None:
        if 0 in self.values.shape:
            raise ValueError("The file has no rows of data.")
        seen: dict[str, int] = {}
        for position, name in enumerate(self.names):
            if seen.setdefault(name, position) != position:
                raise ValueError(
                    f"Columns {seen[name] + 1} and {position + 1} are both named {name!r}. "
                    "Give each column a name of its own."
                )

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, decimal: str = ".") -> Table:
        """Numeric columns as they are, and the others as text without surrounding spaces."""
        is_number = np.array([dtype.kind in "fiu" for dtype in frame.dtypes], dtype=bool)
        if is_number.all():
            return cls(
                list(frame.columns), frame.to_numpy(float, na_value=np.nan), {}, decimal=decimal
            )
        values = np.empty(frame.shape, order="F")
        values[:, is_number] = frame.iloc[:, is_number].to_numpy(float, na_value=np.nan)
        words = {}
        for position in np.flatnonzero(~is_number).tolist():
            cells = frame.iloc[:, position].astype(object).map(_text, na_action="ignore")
            codes, distinct = cells.factorize()
            merged, words[position] = _merge_spellings(distinct)
            values[:, position] = np.append(merged, np.nan)[codes]
        return cls(list(frame.columns), values, words, decimal=decimal)

    def column(self, position: int) -> Float[np.ndarray, " n"]:
        """One column of `values`."""
        return to_dense(self.values[:, [position]]).ravel()

    def cells(self, position: int) -> np.ndarray:
        """One column's numbers, or its words with None for a missing cell."""
        column = self.column(position)
        if position not in self.words:
            return column
        return look_up(np.array(self.words[position], dtype=object), column, None)

    def above(self, other: Table) -> Table:
        """These rows, followed by those of a table with the same columns."""
        for name in sorted(set(self.names) ^ set(other.names))[:1]:
            raise ValueError(f"Only one of the training and test files has a column {name!r}.")
        if self.names != other.names:
            raise ValueError("The training and test files have their columns in different orders.")
        if self.words == other.words and sp.issparse(self.values) and sp.issparse(other.values):
            return replace(self, values=sp.vstack([self.values, other.values], format="csr"))
        values, words = stack_rows([to_dense(self.values), other.values]), dict(self.words)
        for position in self.words.keys() | other.words.keys():
            if self.words.get(position) != other.words.get(position):
                cells = self.spelt(position) + other.spelt(position)
                distinct = [*dict.fromkeys([*self.words.get(position, ()), *filter(None, cells)])]
                merged, words[position] = _merge_spellings(distinct, exact=self.declared)
                codes = dict(zip(distinct, merged, strict=True))
                values[:, position] = [codes.get(cell, np.nan) for cell in cells]
        return replace(self, values=values, words=words)

    def spelt(self, position: int) -> list[str]:
        """One column as text, with "" for a missing cell."""
        if position in self.words:
            return [cell or "" for cell in self.cells(position)]
        numbers = (repr(number).removesuffix(".0") for number in self.column(position).tolist())
        return ["" if text == "nan" else text.replace(".", self.decimal) for text in numbers]

    def complaint(self, position: int, row: int, advice: str) -> ValueError:
        """The error for one cell."""
        cell = self.spelt(position)[row]
        return ValueError(
            f"Column {self.names[position]!r} has {repr(cell) if cell else 'no value'} "
            f"in data row {row + 1}. {advice}"
        )


def look_up(meanings: Any, codes: Float[np.ndarray, " n"], missing: Any = np.nan) -> np.ndarray:
    """`meanings[codes]`, where a code of NaN gives `missing`."""
    return np.append(meanings, missing)[np.where(np.isnan(codes), -1, codes).astype(np.intp)]


def _merge_spellings(words: Any, *, exact: bool = False) -> tuple[list[int], tuple[str, ...]]:
    """Each word's code, and the first spelling of each code."""
    first: dict[str, tuple[int, str]] = {}
    keys = words if exact else map(spelling_key, words)
    codes = [first.setdefault(k, (len(first), w))[0] for k, w in zip(keys, words, strict=True)]
    return codes, tuple(word for _, word in first.values())


def _text(cell: Any) -> str | None:
    if isinstance(cell, list | np.ndarray):
        return "".join(f"{item};" for item in cell) or None
    return str(cell).strip().replace("\r\n", "\n") or None
