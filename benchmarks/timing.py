"""Timing the sides of a job, each in a process of its own."""

import multiprocessing
import os
import resource
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from benchmarks.discovery import Address
from benchmarks.job import Inputs

TURNS = 5
LONG = 30  # seconds; our side is not repeated after this, so its warm time includes compiling
_PAUSE = 0.05  # seconds between turns, in which the last side's threads stop spinning

_call: Callable[[], Any]  # in a side's process, what it times


class Timing(NamedTuple):
    """One side's answer, its times in seconds, and the peak memory of its whole process."""

    answer: Any
    cold: float
    warm: float
    peak_mb: float
    threads: int | None


def time_sides(
    address: Address, peers: Sequence[str], inputs: Inputs, budget: float
) -> list[Timing]:
    """Our timing and then each peer's, from about `budget` seconds of warm calls for each.

    The sides take turns, so that a slow spell of the machine falls on all of them alike.
    """
    # A fork server's child inherits neither this process's modules nor its peak memory.
    context = multiprocessing.get_context("forkserver")
    with ExitStack() as stack:
        sides = [
            _Side(stack.enter_context(ProcessPoolExecutor(1, context)), address, peer, inputs)
            for peer in (None, *peers)
        ]
        for turn in range(1, TURNS + 1):
            for side in sides:
                side.repeat(budget * turn / TURNS)
        return [side.timing() for side in sides]


class _Side:
    """A process that has made its first call, for the named peer or, given None, for us."""

    def __init__(
        self, process: Executor, address: Address, peer: str | None, inputs: Inputs
    ) -> None:
        self.process = process
        self.counts = [None] if peer is None else address.job.peer_threads
        self.cold, self.answer, is_enough = process.submit(_begin, address, peer, inputs).result()
        self.times: dict[int | None, list[float]] = defaultdict(list)
        if is_enough:
            self.times[self.counts[-1]].append(self.cold)

    def repeat(self, until: float) -> None:
        """Call again until the warm calls add up to so many seconds, over all thread counts."""
        for threads in self.counts:
            times = self.times[threads]
            if (left := until / len(self.counts) - sum(times)) > 0 or not times:
                time.sleep(min(_PAUSE, until))
                times += self.process.submit(_repeat, threads, left).result()

    def timing(self) -> Timing:
        threads = min(self.times, key=lambda count: min(self.times[count]))
        peak_mb = self.process.submit(_peak_mb).result()
        return Timing(self.answer, self.cold, min(self.times[threads]), peak_mb, threads)


def _begin(address: Address, peer: str | None, inputs: Inputs) -> tuple[float, Any, bool]:
    """The first call's time and answer, and whether that time may stand as a warm one too."""
    global _call
    job = address.job
    _call = (job.ours if peer is None else job.peers[peer])(**inputs)
    if peer is None:
        cold, answer = _once()
        return cold, answer, cold > LONG
    _use_threads(job.peer_threads[-1])
    cold, answer = _once()
    if "jax" in sys.modules and not job.peers_use_jax:
        raise RuntimeError(f"The peer {peer!r} imported JAX, whose threads would slow it down.")
    return cold, answer, cold > 2 and not {"numba", "jax"} & sys.modules.keys()


def _repeat(threads: int | None, seconds: float) -> list[float]:
    if threads is not None:
        _use_threads(threads)
    times, end = [], time.perf_counter() + seconds
    while not times or time.perf_counter() < end:
        times.append(_once()[0])
    return times


def _use_threads(count: int) -> None:
    threadpool_limits(count)
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(count)  # for commands
    if numba := sys.modules.get("numba"):
        numba.set_num_threads(min(count, numba.config.NUMBA_NUM_THREADS))


def _once() -> tuple[float, Any]:
    start = time.perf_counter()
    answer = _call()
    if jax := sys.modules.get("jax"):
        answer = jax.device_get(answer)  # JAX returns before it has finished
    return time.perf_counter() - start, answer


def _peak_mb() -> float:
    owners = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    unit = 1 if sys.platform == "darwin" else 1024
    return max(resource.getrusage(owner).ru_maxrss for owner in owners) * unit / 1e6
