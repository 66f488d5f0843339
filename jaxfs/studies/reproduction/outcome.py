"""An experiment's result as one protocol sees it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import xarray as xr

from jaxfs.metrics import HIGHER_IS_BETTER
from jaxfs.studies.tables import ScoreTable

_PROTOCOLS = {
    "fair": "Protocol fair: nothing is chosen on the test rows.",
    "paper": "Protocol paper: whatever is tuned is chosen on the test rows.",
}
_SPOKEN = {
    "hamming_loss": "Hamming loss",
    "micro_f1": "micro-F1",
    "macro_f1": "macro-F1",
    "one_error": "one-error",
    "chebyshev": "Chebyshev",
    "clark": "Clark",
    "canberra": "Canberra",
    "kullback_leibler": "Kullback–Leibler",
}


def spoken(metric: str) -> str:
    """A metric's name as prose has it."""
    return _SPOKEN.get(metric, metric.replace("_", " "))


class Measure(NamedTuple):
    """What one table shows: a learner's metric, averaged over the sizes or at the best one."""

    learner: str
    metric: str
    size: Literal["mean", "best"] = "mean"

    def __str__(self) -> str:
        return f"{self.learner}, {spoken(self.metric)}" + ", best size" * (self.size == "best")


@dataclass(frozen=True)
class Outcome:
    """The result of `run_design`, and the protocol to read it under."""

    result: xr.Dataset
    protocol: str

    @property
    def datasets(self) -> list[str]:
        """Those that were run."""
        return self.result["data"].to_numpy().tolist()

    @property
    def own(self) -> str:
        """The name of the paper's own method."""
        return str(self.result.selector.to_numpy()[0])

    @property
    def statement(self) -> str:
        """Which rows chose the settings."""
        return _PROTOCOLS[self.protocol]

    def scores(self, learner: str, metric: str) -> xr.DataArray:
        """Test scores over data, method, run and step, for the methods that the learner scores."""
        scores = self.result.score.sel(learner=learner, metric=metric, protocol=self.protocol)
        is_scored = scores.notnull().any(["data", "run", "step"])
        has_failed = self.result.n_features.isnull().all(["data", "run", "step"])
        return scores.isel(selector=(is_scored | has_failed).to_numpy())

    def best_step(self, learner: str, metric: str) -> xr.DataArray:
        """`fair` picks a size in each run by validation. `paper` picks one by the test mean."""
        scores = self.scores(learner, metric)
        judge = scores.mean("run")
        if self.protocol == "fair":
            judge = self.result.validation.sel(
                learner=learner, metric=metric, selector=scores.selector
            )
        gains = judge if HIGHER_IS_BETTER[metric] else -judge
        return gains.fillna(-np.inf).argmax("step")  # type: ignore[return-value]

    def table(self, measure: Measure, methods: Sequence[str] | None = None) -> ScoreTable:
        """A row for each data set, and a column for each method or for those named."""
        learner, metric, size = measure
        scores = self.scores(learner, metric)
        if size == "best":
            scores = scores.isel(step=self.best_step(learner, metric))
        if methods is not None:
            scores = scores.sel(selector=[name for name in methods if name in scores.selector])
        table = ScoreTable.of(scores, higher_is_better=HIGHER_IS_BETTER[metric])
        cuts = self.result.attrs["cut"], self.result.attrs["learner_cuts"][learner]
        cut = " ".join(filter(None, cuts))
        return replace(table, caption=f"{measure}. {self.statement}" + f" Cut: {cut}" * bool(cut))
