"""A table's columns as a recording."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.flight.row_grid import Grid
from schemas.arrays import Counts
from schemas.signals import Channels, Group, Signals


@dataclass(frozen=True)
class PlacedChannel:
    name: str
    unit: str
    grid: Grid
    values: NDArray[Any]
    """One for each of the grid's samples, which rise."""


@dataclass(frozen=True)
class TableSamples:
    """Only the rows are kept, so the days between two flights of one file take no memory."""

    members: tuple[tuple[PlacedChannel, ...], ...]
    duration_s: int

    @classmethod
    def of(cls, channels: Iterable[PlacedChannel]) -> "TableSamples":
        by_rate: dict[tuple[float, float], list[PlacedChannel]] = {}
        duration_s = 1
        for channel in channels:
            grid = channel.grid
            by_rate.setdefault((float(grid.rate_hz), grid.phase_s), []).append(channel)
            if len(grid.samples):
                duration_s = max(
                    duration_s, math.floor(grid.phase_s + grid.samples[-1] / grid.rate_hz + 1e-6) + 1
                )
        return cls(tuple(tuple(by_rate[key]) for key in sorted(by_rate)), duration_s)

    @cached_property
    def channels(self) -> Channels:
        return Channels(tuple(map(_group, self.members)))

    def cut(self, offset_s: int, duration_s: int) -> Signals:
        signals = Signals.missing(self.channels, offset_s, min(duration_s, self.duration_s - offset_s))
        for group, members, matrix in zip(self.channels.groups, self.members, signals.matrices, strict=True):
            wanted = group.indices(offset_s, signals.duration_s)
            places: dict[int, tuple[slice, slice | Counts]] = {}
            for row, member in zip(matrix, members, strict=True):
                if id(member.grid) not in places:
                    places[id(member.grid)] = _places(member.grid.samples, wanted)
                source, target = places[id(member.grid)]
                row[target] = member.values[source]
            matrix[np.isinf(matrix)] = np.nan
        return signals


def _group(members: tuple[PlacedChannel, ...]) -> Group:
    grid = members[0].grid
    return Group(
        float(grid.rate_hz), tuple(m.name for m in members), tuple(m.unit for m in members), grid.phase_s
    )


def _places(samples: Counts, wanted: range) -> tuple[slice, slice | Counts]:
    """Which values fall in the wanted samples, and where."""
    source = slice(*np.searchsorted(samples, [wanted.start, wanted.stop]))
    return source, slice(None) if source.stop - source.start == len(wanted) else samples[
        source
    ] - wanted.start
