import sys

import numpy as np
import pandas as pd
import pytest

import jaxfs
from jaxfs import RMLFS, sweep
from jaxfs.solvers import batches, scheduler
from jaxfs.studies import progress
from tests.rmlfs.oracle import random_problem

X, Y = random_problem(0, signed=True)


def test_each_point_equals_its_single_fit():
    axes = {"alpha": [0, 0.1, 1], "n_neighbors": [2, 5], "gamma": [0.01, 0.3, 2]}
    grid = sweep(RMLFS(), X, Y, **axes)
    assert grid.scores.dims == ("alpha", "n_neighbors", "gamma", "feature")
    assert (grid.status == "converged").all()
    for setting in pd.MultiIndex.from_product(axes.values()):
        setting = dict(zip(axes, setting, strict=True))
        point, single = grid.sel(setting), RMLFS(**setting).fit(X, Y)
        assert point.objective.item() == pytest.approx(single.objective_, rel=1e-8)
        np.testing.assert_allclose(point.scores, single.scores_, atol=1e-4)
        assert point.order.values.tolist() == single.order_.tolist()


@pytest.mark.parametrize("model", [RMLFS(), RMLFS.paper()], ids=["warm starts", "published"])
def test_the_schedule_for_accelerators_gives_the_same_points(model, monkeypatch):
    axes = {"alpha": [0, 0.1, 1], "gamma": np.geomspace(0.01, 2, 7)}
    usual = sweep(model, abs(X), Y, **axes)
    for module in (batches, scheduler):
        monkeypatch.setattr(module, "on_cpu", lambda: False)
    monkeypatch.setattr(batches, "_WIDEST", 16)  # a full batch, and then a padded one
    wide = sweep(model, abs(X), Y, **axes)
    assert wide.status.equals(usual.status)
    np.testing.assert_allclose(wide.objective, usual.objective, rtol=1e-8)
    np.testing.assert_allclose(wide.scores, usual.scores, atol=1e-4)


def test_the_published_solver_is_not_warm_started():
    grid = sweep(RMLFS.paper(), abs(X), Y, gamma=np.linspace(0.1, 1, 12))
    singles = [RMLFS.paper(gamma=gamma).fit(abs(X), Y) for gamma in grid.gamma.values]
    assert grid.n_iter.values.tolist() == [single.n_iter_ for single in singles]
    np.testing.assert_allclose(grid.objective, [single.objective_ for single in singles])


def test_new_values_compile_nothing(compilations):
    sweep(RMLFS(), X, Y, alpha=[0.1, 1, 2], gamma=[0.1, 0.2, 0.3])
    compilations.clear()
    sweep(RMLFS(), X, Y, beta=[1, 2, 3, 4], gamma=np.geomspace(0.01, 0.5, 9))
    assert compilations == []


def test_a_bad_point_fails_alone_among_iteration_counts_far_apart():
    wide, labels = random_problem(1, signed=True, n=8, d=20)
    gammas = [0.9, np.nan, 1e-4, 1e308]
    grid = sweep(RMLFS(), wide, labels, gamma=gammas)
    assert grid.status.values.tolist() == ["converged", "failed", "converged", "not_finite"]
    assert "gamma must be a number" in grid.error.values[1]
    assert np.isnan(grid.scores[1]).all()
    assert (grid.order[[1, 3]] == -1).all()
    assert grid.n_iter[2] > 50 * grid.n_iter[0]
    for place in (0, 2):
        single = RMLFS(gamma=gammas[place]).fit(wide, labels)
        assert grid.objective[place].item() == pytest.approx(single.objective_, rel=1e-6)


def test_an_error_while_solving_fails_only_its_points():
    grid = sweep(RMLFS(), X, Y, solver=["proximal", "multiplicative"], gamma=[0.1, 0.2])
    assert grid.status.values.tolist() == [["converged"] * 2, ["failed"] * 2]


def test_if_every_point_fails_the_error_is_raised():
    with pytest.raises(ValueError, match="alpha must be a number"):
        sweep(RMLFS(), X, Y, alpha=[-1, -2])


def test_a_misspelt_parameter_gets_a_hint():
    with pytest.raises(ValueError, match="Did you mean 'gamma'"):
        sweep(RMLFS(), X, Y, gama=[0.1])


def test_a_selector_that_does_not_optimise_keeps_column_names():
    frame = pd.DataFrame(X, columns=list("abcdef"))
    grid = sweep(jaxfs.baselines.Random(), frame, Y, random_state=[1, 2])
    assert grid.feature.values.tolist() == list("abcdef")
    assert grid.status.values.tolist() == ["done", "done"]
    single = jaxfs.baselines.Random(random_state=2).fit(frame, Y)
    assert grid.order.sel(random_state=2).values.tolist() == single.order_.tolist()


def test_a_term_with_weight_zero_throughout_is_never_prepared():
    calls = []

    def ridge(data):
        calls.append(data)
        return jaxfs.Quadratic()

    objective = jaxfs.rmlfs_objective().replace(ridge=jaxfs.Term(ridge, delta=0))
    selector = jaxfs.ObjectiveSelector(objective)
    sweep(selector, X, Y, delta=[0], gamma=[0.1, 0.2])
    assert calls == []
    grid = sweep(selector, X, Y, delta=[0, 1, 5], gamma=[0.1, 0.2])
    assert len(calls) == 1
    assert (grid.objective.diff("delta") > 0).all()


@pytest.mark.parametrize("is_terminal", [True, False])
def test_long_work_shows_a_bar_in_a_terminal_only(is_terminal, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_DELAY", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    sweep(RMLFS(), X, Y, gamma=[0.1, 0.2])
    assert ("Sweeping" in capsys.readouterr().err) == is_terminal
