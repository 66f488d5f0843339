from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import xarray as xr
from sklearn import metrics as reference
from sklearn.datasets import load_wine
from sklearn.feature_selection import RFE, SelectKBest, VarianceThreshold
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

import jaxfs
from jaxfs import Dataset, evaluate, metrics
from jaxfs.learners import MLkNN
from jaxfs.selectors.task import Ranking
from jaxfs.studies.evaluation import scoring
from jaxfs.studies.evaluation.evaluate import default_sizes
from jaxfs.studies.evaluation.folds import folds
from jaxfs.studies.evaluation.imputation import impute

FITS = []
ORDER = [3, 0, 1, 7, 2, 5, 4, 6]


class Spy(jaxfs.Selector):
    """Ranks by covariance with the target, and records each fit."""

    target = "matrix"

    def __init__(self, n_features_to_select=None):
        self.n_features_to_select = n_features_to_select

    def _rank(self, task):
        FITS.append((self.n_features_to_select, task.X))
        return Ranking(np.abs((task.X - task.X.mean(0)).T @ task.Y).sum(1), n_selected=3)


class SizedSpy(Spy):
    order_depends_on_size = True


class ChoosingSpy(Spy):
    chooses_size = True


@pytest.fixture
def fits():
    FITS.clear()
    return FITS


def generated(kind="labels"):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 8))
    signal = X[:, :4] + 0.5 * rng.normal(size=(90, 4))
    Y = {
        "labels": (signal > 0.3).astype(int),
        "classes": np.array(list("abcd"))[signal.argmax(1)],
        "distributions": np.exp(signal) / np.exp(signal).sum(1, keepdims=True),
    }[kind]
    return replace(Dataset.from_arrays(X * np.arange(1, 9), Y), n_train=60)


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        (
            None,
            [0.29372937, 0.28287954, 0.40594059, 2.49009901, 0.69382563, 0.45731707, 0.38528495],
        ),
        (
            "minmax",
            [0.20874587, 0.15860836, 0.28217822, 1.87623762, 0.79650715, 0.65006916, 0.60714066],
        ),
    ],
)
def test_emotions_matches_zhangs_code(benchmark_set, scale, expected):
    result = evaluate(np.arange(72), benchmark_set("emotions"), sizes=[10, 72], scale=scale)
    np.testing.assert_allclose(result.sel(n_features=72).to_dataarray(), expected, atol=1e-8)


@pytest.mark.parametrize(
    ("scale", "scaler"), [("minmax", MinMaxScaler), ("standard", StandardScaler)]
)
def test_each_size_equals_a_pipeline_on_that_subset(scale, scaler):
    data = generated()
    result = evaluate(ORDER, data, sizes=[1.0, 3, 1, 3], scale=scale)
    assert result.n_features.values.tolist() == [1, 3, 8]
    for size in [1, 3, 8]:
        model = make_pipeline(scaler(), MLkNN()).fit(data.train.X[:, ORDER[:size]], data.train.Y)
        X = data.test.X[:, ORDER[:size]]
        expected = metrics.measure("labels", data.test.Y, model.predict(X), model.predict_proba(X))
        assert {name: float(result[name].loc[size]) for name in result} == pytest.approx(expected)


@pytest.mark.parametrize(
    "selector", [SelectKBest(k=4), RFE(SVC(kernel="linear"), n_features_to_select=4)]
)
def test_cross_validation_equals_scikit_learns(selector):
    X, y = load_wine(return_X_y=True)
    X = X / X.std(axis=0)
    result = evaluate(selector, (X, y), learner="svm-rbf", sizes=4, cv=3, seed=1, per_fold=True)
    expected = cross_validate(
        make_pipeline(selector, MinMaxScaler(), SVC()),
        X,
        y,
        cv=StratifiedKFold(3, shuffle=True, random_state=1),
        scoring=["accuracy", "precision_macro", "f1_macro"],
    )
    np.testing.assert_allclose(result.accuracy[:, 0], expected["test_accuracy"])
    np.testing.assert_allclose(result.macro_precision[:, 0], expected["test_precision_macro"])
    np.testing.assert_allclose(result.macro_f1[:, 0], expected["test_f1_macro"])


