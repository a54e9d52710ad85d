"""Removals to expect from the ages of the units that are fitted, by a Weibull law for each part number.

Units still fitted and scheduled removals count as survivors. The scale has a closed form for a given shape,
so the fit is an average over a few shapes, each weighted by its likelihood. It costs O(stints) once, and
O(fitted units) for each forecast.
"""

import numpy as np
from scipy.special import softmax

from models.backpropagation import Floats
from models.reliability.components.history import MONTHS, NOW, History, Ints

SHAPES = np.array([0.7, 1.0, 1.3, 1.7, 2.2, 2.9, 3.8])[:, None]
# A few removals cannot tell shapes apart, and then mild wear is the safest guess.
_LOG_PRIOR = -0.5 * (np.log(SHAPES / 1.3) / 0.5) ** 2
_LEAST_AGE_H = 1.0
_TINY = 1e-12


class WearOut:
    def __init__(self, history: History) -> None:
        self._stints, self._part_count = history.stints, len(history.parts)
        self._tail_hours = history.tail_hours
        self._flown_before_h = np.cumsum(history.tail_hours, axis=1) - history.tail_hours
        stints, removals = history.stints, history.removals
        # A unit fitted before the flight hours begin is of unknown age.
        self._is_aged = stints.start >= np.argmax(history.fleet_hours > 0)
        self._fitted_at_h = self._flown_h(stints.tail, stints.start)
        self.has_age = np.append(self._is_aged, False)[removals.stint]
        """For each removal, whether the unit's age is known. The others are not forecast here."""

        ages_h = np.maximum(self._flown_h(stints.tail, stints.end) - self._fitted_at_h, _LEAST_AGE_H)
        ended = np.flatnonzero(self._is_aged & (stints.end < MONTHS))
        failed = removals.stint[self.has_age & ~removals.scheduled]
        self._failures = self._running_total(failed, np.ones(len(failed)))
        self._log_failure_ages = self._running_total(failed, np.log(ages_h[failed]))
        self._ended_exposure = np.array([self._running_total(ended, row) for row in ages_h[ended] ** SHAPES])

    def expected(self, month: int, coming_h: Floats) -> Floats:
        """For each part, from what was known at the end of `month`, if each tail flies `coming_h` more."""
        stints = self._stints
        fitted = np.flatnonzero(self._is_aged & (stints.start < month + 1) & (stints.end >= month + 1))
        part, tail = stints.part[fitted], stints.tail[fitted]
        flown_h = self._flown_before_h[tail, month] + self._tail_hours[tail, month]
        ages_h, ahead_h = flown_h - self._fitted_at_h[fitted], coming_h[tail]

        worn = ages_h**SHAPES
        exposure = self._ended_exposure[:, :, month] + self._by_part(part, worn) + _TINY
        failures = self._failures[:, month]
        log_likelihood = failures * np.log(SHAPES / exposure) + SHAPES * self._log_failure_ages[:, month]
        intensity = (failures / exposure)[:, part]
        hazard = intensity * ((ages_h + ahead_h) ** SHAPES - worn) + _TINY
        chance = -np.expm1(-hazard)
        # A replacement can fail in the hours that are left, at most at the part's long-run rate.
        left_h = ahead_h * np.clip(1 / chance - 1 / hazard, 0.5, 1)
        renewals = intensity * left_h**SHAPES
        renewals = np.minimum(renewals, renewals ** (1 / SHAPES))
        by_shape = self._by_part(part, chance * (1 + renewals))
        return np.asarray((softmax(log_likelihood + _LOG_PRIOR, axis=0) * by_shape).sum(axis=0))

    def _flown_h(self, tail: Ints, moment: Floats) -> Floats:
        month = np.clip(moment, 0, NOW).astype(int)
        return np.asarray(self._flown_before_h[tail, month] + self._tail_hours[tail, month] * (moment % 1))

    def _running_total(self, ended: Ints, values: Floats) -> Floats:
        """By part and month, the sum of the values of the stints that have ended by then."""
        totals = np.zeros((self._part_count, MONTHS))
        np.add.at(totals, (self._stints.part[ended], self._stints.end[ended].astype(int)), values)
        return totals.cumsum(axis=1)

    def _by_part(self, part: Ints, values: Floats) -> Floats:
        return np.array([np.bincount(part, row, self._part_count) for row in values])
