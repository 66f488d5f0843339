"""The named benchmarks: what they are, where they come from, and whether they are on disk."""

import csv
import os
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

import platformdirs

HOST = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Source:
    """One file of a benchmark, pinned to a commit and a hash."""

    file: str
    address: str
    sha256: str

    @property
    def url(self) -> str:
        return f"{HOST}/{quote(self.address)}"

    @property
    def path(self) -> Path:
        """Where the file is, or would be after a download. A large one may be kept gzipped."""
        path = data_folder() / self.file
        packed = path.with_name(f"{path.name}.gz")
        return packed if packed.is_file() else path


@dataclass(frozen=True)
class Benchmark:
    """A named data set.

    `kind` is "multi-label", "distribution" or "single-label", and `q` counts labels or classes.
    `labels` names the class column of a file that cannot say.
    """

    name: str
    kind: str
    n: int
    d: int
    q: int
    n_train: int | None
    labels: str | None
    credit: str
    sources: tuple[Source, ...]

    @property
    def split(self) -> tuple[int, int] | None:
        """The numbers of training and test rows, if there is a standard split."""
        return None if self.n_train is None else (self.n_train, self.n - self.n_train)

    @property
    def on_disk(self) -> bool:
        return all(source.path.is_file() for source in self.sources)


def data_folder() -> Path:
    """The folder that JAXFS_DATA names, else the user's cache of downloads."""
    named = os.environ.get("JAXFS_DATA")
    return Path(named).expanduser() if named else platformdirs.user_cache_path("jaxfs") / "data"


@cache
def catalogue() -> dict[str, Benchmark]:
    """Every benchmark by name."""
    sources: dict[str, list[Source]] = {}
    for row in _rows("sources.csv"):
        sources.setdefault(row.pop("name"), []).append(Source(**row))
    return {
        row["name"]: Benchmark(
            row["name"],
            row["kind"],
            int(row["n"]),
            int(row["d"]),
            int(row["q"]),
            int(row["n_train"]) if row["n_train"] else None,
            row["labels"] or None,
            row["credit"],
            tuple(sources[row["name"]]),
        )
        for row in _rows("catalogue.csv")
    }


def _rows(name: str) -> list[dict[str, str]]:
    text = (files("jaxfs.data") / name).read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))
