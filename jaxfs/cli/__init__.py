"""The `jaxfs` command.

Modules here import NumPy, JAX and the rest inside functions, so that `--help` waits for none.
"""

import gc
import io
import sys

from jaxfs.cli.app import run
from jaxfs.cli.cache import use_compilation_cache
from jaxfs.cli.interrupt import watch_for_ctrl_c

__all__ = ["main", "run"]


def main() -> None:
    """Set up the process, run its command, and exit."""
    watch_for_ctrl_c()
    use_compilation_cache()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has α or ±
    # The libraries make half a million lasting objects. Searching them for cycles, again and again
    # while they load and once more on the way out, would take a fifth of a short command's time.
    gc.set_threshold(100_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
