"""The variables of a MATLAB file, in the old format or in HDF5 (version 7.3)."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp

from jaxfs.data.matrices import require_room


def read_matlab(path: Path) -> dict[str, Any]:
    """Each variable as MATLAB shapes it: an array, a sparse matrix, or an array of cells."""
    if scipy.io.matlab.matfile_version(path)[0] == 2:
        import h5py

        with h5py.File(path, "r") as file:
            return {name: _from_hdf5(file[name]) for name in file if not name.startswith("#")}
    for name, shape, kind in scipy.io.whosmat(path):
        if kind not in ("sparse", "logical"):  # sparse logical matrices are listed as "logical"
            require_room(shape, f"The variable {name!r}")
    variables = scipy.io.loadmat(path)
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _from_hdf5(node: Any) -> Any:
    """HDF5 shows MATLAB's arrays transposed, and its sparse matrices as their three CSC parts."""
    if "MATLAB_sparse" in node.attrs:
        parts = [_from_hdf5(node[key]) if key in node else [] for key in ("data", "ir", "jc")]
        shape = int(node.attrs["MATLAB_sparse"]), len(parts[2]) - 1
        return sp.csc_array(tuple(parts), shape=shape)
    if not hasattr(node, "shape") or node.attrs.get("MATLAB_empty"):  # a struct, or []
        return np.empty((0, 0))
    require_room(node.shape[::-1], f"The variable {node.name[1:]!r}")
    array = node[()].T
    if node.attrs.get("MATLAB_class") == b"char":
        return np.array(["".join(map(chr, row)) for row in array])
    if array.dtype == object:
        return np.frompyfunc(lambda reference: _from_hdf5(node.file[reference]), 1, 1)(array)
    return array
