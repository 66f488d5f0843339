import copy

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.model_selection import KFold

import jaxfs
from jaxfs.baselines import Fisher, TraceRatio

rng = np.random.default_rng(0)
SIGNAL = rng.normal(size=(60, 10))
Y = (SIGNAL[:, :3] @ rng.normal(size=(3, 3)) + rng.normal(size=(60, 3)) > 0.5).astype(int)
X = SIGNAL * np.geomspace(0.1, 100, 10) + 5
CLASSES = Y[:, 0] + Y[:, 1]
SPLITS = list(KFold(2, shuffle=True, random_state=0).split(X))


def literal_loss(selector, loss, scale=lambda X: (X.mean(0), X.std(0))):
    total = 0
    for train, held in SPLITS:
        origin, unit = scale(X[train])
        Z = (X[held] - origin) / unit @ selector.fit(X[train], Y[train]).coef_.T
        total += loss(Z, Y[held], Y[train].mean(0)).sum()
    return total / len(X)


def squared(Z, Y, mean):
    return (Z + mean - Y) ** 2


def test_the_gradient_search_matches_the_grid_in_a_tenth_of_the_solves():
    selector = jaxfs.RMLFS(n_features_to_select=3)
    before = copy.deepcopy(vars(selector))
    tuned = jaxfs.tune(selector, X, Y, cv=SPLITS)
    grid = jaxfs.tune(selector, X, Y, cv=SPLITS, **selector.default_grid())
    assert vars(selector) == before
    assert grid.tuning_.n_solves == 2 * 343
    assert tuned.tuning_.n_solves + tuned.tuning_.n_adjoint_solves <= grid.tuning_.n_solves / 10
    assert tuned.best_score_ <= grid.best_score_
    for found in (tuned, grid):
        direct = jaxfs.RMLFS(**found.best_params_)
        assert found.best_score_ == pytest.approx(literal_loss(direct, squared), rel=1e-5)
    np.testing.assert_allclose(grid.scores_, direct.fit(X, Y).scores_)
    assert sorted(tuned.order_[:3]) == [0, 1, 2]


def test_a_start_at_which_w_is_zero_is_left_and_sparse_x_changes_nothing():
    flat = jaxfs.tune(jaxfs.RMLFS(gamma=5.0), sp.csr_array(X), Y, cv=SPLITS, over="gamma")
    usual = jaxfs.tune(jaxfs.RMLFS(), X, Y, cv=SPLITS, over={"gamma": (0.01, 1)})
    assert list(flat.best_params_) == ["gamma"]
    assert flat.best_score_ == pytest.approx(usual.best_score_, rel=1e-4)


def test_a_logistic_loss_takes_its_offset_and_scale_from_the_training_rows():
    def logistic(Z, Y, mean):
        Z = Z + np.log(mean / (1 - mean))
        return np.logaddexp(0, Z) - Y * Z

    objective = jaxfs.Objective(loss=jaxfs.logistic_loss, sparsity=jaxfs.L21(gamma=1.0))
    selector = jaxfs.ObjectiveSelector(objective, scale="minmax")
    tuned = jaxfs.tune(selector, X, Y, cv=SPLITS)
    assert selector.get_params()["gamma"] == 1.0
    assert tuned.best_score_ < tuned.tuning_.loss[0]
    expected = literal_loss(tuned, logistic, lambda X: (X.min(0), np.ptp(X, axis=0)))
    assert tuned.best_score_ == pytest.approx(expected, rel=1e-5)


def test_an_option_that_moves_a_relative_weight():
    penalty = jaxfs.RowElasticNet(gamma=0.2, relative=True)
    loss = jaxfs.Term(jaxfs.squared_loss, centre_labels=True)
    selector = jaxfs.ObjectiveSelector(jaxfs.Objective(loss=loss, sparsity=penalty))
    for search in ({"over": {"l1_ratio": (0.1, 0.9)}, "max_steps": 3}, {"l1_ratio": [0.1, 0.9]}):
        record = jaxfs.tune(selector, X, Y, cv=SPLITS, **search).tuning_
        for ratio, found in zip(record.l1_ratio.to_numpy(), record.loss.to_numpy(), strict=True):
            expected = literal_loss(copy.copy(selector).set_params(l1_ratio=ratio), squared)
            assert found == pytest.approx(expected, rel=1e-5)


def test_a_penalty_that_is_not_convex_falls_to_the_grid():
    objective = jaxfs.Objective(loss=jaxfs.squared_loss, sparsity=jaxfs.L2Half(gamma=1.0))
    selector = jaxfs.ObjectiveSelector(objective)
    record = jaxfs.tune(selector, X, Y, cv=2).tuning_
    assert (record.search, record.gamma.to_numpy().tolist()) == ("grid", [0.1, 0.3, 1, 3])
    with pytest.raises(ValueError, match=r"not convex.*list the values"):
        jaxfs.tune(selector, X, Y, cv=2, over="gamma")


@pytest.mark.parametrize(
    ("selector", "y", "name", "values", "sizes"),
    [
        (jaxfs.RMLFS(), Y, "gamma", [0.01, 0.9], [2, 5]),
        (TraceRatio(), CLASSES, "n_features_to_select", [2, 5], None),
    ],
)
def test_a_learner_scores_each_point_as_evaluate_does(selector, y, name, values, sizes):
    shared = {"learner": "3nn", "cv": SPLITS}
    tuned = jaxfs.tune(selector, X, y, metric="macro_f1", sizes=sizes, **shared, **{name: values})
    points = [copy.copy(selector).set_params(**{name: value}) for value in values]
    expected = [
        jaxfs.evaluate(p, (X, y), sizes=sizes or p.n_features_to_select, **shared).macro_f1.mean()
        for p in points
    ]
    np.testing.assert_allclose(tuned.tuning_.macro_f1, expected)
    assert tuned.get_params()[name] == values[np.argmax(expected)]
    assert not hasattr(selector, "order_")


def test_a_selector_with_no_loss_is_judged_by_a_learner_at_each_size():
    tuned = jaxfs.tune(TraceRatio(), X, CLASSES, cv=SPLITS, sizes=[2, 5])
    expected = jaxfs.evaluate(TraceRatio(), (X, CLASSES), cv=SPLITS, sizes=[2, 5]).accuracy
    assert tuned.best_score_ == pytest.approx(expected.mean().item())


@pytest.mark.parametrize(
    ("selector", "y", "options", "message"),
    [
        (jaxfs.RMLFS(), None, {}, "needs a target"),
        (jaxfs.RMLFS(), Y, {"over": "gama"}, "Did you mean 'gamma'"),
        (jaxfs.RMLFS(), Y, {"over": {"gamma": (1, 0.1)}}, "high end of gamma"),
        (jaxfs.RMLFS(), Y, {"over": "gamma", "alpha": [1]}, "goes with no grid"),
        (jaxfs.RMLFS(), Y, {"metric": "accuracy"}, "metric must be one of"),
        (jaxfs.RMLFS(), Y, {"gamma": [-1]}, "gamma must be a number"),
        (Fisher(), CLASSES, {"over": "gamma"}, "no validation loss"),
    ],
)
def test_mistakes(selector, y, options, message):
    with pytest.raises(ValueError, match=message):
        jaxfs.tune(selector, X, y, **options)
