"""When a recording began, from clock channels that step, stall and read junk."""

from collections.abc import Mapping
from datetime import UTC, date, datetime

import numpy as np

from schemas.arrays import Series
from schemas.signals import Signals

DAY_S = 86_400
_RANGES = {"year": (1970, 2100), "month": (1, 12), "day": (1, 31), "hour": (0, 23), "minute": (0, 59)}
_WHOLE = 0.25
"""Resampling leaves a clock's fields near whole numbers, except where they change."""
_AGREEMENT_S = 8
_MIN_AGREEING_SHARE = 0.3


def start_estimates_s(
    signals: Signals, names: Mapping[str, str], saved: date | None = None
) -> tuple[Series, Series, bool]:
    """When the clock was read, what each reading says of the recording's start, and whether that has a date.

    `names` gives the channels for `hour` and `minute`, and those recorded of `second`, `day`, `month` and
    `year`. A date with no year or month is the latest up to the day on which the file was `saved`.
    A start is in seconds since 1970, or without a date since midnight. Junk readings are left out.
    """
    finest = names.get("second", names["minute"])
    times_s = signals.times_s(signals.group_of(finest))
    fields = {field: _field(signals, names[field], field, times_s) for field in names.keys() & _RANGES.keys()}
    second = signals[finest].astype(np.float64) if "second" in names else np.zeros(len(times_s))
    read_s = (
        fields["hour"] * 3600
        + fields["minute"] * 60
        + np.where((second >= 0) & (second < 60), second, np.nan)
    )
    is_dated = "day" in fields and (saved is not None or fields.keys() >= {"month", "year"})
    if is_dated:
        read_s += _days(fields, saved) * DAY_S
    known = np.isfinite(read_s)
    return times_s[known], read_s[known] - times_s[known], is_dated


def _days(fields: Mapping[str, Series], saved: date | None) -> Series:
    """Since 1970."""
    day = fields["day"]
    if saved is None or fields.keys() >= {"month", "year"}:
        months = (fields["year"] - 1970) * 12 + fields["month"] - 1
    else:
        months = (saved.year - 1970) * 12 + saved.month - 1 - (day > saved.day).astype(np.float64)
        if "month" in fields:
            months -= (months - fields["month"] + 1) % 12
    firsts = np.nan_to_num(months).astype(np.int64).astype("datetime64[M]").astype("datetime64[D]")
    return np.where(np.isnan(months), np.nan, firsts.astype(np.int64) + day - 1)


def agreed_start(estimates_s: Series, clock_step_s: float = 0) -> datetime | None:
    """The start that most readings agree on. A clock that stands still agrees with none of its readings."""
    ordered = np.sort(estimates_s[np.isfinite(estimates_s)])
    if not len(ordered):
        return None
    ends = np.searchsorted(ordered, ordered + _AGREEMENT_S + clock_step_s, side="right")
    first = int(np.argmax(ends - np.arange(len(ordered))))
    agreeing = ordered[first : ends[first]]
    if len(agreeing) < _MIN_AGREEING_SHARE * len(ordered) or not 0 < agreeing[0] < 130 * 365 * DAY_S:
        return None
    # A clock that steps is right just after each step, and behind until the next.
    return datetime.fromtimestamp(round(float(np.quantile(agreeing, 0.95)), 3), UTC)


def _field(signals: Signals, name: str, field: str, times_s: Series) -> Series:
    """A field's latest sample at each moment."""
    values = signals[name].astype(np.float64)
    if not len(values):
        return np.full(len(times_s), np.nan)
    latest = np.searchsorted(signals.times_s(signals.group_of(name)), times_s, side="right") - 1
    values = values[latest.clip(0)]
    whole = values.round()
    is_whole = np.abs(values - whole) < _WHOLE
    if field == "year":
        whole = np.where(whole < 70, whole + 2000, np.where(whole < 100, whole + 1900, whole))
    low, high = _RANGES[field]
    return np.where(is_whole & (whole >= low) & (whole <= high), whole, np.nan)
