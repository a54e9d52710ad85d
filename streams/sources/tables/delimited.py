"""Text with commas, semicolons, tabs or bars between its cells."""

import csv
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, Self

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from streams.sources.tables.numbers import NO_VALUE
from streams.sources.tables.sheet import HEAD_ROWS, Body, as_columns

_DELIMITERS = [",", ";", "\t", "|"]
_DIALECT_LINES = 60
_DIALECT_CHARS = 4_000
_HEAD_CELLS = 10_000
_LONGEST_LINE_CHARS = 1 << 20
_BLOCK_BYTES = 1 << 21
_END_BYTES = 1 << 17
_PADDING = " \t\r\n\x00\x1a"
_BLANKS = [*NO_VALUE, *(" " * count for count in range(1, 25))]
_CUT_SHORT = "the file ends in the middle of this row"


@dataclass(frozen=True)
class DelimitedSheet:
    path: Path
    encoding: str
    delimiter: str
    head: list[list[str]]
    lines_before: list[int]
    """For each row of the head, and the next. A quoted cell can span lines."""

    format = "CSV"

    @classmethod
    def open(cls, path: Path, encoding: str) -> Self:
        sample = ""
        for line in islice(_lines(path, encoding), _DIALECT_LINES):
            if len(sample := sample + line[: 2 * _DIALECT_CHARS]) > _DIALECT_CHARS:
                break
        dialect = clevercsv.Detector().detect(sample, delimiters=_DELIMITERS)
        delimiter = (dialect and dialect.delimiter) or ","
        reader = csv.reader(_lines(path, encoding), delimiter=delimiter, skipinitialspace=True)
        head, lines_before = [], [0]
        for row in islice(reader, HEAD_ROWS):
            head.append(list(map(str.strip, row)))
            lines_before.append(reader.line_num)
            if len(head) > _DIALECT_LINES and len(head) * len(row) > _HEAD_CELLS:
                break
        return cls(path, encoding, delimiter, head, lines_before)

    def body(self, first_row: int, width: int, numeric: Collection[int] = ()) -> Body:
        # Arrow is many times faster than the csv module, but takes only rows of one length.
        if numeric and (table := self._numbers(first_row, width, numeric)) is not None:
            return self._even_body(table, first_row, width)
        table = self._texts(first_row, width)
        body = (
            self._uneven_body(first_row, width) if table is None else self._even_body(table, first_row, width)
        )
        body.damaged.update(self._swallowing_rows(body))
        return body

    def _numbers(self, first_row: int, width: int, numeric: Collection[int]) -> pa.Table | None:
        """A recorder's last row may be cut short, and is left out."""
        last_line = self._unfinished_line()

        def skip_last(row: Any) -> str:
            return "skip" if row.text.strip(_PADDING) in {"", last_line} else "error"

        is_ragged = last_line is not None and last_line.count(self.delimiter) < width - 1
        with suppress(pa.ArrowInvalid):
            return self._read(first_row, width, numeric, skip_last if is_ragged else None)
        return None

    def _texts(self, first_row: int, width: int) -> pa.Table | None:
        with suppress(pa.ArrowInvalid):
            table = self._read(first_row, width, (), None)
            # Arrow would keep quotes that follow a space.
            if not any(pc.any(pc.starts_with(column, ' "')).as_py() for column in table.columns):
                return table
        return None

    def _read(
        self, first_row: int, width: int, numeric: Collection[int], on_uneven_row: Callable[[Any], str] | None
    ) -> pa.Table:
        types = {str(n): pa.float32() if n in numeric else pa.string() for n in range(width)}
        is_native = self.encoding in {"utf-8", "utf-8-sig"}
        reading = pyarrow.csv.ReadOptions(
            column_names=list(types),
            skip_rows=self.lines_before[first_row],
            encoding="utf8" if is_native else self.encoding,
            block_size=_BLOCK_BYTES,
            use_threads=is_native and on_uneven_row is None,  # or Arrow's threads would call into Python
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.delimiter,
            newlines_in_values=not numeric,
            ignore_empty_lines=width > 1,
            invalid_row_handler=on_uneven_row,
        )
        converting = pyarrow.csv.ConvertOptions(column_types=types, null_values=_BLANKS)
        with pa.OSFile(os.fsencode(self.path)) as source:
            return pyarrow.csv.read_csv(source, reading, parsing, converting)

    def _even_body(self, table: pa.Table, first_row: int, width: int) -> Body:
        numbers = cache(lambda: [number for number, _ in self._rows(first_row, width)])
        return Body(table.columns, lambda position: numbers()[position])

    def _uneven_body(self, first_row: int, width: int) -> Body:
        numbers: list[int] = []
        damaged: dict[int, str] = {}
        short: list[int] = []

        def checked_rows() -> Iterator[list[str]]:
            for position, (number, row) in enumerate(self._rows(first_row, width)):
                numbers.append(number)
                if len(row) < width:
                    short.append(position)
                elif any(cell.strip(_PADDING) for cell in row[width:]):
                    damaged[position] = (
                        f"it has {len(row)} cells under {width} headings. "
                        f"A cell that holds {self.delimiter!r} must be in quotes"
                    )
                yield row

        columns = as_columns(checked_rows(), width)
        if short == [len(numbers) - 1] and self._unfinished_line() is not None:
            damaged[short.pop()] = _CUT_SHORT
        return Body(columns, numbers.__getitem__, damaged, short)

    def _rows(self, first_row: int, width: int) -> Iterator[tuple[int, list[str]]]:
        """Each row with its number, but for blank lines."""
        reader = csv.reader(_lines(self.path, self.encoding), delimiter=self.delimiter, skipinitialspace=True)
        for number, row in islice(enumerate(reader, 1), first_row, None):
            if width == 1 or len(row) > 1 or "".join(row).strip(_PADDING):
                yield number, row

    def _unfinished_line(self) -> str | None:
        """What follows the file's last line end, without padding, if anything does."""
        with self.path.open("rb") as file:
            file.seek(max(0, self.path.stat().st_size - _END_BYTES))
            end = file.read().decode("ascii", "ignore")
        line = end[max(end.rfind("\n"), end.rfind("\r")) + 1 :]
        return line.replace("\x00", "").strip(_PADDING) if len(line) > 1 or line.strip(_PADDING) else None

    def _swallowing_rows(self, body: Body) -> dict[int, str]:
        """A quote that is never closed makes the rows below it part of one cell."""
        whole_row = rf"[\r\n]([^\r\n]*[{self.delimiter}]){{{min(max(len(body.columns) - 1, 3), 100)}}}"
        return {
            int(position): "a quote opens here and is not closed, which hides the rows below it"
            for column in body.columns
            if pc.any(pc.match_substring(column, "\n")).as_py()
            for position in np.flatnonzero(pc.match_substring_regex(column, whole_row).to_numpy())
        }


def _lines(path: Path, encoding: str) -> Iterator[str]:
    with path.open(encoding=encoding, newline="") as file:
        while line := file.readline(_LONGEST_LINE_CHARS):
            yield line.replace("\x00", "")
