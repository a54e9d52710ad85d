"""A table that `repair` or `run --repaired` wrote."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from schemas.recording_table import BAND_SUFFIX, FILLED_SUFFIX
from streams.sources.tables.values import Values


def without_marks(values: Values, headings: Sequence[str]) -> Values:
    """The marks are no channels."""
    marks = {heading + suffix for heading in headings for suffix in (FILLED_SUFFIX, BAND_SUFFIX)}
    kept = {column: cells for column, cells in values.by_column.items() if headings[column] not in marks}
    return replace(values, by_column=kept)


def without_fills(values: Values, headings: Sequence[str]) -> Values:
    """The filled cells are missing again, as they could hide a leak."""
    flags_of: dict[str, list[NDArray[Any]]] = {}
    for column, flags in values.by_column.items():
        if headings[column].endswith(FILLED_SUFFIX):
            flags_of.setdefault(headings[column].removesuffix(FILLED_SUFFIX), []).append(flags)
    measured = dict(values.by_column)
    for column, heading in enumerate(headings):
        if column in measured and heading in flags_of:
            is_filled = np.any([flags > 0 for flags in flags_of[heading]], axis=0)
            measured[column] = np.where(is_filled, np.float32(np.nan), measured[column])
    return replace(values, by_column=measured)