@pytest.mark.parametrize(
    ("kind", "ours", "theirs"),
    [
        ("labels", "3nn", KNeighborsClassifier(3)),
        ("classes", None, KNeighborsClassifier(3)),
        ("distributions", None, KNeighborsRegressor(4)),
        ("labels", LogisticRegression(), OneVsRestClassifier(LogisticRegression())),
    ],
)
def test_equivalent_learners_score_alike(kind, ours, theirs):
    a, b = (evaluate(ORDER, generated(kind), learner=each, sizes=[2, 5]) for each in (ours, theirs))
    assert tuple(a) == metrics.METRICS[kind]
    xr.testing.assert_allclose(a, b)


def test_a_regressor_predicts_labels_at_one_half():
    data = generated()
    predicted = Ridge().fit(data.train.X, data.train.Y).predict(data.test.X) >= 0.5
    result = evaluate(ORDER, data, learner=Ridge(), sizes=8, scale=None)
    assert result.hamming_loss.item() == reference.hamming_loss(data.test.Y, predicted)


@pytest.mark.parametrize("learner", ["mlknn", "brsvm", "tree", "svm-poly", KNeighborsClassifier()])
def test_constant_labels_are_predicted_and_ranked(learner):
    data = replace(generated(), Y=np.tile([0, 1, 0], (90, 1)))
    result = evaluate(ORDER, data, learner=learner, sizes=2)
    assert result.hamming_loss.item() == result.ranking_loss.item() == 0


def test_scrambling_the_test_rows_changes_nothing_that_is_fitted(fits):
    data = generated()
    data.X[::7, 2] = np.nan
    X, Y = data.X.copy(), data.Y.copy()
    X[60:], Y[60:] = 1e3 * X[:59:-1, ::-1], 1 - Y[60:]
    both = data, replace(data, X=X, Y=Y)
    assert [evaluate(Spy(), each).n_imputed for each in both] == [13, 13]
    np.testing.assert_array_equal(fits[0][1], fits[1][1])
    np.testing.assert_array_equal(*(folds(each)[0].columns(np.arange(8))[0] for each in both))


def test_a_selector_is_copied_and_sees_each_folds_training_rows_unscaled(fits):
    data, selector = generated(), Spy()
    evaluate(selector, data, sizes=[2, 5], cv=3)
    assert not hasattr(selector, "order_")
    for (size, X), (train, _) in zip(fits, folds(data, 3).splits, strict=True):
        assert size == 5
        np.testing.assert_array_equal(X, data.X[train])


def test_an_order_that_depends_on_the_size_is_refitted_for_each(fits):
    xr.testing.assert_equal(*(evaluate(s(), generated(), sizes=[2, 5]) for s in (SizedSpy, Spy)))
    assert [size for size, _ in fits] == [2, 5, 5]


def test_a_selector_that_chooses_its_size_is_scored_there():
    own, fixed = (
        evaluate(ChoosingSpy(), generated(), cv=3),
        evaluate(Spy(), generated(), cv=3, sizes=3),
    )
    assert own.n_selected.values.tolist() == [3]
    xr.testing.assert_equal(own.drop_vars("n_selected"), fixed)
    assert evaluate(VarianceThreshold(), generated()).n_features.values.tolist() == [8]


