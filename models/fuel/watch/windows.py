"""Tests the account over windows of a minute to the whole flight, all ending at the present tick.

The two wings are mirror images, so much of their gauges' error is shared. A leak in one wing must therefore
show twice: in the difference between the sides, which level and attitude barely move, and in their sum,
which a crossfeed cannot move.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from models.flight.ticks import Ticks
from models.fuel.watch.account import (
    BURN,
    DOUBT_GAIN,
    DOUBT_LOSS,
    HISTORY_TICKS,
    PITCH,
    SLOSH,
    UNEXPLAINED,
    Entries,
    plumbing_of,
)
from schemas.arrays import Counts, Mask, Samples, Series

_SPANS = np.array([4, 6, 8, 10, 12, 16, 20, 24, 28, 34, 40, 48, 56, 66, 78, 92, 110, 132, HISTORY_TICKS])

# How far a healthy gauge's error may move within a window, in units of its stated accuracy.
AT_REST = 0.40
PER_TANKFUL = 2.0
PER_DEGREE = 0.03
AT_MOST = 2.0  # from one end of its tolerance to the other
PER_SLOSH = 1.0  # in units of the slosh at the window's two ends

BOTH_SIDES_FACTOR = 2.0  # errors that the sides share add up
GAIN_FACTOR = 1.8  # a gauge fault can wait for more evidence than a leak
SHARED_METER_BIAS = 0.08  # no sister shows up an error that every meter has
LEAST_IN_EACH_HALF = 0.2


class Alarm(IntEnum):
    """The first axis of `Windows.alarms`. Each engine's leak follows these."""

    LEFT_LOSS = 0
    RIGHT_LOSS = 1
    LEFT_GAIN = 2
    RIGHT_GAIN = 3
    LOSS = 4
    GAIN = 5
    FROM_LEFT = 6
    FROM_RIGHT = 7


@dataclass(frozen=True, eq=False)
class Windows:
    starts: Counts
    """New ticks × windows: the column at which each begins."""
    alarms: Mask
    """Alarms × new ticks × windows."""


def examine(entries: Entries, ticks: Ticks, margin: float) -> Windows | None:
    """None when nothing is amiss."""
    columns, plumbing = entries.columns, plumbing_of(ticks.layout)
    ends = np.arange(columns.shape[1] - entries.count, columns.shape[1])[:, None]
    starts = np.concatenate([np.maximum(ends - _SPANS, 0), np.zeros_like(ends)], axis=1)
    now = columns[:, -entries.count :, None]
    change = now - columns.take(starts, axis=1)
    sides_kg, whole_kg = _tolerances(change, now, ticks, margin)

    signed = np.concatenate([change[UNEXPLAINED], -change[UNEXPLAINED]])  # in the order of `Alarm`
    net = signed - change[DOUBT_LOSS.start : DOUBT_GAIN.stop]
    other = signed[[1, 0, 3, 2]]
    net_total = net[::2] + net[1::2] - SHARED_METER_BIAS * change[BURN]
    excess = change[plumbing.excess]
    apart = (net - other > sides_kg) & plumbing.has_sides
    together = net_total > whole_kg
    if not (apart.any() or together.any() or (excess > 2 * sides_kg).any()):
        return None

    apart[2:] &= net[2:] - other[2:] > GAIN_FACTOR * sides_kg
    one_side = apart & (other > -net / 3) & (other < net / 2)
    transfer = (net[:2] > sides_kg) & (net[[3, 2]] > sides_kg) & plumbing.has_sides
    # The tanks bear out a leak after the meter. They would not bear out a meter that reads wrong.
    engine_leak = (excess > 2 * sides_kg) & (np.abs(signed[0] - signed[1]) < excess / 2) & plumbing.has_sides

    half = (now - columns.take((starts + ends) // 2, axis=1))[UNEXPLAINED]
    one_side[:2] &= _is_steady(half - half[::-1], signed[:2] - other[:2])
    one_side[:2] &= _is_steady(half.sum(axis=0), signed[0] + signed[1])
    together[0] &= _is_steady(half.sum(axis=0), signed[0] + signed[1])
    alarms = np.concatenate([one_side, together, transfer, engine_leak])
    alarms &= (ends - starts >= _SPANS[0]) & entries.entered[:, None]
    return Windows(starts, alarms) if alarms.any() else None


def _tolerances(change: Samples, now: Samples, ticks: Ticks, margin: float) -> tuple[Series, Series]:
    """The most that healthy instruments may add to the difference between the sides, and to their sum."""
    plumbing = plumbing_of(ticks.layout)
    tankfuls = np.abs(change[plumbing.drops]) / plumbing.capacities_kg[:, None, None]
    moved = np.minimum(AT_REST + PER_TANKFUL * tankfuls + PER_DEGREE * np.abs(change[PITCH]), AT_MOST)
    is_wet = (ticks.levels_kg > 0)[:, :, None] | (tankfuls > 0)
    variances = (moved * plumbing.accuracies_kg[:, None, None] * is_wet) ** 2
    meters = (ticks.layout.profile.fuel.meter_accuracy * change[BURN]) ** 2
    slosh_kg = PER_SLOSH * (2 * now[SLOSH] - change[SLOSH])
    sides_kg = np.sqrt(variances[plumbing.centre == 0].sum(axis=0) + meters) + slosh_kg
    whole_kg = BOTH_SIDES_FACTOR * (np.sqrt(variances.sum(axis=0)) + slosh_kg)
    return margin * sides_kg, margin * whole_kg


def _is_steady(second_half_kg: Samples, whole_kg: Samples) -> Mask:
    """Whether both halves of a window have their part of the loss."""
    steady: Mask = np.minimum(second_half_kg, whole_kg - second_half_kg) > LEAST_IN_EACH_HALF * whole_kg
    steady[..., -1] = True  # the middle of the whole flight is no longer in the history
    return steady
