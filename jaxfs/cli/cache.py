"""Keeping compiled programs on disk, so that a command's second run compiles nothing."""

import os
from contextlib import suppress

import platformdirs

MAX_BYTES = 256 * 2**20


def use_compilation_cache() -> None:
    """Turn on JAX's persistent cache. It reads these variables when it is imported.

    The entries are machine code, so the folder is the user's alone. If it cannot be made so,
    commands run without it.
    """
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    # On some processors XLA logs a false alarm, a screen long, for each program that it loads.
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if "JAX_COMPILATION_CACHE_DIR" in os.environ:
        return
    with suppress(OSError):
        folder = platformdirs.user_cache_path("jaxfs") / "compiled"
        folder.mkdir(0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
        os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(MAX_BYTES))
