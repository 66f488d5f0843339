import io
import zipfile

import h5py
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from scipy.io import savemat

from jaxfs.data import load

X = np.arange(20.0).reshape(5, 4)
Y = np.array([[1, 0, 0], [0, 1, 1], [1, 1, 0], [0, 0, 1], [1, 0, 1]], dtype=float)
SIGNED = 2 * Y.T - 1


def cells(items):
    array = np.empty((len(items), 1), dtype=object)
    for row, item in zip(array, items, strict=True):
        row[0] = np.atleast_2d(item)
    return array


def save_hdf5(path, variables):
    """Write the layout of MATLAB 7.3: a text header, transposed arrays, and groups for CSC."""

    def put(name, value):
        if sp.issparse(value):
            group, value = file.create_group(name), sp.csc_array(value)
            group.update(data=value.data, ir=value.indices, jc=value.indptr)
            group.attrs["MATLAB_sparse"] = value.shape[0]
        elif isinstance(value, tuple):
            file.create_dataset(name, shape=value, dtype=float, chunks=True)
        elif value.dtype == object:
            parts = [put(f"#refs#/{name}{i}", cell).ref for i, cell in enumerate(value.ravel())]
            file[name] = np.array([parts], dtype=h5py.ref_dtype)
        else:
            file[name] = value.T
        return file[name]

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(name, value)
    with path.open("r+b") as raw:
        raw.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


LAYOUTS = {
    "A": {
        "train_data": X[:2],
        "test_data": X[2:],
        "train_target": SIGNED[:, :2],
        "test_target": SIGNED[:, 2:],
    },
    "B": {
        "data_train": X[:2],
        "data_test": X[2:],
        "label_train": Y[:2],
        "label_test": Y[2:],
        "Conf": np.eye(3),
    },
    "C": {"data": X.astype(np.uint8), "target": Y.T},
    "short": {"xt": X[:2], "xs": X[2:], "yt": sp.csc_array(Y[:2]), "ys": sp.csc_array(Y[2:])},
    "sparse": {"features": sp.csc_array(X), "labels": sp.csc_array(Y.T)},
    "turned": {"X": X.T, "Y": Y.T},
    "one cell": {"X": cells([X]), "Y": cells([SIGNED])},
    "cells of rows": {"X": X, "Y": cells(list(Y))},
    "cells of lists": {"X": X, "Y": cells([np.flatnonzero(row) + 1 for row in Y])},
}


@pytest.mark.parametrize("save", [savemat, save_hdf5])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_matlab_layouts(tmp_path, save, layout):
    save(tmp_path / "toy.mat", LAYOUTS[layout])
    data = load(tmp_path / "toy.mat")
    assert_array_equal(data.X, X, strict=True)
    assert_array_equal(data.Y, Y, strict=True)
    assert data.n_train == (2 if layout in ("A", "B", "short") else None)


def test_class_names_in_cells(tmp_path):
    savemat(tmp_path / "toy.mat", {"X": X, "Y": np.array(list("abcab"), dtype=object)})
    assert load(tmp_path / "toy.mat").Y.tolist() == list("abcab")


def test_an_unclear_layout_lists_the_variables_and_can_be_settled(tmp_path):
    savemat(tmp_path / "toy.mat", {"P": X, "Q": Y, "R": X + 1})
    with pytest.raises(ValueError, match=r"P \(5 × 4\), Q \(5 × 3\), R \(5 × 4\)"):
        load(tmp_path / "toy.mat")
    data = load(tmp_path / "toy.mat", labels="Q", ignore="R")
    assert_array_equal(np.c_[data.X, data.Y], np.c_[X, Y])


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"X": X[:, :3], "Y": Y[:4]}, "does not hold labels for 5 rows"),
        ({"data": X[:3], "target": Y[:3]}, "square"),
        ({"X": X, "truth": Y}, "whether a variable holds labels"),
        ({"X": X, "Y": Y * [1, np.nan, 1]}, "Label 2 is nan in row 1"),
        ({"X": X, "Y": np.array([{}] * 5)}, "pickled"),
    ],
)
def test_doubtful_arrays_are_refused(tmp_path, variables, message):
    np.savez(tmp_path / "toy.npz", **variables)
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "toy.npz")


def test_npz_with_names(tmp_path):
    np.savez(tmp_path / "toy.npz", X=X, y=[3, 1, 3, 1, 2], feature_names=list("abcd"))
    data = load(tmp_path / "toy.npz")
    assert (data.feature_names, data.Y.tolist()) == (list("abcd"), [3, 1, 3, 1, 2])
    assert load(tmp_path / "toy.npz", labels=[]).Y is None


def test_a_scipy_matrix_with_labels_in_a_second_file(tmp_path):
    sp.save_npz(tmp_path / "x.npz", sp.csr_array(X))
    np.save(tmp_path / "y.npy", Y)
    np.savetxt(tmp_path / "y.csv", Y, delimiter=",")
    assert load(tmp_path / "x.npz").Y is None
    for name in ("y.npy", "y.csv"):
        data = load(tmp_path / "x.npz", labels=tmp_path / name)
        assert_array_equal(np.c_[data.X, data.Y], np.c_[X, Y])


def test_a_wide_sparse_matrix_stays_sparse(tmp_path):
    sp.save_npz(tmp_path / "x.npz", sp.eye_array(20_000, 100_000, format="csr"))
    X = load(tmp_path / "x.npz").X
    assert (type(X), X.nnz) == (sp.csr_array, 20_000)


def declare_in_npz(path):
    header = io.BytesIO()
    shape = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 10**5)}
    np.lib.format.write_array_header_1_0(header, shape)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("X.npy", header.getvalue())


def declare_in_old_mat(path):
    savemat(path, {"X": X})
    declared = path.read_bytes().replace(np.int32([5, 4]).tobytes(), np.int32([1e9, 1e5]).tobytes())
    path.write_bytes(declared)


EMPTY = sp.csc_array((10**9, 10**5))


@pytest.mark.parametrize(
    ("name", "declare"),
    [
        ("dense.npz", declare_in_npz),
        ("dense.mat", declare_in_old_mat),
        ("hdf5.mat", lambda path: save_hdf5(path, {"X": (10**5, 10**9)})),
        ("sparse.npz", lambda path: sp.save_npz(path, EMPTY)),
        ("sparse.mat", lambda path: savemat(path, {"X": EMPTY}, do_compression=True)),
    ],
)
def test_a_small_file_that_declares_a_huge_matrix_is_refused(tmp_path, name, declare):
    declare(tmp_path / name)
    with pytest.raises(ValueError, match="1,000,000,000 × 100,000 needs about 800,000"):
        load(tmp_path / name)
