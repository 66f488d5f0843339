"""RMLFS's experiment: eight rivals on thirteen multi-label sets."""

from dataclasses import replace
from functools import partial

import numpy as np

from jaxfs.baselines import GMM, LRFS, MDMR, MIFS, MRMR, RALMFS, SCLS, TRCFS
from jaxfs.data import Dataset
from jaxfs.selectors.rmlfs import PAPER_WEIGHTS, RMLFS
from jaxfs.studies.evaluation.evaluate import default_sizes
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
from jaxfs.studies.reproduction.figures import Figure
from jaxfs.studies.reproduction.outcome import Measure, Outcome
from jaxfs.studies.reproduction.paper import Paper, Verdict

_YAHOO = (
    *("arts", "education", "entertain", "health", "recreation"),
    *("reference", "science", "social", "society"),
)
DATASETS = ("flags", "genbase", "medical", "enron", *_YAHOO)
_METHODS = ("RMLFS", "MIFS", "MDMR", "SCLS", "LRFS", "mRMR", "RALM-FS", "TRCFS", "GMM")
_F1 = ("micro_f1", "macro_f1")
_MEASURES = [
    *(Measure(learner, metric) for learner in ("3NN", "SVM") for metric in _F1),
    Measure("ML-kNN", "hamming_loss"),
]


def design(effort: Effort) -> Design:
    """The standard splits, with features as given. Under `fair`, the filters tune their bins."""
    is_full = effort == "full"
    weights = dict.fromkeys(("alpha", "beta", "gamma"), PAPER_WEIGHTS if is_full else [1.0, 0.1])
    bins = {"n_bins": BINS if is_full else BINS[::3]}
    methods = {
        "RMLFS": Method(RMLFS.paper(), weights),
        "MIFS": Method(MIFS(scale=None), weights),
        "MDMR": Method(MDMR(), bins, ("fair",)),
        "SCLS": Method(SCLS(), bins, ("fair",)),
        "LRFS": Method(LRFS(), bins, ("fair",)),
        "mRMR": Method(MRMR(per_label=True), bins, ("fair",), skips=("ML-kNN",)),
        "RALM-FS": Method(RALMFS()) if is_full else Method(RALMFS(rho=1.1, max_iter=200), stride=5),
        "TRCFS": Method(TRCFS()),
        "GMM": Method(GMM(), bins, ("fair",)),
    }
    cut = (
        "RMLFS and MIFS try 0.1 and 1 for each weight (8 of 343 points). RALM-FS is fitted at "
        "every fifth size, for 200 iterations with ρ = 1.1."
    )
    return Design(
        DATASETS[:2] if effort == "quick" else DATASETS,
        lambda data: methods | controls(draws=5 if is_full else 1),
        partial(_rules, is_full),
        sizes=default_sizes,
        cut={"quick": f"Two of the thirteen sets. {cut}", "default": cut, "full": ""}[effort],
    )


def _rules(is_full: bool, data: Dataset) -> Rules:
    """The Yahoo sets have rows of unit length, and need a larger C than the 0/1 sets can afford."""
    near = Learner("3nn", _F1)
    scale = "minmax" if data.name == "flags" else None  # LIBSVM takes minutes on its raw areas
    svm = Learner("brsvm", _F1, {"C": [10.0**power for power in range(-4, 5)]}, scale=scale)
    mlknn = Learner("mlknn", ("hamming_loss",))
    if not is_full:
        guided = "Each method has the setting that is best for 3NN's micro-F1."
        mlknn = replace(mlknn, guide="3NN", cut=guided)
        cut = (
            f"{guided} The SVM scores the 3rd, 8th, 13th and 18th size. C is chosen by micro-F1 at "
            "the 13th, from 1, 10 and 100 on the Yahoo sets, and from 0.1, 1 and 10 on the rest."
        )
        thinned = {"C": [1.0, 10.0, 100.0 if data.name in _YAHOO else 0.1]}
        svm = replace(svm, grid=thinned, guide="3NN", steps=slice(2, None, 5), cut=cut)
    return Rules({"3NN": near, "SVM": svm, "ML-kNN": mlknn}, n_validation=3 if is_full else 1)


def _best_on_average(outcome: Outcome) -> Verdict:
    places = {}
    for measure in _MEASURES:
        table = outcome.table(measure, _METHODS)
        means = table.mean.mean()
        place = means.rank(ascending=not table.higher_is_better, method="min")
        behind = f", behind {', '.join(place[place < place['RMLFS']].sort_values().index)}"
        places[measure] = (
            "first" if place["RMLFS"] == 1 else f"{place['RMLFS']:g} of {len(place)}{behind}"
        )
    evidence = " ".join(f"{measure}: {place}." for measure, place in places.items())
    return Verdict(set(places.values()) == {"first"}, evidence)


def _best_or_second(outcome: Outcome) -> Verdict:
    tables = [outcome.table(each, _METHODS) for each in _MEASURES if each.metric in _F1]
    ranks = np.array([table.ranks["RMLFS"].drop(["medical", "genbase"]) for table in tables])
    count = int((ranks < 3).sum())
    return Verdict(count == ranks.size, f"Best or second in {count} of {ranks.size} cells.")


def _figures(outcome: Outcome) -> list[Figure]:
    return [
        figures.curves(outcome, _MEASURES[:1], columns=5),
        figures.ranks(outcome, _MEASURES, _METHODS),
        figures.convergence(outcome, "the first point of the grid", columns=5),
    ]


PAPER = Paper(
    "rmlfs",
    'Li, Hu and Gao, "Multi-label feature selection based on sparse coefficient matrix '
    'reconstruction", Chinese Journal of Computers 45(9), 2022, doi:10.11897/SP.J.1016.2022.01827.',
    "`RMLFS.paper()` meets eight rivals on the standard splits of thirteen sets, with features as "
    "given, but scaled to [0, 1] for the SVM on Flags. "
    "A score is the mean over the top 1% to 20% of the features. mRMR selects for each label "
    "apart, and like the paper we leave it out of ML-kNN's table. Under `fair`, the filters also "
    "tune their number of bins. RALM-FS and TRCFS have no weight to tune.",
    DATASETS,
    design,
    _MEASURES,
    {
        "The best average in every table": _best_on_average,
        "Best or second in F1 on every set but Medical and Genbase": _best_or_second,
    },
    _figures,
    findings=[
        "On Flags under `fair`, 43 validation rows choose C = 0.1 for the SVM. With C = 10, the "
        "same order scores 0.698 and 0.593 over all sizes, within the published deviations.",
        "The SVM's macro-F1 depends strongly on C. On Science it is 0.038, 0.088 and 0.115 at C = "
        "1, 10 and 100, and the paper has 0.087. On Social it is 0.062 and 0.149 at C = 1 and 10, "
        "around the paper's 0.122. The paper does not say which C it chose.",
        "Our Hamming losses on the Yahoo sets are lower than the published ones by up to 0.002. "
        "Reading each feature only as zero or not gives 0.0588, 0.0420 and 0.0344 on Arts, "
        "Education and Science, against the published 0.0592, 0.0412 and 0.0341. So the paper may "
        "have scored binned features. Min–max scaling closes a third of the gap at most.",
        "Most rivals score well above their published figures here, which is why RMLFS's lead is "
        "smaller than claimed. We did not find out why.",
    ],
)
