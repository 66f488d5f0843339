"""A progress bar on standard error, which appears only once work has proved long."""

import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_DELAY = 2.0  # seconds
_showing = threading.Lock()  # work inside other work gets no bar of its own


def track(
    items: Iterable[Item], total: int, description: str, enabled: bool = True
) -> Iterator[Item]:
    """Yield the items, counting each as done when the next is asked for."""
    if not (enabled and total > 1 and _showing.acquire(blocking=False)):
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, redirect_stdout=False)
    task = bar.add_task(description.replace("[", r"\["), total=total)
    timer = threading.Timer(_DELAY, bar.start)
    if console.is_terminal or console.is_jupyter:
        timer.start()
    try:
        for item in items:
            yield item
            bar.advance(task)
    finally:
        timer.cancel()
        if timer.is_alive():
            timer.join()
        if bar.live.is_started:
            bar.stop()
        _showing.release()
