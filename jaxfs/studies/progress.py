"""A progress bar on standard error, which appears only once work has proved long."""

import sys
import threading
from collections.abc import Iterable, Iterator

from tqdm import tqdm

_DELAY = 2.0  # seconds
_showing = threading.Lock()  # work inside other work gets no bar of its own


def track[Item](
    items: Iterable[Item], total: int, description: str, enabled: bool = True
) -> Iterator[Item]:
    """Yield the items, with a bar in a terminal or a notebook but not in a log."""
    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    if not (enabled and is_watched and total > 1 and _showing.acquire(blocking=False)):
        yield from items
        return
    try:
        yield from tqdm(items, description, total, leave=False, delay=_DELAY, miniters=1)
    finally:
        _showing.release()
