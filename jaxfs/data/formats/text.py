"""Reading a file as UTF-8 text."""

from itertools import islice
from pathlib import Path

from isal import igzip  # four times as fast as the standard library's


def is_gzipped(path: Path) -> bool:
    """Whether the extension says so."""
    return path.suffix.lower() == ".gz"


def read_text(path: Path, characters: int = -1, lines: int = 0) -> str:
    """The text of a plain or gzipped file, with `\\n` for every line end and no byte-order mark.

    For only its beginning, give a number of characters and a number of lines to follow them.
    """
    opener = igzip.open if is_gzipped(path) else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(characters) + "".join(islice(file, lines))
    except UnicodeDecodeError as error:
        raise ValueError(
            f"The file is not UTF-8 text: it holds the byte 0x{error.object[error.start]:02X}. "
            'Save it as UTF-8 (in Excel, "CSV UTF-8").'
        ) from error
    if "\0" in text:
        raise ValueError("The file is not UTF-8 text: it holds zero bytes. Save it as UTF-8.")
    return text
