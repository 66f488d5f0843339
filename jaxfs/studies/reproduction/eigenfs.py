"""EigenFS's experiment: a tree and three SVMs on twenty UCI sets."""

from functools import partial

import numpy as np
from sklearn.model_selection import ShuffleSplit

from jaxfs.baselines import MRMR, SSFS, InfFS
from jaxfs.metrics import METRICS
from jaxfs.selectors.eigenfs import EigenFS
from jaxfs.studies.evaluation.evaluate import check_sizes
from jaxfs.studies.reproduction import figures
from jaxfs.studies.reproduction.design import (
    ALL_FEATURES,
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

DATASETS = (
    *("arrhythmia", "audiology", "australian", "balance_scale", "balloons", "breast_cancer"),
    *("breast_cancer_wisconsin", "car", "dermatology", "glass", "hepatitis", "iris", "letter"),
    *("mfeat_fourier", "mfeat_karhunen", "musk1", "musk2", "segment", "vote", "zoo"),
)
_QUICK = ("australian", "glass", "hepatitis", "iris", "vote")
_KERNELS = {"Linear SVM": "svm-linear", "Gaussian SVM": "svm-rbf", "Polynomial SVM": "svm-poly"}
_BEST = [Measure(learner, "accuracy", "best") for learner in ("Tree", *_KERNELS)]
_METHODS = ("EigenFS", "mRMR", "Inf-FS", "SSFS")
_FRACTIONS = [tenths / 10 for tenths in range(1, 9)]


def design(effort: Effort) -> Design:
    """The only thing chosen is the size, for every method."""
    most = None if effort == "full" else 1200
    cut = f"The SVMs train and test on at most {most:,} rows (Letter, Musk2)." if most else ""
    learners = {"Tree": Learner("tree", METRICS["classes"], scale="minmax")} | {
        name: Learner(kernel, ("accuracy",), max_rows=most, scale="minmax", cut=cut)
        for name, kernel in _KERNELS.items()
    }
    selectors = dict(zip(_METHODS, (EigenFS.paper(), MRMR(), InfFS(), SSFS()), strict=True))
    return Design(
        _QUICK if effort == "quick" else DATASETS,
        lambda data: {name: Method(each) for name, each in selectors.items()} | controls(),
        lambda data: Rules(learners, picks_size=True, n_validation=3 if effort == "full" else 1),
        sizes=partial(check_sizes, _FRACTIONS),
        cv=ShuffleSplit(5, test_size=0.5, random_state=0),
        cut="Five of the twenty sets." if effort == "quick" else "",
    )


def _a_fifth_is_enough(outcome: Outcome) -> Verdict:
    """The paper names no learner or set, so this asks for most pairs of them."""
    sizes = outcome.result.n_features.max("run")
    fifth = np.maximum(sizes.sel(selector=ALL_FEATURES, drop=True) // 5, 1)
    at_a_fifth = sizes.sel(selector="EigenFS", drop=True) == fifth
    wins = {}
    for learner in ("Tree", *_KERNELS):
        scores = outcome.scores(learner, "accuracy").mean("run").where(at_a_fifth).mean("step")
        wins[learner] = int(
            (scores.sel(selector="EigenFS") > scores.sel(selector=ALL_FEATURES)).sum()
        )
    counts = ", ".join(f"{count} ({learner})" for learner, count in wins.items())
    holds = 2 * sum(wins.values()) > len(wins) * len(DATASETS)
    return Verdict(holds, f"Of 20 sets, it beats all features at that size on {counts}.")


def _tree_beats(rivals: list[str], least: int, outcome: Outcome) -> Verdict:
    counts = outcome.table(_BEST[0]).win_tie_loss("EigenFS").loc[rivals]
    each = [f"{name} {'/'.join(map(str, row))}" for name, row in counts.iterrows()]
    evidence = f"Wins/ties/losses at the best size: {', '.join(each)}."
    return Verdict(bool((counts.wins >= least).all()), evidence)


def _figures(outcome: Outcome) -> list[Figure]:
    return [figures.curves(outcome, _BEST[:1], columns=5), figures.ranks(outcome, _BEST, _METHODS)]


PAPER = Paper(
    "eigenfs",
    'Benkessirat and Benblidia, "A novel feature selection approach based on constrained '
    'eigenvalues optimization", Journal of King Saud University, Computer and Information '
    "Sciences, doi:10.1016/j.jksuci.2021.06.017.",
    "`EigenFS.paper()` meets three rivals on twenty sets, each split five times into random "
    "halves. Subsets hold 10% to 80% of the features, scaled to [0, 1], and the learners have "
    "scikit-learn's defaults. The only thing chosen is the size. We read the kernel of the paper's "
    "table 5, whose name our copy lacks, as Gaussian.",
    DATASETS,
    design,
    [
        *(each for best in _BEST for each in (best._replace(size="mean"), best)),
        *(Measure("Tree", metric, "best") for metric in METRICS["classes"][1:]),
    ],
    {
        "20% of the features are enough to improve accuracy": _a_fifth_is_enough,
        "With the tree, it beats the three other selectors in all cases": partial(
            _tree_beats, list(_METHODS[1:]), 20
        ),
        "With the tree, it beats all features in most cases": partial(
            _tree_beats, [ALL_FEATURES], 11
        ),
    },
    _figures,
    findings=[
        "The published Gaussian SVM is at chance with all the features of the two Mfeat sets "
        "(0.11). A kernel width of γ = 1 does the same here (0.09 to 0.10, on Karhunen as given "
        "and on Fourier standardised), so that table's gain from selection may be the effect of "
        "too narrow a kernel.",
        "Our SVMs on Letter train on 1,200 of 10,000 rows, so they are not comparable with the "
        "published ones.",
        "The paper does not list its subset sizes, and a mean over sizes depends on them. Our "
        "smallest keep one feature of the small sets.",
    ],
)
