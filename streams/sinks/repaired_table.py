"""A user's table written back with its lost cells filled. Its rows, columns and measured cells stay as they were."""

import csv
import io
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from schemas.arrays import Counts, Samples
from schemas.recording_table import BAND_SUFFIX, FILLED_SUFFIX, METADATA_KEY
from schemas.signals import Signals
from streams.sinks.recording_files import is_parquet
from streams.sinks.spreadsheet import as_text
from streams.sinks.whole_file import whole_file
from streams.sources.tables.header import is_number
from streams.sources.tables.plain import PlainTable

_ROWS_AT_ONCE = 10_000


class RepairedTable:
    def __init__(self, table: PlainTable, decimal_comma: bool | None) -> None:
        self._table = table
        self._headings, self._cells = list(table.headings), table.cells()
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
            text = self._as_written(
                column, values, np.where(has_sample & ~filled, values, np.nan), filled.nonzero()[0]
            )
            self._cells[column] = pc.if_else(filled, text, pc.if_else(condemned, "", self._cells[column]))
            heading = self._table.headings[column]
            self._mark(heading + FILLED_SUFFIX, filled, "1", pc.if_else(has_sample, "0", ""))
            self._mark(heading + BAND_SUFFIX, filled, self._as_numbers(margins[name][samples]), "")

    def write(self, path: Path) -> None:
        with whole_file(path) as partial, partial.open("wb") as file:
            if is_parquet(path):
                self._write_parquet(file)
            else:
                self._write_csv(file)

    def _mark(self, heading: str, filled: Any, where_filled: Any, elsewhere: Any) -> None:
        """A table that was repaired before keeps its marks."""
        if self._table.headings.count(heading) == 1:
            column = self._headings.index(heading)
            self._cells[column] = pc.if_else(filled, where_filled, self._cells[column])
        else:
            self._headings.append(heading)
            self._cells.append(pc.if_else(filled, where_filled, elsewhere))

    def _as_numbers(self, values: Samples) -> Any:
        return pc.replace_substring(pa.array(values).cast(pa.string()), ".", self._decimal_mark)

    def _as_written(self, column: int, values: Samples, measured: Samples, filled: Counts) -> Any:
        """A discrete that the table gives in words gets its words."""
        samples = self._table.header.samples[column]
        states, rows = np.unique(measured, return_index=True)
        if any(map(is_number, samples)) or not np.isin(values[filled], states).all():
            return self._as_numbers(values)
        return self._cells[column].take(rows[np.minimum(states.searchsorted(values), len(rows) - 1)])

    def _write_csv(self, file: io.BufferedWriter) -> None:
        head = io.StringIO()
        csv.writer(head, delimiter=self._delimiter, lineterminator="\n").writerows(self._head_rows())
        file.write(head.getvalue().encode())
        channel_columns = {column for columns in self._table.placings.values() for column in columns}
        columns = [
            self._quoted(
                cells if number in channel_columns or number >= len(self._table.headings) else _inert(cells)
            )
            for number, cells in enumerate(self._cells)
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
        import pyarrow.parquet

        described = getattr(self._table.sheet, "description", None)
        metadata = {METADATA_KEY: described.model_dump_json()} if described else None
        table = pa.table(list(map(self._typed, self._cells)), names=self._headings, metadata=metadata)
        pyarrow.parquet.write_table(table, file, compression="zstd")

    def _typed(self, cells: Any) -> Any:
        text = pc.replace_substring(pc.utf8_trim_whitespace(cells), self._decimal_mark, ".")
        try:
            return pc.if_else(pc.equal(text, ""), None, text).cast(pa.float64())
        except pa.ArrowInvalid:
            return cells


def _inert(cells: Any) -> Any:
    return pa.array(map(as_text, cells.to_pylist()), pa.string())
