"""Saving results as JSON: open, exact, and with no pickle."""

import functools
import gzip
import json
import platform
import zlib
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from jaxfs.data.writing import PathLike, atomic_write, check_output
from jaxfs.inputs.limits import require_memory

FORMAT = "jaxfs-result"
FORMAT_VERSION = 1

_LIBRARIES = ("jaxfs", "jax", "jaxlib", "equinox", "optax", "numpy", "scipy", "scikit-learn")
_BYTES_A_VALUE = 100  # as a Python number and as text


@functools.cache
def library_versions() -> dict[str, str]:
    """The versions of Python and of the libraries that a result depends on."""
    python = ".".join(platform.python_version_tuple()[:2])
    return {"python": python} | {name: version(name) for name in _LIBRARIES}


def check_result_output(path: PathLike) -> Path:
    """Refuse a path that `save_result` could not write. Call it before long work."""
    if not str(path).lower().endswith((".json", ".json.gz")):
        raise ValueError(f"Cannot write {path}: end its name in .json, or .json.gz to compress it.")
    return check_output(path)


def save_result(result: Any, path: PathLike) -> None:
    """Write a sweep, an evaluation, a comparison or any `xarray.Dataset`, whole or not at all.

    The file records the library versions in the attribute "versions", unless the result has one.

    Args:
        result: Its values must be numbers, booleans or text.
        path: A name that ends in `.json`, or in `.json.gz` to compress it.
    """
    path = check_result_output(path)
    dataset = result.to_xarray() if hasattr(result, "to_xarray") else result
    if not isinstance(dataset, xr.Dataset):
        raise ValueError(
            f"Expected a sweep, an evaluation or a comparison, not {type(result).__name__}."
        )
    count = sum(variable.size for variable in dataset.variables.values())
    require_memory(_BYTES_A_VALUE * count, f"Saving {count:,} values")
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "attrs": {"versions": library_versions(), **dataset.attrs},
        "coords": {name: _encode(array) for name, array in dataset.coords.items()},
        "data_vars": {name: _encode(array) for name, array in dataset.data_vars.items()},
    }
    content = json.dumps(document, separators=(",", ":"), default=_plain).encode() + b"\n"
    if path.suffix.lower() == ".gz":
        content = gzip.compress(content, 6, mtime=0)  # no date, so equal results give equal files
    with atomic_write(path) as draft:
        draft.write_bytes(content)


def load_result(path: PathLike) -> xr.Dataset:
    """Read what `save_result` wrote. For a comparison's tables, pass it to `jaxfs.Comparison`."""
    path = Path(path).expanduser()
    foreign = f"{path} is not a result saved by jaxfs, or is damaged."
    try:
        content = path.read_bytes()
        document = json.loads(gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content)
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(foreign) from error
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}.") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(foreign)
    if (found := document.get("format_version")) != FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {found!r}, and this jaxfs reads version {FORMAT_VERSION}. "
            "Upgrade jaxfs to read it."
        )
    try:
        data_vars, coords = (
            {name: _decode(**entry) for name, entry in document[part].items()}
            for part in ("data_vars", "coords")
        )
        return xr.Dataset(data_vars, coords, document["attrs"])
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(foreign) from error


def _encode(array: xr.DataArray) -> dict[str, Any]:
    values = array.to_numpy()
    flat = values.ravel().astype(object)
    is_text = values.dtype.kind in "UO" and all(isinstance(value, str) for value in flat)
    if not (is_text or values.dtype.kind in "biuf"):
        raise ValueError(
            f"Cannot save {array.name!r}: it holds {values.dtype} values, not numbers or text."
        )
    if values.dtype.kind == "f":  # JSON has no NaN or infinity, so they are written as text
        odd = ~np.isfinite(values.ravel())
        flat[odd] = [str(value) for value in flat[odd]]
    return {
        "dims": array.dims,
        "shape": values.shape,
        "dtype": "str" if is_text else values.dtype.name,
        "attrs": array.attrs,
        "data": flat.tolist(),
    }


def _decode(dims: list[str], shape: list[int], dtype: str, attrs: Any, data: Any) -> xr.Variable:
    return xr.Variable(dims, np.array(data, dtype).reshape(shape), attrs)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise ValueError(f"Cannot save the attribute {value!r}: use numbers, text, lists or dicts.")
