"""The arrays of a NumPy `.npz` or `.npy` file. Pickled objects are never loaded."""

import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
import scipy.sparse as sp
from numpy.lib import format as npy

from jaxfs.data.matrices import require_room


def read_npz(path: Path) -> dict[str, Any]:
    """Each array by name. What `scipy.sparse.save_npz` wrote is one matrix named X."""
    with zipfile.ZipFile(path) as archive:
        members = {name.removesuffix(".npy"): name for name in archive.namelist()}
        arrays = {key: _read_array(archive.open(name), key) for key, name in members.items()}
    return {"X": sp.load_npz(path)} if {"format", "shape", "data"} <= arrays.keys() else arrays


def read_npy(path: Path) -> dict[str, Any]:
    """The file's one array, named X."""
    return {"X": _read_array(path.open("rb"), "X")}


def _read_array(file: IO[bytes], name: str) -> np.ndarray:
    with file:
        is_old = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0)(file)
        if dtype.hasobject:
            raise ValueError(
                f"The array {name!r} holds pickled Python objects, which are not safe to load. "
                "Save it with `.astype(float)` or `.astype(str)`."
            )
        require_room(shape, f"The array {name!r}")
        file.seek(0)
        array = npy.read_array(file)
        if file.read(1):  # reaching the end is also what makes zipfile test its checksum
            raise ValueError(f"The array {name!r} is longer than its header says.")
        return array
