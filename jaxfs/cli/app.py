"""The list of commands, and running one. A new command is added here."""

import os
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from jaxfs.cli.commands.compare import compare
from jaxfs.cli.commands.datasets import datasets
from jaxfs.cli.commands.demo import demo
from jaxfs.cli.commands.evaluate import evaluate
from jaxfs.cli.commands.reproduce import reproduce
from jaxfs.cli.commands.select import select
from jaxfs.cli.commands.sweep import sweep
from jaxfs.cli.commands.verify import verify
from jaxfs.cli.errors import describe
from jaxfs.cli.interrupt import INTERRUPTED, pressed
from jaxfs.cli.terminal import note
from jaxfs.cli.wiring import as_command

MISTAKE = 2  # the exit status; 1 is a check that failed

app = typer.Typer(add_completion=False, context_settings={"help_option_names": ["-h", "--help"]})
for _command in (demo, select, sweep, evaluate, compare, verify, reproduce, datasets):
    app.command()(as_command(_command))


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"jaxfs {version('jaxfs')}")
        raise typer.Exit


@app.callback()
def _jaxfs(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Feature selection in JAX. Start with `jaxfs demo`."""


def run(arguments: Sequence[str]) -> int:
    """Run a command in this process, and return its exit status."""
    command = typer.main.get_command(app)
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
        try:
            status = command.main(list(arguments) or ["--help"], "jaxfs", standalone_mode=False)
        except KeyboardInterrupt:
            status = INTERRUPTED
        except Exception as error:
            if os.environ.get("JAXFS_TRACEBACK"):
                raise
            status = INTERRUPTED if pressed.is_set() else MISTAKE
            if status == MISTAKE:
                note(f"Error: {describe(error)}", colour="red")
    if status == INTERRUPTED:
        note("Interrupted.")
    return status or 0


def _show_warning(message: Warning | str, *place: Any, **details: Any) -> None:
    note(f"Warning: {message}", colour="yellow")
