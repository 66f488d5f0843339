"""The options that say how to read data, and the notes on what was read."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import jaxfs
from jaxfs.cli.terminal import counted, listed, note

if TYPE_CHECKING:
    from jaxfs.data import Dataset


def _option(metavar: str | None, text: str, *flags: str) -> Any:
    return Option(*flags, metavar=metavar, help=text, rich_help_panel="Data")


@dataclass(frozen=True)
class Reading:
    """The options of `jaxfs.load`."""

    labels: Annotated[
        list[str] | None,
        _option("A,B", "The label columns: names, a pattern such as 'tag_*', or positions."),
    ] = None
    labels_file: Annotated[Path | None, _option("FILE", "A second file with the labels.")] = None
    test: Annotated[Path | None, _option("FILE", "A file of test rows, same columns.")] = None
    ignore: Annotated[list[str] | None, _option("A,B", "Columns to leave out.")] = None
    keep: Annotated[
        list[str] | None, _option("A,B", "Columns that are features, whatever they look like.")
    ] = None
    sheet: Annotated[str | None, _option("NAME", "The workbook's sheet.")] = None
    header: Annotated[
        bool | None,
        _option(None, "Whether the first row holds names.", "--header/--no-header"),
    ] = None

    def load(self, source: str) -> Dataset:
        """Open a data set, and say what was left out of it."""
        labels = list(filter(None, self.labels)) if self.labels else None  # '' means no labels
        options: dict[str, Any] = vars(self) | {"labels": labels}
        data = jaxfs.load(source, **options)
        if data.set_aside:
            note(
                f"{data.name}: set aside {counted(len(data.set_aside), 'identifier column')}: "
                f"{listed(data.set_aside)}. To rank one, name it in --keep."
            )
        return data


def training_rows(data: Dataset) -> tuple[Dataset, dict[str, Any]]:
    """The rows to select on, with no cell missing, and what a JSON result says about them."""
    from jaxfs.studies.evaluation.imputation import impute

    train = data.train or data
    n, d = train.X.shape
    if data.train:
        note(f"Using the {n:,} training rows; the {data.X.shape[0] - n:,} test rows stay unseen.")
    facts = {"data": data.name, "n_rows": n, "n_features": d, "set_aside": data.set_aside}
    return impute(train), facts | {"n_imputed": note_missing(train)}


def note_missing(data: Dataset) -> int:
    """Say how many cells are imputed, and return that."""
    from jaxfs.studies.evaluation.imputation import count_missing

    if count := count_missing(data):
        note(f"{data.name}: {counted(count, 'missing cell')} imputed from the training rows.")
    return count


def require_labels(data: Dataset, purpose: str) -> None:
    """Refuse a data set with no target."""
    if data.Y is None:
        raise ValueError(
            f"{purpose} needs labels, and {data.name} declares none. Name their columns with "
            f"--labels, such as --labels {data.feature_names[-1]!r}, or give --labels-file."
        )
