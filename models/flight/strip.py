"""Every channel of a stretch end to end in one array, so that a check costs the same for any number of rates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from schemas.arrays import Counts, Samples, Series
from schemas.losses import Cause, Codes
from schemas.signals import Signals

LEAD = 12
"""Samples from before the stretch that open each channel's part."""


def spans(starts: Counts, lengths: Counts) -> Counts:
    """Every index of several ranges, in order."""
    indices: Counts = (starts - lengths.cumsum() + lengths).repeat(lengths) + np.arange(lengths.sum())
    return indices


@dataclass(frozen=True, eq=False)
class Strip:
    values: Samples
    causes: Codes
    starts: Counts
    """Where each channel's part starts, with the strip's length at the end."""
    first_samples: Counts
    """The number in the recording of the sample at each start."""
    rates_hz: Series
    phases_s: Series
    matrices: tuple[Samples, ...]
    """Views of `values` in the stretch's own shapes."""

    @classmethod
    def of(cls, signals: Signals, lead: Samples) -> Self:
        groups = signals.channels.groups
        sizes = [len(group.names) for group in groups]
        widths = np.repeat([LEAD + matrix.shape[1] for matrix in signals.matrices], sizes)
        starts = np.concatenate([[0], widths.cumsum()])
        values, matrices, row = np.empty(starts[-1], np.float32), [], 0
        for size, matrix in zip(sizes, signals.matrices, strict=True):
            part = values[starts[row] : starts[row + size]].reshape(size, -1)
            part[:, :LEAD], part[:, LEAD:] = lead[row : row + size], matrix
            matrices.append(part[:, LEAD:])
            row += size
        firsts = np.repeat([group.index_at(signals.offset_s) - LEAD for group in groups], sizes)
        rates_hz, phases_s = np.repeat([(group.rate_hz, group.phase_s) for group in groups], sizes, axis=0).T
        return cls(
            values, np.zeros(len(values), np.uint8), starts, firsts, rates_hz, phases_s, tuple(matrices)
        )

    @cached_property
    def widths(self) -> Counts:
        return np.diff(self.starts)

    def part(self, channel: int) -> slice:
        return slice(self.starts[channel], self.starts[channel + 1])

    def channels_at(self, positions: Counts) -> Counts:
        return self.starts.searchsorted(positions, side="right") - 1

    def samples_at(self, positions: Counts, channels: Counts) -> Counts:
        return positions - self.starts[channels] + self.first_samples[channels]

    def times_s(self, positions: Counts) -> Series:
        channels = self.channels_at(positions)
        return self.phases_s[channels] + self.samples_at(positions, channels) / self.rates_hz[channels]

    def condemn(self, positions: Counts, cause: Cause | Counts) -> None:
        self.causes[positions] = cause
        self.values[positions] = np.nan

    def apply(self, marks: Counts) -> None:
        """Condemns the samples of any `marks` that fall here."""
        channels, firsts, stops, causes = marks.T
        shifts = self.starts[channels] - self.first_samples[channels]
        firsts = np.maximum(firsts + shifts, self.starts[channels])
        lengths = np.maximum(np.minimum(stops + shifts, self.starts[channels + 1]) - firsts, 0)
        self.condemn(spans(firsts, lengths), causes.repeat(lengths))

    def steps(self) -> Samples:
        """How far each sample is from the one before it. NaN beside a lost sample."""
        steps = np.empty_like(self.values)
        np.subtract(self.values[1:], self.values[:-1], out=steps[1:])
        steps[self.starts[:-1]] = np.nan
        return np.abs(steps, out=steps)

    def last_samples(self) -> Samples:
        """The next stretch's lead."""
        return self.values[self.starts[1:, None] - np.arange(LEAD, 0, -1)]

    def marks(self) -> Counts:
        """Each run of one cause as a row: channel, first sample, the sample after the last, cause."""
        positions = np.flatnonzero(self.causes != 0)
        channels, causes = self.channels_at(positions), self.causes[positions]
        samples = self.samples_at(positions, channels)
        opens = np.ones(len(positions) + 1, np.bool_)
        opens[1:-1] = (samples[1:] - samples[:-1] != 1) | (channels[1:] != channels[:-1])
        opens[1:-1] |= causes[1:] != causes[:-1]
        first, last = opens[:-1], opens[1:]
        return np.array([channels[first], samples[first], samples[last] + 1, causes[first]]).T