def test_default_sizes():
    assert default_sizes(462) == [462 * percent // 100 for percent in range(1, 21)]
    assert default_sizes(19) == list(range(1, 20))
    assert evaluate(Spy(3), generated()).n_features.values.tolist() == [1, 2, 3]
    assert evaluate([5, 1], generated()).n_features.values.tolist() == [1, 2]


@pytest.mark.parametrize("learner", ["mlknn", "tree"])
def test_a_sweep_keeps_its_dimensions_and_shares_subsets(learner, monkeypatch):
    data, swapped = generated(), [0, 3, 7, 1, 2, 5, 4, 6]
    orders = [[ORDER, swapped], [[-1] * 8, ORDER]]
    sweep = xr.Dataset({"order": (("a", "b", "rank"), orders)}, {"a": [0.1, 1], "b": ["x", "y"]})
    alone = evaluate(swapped, data, learner=learner, sizes=[2, 3, 4])
    measured = []
    monkeypatch.setattr(
        scoring, "measure", lambda *a, **k: measured.append(a) or metrics.measure(*a, **k)
    )
    result = evaluate(sweep, data, learner=learner, sizes=[2, 3, 4])
    assert len(measured) == 4
    assert result.coverage.dims == ("a", "b", "n_features")
    assert result.coverage.sel(a=1, b="x").isnull().all()
    xr.testing.assert_allclose(result.sel(a=0.1, b="y", drop=True), alone)


def test_sparse_features_score_like_dense_ones():
    data = generated()
    data.X[data.X < 0] = 0
    data.X[5, 0] = data.X[70, 1] = np.nan
    xr.testing.assert_allclose(
        evaluate(Spy(), data), evaluate(Spy(), replace(data, X=sp.csr_array(data.X)))
    )


def test_gaps_get_the_training_mean_or_commonest_category():
    gap = np.nan
    X = [
        [1, 7, gap],
        [2, 7, gap],
        [6, 0, gap],
        [gap, gap, gap],
        [gap, gap, gap],
        [99, 0, 5],
        [99, 0, 5],
    ]
    data = replace(Dataset.from_arrays(X), n_train=4, categorical=np.array([False, True, False]))
    assert impute(data).X[3:5].tolist() == [[3, 7, 0]] * 2
    assert np.isnan(data.X[3]).all()


def test_text_categories_reach_the_learner_as_indicators():
    frame = pd.DataFrame(
        {"size": [1, 2, 3, 5, 9], "colour": ["red", "blue", "green", "red", "new"]}
    )
    data = replace(Dataset.from_arrays(frame, [0, 1, 0, 1, 0]), n_train=3)
    train, test, features = folds(data)[0].columns(np.array([1, 0]))
    assert features.tolist() == [1, 1, 1, 0]
    assert train.tolist() == [[1, 0, 0, 0], [0, 1, 0, 0.5], [0, 0, 1, 1]]
    assert test.tolist() == [[1, 0, 0, 2], [0, 0, 0, 4]]


def test_a_text_feature_counts_as_one():
    y = np.arange(60) % 3
    frame = pd.DataFrame({"noise": np.linspace(0, 1, 60), "word": np.array(["a", "b", "c"])[y]})
    assert evaluate(Spy(), (frame, y), learner=LogisticRegression(), sizes=1).accuracy.item() == 1


@pytest.mark.parametrize(
    ("selection", "changes", "options", "message"),
    [
        (ORDER, {"n_train": None}, {}, "no test split.*leak"),
        (ORDER, {}, {"cv": 3}, "cv is given"),
        (ORDER, {}, {"sizes": [9]}, "sizes must be a count from 1 to 8"),
        (ORDER, {}, {"sizes": []}, "sizes must hold"),
        ([1, 2], {}, {"sizes": [3]}, "from 1 to 2"),
        ([1, 1], {}, {}, "distinct"),
        ([8, 1], {}, {}, "from 0 to 7"),
        ([0.5, 0.1], {}, {}, "order_"),
        (ORDER, {}, {"learner": "mlkn"}, "Did you mean 'mlknn'"),
        (ORDER, {}, {"learner": "aaknn"}, "does not predict a label matrix.*'mlknn'"),
        (ORDER, {}, {"scale": "max"}, "scale must be"),
        (ORDER, {"Y": None}, {}, "no target"),
        (ORDER, {"X": np.full((90, 8), np.inf)}, {}, "infinity in column 'x0', row 0"),
        (Spy, {}, {}, "not its class"),
        (Spy(), {}, {"cv": 1}, "cv must be a whole number from 2 to 90"),
        (VarianceThreshold(), {}, {"sizes": 2}, "does not rank"),
    ],
)
def test_mistakes_are_named(selection, changes, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(selection, replace(generated(), **changes), **options)


def test_named_metrics_equal_those_of_the_full_result():
    full = evaluate(ORDER, generated(), sizes=[2, 4])
    for names in (["hamming_loss"], ["micro_f1", "coverage"]):
        xr.testing.assert_identical(
            evaluate(ORDER, generated(), sizes=[2, 4], metrics=names), full[names]
        )
    for wrong in ("clark", [], 3):
        with pytest.raises(ValueError, match="hamming_loss"):
            evaluate(ORDER, generated(), metrics=wrong)
