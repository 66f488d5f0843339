import gzip
import hashlib
import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import arff, loadmat

from jaxfs.data import catalogue, load


@pytest.fixture
def folder(benchmark_set):
    return benchmark_set("iris").files[0].parent.parent


def test_the_catalogue_has_52_sets_and_three_other_formats():
    assert len(catalogue().keys() - {"music_meka", "medical_mat", "yeast_v73"}) == 52
    arts = catalogue()["arts"]
    assert (arts.kind, arts.n, arts.d, arts.q) == ("multi-label", 5000, 462, 26)
    assert arts.split == (2000, 3000)


@pytest.mark.parametrize("name", catalogue())
def test_every_set_loads_by_name_and_by_path(name, folder):
    entry = catalogue()[name]
    data = load(name)
    assert (data.X.shape, data.X.dtype, data.n_train) == ((entry.n, entry.d), float, entry.n_train)
    assert not data.unordered.any()
    if entry.kind == "single-label":
        assert (data.Y.shape, len(set(data.Y))) == ((entry.n,), entry.q)
    else:
        assert data.Y.shape == (entry.n, entry.q)
        assert np.isin(data.Y, (0, 1)).all() == (entry.kind == "multi-label")

    by_path = load(entry.sources[-1].path, labels=entry.labels)
    assert (by_path.feature_names, by_path.n_train) == (data.feature_names, data.n_train)
    assert_array_equal(by_path.Y, data.Y)
    same = ~by_path.unordered
    assert np.array_equal(by_path.X[:, same], data.X[:, same], equal_nan=True)


def test_the_files_have_their_pinned_hashes(folder):
    for source in (source for entry in catalogue().values() for source in entry.sources):
        content = source.path.read_bytes()
        content = gzip.decompress(content) if source.path.name.endswith(".arff.gz") else content
        assert hashlib.sha256(content).hexdigest() == source.sha256


@pytest.mark.parametrize(
    ("name", "aside"),
    [
        ("genbase", ["protein"]),
        ("zoo", ["animal"]),
        ("musk1", ["x0", "x1"]),
        ("musk2", ["molecule_name", "conformation_name"]),
    ],
)
def test_identifiers_are_set_aside(benchmark_set, name, aside):
    assert benchmark_set(name).set_aside == aside


@pytest.mark.parametrize(
    ("name", "cardinality"),
    [("flags", 3.392), ("genbase", 1.252), ("enron", 3.378), ("arts", 1.636), ("music_meka", 1.87)],
)
def test_labels_for_each_row(benchmark_set, name, cardinality):
    assert benchmark_set(name).Y.sum(axis=1).mean() == pytest.approx(cardinality, abs=5e-4)


@pytest.mark.parametrize(("name", "count"), [("arrhythmia", 408), ("vote", 392), ("iris", 0)])
def test_missing_cells_stay_missing(benchmark_set, name, count):
    assert np.isnan(benchmark_set(name).X).sum() == count


def test_yes_is_one_in_genbase(benchmark_set):
    assert 0 < benchmark_set("genbase").X.mean() < 0.01


def test_a_benchmark_keeps_its_declared_codes(benchmark_set, folder):
    rows, header = arff.loadarff(io.StringIO((folder / "uci/car.arff").read_text()))
    codes = [[header[n][1].index(cell.decode()) for cell in rows[n]] for n in header.names()[:-1]]
    assert_array_equal(benchmark_set("car").X.T, codes)


def test_the_split_is_the_file_s(benchmark_set, folder):
    raw, arts = loadmat(folder / "multilabel/arts.mat"), benchmark_set("arts")
    assert_array_equal(arts.train.X, raw["train_data"])
    assert_array_equal(arts.test.Y, raw["test_target"].T > 0)
    assert arts.train.train is None


def test_formats_agree(benchmark_set):
    assert_array_equal(benchmark_set("yeast").X, benchmark_set("yeast_v73").X)
    first, second = (benchmark_set(name) for name in ("medical", "medical_mat"))
    assert sorted(map(bytes, np.c_[first.X, first.Y])) == sorted(
        map(bytes, np.c_[second.X, second.Y])
    )
