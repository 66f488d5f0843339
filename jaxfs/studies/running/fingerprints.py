"""A digest of everything that a piece of work depends on, equal from one process to the next.

A user's function counts by its code, defaults, closure and the globals that it names, and a user's
class by its methods. An installed library counts by its version, and jaxfs by its source too.
"""

import copyreg
import dis
import functools
import hashlib
import importlib
import site
import sys
import sysconfig
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CellType, CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import jax
import numpy as np
import scipy.sparse as sp

from jaxfs.studies.storage import library_versions

_INSTALLED = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
_ATOMS = (type(None), type(...), bool, int, float, complex, str, bytes)
_METHODS = (FunctionType, staticmethod, classmethod)


def is_library(module_name: str | None) -> bool:
    """Whether a module is part of Python, jaxfs or an installed package, and so not the user's."""
    package = (module_name or "").partition(".")[0]
    if package == "__main__":
        return False
    if package == "jaxfs" or package in sys.builtin_module_names:
        return True
    found = getattr(sys.modules.get(package), "__dict__", {})
    places = [found["__file__"]] if found.get("__file__") else found.get("__path__", ())
    return any(str(place).startswith(_INSTALLED) for place in places)


class Fingerprints:
    """Call it on any object for its digest. It reads each array once, so none may change meanwhile.

    An object whose state cannot be read, such as an open file, never has the same digest twice.
    """

    def __init__(self) -> None:
        self._arrays: dict[int, tuple[Any, bytes]] = {}
        self._seen: dict[int, tuple[Any, bytes]] = {}  # holding an object keeps its id its own

    def __call__(self, value: Any) -> str:
        self._seen = {}  # inside a cycle a digest is partial, so it serves this value alone
        try:
            return self._digest((library_versions(), _own_source(), value)).hex()[:32]
        except Exception:  # objects refuse to be read in many ways
            return uuid.uuid4().hex

    def _digest(self, value: Any) -> bytes:
        if type(value) in _ATOMS:
            return hashlib.sha256(repr(value).encode()).digest()
        is_numeric = isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject
        is_plain_array = is_numeric and not np.ma.isMaskedArray(value)
        known = self._arrays if is_plain_array else self._seen
        if id(value) not in known:
            if is_plain_array:
                state = hashlib.sha256(f"{value.dtype}{value.shape}".encode())
                state.update(np.ravel(value).view(np.uint8).data)
            elif type(value) in (set, frozenset):
                state = hashlib.sha256(b"set" + b"".join(sorted(map(self._digest, value))))
            else:
                known[id(value)] = value, b"cycle %d" % len(known)
                state = hashlib.sha256(b"".join(map(self._digest, _parts(value))))
            known[id(value)] = value, state.digest()
        return known[id(value)][1]


@functools.cache
def _own_source() -> bytes:
    """Between releases the code changes and the version does not."""
    root, state = Path(__file__).parents[2], hashlib.sha256()
    for path in sorted(root.rglob("*.py")):
        if path.relative_to(root).parts[0] not in ("cli", "plots"):
            state.update(path.read_bytes())
    return state.digest()


def _parts(value: Any) -> tuple[Any, ...]:
    """The simpler values that decide what this one does."""
    kind = type(value)
    if kind in (list, tuple):
        return kind.__name__, *value
    if kind in (dict, MappingProxyType):
        return "dict", *value.items()
    if kind is CodeType:
        names = (value.co_names, value.co_varnames, value.co_freevars)
        counts = (value.co_argcount, value.co_kwonlyargcount, value.co_flags)
        return value.co_code, value.co_exceptiontable, value.co_consts, names, counts
    if kind is CellType:
        return ("empty",) if value == CellType() else ("cell", value.cell_contents)
    if isinstance(value, ModuleType):
        if is_library(value.__name__):
            return _release(value.__name__)
        return "module", {name: v for name, v in vars(value).items() if not name.startswith("__")}
    if callable(value) and _is_published(value):
        return *_release(value.__module__), value.__qualname__
    if kind is FunctionType:
        own = (value.__code__, value.__defaults__, value.__kwdefaults__, value.__closure__)
        is_users = not is_library(value.__globals__.get("__name__"))
        return *own, vars(value), dict(_used(value.__code__, value.__globals__) if is_users else ())
    if isinstance(value, type):
        return _class_parts(value)
    return _object_parts(value)


def _release(module_name: str) -> tuple[str, str]:
    package = sys.modules.get(module_name.partition(".")[0])
    return module_name, str(getattr(package, "__dict__", {}).get("__version__"))


def _is_published(value: Any) -> bool:
    """Whether a library has this very function or class under its name."""
    module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    if not (isinstance(module, str) and isinstance(name, str) and is_library(module)):
        return False
    is_class = isinstance(value, type) and "<locals>" not in name and module != "types"
    return is_class or getattr(sys.modules.get(module), name, None) is value


def _used(code: CodeType, scope: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The globals that the code reads, and the modules that it imports as it runs."""
    steps = list(dis.get_instructions(code))
    for position, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in scope:
            yield step.argval, scope[step.argval]
        elif step.opname == "IMPORT_NAME":
            level, members = (s.argval for s in _last_two(steps[:position]))
            name = "." * level + step.argval
            with suppress(ImportError):
                __import__(step.argval, scope, None, members, level)
                yield f"import {name}", importlib.import_module(name, scope.get("__package__"))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _used(constant, scope)


def _last_two(steps: list[dis.Instruction]) -> list[dis.Instruction]:
    return [step for step in steps if step.opname != "EXTENDED_ARG"][-2:]


def _class_parts(cls: type) -> tuple[Any, ...]:
    """Its bases, methods and constants, without Python's own bookkeeping."""
    members = {
        name: member
        for name, member in sorted(vars(cls).items())
        if isinstance(member, _METHODS)
        or (name.startswith("__") and callable(member))
        or not name.startswith(("__", "_abc_"))
    }
    return "class", cls.__name__, cls.__bases__, members


def _object_parts(value: Any) -> tuple[Any, ...]:
    """What pickle would save of an object, less any caches."""
    kind = type(value)
    if isinstance(value, jax.Array):
        is_key = jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key)
        return str(value.dtype), np.asarray(jax.random.key_data(value) if is_key else value)
    if sp.issparse(value):
        rows = value.tocsr()
        return "sparse", rows.shape, rows.data, rows.indices, rows.indptr
    if kind is property:
        return "property", value.fget, value.fset
    if kind is functools.cached_property:
        return "cached", value.func
    state = getattr(value, "__dict__", {})
    if kind in _METHODS or "__wrapped__" in state:  # as made by jax.jit or functools.cache
        public = {name: each for name, each in state.items() if not name.startswith("_")}
        return kind.__name__, value.__wrapped__, public
    reduce = copyreg.dispatch_table.get(kind)
    recipe: Any = reduce(value) if reduce else value.__reduce_ex__(4)
    if isinstance(recipe, str):
        return kind, recipe
    make, arguments, saved, items, pairs = (*recipe, None, None, None)[:5]
    if isinstance(saved, dict):
        saved = {
            name: each
            for name, each in saved.items()
            if not isinstance(getattr(kind, str(name), None), functools.cached_property)
        }
    return kind, make, arguments, saved, list(items or ()), list(pairs or ())
