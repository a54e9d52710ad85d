"""What a series' own course on either side says of a gap: its slopes, its noise, or that it moves in steps."""

import numpy as np

from models.repair.examples import Gap, cut
from models.repair.robust import fit_absolute, reweighted
from schemas.arrays import Counts, Samples, Series

_RIDGE = 0.02
_FEWEST_EXAMPLES = 30


def strays_by_shape(series: Series, gap: Gap, known: Counts, count: int, rng: np.random.Generator) -> Series:
    """How far the series is expected to stray from the line between the gap's ends, for each of its rows."""
    moments, progress, length = cut(gap, known, count, reach=2, rng=rng, near=0.8)
    if len(progress) < _FEWEST_EXAMPLES:
        return np.zeros(gap.stop - gap.start)
    real_moments, real_progress = gap.bridge(np.arange(gap.start, gap.stop))
    shapes = _shapes(series, np.hstack([moments, real_moments]), np.append(progress, real_progress), length)
    shapes, wanted = shapes[: len(progress)], shapes[len(progress) :]
    inside, left, right = series[moments]
    strays, weights = inside - left - progress * (right - left), np.full(len(progress), 1 / len(progress))
    shares = reweighted(strays, weights)
    ridge = _RIDGE * (shares @ np.square(shapes) + np.square(wanted).mean(axis=0))
    return wanted @ fit_absolute(shapes, strays, weights, shares, ridge)[0]


def _shapes(series: Series, moments: Counts, progress: Samples, length: int) -> Series:
    inside, left, right = moments
    widths = np.array([[2], [6], [max(length // 2, 18)]])
    sums = np.concatenate([[0], series.cumsum()])
    first, last = np.maximum(left - widths, 0), np.minimum(right + widths + 1, len(series))
    before = ((sums[left + 1] - sums[first]) / (left + 1 - first) - series[left]) * (1 - progress)
    after = ((sums[last] - sums[right]) / (last - right) - series[right]) * progress
    slopes = (before * ((1 - progress) * (inside - left)) + after * (progress * (right - inside))) / widths
    step = (series[right] - series[left]) * ((progress > 0.5) - progress)
    return np.vstack([before + after, slopes, step]).T
