"""Reading a file as UTF-8 text."""

import gzip
from pathlib import Path


def read_text(path: Path) -> str:
    """The text of a plain or gzipped file, with `\\n` for every line end and no byte-order mark."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text = file.read()
    except UnicodeDecodeError as error:
        raise ValueError(
            f"The file is not UTF-8 text: it holds the byte 0x{error.object[error.start]:02X}. "
            'Save it as UTF-8 (in Excel, "CSV UTF-8").'
        ) from error
    if "\0" in text:
        raise ValueError("The file is not UTF-8 text: it holds zero bytes. Save it as UTF-8.")
    return text
