from .comparison import critical_difference as critical_difference
from .comparison import curves as curves
from .text import literal as literal
