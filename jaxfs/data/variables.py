"""Recognising the features, the labels and the split among the variables of a `.mat` or `.npz`."""

import re
from typing import Any

import numpy as np
import scipy.sparse as sp

from jaxfs.data.dataset import Dataset, numbered
from jaxfs.data.labels import Columns, find_columns, tidy_target
from jaxfs.data.matrices import stack_rows, to_dense

_FEATURES = {"x", "data", "features", "feature", "fea", "inputs"}
_LABELS = {"y", "target", "targets", "label", "labels", "gnd", "class", "classes"}
_SPLIT = re.compile(r"(train|test)(?:ing)?_?(.+)|(.+?)_?(train|test)")
_SHORT_NAMES = {"xt": "xtrain", "yt": "ytrain", "xs": "xtest", "ys": "ytest"}


def from_variables(
    variables: dict[str, Any], labels: Columns | None = None, ignore: Columns | None = None
) -> Dataset:
    """A data set without a name. `labels` and `ignore` settle an unclear layout."""
    names = list(variables)
    skipped = {names[j] for j in find_columns(names, ignore, "variable")}
    arrays = {name: _unwrap(value) for name, value in variables.items() if name not in skipped}
    chosen = [names[j] for j in find_columns(names, labels, "variable")]
    pairs = [_oriented(arrays, x, y) for x, y in _layout(arrays, chosen)]
    if len({(X.shape[1], Y is None or Y.shape[1]) for X, Y in pairs}) > 1:
        raise _unclear(arrays, "The training and test parts differ in width.")
    X = stack_rows([X for X, _ in pairs])
    Y = None if pairs[0][1] is None else read_labels([Y for _, Y in pairs])
    d, q = X.shape[1], 0 if Y is None else Y.shape[1] if Y.ndim == 2 else 1
    return Dataset(
        "",
        X,
        Y,
        _names(arrays, "featurenames", d) or numbered("x", d),
        _names(arrays, "labelnames", q) or numbered("y", q),
        np.zeros(d, dtype=bool),
        n_train=pairs[0][0].shape[0] if len(pairs) == 2 else None,
    )


def lone_labels(variables: dict[str, Any], labels: Columns | None, n: int) -> np.ndarray:
    """The target for n rows, from a file that holds labels alone."""
    arrays = {name: _unwrap(value) for name, value in variables.items()}
    names = list(arrays)
    found = [names[j] for j in find_columns(names, labels, "variable")]
    found = found or [name for name in names if name.lower() in _LABELS] or names
    if len(found) != 1:
        raise _unclear(arrays, "It is not clear which variable holds the labels.")
    return read_labels([_with_rows(arrays, found[0], n)])


def read_labels(blocks: list[Any]) -> np.ndarray:
    """One target from blocks of rows: a matrix, or a vector of numbers or of class names."""
    if any(block.dtype == object for block in blocks):
        return _from_lists([cell.ravel() for block in blocks for cell in block.ravel()])
    Y = np.concatenate([to_dense(block) for block in blocks])
    if Y.dtype.kind in "US":
        text = np.char.strip(Y.astype(str))
        return text.ravel() if text.shape[1] == 1 else tidy_target(text.astype(float))
    for row, column in np.argwhere(~np.isfinite(Y))[:1]:
        raise ValueError(f"Label {column + 1} is {Y[row, column]} in row {row + 1}.")
    return tidy_target(Y.astype(np.float64))


def _layout(arrays: dict[str, Any], chosen: list[str]) -> list[tuple[str, str | None]]:
    """The names of (features, labels): one pair, or one for training and one for testing."""
    numeric = [name for name, value in arrays.items() if _is_matrix(value)]
    xs = [name for name in numeric if _role(name)[0] in _FEATURES and name not in chosen]
    ys = chosen or [name for name in arrays if _role(name)[0] in _LABELS]
    xs = xs or [name for name in numeric if name not in ys and min(arrays[name].shape) > 1]
    parts = {
        part: [[n for n in side if _role(n)[1] == part] for side in (xs, ys)]
        for part in ("train", "test")
    }
    is_split = all(x for x, _ in parts.values())
    layout = list(parts.values()) if is_split else [[xs, ys]]
    if any(len(x) != 1 or len(y) != bool(ys) for x, y in layout):
        raise _unclear(arrays, "It is not clear which variables are the features and the labels.")
    rows = set(arrays[xs[0]].shape)
    others = [name for name in arrays if name not in xs and "name" not in name.lower()]
    if not ys and any(rows & set(arrays[name].shape) for name in others):
        raise _unclear(arrays, "It is not clear whether a variable holds labels.")
    return [(x[0], y[0] if y else None) for x, y in layout]


