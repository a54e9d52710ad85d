"""What is known when a gap is to be filled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.repair.features import features_of
from models.repair.memory import Memory
from models.repair.timeline import Timeline
from schemas.arrays import Counts, Samples

_SURVEYED_ROWS = 48
_PROBED_ROWS = 20
_MOST_LOST_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Evidence:
    timeline: Timeline
    memory: Memory

    @cached_property
    def features(self) -> Samples:
        return features_of(self.timeline.values, self.memory.kinds)

    @cached_property
    def inverse_spreads(self) -> Samples:
        """One over how much each channel varies, or zero."""
        sources = (self.timeline.values, self.memory.values)
        rows = np.concatenate([values[:: 1 + len(values) // _SURVEYED_ROWS] for values in sources])
        means = rows.mean(axis=0)
        spreads = abs(rows - means).mean(axis=0)
        inverse: Samples = (spreads > 1e-5 * abs(means)) / (spreads + np.float32(1e-20))
        return inverse


class Gap:
    """Rows of the timeline to estimate, with the known rows on either side if there are any."""

    def __init__(
        self, evidence: Evidence, channel: int, rows: range, left: int | None, right: int | None
    ) -> None:
        self.evidence, self.channel, self.start, self.stop = evidence, channel, rows.start, rows.stop
        self.has_left = left is not None
        self.ends = [row for row in (left, right) if row is not None]
        self.is_closed = len(self.ends) == 2
        self.length = max([self.stop - 1, *self.ends]) - min([self.start, *self.ends])
        """From end to end, or from the one end to the farthest row."""

    @cached_property
    def known(self) -> Counts:
        """The timeline's rows that have this channel."""
        return np.flatnonzero(self.evidence.timeline.known[self.channel])

    @cached_property
    def remembered(self) -> Counts:
        """The memory's rows that have it."""
        return np.flatnonzero(self.evidence.memory.known[self.channel])

    @cached_property
    def end_values(self) -> list[float]:
        return [float(self.evidence.timeline.values[row, self.channel]) for row in self.ends]

    @cached_property
    def progress(self) -> Samples:
        """How far each row is from the left end to the right. Zero unless there are both."""
        count = self.stop - self.start
        steps = np.arange(1, count + 1, dtype=np.float32)
        return steps / np.float32(count + 1) if self.is_closed else np.zeros_like(steps)

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng((self.evidence.timeline.start_s + self.start) << 16 | self.channel)

    @cached_property
    def input_strays(self) -> Samples:
        """How far every feature strays from its own line across this gap, at some of the rows."""
        features, ends = self.evidence.features, self.ends or [self.start]
        inside = features[self.start : self.stop : self._stride]
        strays: Samples = inside - features[ends[0]]
        strays -= self.progress[:: self._stride, None] * (features[ends[-1]] - features[ends[0]])
        return strays

    @cached_property
    def appeal(self) -> Samples:
        """Each feature's worth as an input, which falls with the share of this gap that it misses itself."""
        rows = np.array([*range(self.start, self.stop, self._stride), *self.ends, *self.ends])
        present = self.evidence.timeline.known[:, rows].sum(axis=1, dtype=np.float32) / len(rows)
        appeal = (2 * present - 1) * (present >= 1 - _MOST_LOST_SHARE)
        appeal[self.channel] = 0
        return np.concatenate([appeal] * self.evidence.memory.kinds)

    @property
    def conditions(self) -> Samples:
        """Every channel's value at the start, middle and end."""
        return self.evidence.timeline.values[[self.start, (self.start + self.stop) // 2, self.stop - 1]]

    @property
    def _stride(self) -> int:
        return 1 + (self.stop - self.start) // _PROBED_ROWS
