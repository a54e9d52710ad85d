"""How far healthy gauges and flowmeters may disagree over a window.

The constants are in units of a gauge's stated accuracy. They were set against simulated gauges as poor as
that accuracy allows; docs/fuel.md gives the trade-off.
"""

from dataclasses import dataclass

import numpy as np

from models.fuel.watch.account import BURN, HISTORY_TICKS, PITCH, SLOSH, UNEXPLAINED, Plumbing
from schemas.arrays import Counts, Samples, Series

AT_REST = 0.4
PER_DEGREE = 0.07  # of change in pitch
PER_TANKFUL = 8.0  # of change in level, for gauges that have not shown how good they are
PER_TANKFUL_IF_TRUE = 1.6  # and for gauges that have
PER_WANDER = 7.5
AT_MOST = 2.1  # from one end of the tolerance to the other, and a little
BOTH_WINGS = 2.0  # in the sum of the sides, the errors that they share add up
CENTRE = 1.3

# Where `wander_kg` looks, in windows from the window's start, and what is left after fitting a ramp there.
_PROBES = np.linspace(-0.6, 1, 17)
_RAMP = np.column_stack([np.ones(len(_PROBES)), np.maximum(_PROBES, 0)])
_MISFIT = np.eye(len(_PROBES)) - _RAMP @ np.linalg.pinv(_RAMP)


@dataclass(frozen=True, eq=False)
class Tolerance:
    """Every array is new ticks × windows."""

    plumbing: Plumbing
    margin: float
    wing_tankfuls: Series
    centre_tankfuls: Series
    at_level: Series
    """The square of what a gauge may err by with no change in level."""
    meters_kg: Series
    slosh_kg: Series

    @classmethod
    def over(cls, change: Samples, now: Samples, plumbing: Plumbing, margin: float) -> "Tolerance":
        moved_kg = np.abs(change[plumbing.drops])
        wings, centre = (plumbing.tankfuls @ moved_kg.reshape(len(moved_kg), -1)).reshape(
            2, *change.shape[1:]
        )
        at_level = AT_REST**2 + (PER_DEGREE * change[PITCH]) ** 2
        meters_kg, slosh_kg = plumbing.meter_accuracy * change[BURN], 2 * now[SLOSH] - change[SLOSH]
        return cls(plumbing, margin, wings, centre, at_level, meters_kg, slosh_kg)

    def between_sides_kg(self, wander_kg: Series | float = np.inf) -> Series:
        if_true = (
            PER_TANKFUL_IF_TRUE * self.wing_tankfuls + PER_WANDER * wander_kg / self.plumbing.side_accuracy_kg
        )
        gauges = self._variance(np.minimum(PER_TANKFUL * self.wing_tankfuls, if_true), self.plumbing.wings_kg)
        return self.margin * np.sqrt(gauges + self.meters_kg**2 + self.slosh_kg**2)

    def in_total_kg(self) -> Series:
        wings = self._variance(PER_TANKFUL * self.wing_tankfuls, self.plumbing.wings_kg)
        centre = self._variance(PER_TANKFUL * self.centre_tankfuls, self.plumbing.centre_kg)
        is_wet = self.centre_tankfuls > 0  # an empty tank's gauge stands at zero, and adds no error
        gauges_kg = np.sqrt(BOTH_WINGS**2 * wings + CENTRE**2 * centre * is_wet)
        worst_kg = AT_MOST * (2 * self.plumbing.side_accuracy_kg + self.plumbing.centre_kg * is_wet)
        return self.margin * (np.minimum(gauges_kg, worst_kg) + BOTH_WINGS * self.slosh_kg)

    def centre_drift_kg(self) -> Series:
        """What the centre gauge may add to each side as its level falls."""
        return np.minimum(PER_TANKFUL * self.centre_tankfuls, AT_MOST) * self.plumbing.centre_kg / 2

    def _variance(self, by_level: Series, accuracy_kg: float) -> Series:
        return np.minimum(self.at_level + by_level**2, AT_MOST**2) * accuracy_kg**2


def wander_kg(columns: Samples, starts: Counts, ends: Counts) -> Series:
    """How far the two sides stray from level before each window, and from a straight line within it.

    A leak bends a true gauge's account once. A poor gauge bends it all the time, so it earns less trust.
    """
    probes = np.rint(starts[:, None] + (ends - starts)[:, None] * _PROBES).astype(np.int64)
    misfit_kg = columns[UNEXPLAINED][:, np.maximum(probes, 0)] @ _MISFIT
    is_known = (probes[:, 0] > 0) & (ends - probes[:, 0] <= HISTORY_TICKS)
    return np.where(is_known, np.sqrt((misfit_kg**2).mean(axis=2).sum(axis=0)), np.inf)
