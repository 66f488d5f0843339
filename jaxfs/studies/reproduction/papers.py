"""The papers by name, and running one. A new paper is added here."""

from pathlib import Path
from typing import Any

import xarray as xr

from jaxfs.inputs.parameters import check_choice
from jaxfs.studies.reproduction import eigenfs, fssrs, rmlfs, umlfs
from jaxfs.studies.reproduction.design import EFFORTS, Effort
from jaxfs.studies.reproduction.running import run_design
from jaxfs.studies.storage import load_result

PAPERS = {module.PAPER.name: module.PAPER for module in (rmlfs, umlfs, fssrs, eigenfs)}


def reproduce(paper: str, effort: Effort = "default", **running: Any) -> xr.Dataset:
    """Run a paper's experiment under both protocols. See `run_design` for the rest."""
    check_choice("paper", paper, PAPERS)
    check_choice("effort", effort, EFFORTS)
    result = run_design(PAPERS[paper].design(effort), **running)
    return result.assign_attrs(paper=paper, effort=effort)


def load_reproduction(paper: str, path: Path) -> xr.Dataset:
    """A saved result of `reproduce` for that paper."""
    result = load_result(path)
    if result.attrs.get("paper") != paper:
        raise ValueError(f"{path} is not a result of `jaxfs reproduce {paper}`.")
    return result
