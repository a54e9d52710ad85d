"""Pretended gaps, cut from known data, from which a real gap's model is fitted and by which it is judged."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from models.repair.features import features_of
from models.repair.gap_lssvm import Bridges, P
from models.repair.memory import PAGE_S, Memory
from models.repair.timeline import Timeline
from schemas.arrays import Counts, Mask, Samples, Series

_SHORTEST_S, _LONGEST_S = 4, 640
_LEAST_REACH_S = 40
_SURVEYED_ROWS = 96
_FOLDS = 5


class Gap(NamedTuple):
    """The rows of a timeline to estimate, and the known rows on either side, if there are any."""

    channel: int
    start: int
    stop: int
    left: int | None
    right: int | None

    @property
    def ends(self) -> list[int]:
        return [row for row in (self.left, self.right) if row is not None]

    @property
    def length(self) -> int:
        """From end to end, or from the one end to the farthest row."""
        return max([self.stop - 1, *self.ends]) - min([self.start, *self.ends])

    def bridge(self, rows: Counts) -> tuple[Counts, Samples]:
        """These rows with their ends, and their progress between them. With no end, the first row stands in."""
        left, right = (self.ends or [self.start])[0], (self.ends or [self.start])[-1]
        moments = np.empty((3, len(rows)), np.int64)
        moments[0], moments[1], moments[2] = rows, left, right
        return moments, ((rows - left) / (right - left or np.inf)).astype(np.float32)


class Cuts(NamedTuple):
    moments: Counts
    """3 × examples: a row inside, and the ends. Both ends are the same row if the real gap has only one."""
    progress: Samples
    length: int


@dataclass(frozen=True, eq=False)
class Examples:
    bridges: Bridges
    strays: Series
    """The target's."""
    likeness: Series
    """To the conditions in the real gap, from 0 to 1."""
    held_out: Mask
    length: int


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that is known when gaps are to be filled."""

    timeline: Timeline
    memory: Memory

    @cached_property
    def features(self) -> Samples:
        return features_of(self.timeline.values, self.memory.kinds)

    @cached_property
    def inverse_spreads(self) -> Samples:
        """One over how much each channel varies, or zero."""
        count = len(self.timeline.known)
        sources = [self.timeline.values, self.memory.features[: self.memory.used * PAGE_S, :count]]
        rows = np.concatenate([values[:: 1 + len(values) // _SURVEYED_ROWS] for values in sources])
        means = rows.mean(axis=0)
        spreads = abs(rows - means).mean(axis=0)
        inverse: Samples = (spreads > 1e-5 * abs(means)) / (spreads + np.float32(1e-20))
        return inverse

    def remembered(self, channel: int) -> Counts:
        return self.memory.known[channel, : self.memory.used * PAGE_S].nonzero()[0]

    def draw(
        self, gap: Gap, known: Counts, remembered: Counts, count: int, reach: float, rng: np.random.Generator
    ) -> Examples | None:
        """Half lie within about `reach` gap lengths of the real gap, and the others anywhere that is known."""
        from_memory = round(count * (0.3 if gap.ends else 1)) if len(remembered) else 0
        cuts = cut(gap, known, count - from_memory, reach, rng)
        moments, progress = cuts.moments, cuts.progress
        features = self.features.take(moments, axis=0)
        if from_memory:
            recalled = _recall(gap, remembered, from_memory, rng)
            features = np.concatenate([features, self.memory.features.take(recalled.moments, axis=0)], axis=1)
            moments = np.concatenate([moments, recalled.moments], axis=1)
            progress = np.concatenate([progress, recalled.progress])
            cuts = cuts if cuts.length > recalled.length else recalled
        if len(progress) < 8 * _FOLDS:
            return None
        bridges = Bridges(features, progress)
        # Neighbouring examples are nearly the same, so whole stretches of time are held out together.
        stretch = max(cuts.length // 2, 8)
        held_out = (moments[0] + rng.integers(stretch * _FOLDS)) // stretch % _FOLDS == 0
        if not 0.05 * len(held_out) < np.count_nonzero(held_out) < 0.6 * len(held_out):
            held_out = np.arange(len(held_out)) % _FOLDS == 0
        strays = bridges.strays(features[:, :, gap.channel]).astype(np.float64)
        return Examples(bridges, strays, self._likeness(gap, features[0]), held_out, cuts.length)

    def _likeness(self, gap: Gap, inside: Samples) -> Series:
        values, rows = self.timeline.values, [gap.start, (gap.start + gap.stop) // 2, gap.stop - 1]
        differences = inside[:, : values.shape[1]] - values[rows, None]
        # A channel that is lost for good holds zeros, which say nothing of the conditions.
        weights = self.inverse_spreads * (self.timeline.known[:, rows].any(axis=1) | bool(gap.ends))
        distances = (np.abs(differences, out=differences) @ weights).min(axis=0).astype(np.float64)
        rank = int(P["q"] * len(distances))
        likeness: Series = (1 + np.square(distances / (np.partition(distances, rank)[rank] + 1e-6))) ** -P[
            "sim"
        ]
        return likeness + 1e-12


def cut(
    gap: Gap, known: Counts, count: int, reach: float, rng: np.random.Generator, near: float = 0.5
) -> Cuts:
    """Gaps like the real one among the `known` rows of its own timeline. A share lie `near` it."""
    length = min(max(gap.length, _SHORTEST_S), _LONGEST_S, len(known) // 3)
    if length < 2:
        return Cuts(np.zeros((3, 0), np.int64), np.zeros(0, np.float32), 0)
    middles, nearby = rng.random(count) * len(known), int(near * count)
    spread = P["loc"] * reach * max(length, _LEAST_REACH_S)
    middles[:nearby] = rng.laplace(known.searchsorted(gap.start), spread, nearby)
    return _cut_at(gap, known, middles, length, rng)


def _recall(gap: Gap, remembered: Counts, count: int, rng: np.random.Generator) -> Cuts:
    if not gap.ends:
        # With no reading to start from, the model must hold between any two moments.
        inside, other = remembered[rng.integers(len(remembered), size=(2, count))]
        return Cuts(np.array([inside, other, other]), np.zeros(count, np.float32), _LONGEST_S)
    length = min(max(gap.length, _SHORTEST_S), _LONGEST_S)
    moments, progress, _ = _cut_at(gap, remembered, rng.random(count) * len(remembered), length, rng)
    pages = moments // PAGE_S
    on_one_page = (pages[0] == pages[1]) & (pages[0] == pages[2])
    return Cuts(moments[:, on_one_page], progress[on_one_page], length)


def _cut_at(gap: Gap, known: Counts, middles: Series, length: int, rng: np.random.Generator) -> Cuts:
    sizes, places = rng.random((2, len(middles)))
    spans = np.maximum(length * (0.8 + 0.2 * sizes) + 0.5, 2).astype(np.int64)
    firsts = (middles - spans / 2).astype(np.int64)
    moments = np.array([firsts + 1 + (places * (spans - 1)).astype(np.int64), firsts, firsts + spans])
    fits = (firsts >= 0) & (moments[2] < len(known))
    moments = known[moments[:, fits]]
    # An example may step over small holes, but not over the real gap.
    moments = moments[:, moments[2] - moments[1] < 1.5 * spans[fits] + 2]
    inside, left, right = moments
    progress = ((inside - left) / (right - left)).astype(np.float32)
    if len(gap.ends) < 2:
        moments[1:], progress[:] = right if gap.left is None else left, 0
    return Cuts(moments, progress, length)