def _role(name: str) -> tuple[str, str | None]:
    """`train_data` is ("data", "train"), and `X` is ("x", None)."""
    name = _SHORT_NAMES.get(name.lower(), name.lower())
    match = _SPLIT.fullmatch(name)
    return (match[2] or match[3], match[1] or match[4]) if match else (name, None)


def _oriented(arrays: dict[str, Any], x: str, y: str | None) -> tuple[Any, Any]:
    """Both with rows first. X is turned only if the labels fit it no other way."""
    X = arrays[x]
    if y is None:
        return X, None
    if X.shape[0] not in arrays[y].shape and X.shape[1] == max(arrays[y].shape, default=0):
        X = X.T
    return X, _with_rows(arrays, y, X.shape[0])


def _with_rows(arrays: dict[str, Any], name: str, n: int) -> Any:
    Y = arrays[name].reshape(-1, 1) if arrays[name].ndim == 1 else arrays[name]
    if Y.ndim != 2 or n not in Y.shape or 0 in Y.shape or Y.dtype.kind not in "biufUSO":
        raise _unclear(arrays, f"{name!r} does not hold labels for {n} rows.")
    if Y.shape == (n, n) and n > 1 and name.lower() == "target":
        raise _unclear(arrays, f"{name!r} is square, so its rows could be samples or labels.")
    if Y.shape == (n, n) and name.lower() in ("train_target", "test_target"):
        return Y.T  # that layout always has a column for each sample
    return Y if Y.shape[0] == n else Y.T


def _unwrap(value: Any) -> Any:
    """A cell array as the matrix or the names that it holds. Lists of unequal length stay cells."""
    if sp.issparse(value):
        if hasattr(value, "check_format"):
            value.check_format()  # SciPy's routines trust the indices, and a file's may be damaged
        return value
    if value.dtype != object or value.size == 0:
        return value
    cells = list(value.ravel())
    if len(cells) == 1:
        return _unwrap(cells[0])
    cells = [to_dense(cell) for cell in cells]
    if all(cell.size == 1 for cell in cells):
        return np.array([cell.item() for cell in cells]).reshape(value.shape)
    is_vector = len(cells) in value.shape and all(cell.size in cell.shape for cell in cells)
    if is_vector and len({cell.size for cell in cells}) == 1:
        rows = np.array([cell.ravel() for cell in cells])
        if not _are_label_numbers(rows.ravel()) or (np.diff(np.sort(rows)) == 0).any():
            return rows
    return value


def _are_label_numbers(numbers: np.ndarray) -> bool:
    return numbers.dtype.kind in "iuf" and bool(((numbers >= 1) & (numbers % 1 == 0)).all())


def _from_lists(lists: list[np.ndarray]) -> np.ndarray:
    """Cells that each list a row's labels, counted from 1, as a 0/1 matrix."""
    numbers = np.concatenate(lists)
    if not (len(numbers) and _are_label_numbers(numbers)):
        raise ValueError("Each cell of the labels must list a row's label numbers, counted from 1.")
    rows = np.repeat(np.arange(len(lists)), [len(cell) for cell in lists])
    shape = len(lists), int(numbers.max())
    counts = sp.coo_array((np.ones(len(rows)), (rows, numbers.astype(int) - 1)), shape=shape)
    return np.minimum(to_dense(counts), 1)


def _is_matrix(value: Any) -> bool:
    return value.ndim == 2 and value.dtype.kind in "biuf" and 0 not in value.shape


def _names(arrays: dict[str, Any], key: str, count: int) -> list[str]:
    """The strings in a variable such as `feature_names`, if there is one for each column."""
    for name, value in arrays.items():
        if name.lower().replace("_", "") == key and value.dtype.kind in "US":
            found = np.char.strip(value.astype(str)).ravel().tolist()
            if count and not len(found) == len(set(found)) == count:
                raise ValueError(f"{name!r} must hold {count} different names.")
            return found[:count]
    return []


def _unclear(arrays: dict[str, Any], problem: str) -> ValueError:
    listed = ", ".join(f"{name} ({' × '.join(map(str, v.shape))})" for name, v in arrays.items())
    return ValueError(
        f"{problem} The variables are: {listed or 'none'}. Name them X and Y, or give the "
        "labels' variable in `labels` and any others in `ignore`."
    )
