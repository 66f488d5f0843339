"""What a page's figures hold. `jaxfs.plots.reproduction` draws them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd
import xarray as xr

from jaxfs.studies.reproduction.outcome import Measure, Outcome, spoken
from jaxfs.studies.tables import ScoreTable


class Lines(NamedTuple):
    """Each series against its index. The first is the one to stress."""

    title: str
    x: str
    y: str
    series: Mapping[str, pd.Series]


class Agreement(NamedTuple):
    """Our figures against the published ones, as `published.beside` gives them."""

    title: str
    pairs: pd.DataFrame
    own: str


class Surface(NamedTuple):
    """A named metric over two parameters."""

    title: str
    values: xr.DataArray


class Ranks(NamedTuple):
    """A critical-difference diagram: Bonferroni–Dunn at 0.1, against the table's first method."""

    title: str
    table: ScoreTable


Panel = Lines | Agreement | Surface | Ranks


class Figure(NamedTuple):
    """Panels of one kind, in rows. Pages share the file if its name does not hold the protocol."""

    name: str
    caption: str
    panels: Sequence[Panel]
    columns: int


def curves(outcome: Outcome, measures: Sequence[Measure], columns: int) -> Figure:
    """Each measure against the subset's size, on each data set."""
    panels = []
    for learner, metric, _ in measures:
        scores = outcome.scores(learner, metric).mean("run")
        for data in outcome.datasets:
            sizes = outcome.result.n_features.sel(data=data).min(["selector", "run"])
            lines = scores.sel(data=data).transpose("step", "selector").to_pandas()
            lines = lines.set_axis(sizes.to_numpy()).dropna(how="all")
            panels.append(Lines(data, "Features", spoken(metric), dict(lines.items())))
    caption = f"{measures[0].learner} against the number of features. {outcome.statement}"
    return Figure(f"curves-{outcome.protocol}", caption, panels, columns)


def ranks(outcome: Outcome, measures: Sequence[Measure], methods: Sequence[str]) -> Figure:
    """A critical-difference diagram of the paper's methods, for each measure."""
    panels = [Ranks(str(measure), outcome.table(measure, methods)) for measure in measures]
    caption = (
        f"Mean ranks of the paper's methods. The bar spans those that do not differ from "
        f"{outcome.own}'s (Bonferroni–Dunn, 0.1). {outcome.statement}"
    )
    return Figure(f"ranks-{outcome.protocol}", caption, panels, 2)


def convergence(outcome: Outcome, setting: str, columns: int) -> Figure:
    """The objective of the paper's own method at the first point of its grid."""
    histories = outcome.result.history.isel(run=0).transpose("iteration", "data").to_pandas()
    panels = [
        Lines(str(data), "Iteration", "objective", {outcome.own: history.dropna()})
        for data, history in histories.items()
    ]
    return Figure("convergence", f"The objective at {setting}.", panels, columns)
