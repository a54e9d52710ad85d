"""Which sample of which channel each cell of a table is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.flight.row_grid import Grid, Timeline, grid_of_rows, own_grid
from schemas.arrays import Counts, Mask
from schemas.recording_table import TableDescription
from streams.sources.decoded import channel_names, unit_name
from streams.sources.tables.header import Header
from streams.sources.tables.samples import PlacedChannel

Columns = Mapping[int, NDArray[Any]]

_REPAIR_MARK = ":filled"
_MAX_SLOW_SHARE = 0.9
"""A column with more of its cells filled has gaps, and no slower rate."""
_MIN_LEAD = 0.25


@dataclass(frozen=True)
class CellPlaces:
    """One of a channel's columns."""

    column: int
    grid: Grid
    rows: Counts
    """The position in the table of the row for each of the grid's samples."""


def place_columns(
    header: Header,
    values: Columns,
    rows: Counts,
    trusted: Mask,
    timeline: Timeline,
    timed: bool,
    described: TableDescription,
) -> tuple[list[PlacedChannel], dict[str, list[CellPlaces]]]:
    """The channels, and their columns. `timeline` and `trusted` are for the `rows` that are in use."""
    placer = _Placer(timeline, rows, trusted)
    groups = {name: (group, unit) for group in described.groups for name, unit in _with_units(group)}
    sets = _column_sets(header, values, timed)
    channels, places = [], {}
    for name, columns in zip(channel_names(header.headings[c[0]] for c in sets), sets, strict=True):
        unit = unit_name(header.units[columns[0]])
        if name in groups:
            group, unit = groups[name]
            grid, source = placer.declared(group.rate_hz, group.phase_s)
        else:
            grid, source = placer.found(values[columns[0]]) if len(columns) == 1 else placer.every_row
        cells = [
            values[c] if len(source) == len(values[c]) and placer.in_order else values[c][source]
            for c in columns
        ]
        if len(columns) == 1:
            channels.append(PlacedChannel(name, unit, grid, cells[0]))
            places[name] = [CellPlaces(columns[0], grid, source)]
            continue
        samples = grid.samples[:, None] * len(columns) + np.arange(len(columns))
        rate_hz = grid.rate_hz * len(columns)
        channels.append(
            PlacedChannel(name, unit, Grid(rate_hz, 0.0, samples.ravel()), np.stack(cells, 1).ravel())
        )
        places[name] = [
            CellPlaces(c, Grid(rate_hz, 0.0, samples[:, n]), source) for n, c in enumerate(columns)
        ]
    return channels, places


class _Placer:
    """Gives a grid with rising samples, and the table's row for each. Columns that are alike share one."""

    def __init__(self, timeline: Timeline, rows: Counts, trusted: Mask) -> None:
        self._timeline = replace(timeline, times_s=timeline.times_s[trusted])
        self._rows = rows[trusted]
        self._known: dict[object, tuple[Grid, Counts]] = {}
        self.in_order = bool((np.diff(self._timeline.times_s) >= 0).all())
        self.every_row = _rising(grid_of_rows(self._timeline), self._rows)

    def declared(self, rate_hz: float, phase_s: float) -> tuple[Grid, Counts]:
        if (rate_hz, phase_s) not in self._known:
            places = (self._timeline.times_s + self._timeline.origin_s - phase_s) * rate_hz
            samples = places.round().astype(np.int64)
            on_grid = (np.abs(places - samples) < 1e-5 * rate_hz) & (samples >= 0)
            self._known[rate_hz, phase_s] = _rising(
                Grid(rate_hz, phase_s, samples[on_grid]), self._rows[on_grid]
            )
        return self._known[rate_hz, phase_s]

    def found(self, values: NDArray[Any]) -> tuple[Grid, Counts]:
        blank = np.isnan(values)
        if np.count_nonzero(blank) < (1 - _MAX_SLOW_SHARE) * len(values):
            return self.every_row
        present = ~blank[self._rows]
        pattern = np.packbits(present).tobytes()
        if pattern not in self._known:
            grid = own_grid(self._timeline, present)
            usual = self.every_row[0]
            is_own = grid is not None and grid.rate_hz < usual.rate_hz * (1 if self._is_even else np.inf)
            self._known[pattern] = _rising(grid, self._rows[present]) if grid and is_own else self.every_row
        return self._known[pattern]

    @property
    def _is_even(self) -> bool:
        return len(self.every_row[1]) > _MAX_SLOW_SHARE * len(self._rows)


def _rising(grid: Grid, rows: Counts) -> tuple[Grid, Counts]:
    """Of several rows at one moment, the first is kept."""
    if (np.diff(grid.samples) > 0).all():
        return grid, rows
    samples, firsts = np.unique(grid.samples, return_index=True)
    return Grid(grid.rate_hz, grid.phase_s, samples), rows[firsts]


def _with_units(group: Any) -> list[tuple[str, str]]:
    return list(zip(group.names, group.units or [""] * len(group.names), strict=True))


def _column_sets(header: Header, values: Columns, timed: bool) -> list[Sequence[int]]:
    """Each channel's columns. Exporters write a fast channel as several columns under one name."""
    by_heading: dict[str, list[int]] = {}
    for column in values:
        by_heading.setdefault(header.headings[column], []).append(column)
    sets: list[Sequence[int]] = []
    for heading, columns in by_heading.items():
        if heading.endswith(_REPAIR_MARK) and heading.removesuffix(_REPAIR_MARK) in header.headings:
            continue
        if len(columns) > 2 or (
            len(columns) == 2 and timed and _follow_in_time(*(values[c] for c in columns))
        ):
            sets.append(columns)
        else:
            sets.extend([column] for column in columns)
    return sorted(sets, key=min)


def _follow_in_time(first: NDArray[Any], second: NDArray[Any]) -> bool:
    """Half a row later, a value has made half of its change. A second sensor has made none of it."""
    change, lead = np.diff(first).astype(np.float64), (second - first)[:-1].astype(np.float64)
    known = np.isfinite(change + lead)
    change, lead = change[known], lead[known]
    return not change.any() or bool(np.dot(change, lead) > _MIN_LEAD * np.dot(change, change))
