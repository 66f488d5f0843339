"""Finding the jobs."""

import importlib
import pkgutil
import traceback
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from benchmarks.job import Job


class Address(NamedTuple):
    """Where a job is defined. Another process finds it by this, so a job may hold lambdas."""

    module: str
    position: int

    @property
    def job(self) -> Job:
        """The job itself."""
        return importlib.import_module(self.module).JOBS[self.position]

    def matches(self, patterns: Sequence[str]) -> bool:
        """Whether a pattern occurs in "module: name @ data". With no patterns, all jobs match."""
        text = f"{self.module.rpartition('.')[2]}: {self.job.title}".lower()
        return any(fnmatchcase(text, f"*{pattern.lower()}*") for pattern in patterns or ["*"])


def discover(package: str) -> tuple[list[Address], list[str]]:
    """Every job in the package's modules, and the names of the modules that failed to import."""
    found, broken = [], []
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}."):
        try:
            jobs = getattr(importlib.import_module(module.name), "JOBS", [])
        except Exception:
            traceback.print_exc(limit=-1)
            broken.append(module.name)
        else:
            found += [Address(module.name, position) for position in range(len(jobs))]
    return found, broken
