"""Gaps of a sample or two, of which a block can have hundreds: a straight line, for all of them at once."""

import numpy as np

from models.flight.strip import Strip, spans
from models.repair.timeline import Timeline
from schemas.arrays import Counts, Series
from schemas.losses import Codes, Method

_PROBES = np.array([*range(-9, -1), *range(2, 10)])
_BAND_IN_MEAN_ERRORS = 2.3


def fill_short_gaps(
    strip: Strip, starts: Counts, lengths: Counts, timeline: Timeline
) -> tuple[Series, Series, Codes]:
    """Values, margins and methods for every sample. Each gap has a reading on either side."""
    channels = strip.channels_at(starts)
    before, periods = strip.values[starts - 1], timeline.periods[channels]
    rises = _short_way(strip.values[starts + lengths] - before, periods)

    # The band is from how far the neighbouring samples lie from lines of the same length.
    reach = (lengths[:, None] + 2) // 2
    probes = (starts + lengths // 2)[:, None] + reach * _PROBES
    inside = (probes - reach >= strip.starts[channels, None]) & (
        probes + reach < strip.starts[channels + 1, None]
    )
    middle, left, right = strip.values.take([probes, probes - reach, probes + reach], mode="clip")
    errors = abs(_short_way(2 * middle - left - right, periods[:, None])) / 2
    inside &= errors == errors
    counts = inside.sum(axis=1)
    margins = _BAND_IN_MEAN_ERRORS * (np.where(inside, errors, 0).sum(axis=1) + abs(rises) / 2) / (counts + 1)

    whole = (before % 1 == 0) & (rises % 1 == 0)
    resting = 4 * (inside & (errors > 0)).sum(axis=1) <= counts
    held = timeline.hints.discrete[channels] | (whole & resting & (counts > 0))
    margins = np.where(held, np.maximum(margins, abs(rises)), margins)
    gap = np.arange(len(starts)).repeat(lengths)
    progress = spans(np.ones_like(starts), lengths) / (lengths[gap] + 1)
    values = before[gap] + rises[gap] * np.where(held[gap], progress > 0.5, progress)
    return values, margins[gap], np.where(held[gap], np.uint8(Method.HELD), np.uint8(Method.INTERPOLATED))


def _short_way(changes: np.ndarray, periods: Series) -> Series:
    shortest: Series = changes - periods * np.rint(changes / np.where(periods > 0, periods, np.inf))
    return shortest
