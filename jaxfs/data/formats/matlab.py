"""The variables of a MATLAB file, in the old format or in HDF5 (version 7.3)."""

import io
import operator
import struct
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp

from jaxfs.data.matrices import require_room
from jaxfs.kernels.threads import on_all_cores

_MATRIX, _COMPRESSED, _DATA_TYPES = 14, 15, {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_SPARSE, _PLAIN_CLASSES = 5, range(4, 16)  # text, sparse, and the ten kinds of number


def read_matlab(path: Path) -> dict[str, Any]:
    """Each variable as MATLAB shapes it: an array, a sparse matrix, or an array of cells."""
    version = scipy.io.matlab.matfile_version(path)[0]
    if version == 2:
        import h5py

        with h5py.File(path, "r") as file:
            return {name: _from_hdf5(file[name]) for name in file if not name.startswith("#")}
    content = path.read_bytes()
    files = [content] if version == 0 else _one_for_each_variable(content)
    return reduce(operator.or_, on_all_cores(_read, files), {})


def _one_for_each_variable(content: bytes) -> list[bytes]:
    """Files that can be decompressed side by side, if the variables are compressed."""
    header, rest = content[:128], memoryview(content)[128:]
    order = "<" if header.endswith(b"IM") else ">"
    _check_tags(rest, order)
    elements = list(_elements(rest, order))
    is_whole = sum(8 + len(body) for _, body in elements) == len(rest)
    if not is_whole or any(kind != _COMPRESSED for kind, _ in elements):
        return [content]
    return [header + struct.pack(f"{order}II", kind, len(body)) + body for kind, body in elements]


def _read(content: bytes) -> dict[str, Any]:
    for name, shape, kind in scipy.io.whosmat(io.BytesIO(content)):
        if kind not in ("sparse", "logical"):  # sparse logical matrices are listed as "logical"
            require_room(shape, f"The variable {name!r}")
    variables = scipy.io.loadmat(io.BytesIO(content), spmatrix=False)
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _check_tags(content: memoryview, order: str) -> None:
    """Refuse a matrix whose parts are missing or of no known type: SciPy would crash on it."""
    for kind, body in _elements(content, order):
        if kind != _MATRIX or not body:  # a compressed variable has its own checksum
            continue
        parts = list(_elements(body, order))
        (flags,) = struct.unpack_from(f"{order}I", parts[0][1])
        matlab_class, is_complex = flags & 0xFF, bool(flags & 0x800)
        if matlab_class not in _PLAIN_CLASSES:
            _check_tags(body, order)
            continue
        expected = (6 if matlab_class == _SPARSE else 4) + is_complex
        if len(parts) != expected or any(kind not in _DATA_TYPES for kind, _ in parts):
            raise ValueError("a variable's parts do not match its type")


def _elements(content: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """The type and the bytes of each tagged element of the old format."""
    start = 0
    while start + 8 <= len(content):
        kind, size = struct.unpack_from(f"{order}II", content, start)
        if kind >> 16:  # up to four bytes are packed into the tag itself
            kind, size = kind & 0xFFFF, 0
        yield kind, content[start + 8 : start + 8 + size]
        start += 8 + size + (0 if kind == _COMPRESSED else -size % 8)


def _from_hdf5(node: Any) -> Any:
    """HDF5 shows MATLAB's arrays transposed, and its sparse matrices as their three CSC parts."""
    if "MATLAB_sparse" in node.attrs:
        parts: list[Any] = [
            _from_hdf5(node[key]) if key in node else [] for key in ("data", "ir", "jc")
        ]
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
