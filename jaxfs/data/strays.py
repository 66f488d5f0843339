"""Telling a column of categories from a column of numbers that some text has spoilt."""

import numpy as np

from jaxfs.data.cells import by_value, is_dressed_number
from jaxfs.data.table import Table, look_up


def is_mostly_text(table: Table, position: int) -> bool:
    """Whether fewer than half of a text column's filled cells look like numbers."""
    words = table.words[position]
    votes = [
        (1 if is_dressed_number(word) else -1) if number is None else int(not np.isnan(number))
        for word, number in zip(words, by_value(words, table.decimal), strict=True)
    ]
    return bool(look_up(votes, table.column(position), 0).sum() < 0)


def refuse_stray_text(table: Table, position: int, advice: str) -> None:
    """Refuse numbers with text among them, unless they make a short scale like 2, 3, 4, more."""
    words = table.words[position]
    is_text = np.array([number is None for number in by_value(words, table.decimal)], dtype=bool)
    if table.declared or not is_text.any() or is_mostly_text(table, position):
        return
    column = table.column(position)
    counts = np.bincount(column[~np.isnan(column)].astype(int), minlength=len(words))
    is_scale = (
        len(words) <= 10
        and counts[is_text].min() >= max(2, counts.sum() / 10)
        and not any(is_dressed_number(words[code]) for code in np.flatnonzero(is_text))
    )
    if not is_scale:
        raise table.complaint(
            position,
            int(np.argmax(look_up(is_text, column, False))),
            f"The column holds numbers: write them plainly, like 1234{table.decimal}5. {advice}",
        )
