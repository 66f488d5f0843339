"""A study: independent cells, each saved as it finishes, so that a second run resumes."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import joblib
import xarray as xr

from jaxfs.data.writing import PathLike
from jaxfs.inputs.parameters import check_count
from jaxfs.studies.progress import track
from jaxfs.studies.running import workers
from jaxfs.studies.running.fingerprints import Fingerprints
from jaxfs.studies.storage import load_result, save_result


@dataclass(frozen=True)
class Study[Name: Hashable]:
    """What came of each cell, in the order in which the cells were given.

    Attributes:
        results: The cells that finished.
        failures: The error of each that did not.
        n_reused: How many were read from the directory.
    """

    results: dict[Name, xr.Dataset]
    failures: dict[Name, str]
    n_reused: int


def run_study[Name: Hashable](
    cells: Mapping[Name, workers.Cell],
    *,
    directory: PathLike | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Study[Name]:
    """Run the cells that the directory does not hold yet. One that fails does not stop the rest.

    A cell is known by the fingerprint of its code and arguments, and not by its name, so equal
    cells run once. Pass it data and not a path, whose contents the fingerprint would miss.

    Args:
        cells: By any name, a function of no arguments, such as a `functools.partial`, that
            returns an `xarray.Dataset`. It runs with float64 on, and leaves its arguments alone.
        directory: Where finished cells are kept. Only this process reads and writes it.
        n_jobs: How many local processes; −1 is one a core. By default a study starts in this
            process, and moves to workers if it proves long.
        scheduler: The address of a Dask scheduler, whose workers then run the cells.
        progress: Whether long work shows a bar.
    """
    if n_jobs is not None and scheduler is not None:
        raise ValueError("Give n_jobs for local processes or scheduler for a cluster, not both.")
    if n_jobs is not None:
        n_jobs = joblib.cpu_count() if n_jobs == -1 else check_count("n_jobs", n_jobs)
    folder = None if directory is None else _make_folder(directory)
    fingerprint = Fingerprints()
    keys = {name: fingerprint(cell) for name, cell in cells.items()}

    results: dict[str, xr.Dataset] = {}
    if folder is not None:
        for key in set(keys.values()):
            with suppress(ValueError):  # missing or damaged, so it runs again
                results[key] = _read_cell(folder / f"{key}.json")
    n_reused = sum(key in results for key in keys.values())

    failures: dict[str, str] = {}
    waiting = {key: cells[name] for name, key in keys.items() if key not in results}
    for key, outcome in track(_run(waiting, n_jobs, scheduler), len(waiting), "Cells", progress):
        if isinstance(outcome, str):
            failures[key] = outcome
            continue
        results[key] = outcome
        if folder is not None:
            save_result(outcome, folder / f"{key}.json")
            results[key] = _read_cell(folder / f"{key}.json")  # as a later run would see it
    return Study(
        {name: results[key] for name, key in keys.items() if key in results},
        {name: failures[key] for name, key in keys.items() if key in failures},
        n_reused,
    )


def _run(
    cells: Mapping[str, workers.Cell], n_jobs: int | None, scheduler: str | None
) -> workers.Outcomes:
    if scheduler is not None and cells:
        return workers.run_on_cluster(cells, scheduler)
    if n_jobs is None:
        return workers.run_as_needed(cells)
    return workers.run_here(cells) if n_jobs == 1 else workers.run_in_processes(cells, n_jobs)


def _read_cell(path: Path) -> xr.Dataset:
    result = load_result(path)
    result.attrs.pop("versions", None)
    return result


def _make_folder(directory: PathLike) -> Path:
    folder = Path(directory).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ValueError(f"Cannot use {folder} as a folder: {error.strerror}.") from error
    return folder
