"""Timing one side of a job in a process of its own."""

import multiprocessing
import os
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from benchmarks.discovery import Address
from benchmarks.job import Inputs

MAX_REPEATS = 20
LONG = 30  # seconds; our side is not repeated after this, so its warm time includes compiling


class Timing(NamedTuple):
    """One side's answer, its times in seconds, and the peak memory of its whole process."""

    answer: Any
    cold: float
    warm: float
    peak_mb: float
    threads: int | None = None


def time_side(address: Address, peer: str | None, inputs: Inputs, budget: float) -> Timing:
    """Time the named peer, or our side for None, repeating warm calls for `budget` seconds."""
    # A fork server's child inherits neither this process's modules nor its peak memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        if peer is None:
            return process.submit(_time_ours, address, inputs, budget).result()
        return process.submit(_time_peer, address, peer, inputs, budget).result()


def _time_ours(address: Address, inputs: Inputs, budget: float) -> Timing:
    call = address.job.ours(**inputs)
    cold, answer = _once(call)
    return Timing(answer, cold, cold if cold > LONG else _best(call, budget), _peak_mb())


def _time_peer(address: Address, peer: str, inputs: Inputs, budget: float) -> Timing:
    job = address.job
    call = job.peers[peer](**inputs)
    _use_threads(job.peer_threads[-1])
    cold, answer = _once(call)
    if "jax" in sys.modules and not job.peers_use_jax:
        raise RuntimeError(f"The peer {peer!r} imported JAX, whose threads would slow it down.")

    warm = {}
    if cold > 2 * budget and not {"numba", "jax"} & sys.modules.keys():
        warm[job.peer_threads[-1]] = cold  # slow, and nothing was compiled: not worth repeating
    for threads in set(job.peer_threads) - set(warm):
        _use_threads(threads)
        warm[threads] = _best(call, budget / len(job.peer_threads))
    seconds, threads = min((seconds, threads) for threads, seconds in warm.items())
    return Timing(answer, cold, seconds, _peak_mb(), threads)


def _use_threads(count: int) -> None:
    threadpool_limits(count)
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(count)  # for commands
    if numba := sys.modules.get("numba"):
        numba.set_num_threads(min(count, numba.config.NUMBA_NUM_THREADS))


def _once(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = call()
    if jax := sys.modules.get("jax"):
        answer = jax.device_get(answer)  # JAX returns before it has finished
    return time.perf_counter() - start, answer


def _best(call: Callable[[], Any], budget: float) -> float:
    times = [_once(call)[0]]
    while len(times) < MAX_REPEATS and sum(times) + times[-1] < budget:
        times.append(_once(call)[0])
    return min(times)


def _peak_mb() -> float:
    owners = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    unit = 1 if sys.platform == "darwin" else 1024
    return max(resource.getrusage(owner).ru_maxrss for owner in owners) * unit / 1e6
