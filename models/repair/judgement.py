"""What to put in a gap: a held value, a model's estimate kept within reason, or nothing."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from models.repair.estimate import Estimate
from models.repair.examples import Evidence, Gap
from schemas.arrays import Counts, Series
from schemas.losses import Method

Estimator = Callable[[Evidence, Gap, Counts, Counts], Estimate | None]

_SURVEYED = 2048
_MOST_STATES, _MOST_SWITCHING = 16, 0.05
_SURE = 0.35
_BEYOND_RANGE = 0.1
_ALWAYS_FILLED_S = 10
_USEFUL_SHARE = 0.9


def judge(evidence: Evidence, gap: Gap, estimator: Estimator) -> Estimate | None:
    """None where no useful estimate can be made."""
    timeline = evidence.timeline
    known, remembered = timeline.known[gap.channel].nonzero()[0], evidence.remembered(gap.channel)
    middle = int(known.searchsorted(gap.start))
    nearby = timeline.values[known[max(middle - _SURVEYED, 0) : middle + _SURVEYED], gap.channel]
    readings = np.concatenate([
        nearby,
        timeline.values[known[:: 1 + len(known) // 256], gap.channel],
        evidence.memory.features[remembered[:: 1 + len(remembered) // 256], gap.channel],
    ])  # fmt: skip
    if not len(readings):
        return None
    readings.sort()
    lowest, highest = float(readings[0]), float(readings[-1])
    rows = gap.stop - gap.start
    if lowest == highest:
        # A constant says nothing of a stretch much longer than it has been seen for.
        steady = gap.ends and len(known) + len(remembered) >= gap.length / 2
        return Estimate(np.full(rows, lowest), np.zeros(rows), Method.HELD, {}) if steady else None
    ends = timeline.values[gap.ends, gap.channel].astype(np.float64)
    found = estimator(evidence, gap, known, remembered) or _line(gap, ends, highest - lowest)
    if found is None or not np.isfinite(found.values + found.margins).all():
        return None
    states = readings[np.append(True, readings[1:] != readings[:-1])]
    switching = np.count_nonzero(nearby[1:] != nearby[:-1]) / max(len(nearby), 1)
    has_states = len(states) <= _MOST_STATES and switching < _MOST_SWITCHING and not (states % 1).any()
    if has_states or timeline.hints.discrete[gap.channel]:
        return _in_states(found, ends, states.astype(np.float64))
    tail = len(readings) // 20
    spread = float(readings[-1 - tail] - readings[tail]) or highest - lowest
    useful = _USEFUL_SHARE * spread / 2 if gap.ends else _USEFUL_SHARE * spread / 4
    if gap.length > _ALWAYS_FILLED_S and found.margins.min() > useful * (0.35 if len(gap.ends) == 2 else 1):
        if found.error_share > 0.6 or not gap.ends:
            return None
    if timeline.periods[gap.channel]:
        return found
    # A model that has proved itself may be followed to where the channel has not been.
    room = (highest - lowest) * _BEYOND_RANGE if found.error_share > _SURE else np.inf
    floor = max(lowest - room, timeline.hints.lowest[gap.channel], 0 if lowest == 0 else -np.inf)
    return replace(
        found, values=found.values.clip(floor, min(highest + room, timeline.hints.highest[gap.channel]))
    )


def _line(gap: Gap, ends: Series, spread: float) -> Estimate | None:
    """For a short gap in a channel of which too little is known to learn from."""
    if len(ends) < 2 or gap.length > _ALWAYS_FILLED_S:
        return None
    values = np.interp(np.arange(gap.start, gap.stop), gap.ends, ends)
    return Estimate(values, np.full(len(values), spread / 2), Method.INTERPOLATED, {})


def _in_states(found: Estimate, ends: Series, states: Series) -> Estimate | None:
    """A discrete takes only values that it has been seen to take."""
    if found.error_share < _SURE:
        nearest = states[((states[1:] + states[:-1]) / 2).searchsorted(found.values)]
        return replace(found, values=nearest, smooth=False)
    if not len(ends):
        return None
    # It switches once, at the moment that best fits the estimate.
    before, after = ends[0], ends[-1]
    switch = np.append(0, (abs(found.values - before) - abs(found.values - after)).cumsum()).argmin()
    values = np.where(np.arange(len(found.values)) < switch, before, after)
    return Estimate(values, np.maximum(found.margins, abs(after - before)), Method.HELD, {}, smooth=False)
