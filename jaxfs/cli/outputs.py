"""The files that a command writes."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import jaxfs
from jaxfs.cli.terminal import Row, note


def check_outputs(
    inputs: Iterable[Path] = (),
    *,
    tables: Sequence[Path | None] = (),
    scores: Path | None = None,
    result: Path | None = None,
    figure: Path | None = None,
) -> None:
    """Refuse, before the work starts, any path that could not be written afterwards."""
    from jaxfs.data.writing import check_output, check_table_output

    inputs, taken = list(inputs), set[Path]()
    for path in filter(None, (*tables, scores, result, figure)):
        target = check_output(path, inputs).resolve()
        if not all(os.access(each, os.W_OK) for each in (target.parent, target) if each.exists()):
            raise ValueError(f"Cannot write {path}: permission denied.")
        if target in taken:
            raise ValueError(f"{path} is given for two outputs. Name each its own file.")
        taken.add(target)
    for path in filter(None, tables):
        check_table_output(path)
    if scores:
        from jaxfs.studies.tables import check_score_table_output

        check_score_table_output(scores)
    if result:
        from jaxfs.studies.storage import check_result_output

        check_result_output(result)
    if figure and figure.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise ValueError(f"Cannot write {figure}: end its name in .png, .pdf or .svg.")


def write_rows(rows: Sequence[Row], path: Path | None, columns: list[str] | None = None) -> None:
    """Write a table, if it was asked for."""
    if path:
        import pandas as pd

        from jaxfs.data.writing import write_table

        write_table(pd.DataFrame(rows, columns=columns), path)
        note(f"Wrote {path}.")


def write_result(result: Any, path: Path | None) -> None:
    """Save a whole result, if it was asked for."""
    if path:
        jaxfs.save_result(result, path)
        note(f"Wrote {path}.")


def write_figure(figure: Any, path: Path, dpi: int = 150) -> None:
    """Save a Matplotlib figure."""
    from jaxfs.data.writing import atomic_write

    with atomic_write(path) as draft:
        figure.savefig(draft, dpi=dpi)
    note(f"Wrote {path}.")
