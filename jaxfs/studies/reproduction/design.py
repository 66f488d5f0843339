"""What a paper's experiment consists of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from jaxfs.baselines import Random
from jaxfs.data import Dataset
from jaxfs.selectors.base import Selector, Setting
from jaxfs.studies.sweeping import grid_settings

Effort = Literal["quick", "default", "full"]
EFFORTS = ("quick", "default", "full")
PROTOCOLS = ("fair", "paper")

RANDOM, ALL_FEATURES = "Random", "All features"
#: What a filter tries under `fair`, so that it too has something to tune. Its default is first.
BINS = [5, 2, 10, 20]


@dataclass(frozen=True)
class Method:
    """A way to select, and its candidate settings.

    Attributes:
        selector: None keeps all the features.
        grid: The values of each parameter. A protocol that does not tune takes the first point.
        tuned_under: The protocols that choose from the grid.
        draws: How often it is run on each fold. A random order has a new seed each time.
        stride: If the order depends on the size, it is fitted at every so many sizes, counting down
            from the largest. The sizes in between take the leading features of the next fit.
        as_many_as: A selector whose kept set gives the size, in a design without sizes.
        skips: The learners that do not score it.
    """

    selector: Selector | None
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    tuned_under: tuple[str, ...] = PROTOCOLS
    draws: int = 1
    stride: int = 1
    as_many_as: Selector | None = None
    skips: tuple[str, ...] = ()

    @property
    def settings(self) -> list[Setting]:
        """Every point of the grid. With no grid, the selector as it is."""
        return grid_settings(self.grid)


@dataclass(frozen=True)
class Learner:
    """A way to score a subset.

    Attributes:
        estimator: A learner's name, or an estimator.
        metrics: Those that the paper reports for it.
        grid: Its own parameters' values, which both protocols choose from for every method.
        guide: A cheaper learner, whose first metric chooses the method's setting. This learner's
            own grid is then chosen by its first metric, at its middle size.
        steps: Which of the sizes it scores.
        max_rows: It trains on at most this many random rows, and is tested on as many.
        scale: How its columns are scaled, as for `folds`. Selectors get them as given.
        cut: What all this leaves out of the paper's experiment, to print on its tables.
    """

    estimator: Any
    metrics: tuple[str, ...]
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    guide: str | None = None
    steps: slice = field(default_factory=lambda: slice(None))
    max_rows: int | None = None
    scale: str | None = None
    cut: str = ""


@dataclass(frozen=True)
class Rules:
    """How every method is scored and tuned.

    Attributes:
        learners: By name. The first also scores the whole grid of the paper's own method.
        picks_size: Whether the best size is chosen too. Otherwise sizes are averaged.
        n_validation: On how many of three folds of the training rows `fair` validates.
    """

    learners: Mapping[str, Learner]
    picks_size: bool = False
    n_validation: int = 1


@dataclass(frozen=True)
class Design:
    """A paper's experiment at one effort.

    Attributes:
        datasets: The benchmarks' names.
        methods: For a data set, the methods by name. The first is the paper's own.
        rules: For a data set, the learners, and how settings are chosen.
        sizes: The subset sizes for d features. None scores the set that a method keeps.
        cv: As for `folds`.
        cut: What it leaves out of the paper's experiment, to print on every table.
    """

    datasets: tuple[str, ...]
    methods: Callable[[Dataset], Mapping[str, Method]]
    rules: Callable[[Dataset], Rules]
    sizes: Callable[[int], Sequence[int]] | None
    cv: Any = None
    cut: str = ""


def controls(draws: int = 1, as_many_as: Selector | None = None) -> dict[str, Method]:
    """The two controls that every experiment gains."""
    return {
        RANDOM: Method(Random(), draws=draws, as_many_as=as_many_as),
        ALL_FEATURES: Method(None),
    }
