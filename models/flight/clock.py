"""When a recording began, from clock channels that step, stall and read junk."""

from collections.abc import Mapping
from datetime import UTC, datetime

import numpy as np

from schemas.arrays import Series
from schemas.signals import Signals

_DAY_S = 86_400
_RANGES = {"year": (1970, 2100), "month": (1, 12), "day": (1, 31), "hour": (0, 23), "minute": (0, 59)}
_WHOLE = 0.25
"""Resampling leaves a clock's fields near whole numbers, except where they change."""
_AGREEMENT_S = 8
_MIN_AGREEING_SHARE = 0.3


def clock_readings(signals: Signals, names: Mapping[str, str]) -> tuple[Series, Series]:
    """When the clock was read, and the time of day that it gave: NaN for junk.

    `names` gives the channels for `hour`, `minute` and, if recorded, `second`.
    """
    finest = names.get("second", names["minute"])
    times_s = signals.times_s(signals.group_of(finest))
    hour, minute = (_field(signals, names, field, times_s) for field in ("hour", "minute"))
    second = signals[finest].astype(np.float64) if "second" in names else np.zeros(len(times_s))
    return times_s, hour * 3600 + minute * 60 + np.where((second >= 0) & (second < 60), second, np.nan)


def start_estimates_s(signals: Signals, names: Mapping[str, str]) -> Series:
    """What each reading of the clock and date says of the recording's start, in seconds since 1970."""
    times_s, of_day_s = clock_readings(signals, names)
    year, month, day = (_field(signals, names, field, times_s) for field in ("year", "month", "day"))
    known = np.isfinite(year + month + day + of_day_s)
    months = ((year[known] - 1970) * 12 + month[known] - 1).astype(np.int64).astype("datetime64[M]")
    days = months.astype("datetime64[D]").astype(np.int64) + day[known] - 1
    return np.asarray(days * _DAY_S + of_day_s[known] - times_s[known])


def agreed_start(estimates_s: Series, clock_step_s: float = 0) -> datetime | None:
    """The start that most readings agree on. A clock that stands still agrees with none of its readings."""
    ordered = np.sort(estimates_s[np.isfinite(estimates_s)])
    if not len(ordered):
        return None
    ends = np.searchsorted(ordered, ordered + _AGREEMENT_S + clock_step_s, side="right")
    first = int(np.argmax(ends - np.arange(len(ordered))))
    agreeing = ordered[first : ends[first]]
    if len(agreeing) < _MIN_AGREEING_SHARE * len(ordered) or not 0 < agreeing[0] < 130 * 365 * _DAY_S:
        return None
    # A clock that steps is right just after each step, and behind until the next.
    return datetime.fromtimestamp(round(float(np.quantile(agreeing, 0.95)), 3), UTC)


def _field(signals: Signals, names: Mapping[str, str], field: str, times_s: Series) -> Series:
    """A field's latest sample at each moment."""
    values = signals[names[field]].astype(np.float64)
    if not len(values):
        return np.full(len(times_s), np.nan)
    latest = np.searchsorted(signals.times_s(signals.group_of(names[field])), times_s, side="right") - 1
    values = values[latest.clip(0)]
    whole = values.round()
    is_whole = np.abs(values - whole) < _WHOLE
    if field == "year":
        whole = np.where(whole < 70, whole + 2000, np.where(whole < 100, whole + 1900, whole))
    low, high = _RANGES[field]
    return np.where(is_whole & (whole >= low) & (whole <= high), whole, np.nan)
