import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import jaxfs
from jaxfs.cli import run


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 1), self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def error(self):
        """The one line that a mistake gets."""
        assert (self.status, self.out) == (2, "")
        assert "Traceback" not in self.err
        assert self.err.splitlines()[-1].startswith("Error: ")
        return self.err.splitlines()[-1]


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty folder. Further words may hold spaces."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def call(line, *words):
        status = run([*line.split(), *words])
        return Outcome(status, *capsys.readouterr())

    return call


def _hear_ctrl_c():
    """A test run that was started in the background ignores SIGINT, and so would its children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture
def process(tmp_path):
    """Starts the command in a process of its own, whose cache is under `tmp_path / "home"`."""
    home = str(tmp_path / "home")
    environment = {k: v for k, v in os.environ.items() if not k.startswith("JAX_COMPILATION")}
    root = str(Path(jaxfs.__file__).parents[1])
    environment |= {"HOME": home, "XDG_CACHE_HOME": home, "PYTHONPATH": root}

    def start(line, **more):
        return subprocess.Popen(
            [sys.executable, "-m", "jaxfs", *line.split()],
            cwd=tmp_path,
            env=environment | more,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=_hear_ctrl_c if os.name == "posix" else None,
        )

    return start


@pytest.fixture
def table(tmp_path):
    """Writes t.csv: an identifier, f0 to f9, and the labels a and b, which follow f2 and f6."""
    X = np.random.default_rng(0).normal(size=(120, 10)).round(4)
    frame = pd.DataFrame(X, columns=[f"f{j}" for j in range(10)])
    frame.insert(0, "id", [f"row{i}" for i in range(120)])
    frame["a"], frame["b"] = (X[:, 2] > 0).astype(int), (X[:, 6] > 0).astype(int)
    frame.to_csv(tmp_path / "t.csv", index=False)
    return frame
