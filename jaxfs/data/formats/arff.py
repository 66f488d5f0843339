"""ARFF files, dense or sparse, and the labels that Mulan and MEKA name for them."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import scipy.sparse as sp

from jaxfs.data.formats.text import read_text
from jaxfs.data.table import Table

_DATA = re.compile(r"^[ \t]*@data\b", re.IGNORECASE | re.MULTILINE)
_ATTRIBUTE = re.compile(r"@attribute\s+([^\s{]+)\s*(\{.*\}|(?<=\s)\w+)", re.IGNORECASE)
_QUOTE_OR_COMMENT = re.compile(r"""%.*|(['"])(?<![^\s,{].)((?:\\.|(?!\1)[^\\\n])*)\1""")
_MEKA = re.compile(r"(?:^|[\s:])-C\s+(-?\d+)(?!\S)")
_MOVED_COLUMNS = re.compile(r"attribute\.(Remove|Reorder)\b")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class _Quotes(dict[str, str]):
    """Swaps quoted strings for plain tokens, so that the rest can be split on commas and spaces."""

    def hide(self, text: str) -> str:
        """The text with tokens for its quoted strings, and without its comments."""
        tokens: dict[str, str] = {}

        def swap(match: re.Match[str]) -> str:
            if match[1] and match[2] not in tokens:
                token = tokens[match[2]] = f"\x01{len(self)}"
                self[token] = re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), match[2])
            return tokens[match[2]] if match[1] else ""

        return _QUOTE_OR_COMMENT.sub(swap, text) if any(c in text for c in "'\"%") else text

    def word(self, token: str) -> str:
        """What a token stands for."""
        return self.get(token.strip(), token.strip())


class _Codes(dict[str, float]):
    """Maps a nominal or string attribute's tokens to positions in its list of words."""

    def __init__(self, words: list[str] | None, quotes: _Quotes) -> None:
        self.is_open, self.quotes = words is None, quotes
        self.positions = {word: code for code, word in enumerate(dict.fromkeys(words or ()))}

    def __missing__(self, token: str) -> float:
        word = self.quotes.word(token)
        if token.strip() == "?":
            return self.setdefault(token, np.nan)
        if self.is_open:
            self.positions.setdefault(word, len(self.positions))
        if word not in self.positions:
            raise ValueError(word)
        return self.setdefault(token, float(self.positions[word]))


def read_arff(path: Path) -> Table:
    """The file's columns. Its labels are those of MEKA's `-C`, else a nominal last attribute."""
    text, quotes = read_text(path), _Quotes()
    start = _DATA.search(text)
    if start is None:
        raise ValueError("An ARFF file needs a line that says @data, and this one has none.")
    relation, names, codes = _read_header(quotes.hide(text[: start.start()]), quotes)
    lines = list(filter(None, map(str.strip, quotes.hide(text[start.end() :]).split("\n"))))
    if not (lines and names):
        raise ValueError(
            "The file has no rows of data." if names else "The file has no @attribute."
        )
    read = _read_sparse if any(line[0] == "{" for line in lines) else _read_dense
    try:
        values = read(lines, len(names), codes)
    except ValueError, OverflowError:
        for row, line in enumerate(lines, 1):
            if fault := _fault(line, names, codes, quotes):
                raise ValueError(f"Data row {row} {fault}.") from None
        raise
    words = {position: tuple(column.positions) for position, column in codes.items()}
    return Table(names, values, words, True, _own_labels(relation, len(names), codes))


def read_mulan_labels(path: Path) -> list[str]:
    """The label names in a Mulan XML file, at any depth."""
    elements = ElementTree.parse(path).iterfind(".//{*}label[@name]")
    if names := [element.attrib["name"] for element in elements]:
        return names
    raise ValueError('The file names no labels: it has no <label name="…"> element.')


def _read_header(header: str, quotes: _Quotes) -> tuple[str, list[str], dict[int, _Codes]]:
    relation, codes = "", {}
    names: list[str] = []
    shared: dict[str, _Codes] = {}  # attributes declared alike share their codes
    for line in filter(None, map(str.strip, header.split("\n"))):
        if line.lower().startswith("@relation"):
            relation = quotes.word(line[len("@relation") :])
            continue
        match = _ATTRIBUTE.match(line)
        if match is None:
            shown = " ".join(map(quotes.word, line.split()))[:60]
            raise ValueError(f"The header line {shown!r} is not `@attribute NAME TYPE`.")
        name, kind = quotes.word(match[1]), match[2]
        if kind[0] == "{":
            if kind not in shared:
                shared[kind] = _Codes([*map(quotes.word, kind[1:-1].split(","))], quotes)
            codes[len(names)] = shared[kind]
        elif kind.lower() in ("string", "date"):
            codes[len(names)] = _Codes(None, quotes)
        elif kind.lower() not in ("numeric", "real", "integer"):
            raise ValueError(f"Attribute {name!r} has the type {kind!r}, which cannot be read.")
        names.append(name)
    return relation, names, codes


