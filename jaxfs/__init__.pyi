from . import baselines as baselines
from . import learners as learners
from . import metrics as metrics
from . import plots as plots
