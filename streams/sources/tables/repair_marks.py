"""A table that `repair` or `run --repaired` wrote."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from schemas.recording_table import BAND_SUFFIX, FILLED_SUFFIX
from streams.sources.tables.values import Values


def without_marks(values: Values, headings: Sequence[str], measured_only: bool) -> Values:
    """The marks are no channels. With `measured_only` the filled cells are missing again, as they could hide a leak."""
    marks = {heading + suffix for heading in headings for suffix in (FILLED_SUFFIX, BAND_SUFFIX)}
    if marks.isdisjoint(headings):
        return values
    kept = {column: cells for column, cells in values.by_column.items() if headings[column] not in marks}
    for mark, flags in values.by_column.items():
        for column in kept if measured_only and headings[mark].endswith(FILLED_SUFFIX) else ():
            if headings[column] + FILLED_SUFFIX == headings[mark]:
                kept[column] = np.where(flags > 0, np.float32(np.nan), kept[column])
    return replace(values, by_column=kept)
