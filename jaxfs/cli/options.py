"""Arguments and options that several commands take."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from jaxfs.cli.values import read_list, read_value

Data = Annotated[
    str, Argument(metavar="DATA", help="A file, or a benchmark's name from `jaxfs datasets`.")
]
Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Also write the table: .csv, .tsv or .xlsx."),
]
Save = Annotated[
    Path | None,
    Option(metavar="FILE", help="Save the whole result for jaxfs.load_result: .json or .json.gz."),
]
Grid = Annotated[
    list[str] | None,
    Option(metavar="NAME=V1,V2", help="A parameter to vary. Repeat it for each parameter."),
]


def _scoring(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel="Scoring")


Learner = Annotated[
    str | None,
    _scoring(
        "NAME",
        "For labels: mlknn, brknn, brsvm. For distributions: aaknn, ptsvm, saiis, sabfgs. "
        "For classes: 3nn, tree, svm-linear, svm-rbf, svm-poly. The first is the default.",
    ),
]


@dataclass(frozen=True)
class Scoring:
    """How a selection is scored on held-out rows."""

    learner: Learner = None
    sizes: Annotated[
        str | None,
        _scoring("N1,N2", "Subset sizes, as counts or fractions. Default: twenty steps up to -k."),
    ] = None
    cv: Annotated[
        int | None,
        _scoring("N", "Folds over all the rows. Default: the standard split, or else five."),
    ] = None
    scale: Annotated[str, _scoring("NAME", "The learner's scaling: minmax, standard or none.")] = (
        "minmax"
    )

    def keywords(self) -> dict[str, Any]:
        """These options, for `jaxfs.evaluate` or `jaxfs.compare`."""
        sizes = None if self.sizes is None else read_list(self.sizes)
        return vars(self) | {"sizes": sizes, "scale": read_value(self.scale)}
