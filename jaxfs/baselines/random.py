"""The ranking that every method has to beat."""

import numpy as np
from sklearn.utils import check_random_state

from jaxfs.selectors.base import Selector
from jaxfs.selectors.task import Ranking, Task


class Random(Selector):
    """A uniformly random order, which ignores the target."""

    target = "none"

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.random_state = random_state

    def _rank(self, task: Task) -> Ranking:
        # One draw for each of the user's columns, lest a text column gain from its many indicators.
        sources, places = np.unique(task.sources, return_inverse=True)
        return Ranking(check_random_state(self.random_state).random_sample(len(sources))[places])
