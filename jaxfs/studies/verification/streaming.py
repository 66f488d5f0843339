"""What can be checked of a method for streaming features, which optimises nothing."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from jaxfs import rough_sets
from jaxfs.inputs.features import dense
from jaxfs.kernels.information import equal_width
from jaxfs.selectors.task import Task
from jaxfs.studies.verification.verdicts import Check, Witness, failed, passed, skipped

_DECISIONS = 8
_ATTRIBUTES = 8


def check_stream(selector: Any, task: Task, setting: dict, rng: np.random.Generator) -> Check:
    """After each of four prefixes, single columns and random blocks both select what `fit` does."""
    d = task.matrix.shape[1]
    prefixes = sorted({max(1, d * quarter // 4) for quarter in range(1, 5)})
    batch = {size: _kept(selector, task, size) for size in prefixes}
    for cuts in (range(d), rng.integers(d, size=8).tolist()):
        stream = selector._open(task.Y)
        for first, end in pairwise(sorted({0, *cuts, *prefixes})):
            if end - first == 1:
                stream.push(task.X[:, first], task.categorical[first])
            else:
                stream.push(task.X[:, first:end], task.categorical[first:end])
            if end in batch and (odd := np.setxor1d(stream.selected, batch[end])).size:
                return failed(
                    f"After {end:,} columns the stream and fit differ on {len(odd):,}, the first "
                    f"being column {task.sources[odd[0]]}.",
                    Witness(setting, 0, end, float(len(odd))),
                )
    return passed(
        f"Column by column and in random blocks, the stream selects what fit does after "
        f"{', '.join(f'{size:,}' for size in prefixes)} columns."
    )


def check_dependency(selector: Any, task: Task, setting: dict, rng: np.random.Generator) -> Check:
    """Dep(B, f) never falls as attributes join B, for random features f and random chains B."""
    d = task.matrix.shape[1]
    if d < 3:
        return skipped("A growing set of attributes needs at least three columns.")
    count = 0
    for _ in range(min(d, _DECISIONS)):
        columns = rng.permutation(d)[: _ATTRIBUTES + 1]
        codes = equal_width(
            dense(task.matrix[:, columns]), int(selector.n_bins), task.categorical[columns]
        )
        sizes = range(2, len(columns) + 1)
        changes = np.diff([rough_sets.dependency(codes[:, 1:size], codes[:, 0]) for size in sizes])
        if changes.min() < 0:
            place = int(changes.argmin()) + 2
            return failed(
                f"The dependency of column {task.sources[columns[0]]} fell when column "
                f"{task.sources[columns[place]]} was added.",
                Witness(setting, 0, place, float(-changes.min())),
            )
        count += len(changes)
    return passed(f"Dependency never fell in {count} additions of an attribute.")


def _kept(selector: Any, task: Task, size: int) -> np.ndarray:
    first = {name: getattr(task, name)[:size] for name in ("categorical", "sources")}
    ranking = selector._rank(replace(task, matrix=task.matrix[:, :size], **first))
    return ranking.best_first[: ranking.n_selected]
