"""Keeping a long-lived process within Linux's limit on memory mappings.

Each compiled program holds dozens of them, and JAX keeps its programs. After some hundreds of fits
on data of different shapes, XLA would crash the process.
"""

import time
from contextlib import suppress
from pathlib import Path

import jax

_INTERVAL = 5.0  # seconds between counts, in which compiling adds about 1% of the usual limit
_last_count = time.monotonic()


def release_programs(share: float = 0.6) -> None:
    """Make JAX forget its compiled programs, if the mappings are past this share of the limit."""
    with suppress(OSError):  # other systems have no such limit
        limit = int(Path("/proc/sys/vm/max_map_count").read_text())
        if Path("/proc/self/maps").read_bytes().count(b"\n") > share * limit:
            jax.clear_caches()


def leave_room_to_compile() -> None:
    """`release_programs`, unless that was tried a moment ago."""
    global _last_count
    if time.monotonic() > _last_count + _INTERVAL:
        _last_count = time.monotonic()
        release_programs()
