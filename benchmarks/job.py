"""What a benchmark job is, and the pieces that many jobs share."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

type Inputs = dict[str, Any]
#: Takes the inputs as keywords, does the imports, and returns the call to time.
type SetUp = Callable[..., Callable[[], Any]]
#: Takes our answer, a peer's answer and the inputs, and says whether they are equally accurate.
type Check = Callable[[Any, Any, Inputs], bool]


def equal(ours: Any, theirs: Any, inputs: Inputs) -> bool:
    """The check that two answers are the same."""
    return np.array_equal(ours, theirs)


def close(rtol: float, atol: float = 0) -> Check:
    """The check that two answers agree within a tolerance."""
    return lambda ours, theirs, inputs: np.allclose(ours, theirs, rtol=rtol, atol=atol)


@dataclass(frozen=True, kw_only=True)
class Job:
    """One piece of work on one data set, as we do it and as each peer does.

    Attributes:
        name: The work. With `data`, it identifies the job.
        data: The data set's name, or the shape of a generated one.
        interface: How a user reaches our side.
        inputs: Builds the arrays that every side is handed. It is not timed, and may use jaxfs.
        ours: Our side.
        peers: The other sides, by name. The fastest counts.
        agree: The check of equal accuracy, or None where the answers cannot be compared.
        target: The least ratio of the peer's warm time to ours that we aim for.
        quick: Whether `--quick` runs this job.
        peer_threads: The thread counts that each peer tries. The best counts.
        peers_use_jax: Allows a peer to import JAX, for a job whose peer is jaxfs itself.
    """

    name: str
    data: str
    interface: Literal["function", "selector", "command"]
    inputs: Callable[[], Inputs] = dict
    ours: SetUp
    peers: Mapping[str, SetUp] = field(default_factory=dict)
    agree: Check | None = equal
    target: float | None = None
    quick: bool = False
    peer_threads: tuple[int, ...] = (1, 2)
    peers_use_jax: bool = False

    @property
    def title(self) -> str:
        """What patterns on the command line are matched against."""
        return f"{self.name} @ {self.data}"


def benchmark_arrays(name: str, *, train: bool = False) -> Inputs:
    """X and Y of a named benchmark: all its rows, or the training rows of its standard split."""
    import jaxfs

    data = jaxfs.load(name).train if train else jaxfs.load(name)
    return {"X": data.X, "Y": data.Y}


def command(*argv: str) -> Callable[[], str]:
    """A call that runs a whole process, from this Python environment, and returns its output."""
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])

    def run() -> str:
        done = subprocess.run(argv, capture_output=True, text=True, env=os.environ | {"PATH": path})
        if done.returncode:
            raise RuntimeError(f"{' '.join(argv)} exited with {done.returncode}: {done.stderr}")
        return done.stdout

    return run