def _own_labels(relation: str, width: int, codes: dict[int, _Codes]) -> list[int]:
    meka = _MEKA.search(relation)
    if meka and "weka.filters" not in relation[: meka.start()]:
        if _MOVED_COLUMNS.search(relation):  # Weka appends each filter, and leaves -C as it was
            return []
        count = int(meka[1])
        if abs(count) >= width:
            raise ValueError(f"@relation says -C {count}, but there are {width} attributes.")
        return list(range(count) if count >= 0 else range(width + count, width))
    return [width - 1] if width - 1 in codes and not codes[width - 1].is_open else []


def _number(token: str) -> float:
    return np.nan if token.strip() == "?" else float(token)


def _read_dense(lines: list[str], width: int, codes: dict[int, _Codes]) -> np.ndarray:
    if lines[0].count(",") + 1 != width:
        raise ValueError("The rows do not match the attributes.")
    converters: dict[int | str, Callable[[str], float]] = {}
    if any("?" in line for line in lines):
        converters = dict.fromkeys(range(width), _number)
    converters |= {position: column.__getitem__ for position, column in codes.items()}
    return np.loadtxt(lines, delimiter=",", comments=None, converters=converters, ndmin=2)


def _read_sparse(lines: list[str], width: int, codes: dict[int, _Codes]) -> sp.csr_array:
    """Rows like `{3 1, 8 red}`. A cell left out is 0, or a nominal attribute's first value."""
    rows = [
        line[1:-1].strip() if line[0] + line[-1] == "{}" else _as_sparse(line, width)
        for line in lines
    ]
    pointers = np.cumsum([0] + [row.count(",") + 1 if row else 0 for row in rows])
    pairs = np.empty(0, dtype=[("column", np.int64), ("token", object)])
    if pointers[-1]:
        cells = ",".join(filter(None, rows)).split(",")
        pairs = np.loadtxt(cells, dtype=pairs.dtype, comments=None, ndmin=1)
    columns = pairs["column"]
    if len(pairs) != pointers[-1] or ((columns < 0) | (columns >= width)).any():
        raise ValueError("A sparse cell is empty or out of range.")
    data = _decode(pairs["token"], columns, width, codes)
    matrix = sp.csr_array((data, columns, pointers), shape=(len(rows), width))
    matrix.sum_duplicates()
    if matrix.nnz != len(pairs):
        raise ValueError("A sparse row gives one attribute twice.")
    return matrix


def _decode(
    tokens: np.ndarray, columns: np.ndarray, width: int, codes: dict[int, _Codes]
) -> np.ndarray:
    """Each token's number or code, in one pass for all the attributes that are declared alike."""
    readers = [codes[j].__getitem__ if j in codes else _number for j in range(width)]
    kinds: dict[Any, int] = {}
    kind = np.array([kinds.setdefault(reader, len(kinds)) for reader in readers])[columns]
    groups = np.split(np.argsort(kind, kind="stable"), np.bincount(kind).cumsum())
    data = np.empty(len(tokens))
    for reader, group in zip(kinds, groups, strict=False):
        data[group] = np.fromiter(map(reader, tokens[group].tolist()), float, len(group))
    return data


def _as_sparse(line: str, width: int) -> str:
    """A dense row in a file that also has sparse ones."""
    return ",".join(f"{j} {cell}" for j, cell in zip(range(width), line.split(","), strict=True))


def _fault(line: str, names: list[str], codes: dict[int, _Codes], quotes: _Quotes) -> str | None:
    """What is wrong with a row, if anything. Slow, so it runs only once reading has failed."""
    if line[0] != "{":
        cells = list(enumerate(line.split(",")))
        if len(cells) != len(names):
            return f"has {len(cells)} value(s), but there are {len(names)} attributes"
    elif line[-1] != "}":
        return "has no closing brace"
    else:
        pairs = [pair.split() for pair in line[1:-1].split(",") if line[1:-1].strip()]
        for pair in pairs:
            if len(pair) != 2 or not pair[0].isdecimal() or int(pair[0]) >= len(names):
                shown = " ".join(map(quotes.word, pair))
                return f"has {shown!r}, which is not an index below {len(names)} and a value"
        cells = [(int(index), token) for index, token in pairs]
    for position, token in cells:
        try:
            codes[position][token] if position in codes else _number(token)
        except ValueError:
            expected = "one of its declared values" if position in codes else "a number"
            return f"has {quotes.word(token)!r} for {names[position]!r}, which is not {expected}"
    return None
