from .text import literal as literal
