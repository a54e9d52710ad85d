"""The models that the published forecast combines."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from models.reliability.forecast.count_filter import Assumptions, filter_forecasts
from models.reliability.forecast.history import Floats, History
from models.reliability.forecast.network_member import network_forecasts
from models.reliability.forecast.warning_signs import WarningSigns

_UNSEASONAL = [
    Assumptions(*sizes) for sizes in product((0.0, 0.02, 0.05, 0.1), (0.0, 0.1, 0.2), (0.02, 0.08, 0.16, 0.3))
]
_SEASONAL = [
    Assumptions(*sizes)
    for sizes in product((0.0, 0.02, 0.05, 0.1), (0.0, 0.1, 0.2), (0.02, 0.08, 0.16, 0.3), (0.08, 0.2))
]
# Drift, swing, noise and season: a steady fleet, a seasonal one, and two that the signs explain less well.
_BESIDE_SIGNS = (
    (0.005, 0.0, 0.05, 0.07),
    (0.01, 0.0, 0.05, 0.2),
    (0.03, 0.15, 0.1, 0.1),
    (0.05, 0.1, 0.05, 0.15),
)
# The prior mean and deviation of the weights of crew reports, unscheduled work, the chapters together, and
# each chapter apart.
_WAYS_TO_LEAD = (
    ((0.4, 0.4), (0.4, 0.4), (0.0, 0.0), 0.0),
    ((0.0, 0.0), (0.0, 0.0), (0.9, 0.3), 0.0),
    ((0.0, 0.0), (0.0, 0.0), (0.9, 0.3), 0.15),
    ((0.1, 0.7), (0.1, 0.7), (0.5, 0.7), 0.0),
    ((0.0, 0.3), (0.0, 0.3), (0.7, 0.7), 0.5),
)


def member_forecasts(
    history: History, signs: WarningSigns, horizons: Sequence[int], first_origin: int
) -> dict[str, Floats]:
    """Interruptions per departure by origin and horizon. NaN where a member has nothing to go on."""
    return {
        "counts": filter_forecasts(history, _UNSEASONAL, horizons),
        "seasonal": filter_forecasts(history, _SEASONAL, horizons),
        "leading": _leading_forecasts(history, signs, horizons),
        "rbf": network_forecasts(history, first_origin)[:, np.array(horizons) - 1],
    }


def _leading_forecasts(history: History, signs: WarningSigns, horizons: Sequence[int]) -> Floats:
    columns = np.hstack([signs.aircraft, signs.weighted, signs.chapters])
    # Rounding leaves a trace where a month is its own mean.
    has_signs = (np.abs(columns) > 1e-9).any(axis=1, keepdims=True)
    if not has_signs.any():
        return np.full((len(columns), len(horizons)), np.nan)
    chapters = len(history.chapters)
    bank = [
        Assumptions(
            *sizes,
            sign_means=(*(mean for mean, _ in pooled), *[0.0] * chapters),
            sign_sds=(*(sd for _, sd in pooled), *[chapter_sd] * chapters),
        )
        for sizes, (*pooled, chapter_sd) in product(_BESIDE_SIGNS, _WAYS_TO_LEAD)
    ]
    forecasts = [filter_forecasts(history, bank, [horizon], columns) for horizon in horizons]
    return np.where(has_signs, np.hstack(forecasts), np.nan)
