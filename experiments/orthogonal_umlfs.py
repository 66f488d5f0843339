"""OrthogonalUMLFS beside UMLFS, variance, the Laplacian score and random rankings.

    python experiments/orthogonal_umlfs.py [SET ...]              the test rows of each set
    python experiments/orthogonal_umlfs.py --validate [SET ...]   other settings, training rows only

A cell is ML-kNN's average precision, averaged over subsets of 10, 15, … 50 features.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import minmax_scale

import jaxfs

SETS = ["yeast", "emotions", "scene", "image", "bibtex"]
SIZES = list(range(10, 51, 5))
CHANGES = [
    {},
    *({"alpha": value} for value in (0.1, 1.0)),
    *({"beta": value} for value in (3.0, 100.0)),
    *({"gamma": value} for value in (0.02, 0.05, 0.2)),
    *({"n_pseudo_labels": value} for value in (5, 20)),
]


def laplacian_score(X, n_neighbors=10):
    """fᵀLf/fᵀDf for each column f less its weighted mean, on a heat graph. Lower is better."""
    S = kneighbors_graph(X, n_neighbors, mode="distance")
    S.data = np.exp(-(S.data**2) / np.mean(S.data**2))
    S = S.maximum(S.T)
    degree = S @ np.ones(len(X))
    X = X - degree @ X / degree.sum()
    return 1 - (X * (S @ X)).sum(axis=0) / np.maximum(degree @ X**2, 1e-300)


def random_orders(d, count=20):
    return [np.random.default_rng(seed).permutation(d) for seed in range(count)]


def precision(orders, data):
    """The mean over some orders, each made from the training rows."""
    orders = xr.DataArray(np.array(orders), dims=("order", "rank"))
    scores = jaxfs.evaluate(orders, data, learner="mlknn", sizes=SIZES, progress=False)
    return float(scores.average_precision.mean())


def on_test_rows(data):
    X = data.train.X
    scaled = minmax_scale(X)
    orders = {
        "OrthogonalUMLFS": [jaxfs.OrthogonalUMLFS().fit(X).order_],
        "UMLFS": [jaxfs.UMLFS(n_pseudo_labels=data.Y.shape[1]).fit(scaled).order_],
        "Random, mean of 20": random_orders(X.shape[1]),
        "Variance": [np.argsort(-scaled.var(axis=0), kind="stable")],
        "Laplacian score": [np.argsort(laplacian_score(scaled), kind="stable")],
    }
    return {name: precision(some, data) for name, some in orders.items()}


def on_validation_rows(data, most=1500):
    """Two thirds of a sample of the training rows train, and the other third validates."""
    rows = np.random.default_rng(0).permutation(len(data.train.X))[:most]
    sample = jaxfs.Dataset.from_arrays(data.train.X[rows], data.train.Y[rows])
    data = replace(sample, n_train=2 * len(rows) // 3)
    scores = {"Random, mean of 5": precision(random_orders(data.X.shape[1], 5), data)}
    for change in CHANGES:
        name = ", ".join(f"{key}={value:g}" for key, value in change.items()) or "Defaults"
        scores[name] = precision([jaxfs.OrthogonalUMLFS(**change).fit(data.train.X).order_], data)
    return scores


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--validate", action="store_true")
    arguments = parser.parse_args(argv)
    score = on_validation_rows if arguments.validate else on_test_rows
    table = pd.DataFrame({name: score(jaxfs.load(name)) for name in arguments.sets})
    print(table.assign(mean=table.mean(axis=1)).round(4).to_string())


if __name__ == "__main__":
    main()
