"""FSSRS's experiment: three learners of label distributions, with and without the selection."""

from functools import partial

import xarray as xr

from jaxfs.learners import PTSVM
from jaxfs.metrics import HIGHER_IS_BETTER, METRICS
from jaxfs.selectors.fssrs import FSSRS
from jaxfs.studies.reproduction.design import (
    ALL_FEATURES,
    RANDOM,
    Design,
    Effort,
    Learner,
    Method,
    Rules,
    controls,
)
from jaxfs.studies.reproduction.figures import Figure, Lines
from jaxfs.studies.reproduction.outcome import Measure, Outcome, spoken
from jaxfs.studies.reproduction.paper import Paper, Verdict

_YEASTS = ("alpha", "cdc", "cold", "diau", "dtt", "elu", "heat", "spo", "spoem")
DATASETS = (*(f"yeast_{name}" for name in _YEASTS), "sjaffe", "sbu_3dfe")
_SENSITIVITY = ("yeast_dtt", "yeast_cold")
_METRICS = METRICS["distributions"]
_CLAIMED = {"AA-kNN": 0.955, "PT-SVM": 0.561, "SA-IIS": 0.833}
_SLACK = 0.1
_THRESHOLDS = {"strong": [0.8, 0.7, 0.6], "irrelevant": [0.3, 0.2]}


def design(effort: Effort) -> Design:
    """The paper fixes its thresholds, so neither protocol has anything to choose."""
    most = {"quick": 500, "default": 2000, "full": None}[effort]
    cut = f"PT-SVM draws at most {most:,} of its nq samples." if most else ""
    learners = {
        "AA-kNN": Learner("aaknn", _METRICS),
        "PT-SVM": Learner(PTSVM(max_samples=most), _METRICS, cut=cut),
        "SA-IIS": Learner("saiis", _METRICS),
    }
    own = Method(FSSRS.paper(), _THRESHOLDS, tuned_under=())
    return Design(
        (*_SENSITIVITY, "sjaffe") if effort == "quick" else DATASETS,
        lambda data: {"FSSRS": own} | controls(as_many_as=own.selector),
        lambda data: Rules(learners),
        sizes=None,
        cv=10,
        cut="Three of the eleven sets." if effort == "quick" else "",
    )


def _better_share(learner: str, claimed: float, outcome: Outcome) -> Verdict:
    tables = [outcome.table(Measure(learner, metric)) for metric in _METRICS]
    own, random = (
        sum(table.win_tie_loss(name).wins[ALL_FEATURES] for table in tables)
        for name in ("FSSRS", RANDOM)
    )
    cells = len(_METRICS) * len(DATASETS)
    evidence = f"Better in {own} of {cells} cells ({own / cells:.1%}); a random subset in {random}."
    return Verdict(own / cells >= claimed - _SLACK, evidence)


def _every_setting_wins(outcome: Outcome) -> Verdict:
    settings, whole = _sensitivity(outcome)
    signs = xr.DataArray([2 * HIGHER_IS_BETTER[each] - 1 for each in _METRICS], dims="metric")
    wins = ((settings - whole).sel(metric=list(_METRICS)) * signs > 0).to_numpy()
    evidence = f"Better in {wins.sum()} of {wins.size} cells (2 sets, 6 settings, 6 measures)."
    return Verdict(bool(wins.all()), evidence)


def _sensitivity(outcome: Outcome) -> tuple[xr.DataArray, xr.DataArray]:
    """AA-kNN's measures at each pair of thresholds, and with all the features."""
    result = outcome.result.sel(data=[name for name in _SENSITIVITY if name in outcome.datasets])
    whole = result.score.sel(selector=ALL_FEATURES, learner="AA-kNN", protocol=outcome.protocol)
    return result.grid_score.mean(["run", "step"]), whole.mean(["run", "step"])


def _figures(outcome: Outcome) -> list[Figure]:
    settings, whole = _sensitivity(outcome)
    panels = []
    for data in settings["data"].to_numpy().tolist():
        result = outcome.result.sel(data=data)
        d = result.n_features.sel(selector=ALL_FEATURES).max()
        shown = {
            spoken(m): (settings.sel(data=data, metric=m), whole.sel(data=data, metric=m))
            for m in _METRICS
        }
        for name, (grid, level) in (
            shown | {"features": (result.grid_size.mean("run"), d)}
        ).items():
            table = grid.sortby("strong").transpose("strong", "irrelevant").to_pandas()
            table = table.rename(columns="β = {:g}".format).assign(**{ALL_FEATURES: float(level)})
            panels.append(Lines(data, "α", name, dict(table.items())))
    caption = "AA-kNN's test scores, and the number of features kept, at each pair of thresholds."
    by_measure = [panel for place in range(7) for panel in panels[place::7]]
    return [Figure("sensitivity", caption, by_measure, 4)]


PAPER = Paper(
    "fssrs",
    'Cheng, Chen and Wang, "Feature selection for multi-label distribution learning with streaming '
    'data based on rough set", Journal of Computer Applications 38(11), 2018, '
    "doi:10.11772/j.issn.1001-9081.2018041275.",
    "Three learners are trained with and without the features that `FSSRS.paper()` keeps, by "
    "ten-fold cross-validation on eleven sets. The random control keeps as many features as FSSRS. "
    "The thresholds are the published ones and nothing is tuned, so the two protocols agree. "
    f"A claimed share is reproduced if ours falls short by at most {100 * _SLACK:g} points.",
    DATASETS,
    design,
    [Measure(learner, metric) for learner in _CLAIMED for metric in _METRICS],
    {
        f"With {learner}, better than all features in {share:.1%} of the cells": partial(
            _better_share, learner, share
        )
        for learner, share in _CLAIMED.items()
    }
    | {"Every setting beats all features on Yeast-dtt and Yeast-cold": _every_setting_wins},
    _figures,
    findings=[
        "With AA-kNN, our figures for FSSRS agree with the published ones to about 0.001 in the "
        "mean. It is the paper's figures for all the features that are much worse than ours, and "
        "its claim rests on those.",
        "On the two sets of the sensitivity study, α changes nothing from 0.6 to 0.8: the same "
        "number of features is kept, with the same scores.",
    ],
)
