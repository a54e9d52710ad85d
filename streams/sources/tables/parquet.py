"""Parquet files, whose headings and types are known."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet

from schemas.errors import Refusal
from schemas.recording_table import METADATA_KEY, TableDescription
from streams.sources.limits import MAX_PARQUET_CELLS
from streams.sources.tables.sheet import Body, trimmed

_HEAD_ROWS = 50
_TICKS_A_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


@dataclass(frozen=True)
class ParquetSheet:
    path: Path
    head: list[list[str]]
    description: TableDescription

    format = "Parquet"
    delimiter = ""

    @classmethod
    def open(cls, path: Path) -> Self:
        with pyarrow.parquet.ParquetFile(path) as file:
            cells = file.metadata.num_rows * file.metadata.num_columns
            if cells > MAX_PARQUET_CELLS:
                raise Refusal(f"the table has {cells:,} cells, and the limit is {MAX_PARQUET_CELLS:,}.")
            schema = file.schema_arrow
            first = next(file.iter_batches(_HEAD_ROWS), None)
        columns = [trimmed(as_cells(column)).to_pylist() for column in first.columns] if first else []
        described = (schema.metadata or {}).get(METADATA_KEY, b"{}")
        # A data frame's unnamed index is no channel.
        names = ["" if name.startswith("__index_level_") else name.strip() for name in schema.names]
        head = [names, *map(list, zip(*columns, strict=True))]
        return cls(path, head, TableDescription.model_validate_json(described))

    def body(self, first_row: int, width: int, numeric: Collection[int] = ()) -> Body:
        columns = [
            column.cast(pa.float32(), safe=False) if n in numeric and _is_number(column) else as_cells(column)
            for n, column in enumerate(self.stored_columns()[:width])
        ]
        return Body(columns, row_number=lambda position: position + 1)

    def stored_columns(self) -> list[pa.ChunkedArray]:
        with pyarrow.parquet.ParquetFile(self.path) as file:
            return list(file.read(use_threads=False).columns)


def _is_number(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_integer(column.type) or pa.types.is_floating(column.type))


def as_cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(column.type):
        return pa.chunked_array([pa.nulls(len(column), pa.string())])
    if pa.types.is_duration(column.type):
        ticks = column.cast(pa.int64()).to_numpy(zero_copy_only=False)
        column = pa.chunked_array([ticks / _TICKS_A_SECOND[column.type.unit]])
    elif pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us"), safe=False)
    return column.cast(pa.string())
