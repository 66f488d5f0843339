"""The base of the core's immutable pytrees."""

import equinox as eqx


class Module(eqx.Module):
    """An Equinox module whose methods are plain Python methods.

    Equinox wraps each method in a pytree on every access, which is most of a small fit's time.
    """

    __getattribute__ = object.__getattribute__
