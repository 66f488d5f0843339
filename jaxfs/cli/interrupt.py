"""Making Ctrl-C prompt and certain."""

import os
import signal
import threading
import time
from typing import Any

INTERRUPTED = 130  # the exit status
_GRACE = 1.5  # seconds in which to tidy up and exit in the ordinary way

#: Set by Ctrl-C. Libraries sometimes turn the KeyboardInterrupt into another error.
pressed = threading.Event()


def watch_for_ctrl_c() -> None:
    """End the process soon after Ctrl-C, even inside a compilation or a long decomposition.

    Python raises KeyboardInterrupt only once such a call returns, but tells a pipe at once.
    """
    if os.name != "posix" or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)
    signal.signal(signal.SIGINT, _interrupt)
    threading.Thread(target=_exit_after_signal, args=(reader,), daemon=True).start()


def _interrupt(*details: Any) -> None:
    pressed.set()
    raise KeyboardInterrupt


def _exit_after_signal(reader: int) -> None:
    while signal.SIGINT not in os.read(reader, 64):
        pass
    time.sleep(_GRACE)
    os._exit(INTERRUPTED)
