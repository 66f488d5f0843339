from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier

from jaxfs.baselines import MRMR, Random
from jaxfs.studies.evaluation.folds import folds
from jaxfs.studies.reproduction.design import Learner, Method, Rules
from jaxfs.studies.reproduction.outcome import Outcome
from jaxfs.studies.reproduction.papers import PAPERS
from jaxfs.studies.reproduction.protocols import run_cell
from jaxfs.studies.reproduction.running import run_design

RULES = Rules({"3NN": Learner("3nn", ("micro_f1",))})


@pytest.fixture
def fold(tiny_table):
    return folds(tiny_table("rmlfs"))[0]


def predict(train, test, columns, Y):
    return KNeighborsClassifier(3).fit(train.X[:, columns], Y).predict(test.X[:, columns])


@pytest.mark.parametrize("paper", PAPERS)
def test_scrambled_test_rows_change_nothing_that_fair_chooses(tiny, paper):
    plain, scrambled = tiny(paper), tiny(paper, scrambled=True)
    assert plain.attrs["failures"] == scrambled.attrs["failures"] == []
    chosen = [name for name in ("subset", "n_features", "choice", "validation") if name in plain]
    xr.testing.assert_equal(*(each[chosen].sel(protocol="fair") for each in (plain, scrambled)))
    assert not plain.score.equals(scrambled.score)


@pytest.mark.parametrize("paper", ["rmlfs", "umlfs"])
def test_scrambled_test_rows_do_change_the_settings_that_paper_chooses(tiny, paper):
    plain, scrambled = (tiny(paper, each).choice.sel(protocol="paper") for each in (False, True))
    assert not plain.equals(scrambled)


@pytest.mark.parametrize(("protocol", "is_same"), [("fair", True), ("paper", False)])
def test_only_paper_chooses_the_size_on_the_test_rows(tiny, protocol, is_same):
    plain, scrambled = (
        Outcome(tiny("eigenfs", each), protocol).best_step("Tree", "accuracy")
        for each in (False, True)
    )
    assert plain.equals(scrambled) == is_same


def test_each_protocol_picks_what_a_literal_search_picks(fold):
    seeds, sizes = list(range(6)), [2, 3]

    def scores(seed, train, test):
        order = Random(random_state=seed).fit(train.X).order_
        guesses = (predict(train, test, order[:size], train.Y) for size in sizes)
        return [f1_score(test.Y, guess, average="micro") for guess in guesses]

    inner = next(KFold(3, shuffle=True, random_state=0).split(fold.train.X))
    judges = {"fair": list(map(fold.train.take, inner)), "paper": [fold.train, fold.test]}
    cell = run_cell(fold, Method(Random(), {"random_state": seeds}), RULES, sizes)
    for protocol, rows in judges.items():
        best = np.argmax([np.mean(scores(seed, *rows)) for seed in seeds])
        found = cell.sel(protocol=protocol).squeeze()
        assert found.choice == f"random_state={best}"
        np.testing.assert_allclose(found.score, scores(best, fold.train, fold.test))


def test_mrmr_gives_each_label_its_own_subset(fold):
    selector, train = MRMR(2, per_label=True), fold.train
    subsets = selector.fit(train.X, train.Y).label_orders_[:, :2]
    guesses = [predict(train, fold.test, *each) for each in zip(subsets, train.Y.T, strict=True)]
    expected = f1_score(fold.test.Y, np.column_stack(guesses), average="micro")
    np.testing.assert_allclose(run_cell(fold, Method(selector), RULES, [2]).score, expected)


def test_the_random_control_keeps_as_many_features_as_fssrs(tiny):
    own, random, whole = tiny("fssrs").n_features.squeeze().to_numpy()
    assert own == random < whole == 8


def test_a_failed_method_is_listed_and_leaves_the_claims_open(tiny_table):
    paper = replace(PAPERS["eigenfs"], datasets=("iris",))
    methods = {"EigenFS": Method(Random()), "Broken": Method(MRMR(n_bins=0))}
    design = replace(paper.design("quick"), datasets=("iris",), methods=lambda _: methods, cv=None)
    outcome = Outcome(run_design(design, lambda _: tiny_table("eigenfs"), n_jobs=1), "fair")
    assert outcome.result.attrs["failures"][0].startswith("Broken on iris: ValueError: n_bins")
    assert outcome.table(paper.measures[1]).ranks.loc["iris", "Broken"] == 2
    assert {each.word for each in paper.verdicts(outcome).values()} == {"cannot be told"}


@pytest.mark.parametrize("paper", PAPERS)
def test_full_cuts_nothing(paper, tiny_table):
    design, data = PAPERS[paper].design("full"), tiny_table(paper)
    own = next(iter(design.methods(data).values()))
    assert len(own.settings) == {"rmlfs": 343, "umlfs": 49, "fssrs": 6, "eigenfs": 1}[paper]
    assert (design.datasets, design.cut) == (PAPERS[paper].datasets, "")
    for learner in design.rules(data).learners.values():
        assert learner == replace(learner, guide=None, steps=slice(None), max_rows=None, cut="")
