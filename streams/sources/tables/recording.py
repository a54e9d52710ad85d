"""A recording in a table: a row for each moment, and a column for each channel."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from models.flight.clock import agreed_start
from models.flight.row_grid import Timeline, steady_timeline
from schemas.arrays import Counts, Mask
from schemas.errors import Refusal
from schemas.recording_table import TableDescription
from streams.sources.decoded import Account, Decoded
from streams.sources.options import ReadOptions
from streams.sources.tables.header import Header, find_header, is_number
from streams.sources.tables.numbers import NO_VALUE
from streams.sources.tables.placing import place_columns
from streams.sources.tables.plain import PlainTable
from streams.sources.tables.row_times import RowTimes, find_time_columns, read_row_times
from streams.sources.tables.samples import TableSamples
from streams.sources.tables.sheet import Body, Sheet, keyword, trimmed
from streams.sources.tables.values import read_values

_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_TAIL_HEADING = re.compile(r"tail(_(number|no))?|(aircraft_|ac_)?reg(istration)?")
_TOTALS = {"total", "totals", "sum", "average", "mean"}
_FEW_ROWS_SHARE = 0.05


def read_table_recording(sheets: Mapping[str, Sheet], options: ReadOptions) -> tuple[Decoded, PlainTable]:
    sheet = _only_sheet(sheets)
    described = getattr(sheet, "description", TableDescription())
    header = find_header(sheet.head)
    timing = find_time_columns(header.headings, header.units, header.samples, options.time_column)
    tail_column = next(
        (n for n, text in enumerate(header.headings) if _TAIL_HEADING.fullmatch(keyword(text))), None
    )
    columns = [
        n for n, heading in enumerate(header.headings) if heading and n not in {*timing.used, tail_column}
    ]
    body = sheet.body(
        header.first_row, len(header.headings), _plainly_numeric(sheet, header, columns, options)
    )
    values = read_values(body, header, columns, sheet.delimiter, options.decimal_comma)
    if not any(np.isfinite(column).any() for column in values.by_column.values()):
        raise Refusal("no column holds numbers, so this is not a recording.")
    times = read_row_times(body, timing, sheet.delimiter, options)
    rows, warnings = _rows_to_use(body, times, list(values.by_column.values()))
    timeline = _timeline(times, rows, options.rate_hz)
    if timeline.jumps:
        warnings.append(
            f"the clock makes {timeline.jumps:,} impossible jumps. Rows were counted across them."
        )
    timed = times.elapsed_s is not None
    trusted = _trusted(body)[rows]
    channels, places = place_columns(header, values.by_column, rows, trusted, timeline, timed, described)
    timed_by = (
        ", ".join(header.headings[n] for n in sorted(timing.used)) if timed and not options.rate_hz else ""
    )
    account = Account(
        format=header.format or sheet.format,
        facts={"rows": f"{len(rows):,}", "timed by": timed_by or f"row count, at {1 / timeline.step_s:g} Hz"},
        left_out=values.left_out,
        warnings=(*values.warnings, *warnings),
    )
    start = None if times.utc_s is None else agreed_start(times.utc_s[rows] - timeline.times_s, span_s=0)
    decoded = Decoded(
        TableSamples.of(channels), account, described.start or start, described.tail or header.tail
    )
    if tail_column is not None:
        decoded = replace(decoded, tail=_only_tail(body, tail_column))
    decoded = replace(
        decoded,
        fleet=described.fleet or header.fleet,
        profile=described.profile,
        is_rate_assumed=not (timed or options.rate_hz),
    )
    return decoded, PlainTable(sheet, header, places, len(body))


def _only_sheet(sheets: Mapping[str, Sheet]) -> Sheet:
    """A workbook often has a cover or notes beside its data."""
    numbers = {
        name: sum(is_number(cell) for row in s.head[:30] for cell in row[:9]) for name, s in sheets.items()
    }
    most = max(numbers.values())
    names = [name for name, count in numbers.items() if 4 * count > most] or list(sheets)[:1]
    if len(names) > 1:
        raise Refusal(f"the sheets {' and '.join(names)} each hold numbers. Choose one with --sheet.")
    return sheets[names[0]]


def _plainly_numeric(sheet: Sheet, header: Header, columns: Sequence[int], options: ReadOptions) -> set[int]:
    """The columns that the sheet can convert itself, because their decimal mark is not in doubt."""
    samples = [cell for column in columns for cell in header.samples[column]]
    if options.decimal_comma or sheet.delimiter == ";" or any("," in c and is_number(c) for c in samples):
        return set()
    return {
        column
        for column in columns
        if column not in header.states
        and (header.samples[column] or not header.format)
        and all(cell in NO_VALUE or _PLAIN_NUMBER.fullmatch(cell) for cell in header.samples[column])
    }


def _trusted(body: Body) -> Mask:
    """Many short rows come from an exporter that leaves off empty cells. A few have lost some."""
    trusted = np.ones(len(body), np.bool_)
    trusted[list(body.damaged)] = False
    if len(body.short) <= max(1, _FEW_ROWS_SHARE * len(body)):
        trusted[list(body.short)] = False
    return trusted


def _rows_to_use(body: Body, times: RowTimes, values: Sequence[np.ndarray]) -> tuple[Counts, list[str]]:
    """The positions of the rows that are moments of the recording, and a word on those that are damaged."""
    trusted, warnings = _trusted(body), []
    if len(lost := np.flatnonzero(~trusted[:-1])):
        first = int(lost[0])
        problem = f"row {body.row_number(first)}: {body.damaged.get(first, 'it has too few cells')}."
        if len(lost) > max(1, _FEW_ROWS_SHARE * len(body)):
            raise Refusal(problem)
        warnings.append(f"{problem} Rows like it are read as missing: {len(lost):,} in all.")
    has_value = np.zeros(len(body), np.bool_)
    for column in values:
        if (has_value := has_value | ~np.isnan(column)).all():
            break
    has_time = np.zeros(len(body), np.bool_) if times.elapsed_s is None else np.isfinite(times.elapsed_s)
    used = (has_value | has_time) & trusted
    used[-1] &= keyword(str(body.columns[0][-1])) not in _TOTALS
    if not used.any():
        raise Refusal("no row is complete.")
    if times.elapsed_s is None:
        return np.arange(np.flatnonzero(used)[-1] + 1), warnings  # an empty row is a lost moment
    return np.flatnonzero(used), warnings


def _timeline(times: RowTimes, rows: Counts, rate_hz: float | None) -> Timeline:
    if times.elapsed_s is None or rate_hz or len(rows) == 1:
        step_s = 1 / (rate_hz or 1)
        return Timeline(np.arange(len(rows)) * step_s, step_s)
    read_s = times.elapsed_s[rows]
    if not np.nanmax(read_s, initial=-np.inf) > np.nanmin(read_s, initial=np.inf):
        raise Refusal(
            "the time column cannot be read, or never changes. "
            "Name another with --time-column, or give the rows a second with --rate."
        )
    return steady_timeline(read_s)


def _only_tail(body: Body, column: int) -> str | None:
    tails: list[str] = [tail for tail in trimmed(body.columns[column]).unique().to_pylist() if tail]
    if len(tails) > 1:
        raise Refusal(f"the rows are of several aircraft, {tails[0]} and {tails[1]}. Export a file for each.")
    return tails[0] if tails else None
