"""What the methods for streaming features share: the rows are fixed, and columns keep arriving."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from jaxtyping import Bool, Float, Int

from jaxfs.inputs.features import bad_cell
from jaxfs.selectors.base import Selector
from jaxfs.selectors.screen import CorrelationScreen
from jaxfs.selectors.task import Ranking

_SCREENED_CELLS = 2**20  # at a time, so that the screen's second pass reads from the cache
_TAKEN_CELLS = 2**18
_WAITING_CELLS = 2**17


class Arrivals(NamedTuple):
    """Finite columns that passed the screen, one a row, with their positions in the stream."""

    indices: Int[np.ndarray, " m"]
    columns: Float[np.ndarray, "m n"]
    categorical: Bool[np.ndarray, " m"]


class Stream(ABC):
    """A selection that is up to date after every column, however the columns are chunked.

    Most columns of a long stream are irrelevant, so a cheap screen turns away those whose
    relevance is plainly below `_bar`. A subclass sees only the others, in `_take`.
    Columns wait until they make a block, both before the screen and after it, so the subclass calls
    `_take_waiting` before it answers.

    Attributes:
        n_rows: The length of a column.
    """

    def __init__(self, n_rows: int, screen: CorrelationScreen | None, bar: float) -> None:
        self.n_rows = n_rows
        self._n_screened = 0
        self._screen = screen
        self._bar = bar
        self._waiting = np.zeros((max(_WAITING_CELLS // n_rows, 1), n_rows))
        self._n_waiting = 0
        self._passed: list[Arrivals] = []
        self._n_passed = 0

    @property
    def n_seen(self) -> int:
        """How many columns have arrived."""
        return self._n_screened + self._n_waiting

    @property
    @abstractmethod
    def selected(self) -> Int[np.ndarray, " k"]:
        """The columns kept so far, by their position in the stream, ascending."""

    def push(self, columns: Any, categorical: Any = False) -> None:
        """Add one column (n,) or a block (n, m), dense or sparse. A refused block changes nothing.

        `categorical` marks the columns that hold category codes and must not be binned: one
        boolean for all, or one for each.
        """
        if type(columns) is np.ndarray and columns.shape == (self.n_rows,) and categorical is False:
            if self._n_waiting == len(self._waiting):
                self._screen_waiting()
            place = self._waiting[self._n_waiting]
            place[:] = columns
            if np.isfinite(place).all():
                self._n_waiting += 1
                return
        self._screen_waiting()
        self._push(columns if sp.issparse(columns) else np.asarray(columns), categorical)

    def _take_all(self, block: Any, categorical: Any) -> Float[np.ndarray, " d"]:
        """Take a whole table as the stream, and return each column's relevance."""
        relevance, passed = self._screened(block, categorical)
        for arrivals in passed:
            relevance[arrivals.indices] = self._take(arrivals)
        return relevance

    def _take_waiting(self) -> None:
        self._screen_waiting()
        self._take_passed()

    def _screen_waiting(self) -> None:
        count, self._n_waiting = self._n_waiting, 0
        screen = self._screen
        if count == 1 and screen and screen(self._waiting[0]) + screen.error < self._bar:
            self._n_screened += 1  # the common case for one who asks after every column
        elif count:
            self._push(self._waiting[:count].T, False)

    def _take_passed(self) -> None:
        passed, self._passed, self._n_passed = self._passed, [], 0
        if passed:
            self._take(Arrivals(*map(np.concatenate, zip(*passed, strict=True))))

    def _push(self, block: Any, categorical: Any) -> None:
        for arrivals in self._screened(block, categorical)[1]:
            self._passed.append(arrivals)
            self._n_passed += len(arrivals.indices)
            if self._n_passed >= len(self._waiting):
                self._take_passed()

    def _screened(
        self, block: Any, categorical: Any
    ) -> tuple[Float[np.ndarray, " m"], Iterator[Arrivals]]:
        """Check and count a block. Return the screen's estimates, and the columns that pass."""
        if block.ndim not in (1, 2) or block.shape[0] != self.n_rows:
            raise ValueError(
                f"push takes a column of shape ({self.n_rows},) or a block of shape "
                f"({self.n_rows}, m), with one row for each row of the target, not {block.shape}."
            )
        block = block.reshape(-1, 1) if block.ndim == 1 else block
        columns = sp.csr_array(block.T) if sp.issparse(block) else block.T
        m = columns.shape[0]
        mask = np.asarray(categorical)
        if mask.dtype != bool or mask.shape not in ((), (m,)):
            raise ValueError(f"categorical must be one boolean, or {m}: one for each column.")
        mask = np.broadcast_to(mask, m)

        relevance = np.full(m, np.nan)
        error = 0.0
        if self._screen:
            error = self._screen.error
            for span in self._spans(m, _SCREENED_CELLS):
                relevance[span] = self._screen(_floats(columns[span]))
        is_known = np.isfinite(relevance)
        for positions, values in self._gather(columns, ~is_known):
            if not np.isfinite(values).all():
                column, row = np.argwhere(~np.isfinite(values))[0].tolist()
                value = "NaN" if np.isnan(values[column, row]) else "infinity"
                raise bad_cell("The stream", value, row, self.n_seen + int(positions[column]))

        self._foresee(relevance.max(initial=0, where=is_known) - error)
        first, passed = self.n_seen, self._gather(columns, ~(relevance + error < self._bar))
        self._n_screened += m
        return relevance, (Arrivals(first + at, values, mask[at]) for at, values in passed)

    def _foresee(self, relevance: float) -> None:  # noqa: B027
        """Hear that a column at least this relevant is among those about to be taken."""

    @abstractmethod
    def _take(self, arrivals: Arrivals) -> Float[np.ndarray, " m"]:
        """Consider the columns, and return their exact relevance."""

    def _gather(self, columns: Any, wanted: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        positions = np.flatnonzero(wanted)
        for span in self._spans(len(positions), _TAKEN_CELLS):
            yield positions[span], _floats(columns[positions[span]])

    def _spans(self, count: int, cells: int) -> list[slice]:
        width = int(min(max(cells // self.n_rows, 16), 2048))
        return [slice(start, start + width) for start in range(0, count, width)]


def _floats(columns: Any) -> Float[np.ndarray, "m n"]:
    return np.asarray(columns.toarray() if sp.issparse(columns) else columns, dtype=np.float64)


class StreamSelector(Selector, ABC):
    """A selector that keeps a set of its own size, and can take its columns as a stream."""

    chooses_size = True

    def stream(self, y: Any) -> Stream:
        """Open a stream of columns for this target. After any prefix it agrees with `fit`."""
        self._check_parameters()
        return self._open(self._read_target(y))

    @abstractmethod
    def _open(self, Y: Any) -> Stream:
        """A stream for a target that has been read."""


def kept_first(
    relevance: Float[np.ndarray, " d"], kept: Bool[np.ndarray, " d"], **details: Any
) -> Ranking:
    """Rank the kept columns by relevance, then the rest. Relevance is from 0 to 1."""
    scores = relevance + kept
    order = np.lexsort((-scores, ~kept))
    return Ranking(scores, order, n_selected=int(kept.sum()), **details)
