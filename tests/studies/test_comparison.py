from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from sklearn.datasets import load_iris, load_wine
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.naive_bayes import GaussianNB

import jaxfs
from jaxfs.baselines import Fisher, Random
from jaxfs.studies.comparison import Comparison

WINE = jaxfs.Dataset.from_arrays(*load_wine(return_X_y=True), "wine")
IRIS = jaxfs.Dataset.from_arrays(*load_iris(return_X_y=True), "iris")
SPLIT = replace(WINE.take(np.random.default_rng(0).permutation(178)), name="split", n_train=100)
QUICK = {"learner": GaussianNB(), "cv": 2, "sizes": [1, 3]}

NOTEBOOK = """
import jaxfs

class Mine(jaxfs.L21):
    pass

def loss(W, data):
    return ((data.X @ W - data.Y) ** 2).sum()

mine = jaxfs.ObjectiveSelector(jaxfs.Objective(loss=loss, sparsity=Mine(gamma=0.1)))
"""


@pytest.fixture(scope="module")
def result():
    selectors = [Fisher(), Random(), Random(random_state=5), SelectKBest(k=1)]
    return jaxfs.compare(selectors, [SPLIT, IRIS], learner=GaussianNB(), seeds=[0, 2])


@pytest.mark.parametrize("data", [SPLIT, IRIS])
def test_it_equals_a_loop_over_evaluate(result, data):
    for name, first_seed in [("Random", 0), ("Random 2", 5)]:
        runs = [
            jaxfs.evaluate(
                Random(random_state=first_seed + seed),
                data,
                learner=GaussianNB(),
                seed=seed,
                per_fold=True,
            ).macro_f1
            for seed in (0, 2)
        ]
        table = result.table("macro_f1")
        assert table.mean.loc[data.name, name] == pytest.approx(np.mean(runs))
        assert table.deviation.loc[data.name, name] == pytest.approx(np.std(runs, ddof=1))


def test_ranks_follow_each_metrics_direction(result):
    ranks = result.mean_ranks()
    assert ranks.loc["accuracy"].tolist() == ranks.loc["error_rate"].tolist()
    assert ranks.loc["accuracy", "Fisher"] == ranks.loc["accuracy", "SelectKBest"] == 1.5


def test_it_prints_and_comes_back_from_a_file(result, tmp_path):
    jaxfs.save_result(result, tmp_path / "r.json")
    loaded = Comparison(jaxfs.load_result(tmp_path / "r.json"))
    xr.testing.assert_identical(loaded.scores, result.scores)
    assert repr(loaded) == repr(result)
    for shown in (repr(result), result._repr_html_()):
        assert all(text in shown for text in ("Random 2", "iris", "error_rate", "Nemenyi"))


def test_sizes_are_shared_unless_a_selector_keeps_its_own_set():
    selectors = {"two": Fisher(2), "any": Random(), "own": VarianceThreshold(0.5)}
    result = jaxfs.compare(selectors, (IRIS.X, IRIS.Y), learner=GaussianNB(), cv=2)
    sizes = result.scores.n_features.isel(data=0, seed=0, fold=0)
    np.testing.assert_equal(sizes.to_numpy(), [[1, 2], [1, 2], [3, np.nan]])
    assert "keeps: own" in result.table().caption


class FailsOnOneFold(Fisher):
    def _rank(self, task):
        if task.X.shape[0] == 119:
            raise ArithmeticError("<no>")
        return super()._rank(task)


def test_a_selector_that_fails_on_any_fold_ranks_last():
    with pytest.warns(RuntimeWarning, match="mine failed on wine, .* ArithmeticError"):
        result = jaxfs.compare(
            {"mine": FailsOnOneFold(), "random": Random()}, [WINE, IRIS], **QUICK | {"cv": 3}
        )
    assert result.table().ranks["mine"].tolist() == [2, 1]
    assert result.failures.fold.tolist() == [1, 2]
    assert "&lt;no&gt;" in result._repr_html_()
    assert "Nemenyi" not in repr(result)


def test_only_changed_data_or_settings_run_again(tmp_path):
    def cells_after(selector=Fisher(), data=IRIS, **options):  # noqa: B008
        jaxfs.compare({str(options): selector}, data, directory=tmp_path, **QUICK | options)
        return len(list(tmp_path.iterdir()))

    assert cells_after() == cells_after(progress=False) == 2
    assert cells_after(data=replace(IRIS, X=IRIS.X + 1)) == 4
    assert cells_after(Random()) == 6
    assert cells_after(scale=None) == 8
    assert cells_after(seeds=2) == 10
    assert cells_after(sizes=[2]) == 12
    assert cells_after(learner=GaussianNB(var_smoothing=0.1)) == 14


def test_an_objective_from_a_notebook_runs_in_workers_and_resumes(tmp_path, monkeypatch):
    def run(**options):
        exec(NOTEBOOK, scope := {"__name__": "__main__"})
        return jaxfs.compare([scope["mine"]], IRIS, **QUICK, **options).scores

    with monkeypatch.context() as patch:
        patch.setattr(
            "jaxfs.studies.running.workers.run_here", lambda cells: map(pytest.fail, cells)
        )
        remote = run(n_jobs=2, directory=tmp_path)
    xr.testing.assert_equal(remote, run(n_jobs=1))
    xr.testing.assert_equal(remote, run(directory=tmp_path))
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("selectors", "datasets", "options", "message"),
    [
        ([], IRIS, {}, "at least one selector"),
        ([Fisher], IRIS, {}, "Expected a selector"),
        ([Fisher()], [], {}, "at least one data set"),
        ([Fisher()], IRIS, {"seeds": [1, 1]}, "distinct"),
        ([Fisher()], [WINE, IRIS], {"sizes": [5]}, "iris: sizes"),
        ([Fisher()], [IRIS, (IRIS.X, np.eye(3)[IRIS.Y] > 0)], {"learner": None}, "no metrics"),
        ([FailsOnOneFold()], replace(SPLIT, n_train=119), {"cv": None}, "Every cell failed"),
    ],
)
def test_bad_input_is_named(selectors, datasets, options, message):
    with pytest.raises(ValueError, match=message):
        jaxfs.compare(selectors, datasets, **QUICK | options)
