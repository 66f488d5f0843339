"""The figures in the papers' tables, beside ours. They are their authors'; see `Paper.citation`."""

import functools
from importlib.resources import files

import pandas as pd

from jaxfs.studies.reproduction.outcome import Measure, Outcome

_LEARNERS = {
    "3nn": "3NN",
    "svm": "SVM",
    "mlknn": "ML-kNN",
    "aa_knn": "AA-kNN",
    "pt_svm": "PT-SVM",
    "sa_iis": "SA-IIS",
    "tree": "Tree",
    "svm_linear": "Linear SVM",
    "svm_rbf": "Gaussian SVM",
    "svm_poly": "Polynomial SVM",
}


@functools.cache
def published_figures() -> pd.DataFrame:
    """A row for each legible cell of a paper's tables, with its `value` and its `std` if stated."""
    with files(__package__).joinpath("published.csv").open(encoding="utf-8") as text:
        return pd.read_csv(text)


def beside(paper: str, outcome: Outcome, measure: Measure) -> pd.DataFrame:
    """Indexed by data set and method: `ours`, and the `published` figure and `deviation` or NaN."""
    rows = published_figures()
    statistic = "max_over_k" if measure.size == "best" else "mean_over_k"
    rows = rows[
        (rows.paper == paper)
        & (rows.classifier.map(_LEARNERS) == measure.learner)
        & (rows.metric == measure.metric)
        & rows.statistic.isin([statistic, "mean_over_folds"])
    ].set_index(["dataset", "method"])
    ours = outcome.table(measure).to_frame().set_index(["data", "selector"])["mean"]
    keys = [(data, name.lower().replace("-", "").replace(" ", "_")) for data, name in ours.index]
    theirs = rows.reindex(keys).set_axis(ours.index)
    return pd.DataFrame({"ours": ours, "published": theirs["value"], "deviation": theirs["std"]})
