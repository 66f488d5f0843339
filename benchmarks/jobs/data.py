"""Reading files, beside the libraries that one would otherwise call."""

import gzip
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import Job, close


def files(name: str) -> dict[str, Any]:
    """A benchmark's data files and its number of features, which come first in each row."""
    from jaxfs.data import load

    data = load(name)
    paths = [str(path) for path in data.files if path.suffix != ".xml"]
    return {"name": name, "paths": paths, "d": data.X.shape[1]}


def ours(name: str, paths: list[str], d: int) -> Callable[[], Any]:
    from jaxfs.data import load

    return lambda: load(name, labels="target" if name.endswith(".tsv") else None).X


def liac_arff(name: str, paths: list[str], d: int, *, sparse: bool = False) -> Callable[[], Any]:
    import arff
    from scipy.sparse import coo_array

    def read(path: str) -> np.ndarray:
        with (gzip.open if path.endswith(".gz") else open)(path, "rt") as file:
            parsed = arff.load(file, True, arff.COO if sparse else arff.DENSE)
        if not sparse:
            return np.array(parsed["data"], dtype=float)
        values, rows, columns = parsed["data"]
        return coo_array((values, (rows, columns)), dtype=float).tocsr()[:, :d].toarray()

    return lambda: np.vstack([read(path)[:, :d] for path in paths])


def scipy_arff(name: str, paths: list[str], d: int) -> Callable[[], Any]:
    from scipy.io import arff

    def read(path: str) -> np.ndarray:
        with (gzip.open if path.endswith(".gz") else open)(path, "rt") as file:
            rows, header = arff.loadarff(file)
        return np.column_stack([rows[column] for column in header.names()[:d]])

    return lambda: np.vstack([read(path) for path in paths])


def loadmat(name: str, paths: list[str], d: int) -> Callable[[], Any]:
    import scipy.io

    def read() -> np.ndarray:
        variables = scipy.io.loadmat(paths[0])
        return np.vstack([variables["train_data"], variables["test_data"]])

    return read


def read_csv(name: str, paths: list[str], d: int) -> Callable[[], Any]:
    import pandas as pd

    return lambda: pd.read_csv(paths[0], sep="\t").iloc[:, -d - 1 : -1].to_numpy(float)


def polars(name: str, paths: list[str], d: int) -> Callable[[], Any]:
    import polars as pl

    return lambda: pl.read_csv(paths[0], separator="\t")[:, -d - 1 : -1].to_numpy()


def plain_table() -> dict[str, Any]:
    """A 36 MB file, large enough for pandas to read it on every core."""
    path, rng = Path(tempfile.gettempdir(), "jaxfs-benchmark.tsv"), np.random.default_rng(0)
    cells = np.column_stack([rng.random((40_000, 100)), rng.integers(2, size=40_000)])
    header = "\t".join([*(f"x{j}" for j in range(100)), "target"])
    np.savetxt(path, cells, "%.6f", "\t", header=header, comments="")
    return {"name": str(path), "paths": [str(path)], "d": 100}


DENSE_ARFF = {"liac-arff": liac_arff, "SciPy": scipy_arff}
TSV = {"pandas": read_csv, "Polars": polars}
# For .mat and TSV, SciPy and pandas are the parsers that `load` calls.
JOBS = [
    Job(
        name=f"Load {what}",
        data=name,
        interface="function",
        inputs=plain_table if name == "40,000 × 100" else partial(files, name),
        ours=ours,
        peers=peers,
        agree=close(1e-12),
        target=target,
        quick=name == "letter",
    )
    for what, name, peers, target in [
        ("dense ARFF", "letter", DENSE_ARFF, 2),
        ("dense ARFF", "scene", DENSE_ARFF, 2),
        ("sparse ARFF", "bibtex", {"liac-arff": partial(liac_arff, sparse=True)}, 2),
        (".mat", "arts", {"SciPy": loadmat}, 2),
        ("TSV", "musk2", TSV, 2),
        ("TSV", "40,000 × 100", TSV, 2),
    ]
]
