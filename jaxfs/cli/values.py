"""Reading the values of options: numbers, words, lists, and `name=value`."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

_WORDS = {"true": True, "false": False, "none": None}


def read_value(text: str) -> Any:
    """A whole number, a real one, a percentage as a fraction, true, false, none, or else text."""
    text = text.strip()
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    return _WORDS.get(text.lower(), text)


def read_list(text: str) -> list[Any]:
    """Values between commas."""
    return [read_value(item) for item in text.split(",") if item.strip()]


def read_pairs(option: str, pairs: Iterable[str] | None, example: str) -> dict[str, str]:
    """The text after each `name=`."""
    found: dict[str, str] = {}
    for pair in pairs or ():
        name, _, text = map(str.strip, pair.partition("="))
        if not name or not text or "=" in text:
            raise ValueError(f"{option} takes one name=value, such as {example}, not {pair!r}.")
        name = name.replace("-", "_")
        if name in found:
            raise ValueError(f"{option} gives {name} twice.")
        found[name] = text
    return found


def read_grid(pairs: Iterable[str] | None) -> dict[str, list[Any]]:
    """The values of each `--grid name=v1,v2`."""
    texts = read_pairs("--grid", pairs, "alpha=0.1,1")
    return {name: read_list(text) for name, text in texts.items()}
