from .comparison import critical_difference as critical_difference
from .comparison import curves as curves
from .figures import comparison_figure as comparison_figure
from .figures import demo_figure as demo_figure
from .histories import convergence as convergence
from .sensitivity import heat_map as heat_map
from .text import literal as literal
