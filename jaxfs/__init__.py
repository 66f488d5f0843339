"""Feature selection in JAX: write an objective, sweep it, check its convergence theorem.

The public names are listed in `__init__.pyi` and imported on first use, so that
`jaxfs --help` does not wait for JAX.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
