"""The base of the core's immutable pytrees."""

from typing import Any, Self

import equinox as eqx


class Module(eqx.Module):
    """An Equinox module whose methods are plain Python methods.

    Equinox wraps each method in a pytree on every access, which is most of a small fit's time.
    """

    __getattribute__ = object.__getattribute__

    def _changed(self, **fields: Any) -> Self:
        """`dataclasses.replace`, without the constructor and its checks, which take far longer."""
        changed = object.__new__(type(self))
        changed.__dict__.update(self.__dict__, **fields)
        return changed
