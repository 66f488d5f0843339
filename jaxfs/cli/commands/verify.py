"""`jaxfs verify`."""

from typing import Annotated

from typer import Option

import jaxfs
from jaxfs.cli.choosing import Choice
from jaxfs.cli.options import Data, Grid, Output
from jaxfs.cli.outputs import check_outputs, write_rows
from jaxfs.cli.reading import Reading, training_rows
from jaxfs.cli.terminal import Report
from jaxfs.cli.values import read_grid

Starts = Annotated[int, Option(metavar="N", help="How many starts to try at each setting.")]


def verify(
    source: Data,
    choice: Choice,
    reading: Reading,
    grid: Grid = None,
    starts: Starts = 1,
    output: Output = None,
) -> Report:
    """Check a solver's convergence claims on real data. Exits with 1 unless they hold."""
    data = reading.load(source)
    check_outputs(data.files, tables=[output])
    method, selector = choice.one(data)
    train, facts = training_rows(data)
    report = jaxfs.verify(selector, train.features(), train.Y, starts=starts, **read_grid(grid))
    write_rows([{"check": n, "passed": c.passed} for n, c in report.checks.items()], output)
    return Report({"method": method, **facts, **report.to_dict()}, [report], report.passed)
