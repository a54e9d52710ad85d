"""A user's table written back with its lost cells filled. Its rows, columns and measured cells stay as they were."""

import csv
import io
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from schemas.arrays import Mask, Samples
from schemas.recording_table import BAND_SUFFIX, FILLED_SUFFIX, METADATA_KEY
from schemas.signals import Signals
from streams.sinks.recording_files import is_parquet
from streams.sinks.spreadsheet import as_text
from streams.sinks.whole_file import whole_file
from streams.sources.tables.header import is_number
from streams.sources.tables.parquet import ParquetSheet, as_cells
from streams.sources.tables.plain import PlainTable

_ROWS_AT_ONCE = 10_000


class RepairedTable:
    def __init__(self, table: PlainTable, decimal_comma: bool | None) -> None:
        self._table = table
        self._headings = list(table.headings)
        self._stored = (
            table.sheet.stored_columns() if isinstance(table.sheet, ParquetSheet) else table.cells()
        )
        self._rewritten: dict[int, Any] = {}
        self._delimiter = table.sheet.delimiter or ","
        if decimal_comma is None:
            numbers = [cell for cells in table.header.samples for cell in cells if is_number(cell)]
            decimal_comma = self._delimiter != "," and any(
                cell.rfind(",") > cell.rfind(".") for cell in numbers
            )
        self._decimal_mark = "," if decimal_comma else "."

    def repair(self, name: str, raw: Signals, repaired: Signals, flags: Signals, margins: Signals) -> None:
        for column, samples in self._table.columns_of(name).items():
            has_sample = samples >= 0
            filled = has_sample & (flags[name][samples] > 0)
            values = repaired[name][samples]
            condemned = has_sample & np.isnan(values) & ~np.isnan(raw[name][samples])
            if not (filled | condemned).any():
                continue
            text = self._as_written(column, values, np.where(has_sample & ~filled, values, np.nan), filled)
            self._rewritten[column] = pc.if_else(filled, text, pc.if_else(condemned, "", self._cells(column)))
            heading = self._table.headings[column]
            self._mark(heading + FILLED_SUFFIX, filled, "1", pc.if_else(has_sample, "0", ""))
            self._mark(heading + BAND_SUFFIX, filled, self._as_numbers(margins[name][samples], filled), "")

    def write(self, path: Path) -> None:
        with whole_file(path) as partial, partial.open("wb") as file:
            if is_parquet(path):
                self._write_parquet(file)
            else:
                self._write_csv(file)

    def _cells(self, column: int) -> Any:
        """As text."""
        if column in self._rewritten:
            return self._rewritten[column]
        return as_cells(self._stored[column]).fill_null("")

    def _mark(self, heading: str, filled: Any, where_filled: Any, elsewhere: Any) -> None:
        """A table that was repaired before keeps its marks."""
        if self._table.headings.count(heading) == 1:
            column = self._headings.index(heading)
            elsewhere = self._cells(column)
        else:
            column = len(self._headings)
            self._headings.append(heading)
        self._rewritten[column] = pc.if_else(filled, where_filled, elsewhere)

    def _as_numbers(self, values: Samples, wanted: Mask) -> Any:
        return pc.replace_substring(pa.array(values, mask=~wanted).cast(pa.string()), ".", self._decimal_mark)

    def _as_written(self, column: int, values: Samples, measured: Samples, filled: Mask) -> Any:
        """A discrete that the table gives in words gets its words."""
        if not any(map(is_number, self._table.header.samples[column])):
            states, rows = np.unique(measured, return_index=True)
            if np.isin(values[filled], states).all():
                return self._cells(column).take(rows[np.minimum(states.searchsorted(values), len(rows) - 1)])
        return self._as_numbers(values, filled)

    def _write_csv(self, file: io.BufferedWriter) -> None:
        head = io.StringIO()
        csv.writer(head, delimiter=self._delimiter, lineterminator="\n").writerows(self._head_rows())
        file.write(head.getvalue().encode())
        channel_columns = {column for columns in self._table.placings.values() for column in columns}
        columns = [
            self._quoted(
                cells if number in channel_columns or number >= len(self._table.headings) else _inert(cells)
            )
            for number, cells in enumerate(map(self._cells, range(len(self._headings))))
        ]
        for start in range(0, self._table.row_count, _ROWS_AT_ONCE):
            lines = pc.binary_join_element_wise(
                *(c[start : start + _ROWS_AT_ONCE] for c in columns), self._delimiter
            )
            file.write(("\n".join(lines.to_pylist()) + "\n").encode())

    def _head_rows(self) -> list[list[str]]:
        """The rows above the data, such as units, with the new headings added to the row of headings."""
        old = self._table.headings
        rows = [list(row) for row in self._table.sheet.head[: self._table.header.first_row]]
        named = next((n for n, row in enumerate(rows) if (row + [""] * len(old))[: len(old)] == old), None)
        rows = [self._headings] if named is None else [*rows[:named], self._headings, *rows[named + 1 :]]
        return [list(map(as_text, row)) for row in rows]

    def _quoted(self, cells: Any) -> Any:
        # Arrow's own writer would quote every cell of text, and all of these are text.
        awkward = pc.match_substring_regex(cells, f'["\\r\\n{self._delimiter}]')
        if not pc.any(awkward).as_py():
            return cells
        return pc.if_else(
            awkward, pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', ""), cells
        )

    def _write_parquet(self, file: io.BufferedWriter) -> None:
        described = getattr(self._table.sheet, "description", None)
        metadata = {METADATA_KEY: described.model_dump_json()} if described else None
        columns = [self._typed(column) for column in range(len(self._headings))]
        table = pa.table(columns, names=self._headings, metadata=metadata)
        pyarrow.parquet.write_table(table, file, compression="zstd")

    def _typed(self, column: int) -> Any:
        """A column from Parquet keeps its type if that can hold what was filled in."""
        kinds = [pa.float64()]
        if isinstance(self._table.sheet, ParquetSheet) and column < len(self._stored):
            if column not in self._rewritten:
                return self._stored[column]
            kinds.insert(0, self._stored[column].type)
        text = pc.replace_substring(pc.utf8_trim_whitespace(self._cells(column)), self._decimal_mark, ".")
        for kind in kinds:
            with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
                return pc.if_else(pc.equal(text, ""), None, text).cast(kind)
        return self._cells(column)


def _inert(cells: Any) -> Any:
    return pa.array(map(as_text, cells.to_pylist()), pa.string())
