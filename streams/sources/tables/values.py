"""The numbers in a recording's columns."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from streams.sources.tables.header import Header, is_number
from streams.sources.tables.numbers import NO_VALUE, read_numbers
from streams.sources.tables.sheet import Body, keyword, trimmed

_TWO_STATES = (
    {"false": 0, "true": 1},
    {"off": 0, "on": 1},
    {"no": 0, "yes": 1},
    {"closed": 0, "open": 1},
    {"up": 0, "down": 1},
    {"air": 0, "gnd": 1, "grnd": 1, "ground": 1},
)


@dataclass(frozen=True)
class Values:
    by_column: dict[int, NDArray[Any]]
    left_out: dict[str, str]
    warnings: list[str]


def read_values(
    body: Body, header: Header, columns: Collection[int], delimiter: str, decimal_comma: bool | None
) -> Values:
    read = Values({}, {}, [])
    numeric = {}
    for column in columns:
        words = _as_states(body.columns[column], header.states.get(column), header.samples[column])
        if words is None:
            numeric[column] = header.headings[column]
        else:
            read.by_column[column] = words
    for column, numbers in read_numbers(body, numeric, delimiter, decimal_comma).items():
        heading, unreadable = header.headings[column], np.flatnonzero(numbers.unreadable)
        example = f'"{body.columns[column][unreadable[0]].as_py().strip()[:40]}"' if len(unreadable) else ""
        if example and len(unreadable) > np.isfinite(numbers.values).sum():
            read.left_out[heading] = f"it holds text, such as {example}"
            continue
        if example:
            read.warnings.append(
                f"row {body.row_number(int(unreadable[0]))}: {example} under {heading} is not a number. "
                f"Cells like it are read as missing: {len(unreadable):,} in all."
            )
        with np.errstate(over="ignore"):
            read.by_column[column] = numbers.values.astype(np.float32, copy=False)
    return Values(dict(sorted(read.by_column.items())), read.left_out, read.warnings)


def _as_states(
    column: pa.ChunkedArray, declared: dict[str, float] | None, sample: list[str]
) -> NDArray[Any] | None:
    """A discrete that is written in words."""
    if not pa.types.is_string(column.type) or (not declared and any(map(is_number, sample))):
        return None
    coded = trimmed(column).combine_chunks().dictionary_encode()
    words = coded.dictionary.to_pylist()
    if declared:
        codes = [
            declared.get(word, float(word) if word.replace(".", "", 1).isdecimal() else np.nan)
            for word in words
        ]
    else:
        used = {keyword(word) for word in words if word not in NO_VALUE}
        states = next((states for states in _TWO_STATES if used and used <= states.keys()), None)
        if states is None:
            return None
        codes = [states.get(keyword(word), np.nan) for word in words]
    return np.asarray(np.array(codes, np.float32)[coded.indices.to_numpy()])
