"""Measuring a job, and keeping and showing the results."""

import json
import os
import platform
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

import psutil

from benchmarks.discovery import Address
from benchmarks.timing import time_sides

FORMAT = 1
COLUMNS = ("Job", "Data", "Interface", "Cold", "Warm", "Peak MB")
PEER_COLUMNS = ("Fastest peer", "Its time", "Its peak MB", "Ratio", "Target", "Answers")


@dataclass(kw_only=True)
class Result:
    """One row of the table. Times are in seconds; the peer is the fastest one."""

    name: str
    data: str
    interface: str
    target: float | None
    machine: str
    cold: float
    warm: float
    peak_mb: int
    peer: str | None = None
    peer_threads: int | None = None
    peer_warm: float | None = None
    peer_peak_mb: int | None = None
    #: The peers whose answers failed the check; None if there was no check.
    differs_from: list[str] | None = None


def measure(address: Address, budget: float, *, with_peers: bool = True) -> Result:
    """Time every side of a job, and check each peer's answer against ours."""
    job = address.job
    inputs, names = job.inputs(), list(job.peers) if with_peers else []
    ours, *theirs = time_sides(address, names, inputs, budget)
    result = Result(
        name=job.name,
        data=job.data,
        interface=job.interface,
        target=job.target,
        machine=machine(),
        cold=_rounded(ours.cold),
        warm=_rounded(ours.warm),
        peak_mb=round(ours.peak_mb),
    )
    peers = dict(zip(names, theirs, strict=True))
    if peers:
        result.peer, fastest = min(peers.items(), key=lambda item: item[1].warm)
        result.peer_threads = fastest.threads
        result.peer_warm = _rounded(fastest.warm)
        result.peer_peak_mb = round(fastest.peak_mb)
    if peers and job.agree:
        result.differs_from = [
            name for name, peer in peers.items() if not job.agree(ours.answer, peer.answer, inputs)
        ]
    return result


def machine() -> str:
    """The hardware, and the versions that decide the timings."""
    import jax

    listing = Path("/proc/cpuinfo")
    model = listing.exists() and re.search(r"model name\s*: (.*)", listing.read_text())
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    accelerator = (
        "" if (device := jax.devices()[0]).platform == "cpu" else f"{device.device_kind}; "
    )
    libraries = ", ".join(f"{name} {version(name)}" for name in ("jax", "numpy", "scikit-learn"))
    return (
        f"{accelerator}{model[1] if model else platform.machine()}, {cores} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB; "
        f"Python {platform.python_version()}, {libraries}"
    )


def read(path: Path) -> list[Result]:
    """The saved results, if there are any."""
    if not path.exists():
        return []
    saved = json.loads(path.read_text())
    if saved["format"] != FORMAT:
        raise ValueError(f"{path} has format {saved['format']}, and this code reads {FORMAT}.")
    return [Result(**row | {"machine": saved["machines"][row["machine"]]}) for row in saved["jobs"]]


def save(result: Result, path: Path) -> None:
    """Add a result to the file, in place of an earlier one for the same job. One line a job."""
    latest = {(each.name, each.data): each for each in [*read(path), result]}
    results = sorted(latest.values(), key=lambda each: each.name.lower())
    machines = sorted({each.machine for each in results})
    rows = [asdict(each) | {"machine": machines.index(each.machine)} for each in results]
    lines = ",\n".join(json.dumps(row) for row in rows)
    path.write_text(
        f'{{"format": {FORMAT},\n"machines": {json.dumps(machines)},\n"jobs": [\n{lines}\n]}}\n'
    )


def table(results: list[Result]) -> str:
    """The results as a Markdown table, with the machines that gave them."""
    return "\n".join([header(), *map(row, results), "", *_machines(results)])


def table_beside(results: list[Result], usual: list[Result]) -> str:
    """Results from another machine, each beside its warm time on the usual one."""
    warm = {(each.name, each.data): each.warm for each in usual}
    lines = [header(("Job", "Data", "Cold", "Warm", "Warm on the CPU above"))]
    for each in results:
        times = each.cold, each.warm, warm[each.name, each.data]
        lines.append(_line([each.name, each.data, *map(_duration, times)]))
    return "\n".join([*lines, "", *_machines(results)])


def header(names: Sequence[str] = (*COLUMNS, *PEER_COLUMNS)) -> str:
    """The first two lines of a table."""
    return f"{_line(names)}\n" + "|---" * len(names) + "|"


def row(result: Result) -> str:
    """One line of the table."""
    ours = [_duration(result.cold), _duration(result.warm), str(result.peak_mb)]
    return _line([result.name, result.data, result.interface, *ours, *_peer_cells(result)])


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _machines(results: list[Result]) -> list[str]:
    return sorted({f"Measured on {result.machine}." for result in results})


def _peer_cells(result: Result) -> list[str]:
    if result.peer_warm is None:
        return [""] * len(PEER_COLUMNS)
    ratio = result.peer_warm / result.warm
    target = ""
    if result.target is not None:
        target = f"{result.target:g}×" + (" **missed**" if ratio < result.target else "")
    answers = "not compared" if result.differs_from is None else "agree"
    if result.differs_from:
        answers = f"**differ** ({', '.join(result.differs_from)})"
    return [
        f"{result.peer} ({result.peer_threads} thread{'s' * (result.peer_threads != 1)})",
        _duration(result.peer_warm),
        str(result.peer_peak_mb),
        f"{_rounded(ratio, 3):g}×",
        target,
        answers,
    ]


def _duration(seconds: float) -> str:
    return f"{_rounded(seconds, 3):g} s" if seconds >= 1 else f"{_rounded(seconds * 1e3, 3):g} ms"


def _rounded(value: float, digits: int = 4) -> float:
    return float(f"{value:.{digits}g}")
