"""An exception as one line that says what to fix."""

import re
import traceback

from jaxfs.cli.user_code import FILES

#: What the library's messages call a thing, and what it is called here.
_OPTIONS = {
    r"`(labels|keep|ignore|sheet)`": r"--\1",
    r"\bwith labels=": "with --labels",
    r"\bn_features_to_select must\b": "-k must",
    r"^(sizes|learner|cv|seeds?|metric|starts) must\b": r"--\1 must",
    r"\bn_jobs\b": "--jobs",
}


def describe(error: BaseException) -> str:
    """The message, after the file and line if the error arose in the user's own code."""
    if hasattr(error, "format_message"):  # Typer's, for a wrong command or option
        return error.format_message()
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: SyntaxError: {error.msg}"
    message = str(error).strip().split("\n\n")[0]
    if place := _place(error):
        return f"{place}: {type(error).__name__}: {message.partition(chr(10))[0]}"
    if isinstance(error, ValueError):
        for pattern, option in _OPTIONS.items():
            message = re.sub(pattern, option, message)
        return message
    return f"{type(error).__name__}: {message} (Set JAXFS_TRACEBACK=1 to see where.)"


def _place(error: BaseException | None) -> str | None:
    """The innermost line of a user's file that the error, or its cause, passed through."""
    if error is None:
        return None
    places = [
        f"{FILES[frame.f_code.co_filename]}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename in FILES
    ]
    return _place(error.__cause__) or (places[-1] if places else None)
