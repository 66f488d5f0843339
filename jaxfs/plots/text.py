"""Keeping a user's text literal in a plot."""

_ZERO_WIDTH_SPACE = "\u200b"


def literal(text: object) -> str:
    """Text that Matplotlib draws as it is written, in a label, a title or a legend.

    Left alone, `$x$` is typeset as mathematics, and a legend omits a name that starts with `_`.
    """
    escaped = str(text).replace("$", r"\$")
    return _ZERO_WIDTH_SPACE + escaped if escaped.startswith("_") else escaped
