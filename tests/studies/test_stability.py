import itertools

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.utils import resample

import jaxfs
from jaxfs.baselines import Fisher


def swept(orders, n_selected):
    orders = np.array(orders)
    ranks = np.arange(orders.shape[-1])
    dims = ("alpha", "gamma")[: orders.ndim - 1]
    counts = np.broadcast_to(n_selected, orders.shape[:-1])
    variables = {"order": ((*dims, "rank"), orders), "n_selected": (dims, counts)}
    return xr.Dataset(variables, {"feature": ranks, "rank": ranks + 1})


def kuncheva(orders, k):
    d = len(orders[0])
    shared = [len({*a[:k]} & {*b[:k]}) for a, b in itertools.combinations(orders, 2)]
    return (np.mean(shared) * d - k * k) / (k * (d - k))


ORDERS = np.argsort(np.arange(9) + 3 * np.random.default_rng(0).normal(size=(2, 4, 9)))


def test_at_one_size_the_index_is_kunchevas_mean_over_pairs():
    flat = ORDERS.reshape(8, 9)
    result = jaxfs.stability(swept(ORDERS, 2), sizes=[3, 5, 9])
    np.testing.assert_allclose(result.stability, [kuncheva(flat, 3), kuncheva(flat, 5), np.nan])
    np.testing.assert_allclose(result.frequency[0], np.bincount(flat[:, :3].ravel(), None, 9) / 8)
    along = jaxfs.stability(swept(ORDERS, 2), over="gamma")
    np.testing.assert_allclose(along.stability[:, 0], [kuncheva(row, 2) for row in ORDERS])


def test_sets_of_different_sizes_and_a_failed_point():
    result = jaxfs.stability(swept([[0, 1, 2, 3], [0, 2, 1, 3], [-1] * 4], [1, 2, 0]))
    assert result.n_subsets.item() == 2
    assert result.frequency[0].to_numpy().tolist() == [1, 0, 0.5, 0]
    assert result.stability.item() == pytest.approx(1 - 2 * 0.25 / (1.5 * (1 - 1.5 / 4)))


def test_bootstrap_equals_a_loop_over_fit():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=40)
    X = pd.DataFrame(
        rng.normal(size=(40, 6)) + np.outer(y, [3, 0, 0, 0, 0, 0]), columns=[*"abcdef"]
    )
    selector, generator = Fisher(), np.random.RandomState(3)
    result = jaxfs.stability(selector, X, y, sizes=[1, 3], n_samples=5, seed=3)
    orders = [Fisher().fit(*resample(X, y, random_state=generator)).order_ for _ in range(5)]
    np.testing.assert_allclose(result.stability, [1, kuncheva(orders, 3)])
    assert result.frequency.sel(n_features=1, feature="a") == 1
    assert vars(selector) == vars(Fisher())


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((swept(ORDERS[0, :1], 2),), {}, "at least two points"),
        ((swept(ORDERS, 2),), {"over": "gama"}, "Did you mean 'gamma'"),
        ((Fisher(),), {}, "needs X"),
    ],
)
def test_mistakes(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        jaxfs.stability(*arguments, **options)
