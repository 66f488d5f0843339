"""Finding the files that a path stands for."""

import re
from pathlib import Path

from jaxfs.data.files import FORMATS, split_name
from jaxfs.data.registry import catalogue
from jaxfs.inputs.parameters import hint

_PART = re.compile(r"[-_.](train|test)$", re.IGNORECASE)


def locate(path: Path) -> tuple[str, list[Path]]:
    """The set's name, and its one file or its training and test files.

    A path to a training file opens that file alone: adding the test rows unasked would leak them.
    """
    name, suffix = split_name(path)
    if path.is_file() and suffix != ".xml":
        return name, [path]
    folder = path if path.is_dir() else path.parent
    beside = sorted(folder.iterdir()) if folder.is_dir() else []
    if suffix in FORMATS:
        suffixes = {".arff" if suffix == ".xml" else suffix}
    else:
        name, suffixes = path.name, FORMATS.keys() - {".xml"}
    files = {
        split_name(file)[0].lower(): file for file in beside if split_name(file)[1] in suffixes
    }
    for joint in "-_.":
        train, test = (files.get(f"{name}{joint}{part}".lower()) for part in ("train", "test"))
        if train and test:
            return name, [train, test]
    if suffix == ".xml" and name.lower() in files:
        return name, [files[name.lower()]]
    if path.exists():
        what = "a folder" if path.is_dir() else "a list of labels with no ARFF file beside it"
        raise ValueError(f"{path} is {what}. Give the path of the data file.")
    near = hint(path.name, [*catalogue(), *(file.name for file in beside)])
    raise ValueError(
        f"{str(path)!r} is neither a file nor a benchmark's name.{near} "
        "`jaxfs datasets` lists the benchmarks."
    )


def mulan_file(path: Path) -> Path | None:
    """`yeast.xml`, if it lies beside `yeast.arff` or `yeast-train.arff`."""
    stem = split_name(path)[0]
    candidates = (path.with_name(f"{name}.xml") for name in (stem, _PART.sub("", stem)))
    return next((file for file in candidates if file.is_file()), None)
