"""FSSRS, OSFS and Fast-OSFS, beside NumPy loops over the columns."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from scipy import special

from benchmarks import Job, benchmark_arrays

Call = Callable[[], Any]


def distribution_stream(d: int, n: int, q: int) -> tuple[np.ndarray, np.ndarray]:
    """d columns, one a row, of which 500 follow the label distributions D; and D.

    Each side builds this for itself, as handing over 800 MB would take longer than the timing.
    """
    rng = np.random.default_rng(0)
    cause = rng.standard_normal(n)
    D = special.softmax(np.outer(cause, np.linspace(-1, 1, q)) + rng.normal(0, 0.3, (n, q)), axis=1)
    columns = rng.random((d, n))
    columns[rng.choice(d, 500, replace=False)] += np.outer(rng.uniform(0.15, 0.6, 500), cause)
    return columns, D


def class_stream(d: int, n: int) -> dict[str, np.ndarray]:
    """Noise, among which ten columns decide a binary class together."""
    rng = np.random.default_rng(0)
    X = rng.random((d, n)).T
    total = X[:, rng.choice(d, 10, replace=False)].sum(axis=1) + rng.normal(0, 0.3, n)
    return {"X": X, "Y": (total > 5).astype(int)}


def _binned(column: np.ndarray, n_bins: int) -> np.ndarray:
    low = column.min()
    scaled = (column - low) / ((column.max() - low) or 1) * n_bins
    return np.minimum(scaled.astype(np.intp), n_bins - 1)


def numpy_fssrs(columns: Iterable[np.ndarray], D: np.ndarray) -> list[int]:
    """One product a column; then one histogram call tests a weak feature against all kept ones."""
    n, q = D.shape
    labels = D - D.mean(axis=0)
    labels = np.ascontiguousarray((labels / np.linalg.norm(labels, axis=0)).T)
    held, largest = [], 0.0
    for index, column in enumerate(columns):
        centred = column - column.sum() / n
        relevance = abs(labels @ centred).sum() / (q * (centred @ centred) ** 0.5)
        if relevance > largest:
            largest = relevance
            held = [each for each in held if each[1] > 0.3 * largest]
        if relevance > 0.3 * largest:
            held.append((index, relevance, _binned(column, 10)))

    kept: list[int] = []
    cells = np.empty((len(held), n), dtype=np.intp)
    for index, relevance, codes in held:
        k = len(kept)
        if relevance < 0.8 * largest and k:
            tables = np.bincount((cells[:k] + codes).ravel(), minlength=100 * k).reshape(k, 10, 10)
            sizes = tables.sum(axis=2)
            if (sizes * (tables.max(axis=2) == sizes)).sum(axis=1).max() > 0.5 * n:
                continue
        cells[k] = 100 * k + 10 * codes
        kept.append(index)
    return kept


def numpy_fisher_z(X: np.ndarray, y: np.ndarray) -> tuple[Callable, Callable]:
    """A test for dependence on y, and one that inverts a batch of correlation matrices."""
    n, z = len(y), -special.ndtri(0.025)
    y = (y - y.mean()) / y.std() / n**0.5
    limits = np.tanh(z / np.sqrt(n - 3 - np.arange(4)))

    def related(column: np.ndarray) -> np.ndarray | None:
        centred = column - column.sum() / n
        length = (centred @ centred) ** 0.5
        return centred / length if abs(centred @ y) > limits[0] * length else None

    def tester(members: list[np.ndarray]) -> Callable:
        stacked = np.array([*members, y])
        C = stacked @ stacked.T

        def any_separates(f: int, subsets: np.ndarray) -> bool:
            each = np.column_stack([np.tile([f, -1], (len(subsets), 1)), subsets])
            P = np.linalg.inv(C[each[:, :, None], each[:, None, :]])
            return (
                P[:, 0, 1] ** 2 <= limits[subsets.shape[1]] ** 2 * P[:, 0, 0] * P[:, 1, 1]
            ).any()

        return any_separates

    return related, tester


def numpy_g2(X: np.ndarray, y: np.ndarray) -> tuple[Callable, Callable]:
    """A test for dependence on y, and one that counts a table for each subset until one passes."""
    y = np.unique(y, return_inverse=True)[1]
    n, c = len(y), y.max() + 1
    c_log_c = special.xlogy(np.arange(n + 1), np.arange(n + 1))

    def independent(cells: np.ndarray, levels: int, given: list[tuple[np.ndarray, int]]) -> bool:
        freedom, size = (levels - 1) * (c - 1), 3 * c
        for _, count in given:
            freedom *= count
        if not 0 < 5 * freedom <= n:
            return True
        for codes, _ in given:
            cells, size = cells + size * codes, 3 * size
        table = np.bincount(cells, minlength=size).reshape(-1, 3, c)
        of_f, of_y = table.sum(axis=2), table.sum(axis=1)
        half = c_log_c[table].sum() + c_log_c[of_f.sum(axis=1)].sum()
        half -= c_log_c[of_f].sum() + c_log_c[of_y].sum()
        return special.chdtrc(freedom, max(2 * half, 0)) >= 0.05

    def related(column: np.ndarray) -> tuple[np.ndarray, int] | None:
        codes = _binned(column, 3)
        levels = np.count_nonzero(np.bincount(codes))
        return None if independent(codes * c + y, levels, []) else (codes, levels)

    def tester(members: list[tuple[np.ndarray, int]]) -> Callable:
        def any_separates(f: int, subsets: np.ndarray) -> bool:
            cells, levels = members[f][0] * c + y, members[f][1]
            return any(independent(cells, levels, [members[z] for z in Z]) for Z in subsets)

        return any_separates

    return related, tester


def numpy_osfs(X: np.ndarray, y: np.ndarray, test: str, fast: bool) -> list[int]:
    """The published loop. As ours does, it retests a member only on subsets with the arrival."""
    related, tester = (numpy_g2 if test == "g2" else numpy_fisher_z)(X, y)

    def separated(any_separates: Callable, f: int, others: list[int], *added: int) -> bool:
        for size in range(1 - len(added), 4 - len(added)):
            subsets = [(*each, *added) for each in combinations(others, size)]
            if subsets and any_separates(f, np.array(subsets)):
                return True
        return False

    members: list[tuple[int, Any]] = []
    for index, column in enumerate(X.T):
        if (arrival := related(column)) is None:
            continue
        pool, f = [*members, (index, arrival)], len(members)
        any_separates, alive = tester([each for _, each in pool]), list(range(f))
        if fast and separated(any_separates, f, alive):
            continue
        for member in range(f):
            others = [each for each in alive if each != member]
            if separated(any_separates, member, others, f):
                alive = others
        if fast or not separated(any_separates, f, alive):
            alive.append(f)
        members = [pool[each] for each in alive]
    return [index for index, _ in members]


def our_stream(d: int, n: int, q: int, width: int) -> Call:
    from jaxfs import FSSRS

    columns, D = distribution_stream(d, n, q)

    def run() -> np.ndarray:
        stream = FSSRS().stream(D)
        for block in columns if width == 1 else np.split(columns.T, d // width, axis=1):
            stream.push(block)
        return stream.selected

    return run


def our_fit(X: np.ndarray, Y: np.ndarray, method: str = "FSSRS", **parameters: Any) -> Call:
    import jaxfs

    selector = getattr(jaxfs if method == "FSSRS" else jaxfs.baselines, method)(**parameters)
    return lambda: selector.fit(X, Y).get_support(indices=True)


def stream_job(d: int, n: int, q: int, width: int, target: float | None) -> Job:
    return Job(
        name=f"FSSRS stream, {'one column' if width == 1 else f'{width:,} columns'} a push",
        data=f"{n:,} × {d:,}, {q} labels",
        interface="selector",
        ours=partial(our_stream, d, n, q, width),
        peers={"NumPy loop": lambda: partial(numpy_fssrs, *distribution_stream(d, n, q))},
        target=target,
    )


def fssrs_job(name: str) -> Job:
    return Job(
        name="FSSRS fit",
        data=name,
        interface="selector",
        inputs=partial(benchmark_arrays, name),
        ours=our_fit,
        peers={"NumPy loop": lambda X, Y: lambda: numpy_fssrs(X.T, Y)},
        quick=name == "sbu_3dfe",
    )


def osfs_job(method: str, test: str, data: str, inputs: Callable | None = None) -> Job:
    return Job(
        name=f"{method} fit, {'G²' if test == 'g2' else 'Fisher z'}",
        data=data,
        interface="selector",
        inputs=inputs or partial(benchmark_arrays, data),
        ours=partial(our_fit, method=method, test=test),
        peers={"NumPy loop": lambda X, Y: partial(numpy_osfs, X, Y, test, method == "FastOSFS")},
        target=2,
    )


JOBS = [
    stream_job(100_000, 1_000, 6, width=1_000, target=5),
    stream_job(200_000, 300, 4, width=1_000, target=5),
    stream_job(100_000, 600, 18, width=1_000, target=5),
    stream_job(40_000, 2_500, 4, width=1_000, target=5),
    stream_job(20_000, 5_000, 18, width=1_000, target=5),
    stream_job(50_000, 1_000, 6, width=1, target=None),
    *map(fssrs_job, ["yeast_dtt", "sjaffe", "sbu_3dfe"]),
    *(
        osfs_job(method, test, *data)
        for method in ("OSFS", "FastOSFS")
        for test in ("fisher_z", "g2")
        for data in [("colon",), ("1,000 × 5,000", partial(class_stream, 5_000, 1_000))]
    ),
]
