"""Functions that take and return Matplotlib axes. With `ax=None` each makes a new one."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
