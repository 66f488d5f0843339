"""Loading `file.py:name`."""

import sys
from pathlib import Path
from types import ModuleType
from typing import Any

#: The users' files that have been run: each one's full path, and the path as it was typed.
FILES: dict[str, str] = {}


def is_reference(text: str) -> bool:
    """Whether the text names a Python file rather than something built in."""
    return text.endswith(".py") or ":" in text


class UserCode:
    """Runs each file once, so that its objective and its solver see the same definitions."""

    def __init__(self) -> None:
        self._modules: dict[Path, ModuleType] = {}

    def load(self, reference: str, default: str) -> Any:
        """The value of that name in that file. `file.py` alone means `file.py:default`."""
        file, name = _split(reference, default)
        path = Path(file).expanduser().resolve()
        if path.suffix != ".py" or not path.is_file():
            raise ValueError(f"There is no Python file {file}. Expected a form like mine.py:name.")
        if path not in self._modules:
            FILES[str(path)] = file
            self._modules[path] = _run(path)
        values = vars(self._modules[path])
        if name not in values:
            from jaxfs.objectives.naming import hint

            names = [n for n, v in values.items() if n[0] != "_" and not isinstance(v, ModuleType)]
            found = f" It has {', '.join(names)}." if names else ""
            raise ValueError(f"{file} does not define {name!r}.{hint(name, names) or found}")
        return values[name]


def title(reference: str) -> str:
    """What to call it in a table: the name, or the file's if the name says nothing."""
    file, name = _split(reference, "objective")
    return Path(file).stem if name in ("objective", "selector") else name


def _split(reference: str, default: str) -> tuple[str, str]:
    file, _, name = reference.rpartition(":")
    return (reference, default) if reference.endswith(".py") or not file else (file, name)


def _run(path: Path) -> ModuleType:
    """Run a file as a module that can import its neighbours, and that shadows no library."""
    import jax

    module = ModuleType(f"user_{path.stem}".replace(".", "_"))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    with jax.enable_x64(True):  # so that the file's constants are as exact as the fit
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
