"""Whole commands, from the start of the process to its exit.

The peer only imports JAX and scikit-learn, which any such command must do.
"""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import Job, command


def ours(line: str, *, keep_cache: bool = True) -> Callable[[], str]:
    """The command, in an empty folder. Its first run has an empty compilation cache."""
    folder = tempfile.TemporaryDirectory()
    run = command("jaxfs", *line.split())

    def call() -> str:
        os.chdir(folder.name)
        cache = Path(folder.name, "compiled") if keep_cache else tempfile.mkdtemp(dir=folder.name)
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(cache)
        return run()

    return call


IMPORTS = {
    "imports alone": partial(command, "python", "-c", "import jax, sklearn.feature_selection")
}

JOBS = [
    Job(
        name=name,
        data=data,
        interface="command",
        ours=partial(ours, line, keep_cache=name != "jaxfs demo"),
        peers=IMPORTS if name == "jaxfs select" else {},
        peer_threads=(2,),
        agree=None,
        target=0.5 if (name, data) == ("jaxfs select", "arts") else None,
        quick=name == "jaxfs --help",
    )
    for name, data, line in [
        ("jaxfs --help", "none", "--help"),
        ("jaxfs datasets", "none", "datasets"),
        ("jaxfs demo", "digits", "demo"),
        ("jaxfs select", "arts", "select arts"),
        ("jaxfs select", "letter", "select letter"),
        ("jaxfs sweep --paper", "arts", "sweep arts --paper"),
        ("jaxfs evaluate", "arts", "evaluate arts"),
        ("jaxfs compare", "emotions, yeast", "compare emotions yeast"),
        ("jaxfs verify", "emotions", "verify emotions"),
    ]
]
