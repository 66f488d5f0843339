"""Running the FSSRS criterion over a stream, in tiles of fixed shape so that nothing recompiles."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float, Int, Integer

from jaxfs.kernels.correlation import unit_rows
from jaxfs.kernels.information import equal_width
from jaxfs.objectives import fssrs
from jaxfs.objectives.fssrs import Decision, Rules
from jaxfs.selectors.screen import CorrelationScreen
from jaxfs.selectors.stream import Arrivals, Stream

_TILE = 64
_NAMES = np.array([decision.name.lower() for decision in Decision])

_decide = jax.jit(fssrs.decide, static_argnames=("n_codes", "joint"))
_explained_by_any = jax.jit(fssrs.explained_by_any, static_argnames="n_codes")


class Candidate(NamedTuple):
    """All that is held of a feature that rule 2 has not dropped."""

    position: int
    relevance: float
    codes: Integer[np.ndarray, " n"]


class FSSRSStream(Stream):
    """The stream that `FSSRS.stream` opens.

    The largest relevance only rises, so a feature that falls to `irrelevant` is forgotten for good.
    The others are held as bin codes, and are judged when the selection is asked for: only the new
    ones, unless the largest relevance has risen.
    """

    def __init__(
        self, D: Float[np.ndarray, "n q"], rules: Rules, *, relative: bool, joint: bool, n_bins: int
    ) -> None:
        self._labelled = D.sum(axis=1) > 0
        labels = _varying_labels(D[self._labelled])
        super().__init__(len(D), CorrelationScreen(labels, self._labelled), bar=0)
        self._labels = labels
        self._rules, self._relative, self._joint, self._n_bins = rules, relative, joint, n_bins
        self._held: list[Candidate] = []
        self._judge = Judge(rules, joint, n_bins)
        self._largest = 0.0

    @property
    def selected(self) -> Int[np.ndarray, " k"]:
        """The columns kept so far, by their position in the stream, ascending."""
        self._take_waiting()
        self._judge.catch_up(self._held, self._scale)
        return self._judge.kept.copy()

    @property
    def decisions(self) -> np.ndarray:
        """For each column so far: "strong" or "weak" if kept, else "redundant" or "irrelevant"."""
        self._take_waiting()
        return decision_names(self._decisions(self._judge))

    @property
    def n_held(self) -> int:
        """How many columns the stream holds, at one byte a row."""
        self._take_waiting()
        return len(self._held)

    @property
    def largest_relevance(self) -> float:
        """The largest mean |Pearson| so far, before any rescaling."""
        self._take_waiting()
        return self._largest

    @property
    def _scale(self) -> float:
        return self._largest if self._relative and self._largest else 1.0

    def _decisions(self, judge: Judge) -> Int[np.ndarray, " d"]:
        """Every column's decision under rules that consider no more features than our own."""
        judge.catch_up(self._held, self._scale)
        decisions = np.full(self.n_seen, Decision.IRRELEVANT, dtype=np.int8)
        decisions[[each.position for each in self._held]] = judge.decisions
        return decisions

    def _foresee(self, relevance: float) -> None:
        floor = min(self._rules.strong, self._rules.irrelevant)
        self._bar = max(self._bar, floor * relevance if self._relative else min(floor, relevance))

    def _take(self, arrivals: Arrivals) -> Float[np.ndarray, " m"]:
        indices, columns, categorical = arrivals
        relevance = fssrs.relevance(columns.compress(self._labelled, axis=1), self._labels)
        if relevance.max() > self._largest:
            self._rise_to(float(relevance.max()))
        chosen = self._rules.consider(relevance / self._scale)
        if chosen.any():
            codes = equal_width(columns[chosen].T, self._n_bins, categorical[chosen])
            self._held += map(
                Candidate, indices[chosen], relevance[chosen], map(np.copy, codes.T), strict=True
            )
        return relevance

    def _rise_to(self, relevance: float) -> None:
        self._largest = relevance
        self._foresee(relevance)
        if self._relative:
            considered = self._rules.consider(_relevance_of(self._held) / relevance)
            self._held = list(compress(self._held, considered))
            self._judge = Judge(self._rules, self._joint, self._n_bins)


