"""Getting a benchmark's files: from disk if they are there, else once from their pinned source."""

import os
import tempfile
from pathlib import Path

from jaxfs.data.registry import Benchmark, Source, data_folder


def fetch(benchmark: Benchmark) -> list[Path]:
    """The paths of a benchmark's files. With JAXFS_DATA set, nothing is ever downloaded."""
    missing = [source for source in benchmark.sources if not source.path.is_file()]
    if missing and os.environ.get("JAXFS_DATA"):
        raise ValueError(
            f"{benchmark.name} is not in {data_folder()}, which JAXFS_DATA names. "
            f"Unset JAXFS_DATA to have it downloaded, or {_by_hand(missing)}."
        )
    if missing:
        try:
            _download(missing)
        except (OSError, ValueError) as error:  # Pooch raises ValueError for a wrong hash
            is_wrong = not isinstance(error, OSError)
            cause = (
                "what arrived does not have the pinned hash" if is_wrong else type(error).__name__
            )
            raise ValueError(
                f"Could not download {benchmark.name} ({cause}). Try again, set JAXFS_DATA to a "
                f"folder that holds it, or {_by_hand(missing)}."
            ) from error
    return [source.path for source in benchmark.sources]


def _download(sources: list[Source]) -> None:
    """All of the files or none: they enter the cache only when each has passed its check."""
    import pooch

    data_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=data_folder()) as staging:
        arrived = [
            pooch.retrieve(source.url, f"sha256:{source.sha256}", source.path.name, staging)
            for source in sources
        ]
        for source, file in zip(sources, arrived, strict=True):
            source.path.parent.mkdir(exist_ok=True)
            Path(file).replace(source.path)


def _by_hand(sources: list[Source]) -> str:
    return "save " + " and ".join(f"{source.url} as {source.path}" for source in sources)
