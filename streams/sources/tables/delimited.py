"""Text with commas, semicolons, tabs or bars between its cells."""

import csv
from collections.abc import Collection, Iterator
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
_DIALECT_CHARS = 8_000
_BLOCK_BYTES = 1 << 21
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
        with path.open(encoding=encoding, newline="") as file:
            sample = "".join(file.readlines(_DIALECT_CHARS)[:_DIALECT_LINES]).replace("\x00", "")
            dialect = clevercsv.Detector().detect(sample[: 8 * _DIALECT_CHARS], delimiters=_DELIMITERS)
            delimiter = (dialect and dialect.delimiter) or ","
            file.seek(0)
            reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
            head, lines_before = [], [0]
            for row in islice(reader, HEAD_ROWS):
                head.append(list(map(str.strip, row)))
                lines_before.append(reader.line_num)
        return cls(path, encoding, delimiter, head, lines_before)

    def body(self, first_row: int, width: int, numeric: Collection[int] = ()) -> Body:
        # Arrow is many times faster than the csv module, but takes only rows of one length.
        body = self._even_rows(first_row, width, numeric) if numeric else None
        if body is None:
            body = self._even_rows(first_row, width, ())
        if body is None:
            body = self._uneven_rows(first_row, width)
        if not numeric:
            body.damaged.update(self._swallowing_rows(body))
        return body

    def _even_rows(self, first_row: int, width: int, numeric: Collection[int]) -> Body | None:
        uneven: list[str] = []

        def on_uneven_row(row: Any) -> str:
            if row.text.strip(_PADDING):
                uneven.append(row.text)
            return "skip" if len(uneven) <= 1 else "error"

        names = [str(number) for number in range(width)]
        types = {name: pa.float32() if n in numeric else pa.string() for n, name in enumerate(names)}
        encoding = "utf8" if self.encoding == "utf-8-sig" else self.encoding
        try:
            with pa.OSFile(str(self.path)) as file:
                table = pyarrow.csv.read_csv(
                    file,
                    pyarrow.csv.ReadOptions(
                        column_names=names,
                        skip_rows=self.lines_before[first_row],
                        encoding=encoding,
                        block_size=_BLOCK_BYTES,
                        use_threads=False,
                    ),
                    pyarrow.csv.ParseOptions(
                        delimiter=self.delimiter,
                        newlines_in_values=not numeric,
                        ignore_empty_lines=width > 1,
                        invalid_row_handler=on_uneven_row,
                    ),
                    pyarrow.csv.ConvertOptions(column_types=types, null_values=_BLANKS),
                )
        except pa.ArrowInvalid:
            return None
        if uneven and not (numeric and self._is_cut_short(uneven[0])):
            return None
        if not numeric and any(pc.any(pc.starts_with(column, ' "')).as_py() for column in table.columns):
            return None  # Arrow would keep quotes that follow a space
        numbers = cache(lambda: [number for number, _ in self._rows(first_row, width)])
        return Body(table.columns, lambda position: numbers()[position])

    def _uneven_rows(self, first_row: int, width: int) -> Body:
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
        if short == [len(numbers) - 1] and self._is_cut_short(""):
            damaged[short.pop()] = _CUT_SHORT
        return Body(columns, numbers.__getitem__, damaged, short)

    def _rows(self, first_row: int, width: int) -> Iterator[tuple[int, list[str]]]:
        """Each row with its number, but for blank lines."""
        with self.path.open(encoding=self.encoding, newline="") as file:
            lines = (line.replace("\x00", "") for line in file)
            reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
            for number, row in islice(enumerate(reader, 1), first_row, None):
                if width == 1 or len(row) > 1 or "".join(row).strip(_PADDING):
                    yield number, row

    def _is_cut_short(self, last_line: str) -> bool:
        """Whether the file ends in this text, with no line end after it."""
        with self.path.open("rb") as file:
            file.seek(max(0, self.path.stat().st_size - _BLOCK_BYTES // 16))
            end = file.read().replace(b"\x00", b"")
        wanted = last_line.replace("\x00", "").encode("ascii", "ignore")
        return end.endswith(wanted) and not end.endswith((b"\n", b"\r"))

    def _swallowing_rows(self, body: Body) -> dict[int, str]:
        """A quote that is never closed makes the rows below it part of one cell."""
        whole_row = rf"[\r\n]([^\r\n]*[{self.delimiter}]){{{min(max(len(body.columns) - 1, 3), 100)}}}"
        return {
            int(position): "a quote opens here and is not closed, which hides the rows below it"
            for column in body.columns
            if any(b"\n" in (chunk.buffers()[2] or pa.py_buffer(b"")).to_pybytes() for chunk in column.chunks)
            for position in np.flatnonzero(pc.match_substring_regex(column, whole_row).to_numpy())
        }