class Judge:
    """The decisions on a growing list of candidates, under one set of rules and one scale."""

    def __init__(self, rules: Rules, joint: bool, n_bins: int) -> None:
        self._rules, self._joint, self._n_codes = rules, joint, n_bins
        self._kept_codes: list[np.ndarray] = []
        self._kept_tiles: list[tuple[np.ndarray, int]] = []
        self._classes: Array | None = None
        self.decisions = np.zeros(0, dtype=np.int8)
        self.kept = np.zeros(0, dtype=np.intp)

    def catch_up(self, held: Sequence[Candidate], scale: float) -> None:
        """Decide on the candidates that have been added since the last call."""
        for start in range(len(self.decisions), len(held), _TILE):
            batch = held[start : start + _TILE]
            decisions = self._decide(batch, scale)
            kept = list(compress(batch, decisions >= Decision.WEAK))
            self._kept_codes += [each.codes for each in kept]
            self.kept = np.append(self.kept, np.array([each.position for each in kept], np.intp))
            self.decisions = np.append(self.decisions, decisions)

    def _decide(self, batch: Sequence[Candidate], scale: float) -> Int[np.ndarray, " m"]:
        rows = np.array([each.codes for each in batch])
        self._n_codes = max(self._n_codes, int(rows.max()) + 1)  # categories can outnumber bins
        codes = np.zeros((rows.shape[1], _TILE), np.min_scalar_type(self._n_codes - 1))
        codes[:, : len(batch)] = rows.T
        relevance = np.zeros(_TILE)
        relevance[: len(batch)] = _relevance_of(batch) / scale
        with jax.enable_x64(True):
            earlier = self._joint_classes(len(codes)) if self._joint else self._explained(codes)
            decisions, self._classes = _decide(
                relevance, codes, self._rules, earlier, n_codes=self._n_codes, joint=self._joint
            )
        return np.asarray(decisions)[: len(batch)].astype(np.int8)

    def _joint_classes(self, n: int) -> Int[np.ndarray, " n"]:
        return np.zeros(n, np.int32) if self._classes is None else np.asarray(self._classes)

    def _explained(self, codes: Integer[np.ndarray, "n m"]) -> Int[np.ndarray, " m"]:
        """The largest |POS| of each column on any one feature kept before."""
        self._kept_tiles = [tile for tile in self._kept_tiles if tile[1] == _TILE]
        rest = self._kept_codes[len(self._kept_tiles) * _TILE :]
        self._kept_tiles += _tiles(rest, codes.dtype)
        sizes = [_explained_by_any(*tile, codes, self._n_codes) for tile in self._kept_tiles]
        return np.max([np.zeros(_TILE, np.int32), *map(np.asarray, sizes)], axis=0)


def decision_names(decisions: Int[np.ndarray, " d"]) -> np.ndarray:
    """The `Decision` codes as words."""
    return _NAMES[decisions]


def _relevance_of(candidates: Sequence[Candidate]) -> Float[np.ndarray, " m"]:
    return np.array([each.relevance for each in candidates])


def _varying_labels(D: Float[np.ndarray, "n q"]) -> Float[np.ndarray, "v n"]:
    varies = (abs(D - D[:1]) > 1e-14).any(axis=0)  # dividing rows by their sums leaves noise
    if not varies.any():
        raise ValueError(
            "FSSRS needs label distributions that differ between rows, but all labelled rows of Y "
            "are the same once each is divided by its sum. RMLFS takes any numeric target."
        )
    return unit_rows(D.T[varies])


def _tiles(rows: Sequence[np.ndarray], dtype: np.dtype) -> Iterator[tuple[np.ndarray, int]]:
    """The rows, a tile at a time and padded with zeros, and how many of each tile's are real."""
    for start in range(0, len(rows), _TILE):
        part = rows[start : start + _TILE]
        tile = np.zeros((_TILE, len(part[0])), dtype)
        tile[: len(part)] = part
        yield tile, len(part)
