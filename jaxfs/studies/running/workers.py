"""Running cells in this process, in local worker processes, or on a Dask cluster.

Each way yields (key, outcome) as cells finish. An outcome is a result, or an error's message.
"""

import functools
import itertools
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from pickle import PicklingError
from types import ModuleType
from typing import Any

import cloudpickle
import jax
import joblib
import psutil
import xarray as xr

from jaxfs.kernels.devices import on_cpu
from jaxfs.studies.running.fingerprints import is_library
from jaxfs.studies.storage import library_versions

type Cell = Callable[[], xr.Dataset]
type Outcomes = Iterator[tuple[str, xr.Dataset | str]]

_PATIENCE = 30.0  # seconds of work that repay a worker's imports and compilations
_WORKER_BYTES = 2e9
_SMALL_BYTES = 100_000
_CACHE_SETTINGS = (
    "jax_compilation_cache_dir",
    "jax_compilation_cache_max_size",
    "jax_persistent_cache_min_compile_time_secs",
)


def run_here(cells: Mapping[str, Cell]) -> Outcomes:
    """One after another."""
    return ((key, _attempt(cell)) for key, cell in cells.items())


def run_as_needed(cells: Mapping[str, Cell]) -> Outcomes:
    """Start here, and hand the rest to workers once the study has proved long.

    A GPU is left to one process.
    """
    waiting, start = dict(cells), time.monotonic()
    for done, (key, outcome) in enumerate(run_here(cells), 1):
        yield key, outcome
        del waiting[key]
        spent = time.monotonic() - start
        if spent > _PATIENCE / 3 and spent / done * len(waiting) > _PATIENCE:
            room = int(psutil.virtual_memory().available // _WORKER_BYTES)
            n_jobs = min(joblib.cpu_count(), room, len(waiting))
            if n_jobs > 1 and on_cpu():
                yield from run_in_processes(waiting, n_jobs)
                return


def run_in_processes(cells: Mapping[str, Cell], n_jobs: int) -> Outcomes:
    """In joblib's workers, which share the cores out.

    One worker's death takes down all the cells in flight, so each of them is then tried alone.
    """
    waiting, unsent = dict(cells), dict[str, Cell]()
    while waiting:
        in_flight: dict[str, Cell] = {}
        try:
            for key, outcome in _pool(n_jobs)(_dispatch(waiting, in_flight, unsent)):
                del in_flight[key]
                yield key, outcome
        except BrokenExecutor:
            if len(cells) == 1:
                yield from ((key, "Its worker died, perhaps for lack of memory.") for key in cells)
                return
            for key, cell in in_flight.copy().items():
                yield from run_in_processes({key: cell}, n_jobs)
    yield from run_here(unsent)


def run_on_cluster(cells: Mapping[str, Cell], address: str) -> Outcomes:
    """On the workers of a Dask scheduler, which may come and go.

    This uses Dask's own client. Joblib's Dask backend waits for ever on a cell that kills its
    workers, and runs every cell in the caller if the cluster has one thread when it starts.
    """
    try:
        import distributed
    except ImportError as error:
        raise ValueError("A scheduler needs Dask: pip install 'jaxfs[dask]'.") from error
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    unsent: dict[str, Cell] = {}
    with client:
        tasks = _dispatch(dict(cells), {}, unsent)
        keys, finished = {}, distributed.as_completed(loop=client.loop)
        while True:  # cells carry their data, so few are queued at a time
            room = max(2 * sum(client.nthreads().values()), 1) - finished.count()
            for function, (key, parcel), _ in itertools.islice(tasks, max(room, 0)):
                future = client.submit(function, key, parcel, pure=False)
                keys[future.key] = key
                finished.add(future)
            if finished.is_empty():
                break
            future = next(finished)
            yield _attempt_to_fetch(keys.pop(future.key), future)
    yield from run_here(unsent)


def _attempt(cell: Callable[[], Any]) -> xr.Dataset | str:
    try:
        with jax.enable_x64(True):
            result = cell()
        if not isinstance(result, xr.Dataset):
            raise ValueError(f"A cell must return an xarray.Dataset, not {type(result).__name__}.")
        return result.as_numpy()
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def _attempt_to_fetch(key: str, future: Any) -> tuple[str, xr.Dataset | str]:
    if future.status == "error":
        return key, f"{type(future.exception()).__name__}: {future.exception()}"
    return future.result()


def _pool(n_jobs: int) -> joblib.Parallel:
    # Joblib takes a worker's compiled programs for a leak, and replaces it between two cells.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    threads = max(1, joblib.cpu_count() // n_jobs)
    cache = tuple((name, getattr(jax.config, name)) for name in _CACHE_SETTINGS)
    return joblib.Parallel(
        n_jobs,
        backend="loky",
        return_as="generator_unordered",
        batch_size=1,
        idle_worker_timeout=30,
        initializer=_start_worker,
        initargs=(threads, cache),
    )


def _start_worker(threads: int, cache: tuple[tuple[str, Any], ...]) -> None:
    """Joblib limits the threads of BLAS. Limit XLA's and ours, and share compiled programs."""
    os.environ["PJRT_NPROC"] = os.environ["LOKY_MAX_CPU_COUNT"] = str(threads)
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    for name, value in cache:
        jax.config.update(name, value)


def _dispatch(
    waiting: dict[str, Cell], in_flight: dict[str, Cell], unsent: dict[str, Cell]
) -> Iterator[Any]:
    """Move cells from `waiting` as they are asked for. Those that cannot be pickled stay here."""
    users = [
        module
        for name, module in sys.modules.copy().items()
        if not is_library(name) and type(module) is ModuleType and module.__name__ == name
    ]
    for key in list(waiting):
        cell = waiting.pop(key)
        try:
            parcel = _pack(cell, users)
        except PicklingError, TypeError:
            unsent[key] = cell
            continue
        in_flight[key] = cell
        yield joblib.delayed(_work)(key, parcel)


def _pack(cell: Cell, users: list[Any]) -> tuple[dict[str, str], list[bytes], dict[str, bytes]]:
    """A cell's function and arguments, pickled one by one.

    The user's own modules travel as code, since a worker may lack them or hold an old copy.
    """
    call = functools.partial(cell)
    registered = cloudpickle.list_registry_pickle_by_value()
    added = [module for module in users if module.__name__ not in registered]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        with jax.enable_x64(True):
            pieces = [cloudpickle.dumps(piece) for piece in (call.func, *call.args)]
            keywords = {name: cloudpickle.dumps(piece) for name, piece in call.keywords.items()}
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
    return library_versions(), pieces, keywords


def _work(key: str, parcel: Any) -> tuple[str, xr.Dataset | str]:
    versions, pieces, keywords = parcel

    def cell() -> xr.Dataset:
        for name, here in library_versions().items():
            if here != versions[name]:
                raise ValueError(f"A worker has {name} {here}. Install {versions[name]} there.")
        function, *arguments = map(_unpack, pieces)
        return function(*arguments, **{name: _unpack(piece) for name, piece in keywords.items()})

    return key, _attempt(cell)


# The same bytes give the same function object, which JAX has then compiled already.
_recall = functools.lru_cache(256)(cloudpickle.loads)


def _unpack(piece: bytes) -> Any:
    return _recall(piece) if len(piece) < _SMALL_BYTES else cloudpickle.loads(piece)
