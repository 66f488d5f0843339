"""UMLFS's experiment: four supervised rivals on five multi-label sets, with ML-kNN."""

from functools import partial

import numpy as np
import xarray as xr

from jaxfs.baselines import FIMF, MDMR, PMU, SCLS, Random
from jaxfs.data import Dataset
from jaxfs.selectors.umlfs import UMLFS
from jaxfs.stats import bonferroni_dunn
from jaxfs.studies.reproduction import figures
from jaxfs.studies.reproduction.design import (
    BINS,
    Design,
    Effort,
    Learner,
    Method,
    Rules,
    controls,
)
from jaxfs.studies.reproduction.figures import Figure, Surface
from jaxfs.studies.reproduction.outcome import Measure, Outcome
from jaxfs.studies.reproduction.paper import Paper, Verdict

DATASETS = ("emotions", "image", "yeast", "scene", "bibtex")
_METRICS = ("average_precision", "hamming_loss", "ranking_loss", "one_error", "coverage")
_MEASURES = [Measure("ML-kNN", metric, "best") for metric in _METRICS]
_METHODS = ("UMLFS", "SCLS", "MDMR", "PMU", "FIMF")
_WEIGHTS = [1.0, 1e-3, 1e3, 1e-2, 0.1, 10.0, 100.0]  # a thinner grid takes the leading values
_LUCKY = "Best random"


def design(effort: Effort) -> Design:
    """Each method's setting and size are chosen for each metric."""
    cuts = {
        "quick": "Two of the five sets. α and β are 0.001, 1 or 1,000 (9 of 49 points).",
        "default": "On Bibtex α and β are 0.001 or 1 (4 of 49 points).",
        "full": "",
    }
    learners = {"ML-kNN": Learner("mlknn", _METRICS, scale="minmax")}
    return Design(
        DATASETS[:2] if effort == "quick" else DATASETS,
        partial(_methods, effort),
        lambda data: Rules(learners, True, 3 if effort == "full" else 1),
        sizes=lambda d: range(10, min(d, 50) + 1, 5),
        cut=cuts[effort],
    )


def _methods(effort: Effort, data: Dataset) -> dict[str, Method]:
    """A third control picks from as many random orders as UMLFS has settings."""
    is_costly = effort == "default" and data.name == "bibtex"
    weights = _WEIGHTS[: 3 if effort == "quick" else 2 if is_costly else None]
    bins = BINS if effort == "full" else BINS[:2]
    return {
        "UMLFS": Method(
            UMLFS.paper(n_pseudo_labels=len(data.label_names)),
            dict.fromkeys(("alpha", "beta"), weights),
        ),
        "SCLS": Method(SCLS(), {"n_bins": bins}, ("fair",)),
        "MDMR": Method(MDMR(), {"n_bins": bins}, ("fair",)),
        "PMU": Method(PMU(), {"n_bins": bins}, ("fair",)),
        "FIMF": Method(FIMF(n_promising=10), {"n_bins": bins}, ("fair",)),
        **controls(draws=5),
        _LUCKY: Method(Random(), {"random_state": list(range(len(weights) ** 2))}),
    }


def _best_on_four_sets(outcome: Outcome) -> Verdict:
    ranks = [outcome.table(measure, _METHODS).ranks for measure in _MEASURES]
    firsts = np.sum([table["UMLFS"] == table.min(axis=1) for table in ranks], axis=0)
    count = int((firsts == len(_MEASURES)).sum())
    return Verdict(count >= 4, f"On {count} of 5 sets. It is best in {firsts.sum()} of 25 cells.")


def _first_by_rank(outcome: Outcome) -> Verdict:
    ranks = [outcome.table(measure, _METHODS).mean_ranks for measure in _MEASURES]
    own = [each["UMLFS"] for each in ranks]
    count = sum(each["UMLFS"] == each.min() for each in ranks)
    evidence = f"First on {count} of 5 metrics, with mean ranks from {min(own):g} to {max(own):g}."
    return Verdict(count == len(ranks), evidence)


def _differs(rivals: list[str], expected: bool, outcome: Outcome) -> Verdict:
    """Whether UMLFS is significantly better than each rival, or else level with each."""
    ranks = [outcome.table(measure, _METHODS).mean_ranks for measure in _MEASURES[:2]]
    leads = np.array([each[rivals] - each["UMLFS"] for each in ranks])
    critical = bonferroni_dunn(len(_METHODS), len(DATASETS), 0.1)
    holds = leads >= critical if expected else np.abs(leads) < critical
    evidence = f"Its lead in mean rank is from {leads.min():+.1f} to {leads.max():+.1f}"
    return Verdict(bool(holds.all()), f"{evidence}; the critical difference is {critical:.2f}.")


def _sensitive_on_image(outcome: Outcome) -> Verdict:
    """The paper gives no threshold, so this asks only that Image's range be the widest."""
    surface = _surface(outcome).sel(data=["image", "yeast", "bibtex"])
    image, yeast, bibtex = np.array(surface.max(["alpha", "beta"]) - surface.min(["alpha", "beta"]))
    holds = bool(image > max(yeast, bibtex))
    is_thinned = bool(surface.isnull().any())  # the missing points could only widen a range
    evidence = (
        f"Average precision at 50 features ranges over {image:.3f} on Image, {yeast:.3f} on Yeast "
        f"and {'at least ' * is_thinned}{bibtex:.3f} on Bibtex."
    )
    return Verdict(None if holds and is_thinned else holds, evidence)


def _surface(outcome: Outcome) -> xr.DataArray:
    scores = outcome.result.grid_score.sel(metric=_METRICS[0]).isel(run=0, step=-1)
    return scores.rename(_METRICS[0]).sortby(["alpha", "beta"])


def _figures(outcome: Outcome) -> list[Figure]:
    surface, count = _surface(outcome), len(outcome.datasets)
    panels = [Surface(data, surface.sel(data=data)) for data in outcome.datasets]
    return [
        figures.curves(outcome, _MEASURES, columns=count),
        figures.ranks(outcome, _MEASURES, _METHODS),
        Figure("sensitivity", "Average precision on the test rows at 50 features.", panels, 3),
        figures.convergence(outcome, "α = β = 1", columns=count),
    ]


PAPER = Paper(
    "umlfs",
    'Ma, Zhang, Zhang and Zhu, "Unsupervised multi-label feature selection based on manifold '
    "learning and L2,1 norm\", Xi'an Polytechnic University.",
    "`UMLFS.paper()` meets four supervised filters on the standard splits of five sets. ML-kNN "
    "scores 10 to 50 features, scaled to [0, 1]. For each metric, every method gets its best "
    "setting and size. Under `fair`, the filters also tune their number of bins. "
    f'"{_LUCKY}" picks from as many random orders as UMLFS has settings, in the same way. Image is '
    "the version with 600 rows. Our copy of the paper lacks its tables.",
    DATASETS,
    design,
    _MEASURES,
    {
        "Best on every metric on four sets": _best_on_four_sets,
        "First by mean rank": _first_by_rank,
        "Significantly better than PMU and FIMF in Hamming loss and average precision": partial(
            _differs, ["PMU", "FIMF"], True
        ),
        "Not significantly different from SCLS or MDMR in those two": partial(
            _differs, ["SCLS", "MDMR"], False
        ),
        "Sensitive to α and β on Image, but not on Yeast or Bibtex": _sensitive_on_image,
    },
    _figures,
)
