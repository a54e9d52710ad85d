"""Combines forecasts by their past errors, and finds the spread of the result from its own."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, btdtrib

from models.reliability.forecast.history import Floats, History

JUDGED_MONTHS = 48
ERROR_MEMORY = 0.98
TRUST_IN_ERRORS = 1.0
PRIOR_WEIGHTS = {"counts": 1.0, "seasonal": 1.0, "leading": 1.0, "rbf": 0.3}

SPREAD_MONTHS = 24
PRIOR_SPREAD = 0.2  # of the log rate, beyond the noise of counting
PRIOR_SPREAD_MONTHS = 2
INTERVAL = (0.05, 0.95)


@dataclass(frozen=True)
class CountOutlook:
    """A negative binomial distribution for a month's interruptions."""

    mean: float
    shape: float

    def quantile(self, chance: float) -> float:
        """Between whole numbers, so that few interruptions do not widen the interval past its name."""
        return max(0.0, float(btdtrib(self.shape, chance, self._odds)) - 0.5)

    def chance_of_more_than(self, count: float) -> float:
        return 1 - float(betainc(self.shape, np.floor(count + 1e-9) + 1, self._odds))

    @property
    def _odds(self) -> float:
        return self.shape / (self.shape + self.mean)


def combine(history: History, members: Mapping[str, Floats], horizon: int) -> tuple[Floats, Floats]:
    """The combined forecast from each origin, and the members' weights in it."""
    forecasts = np.column_stack(list(members.values()))
    prior = np.array([PRIOR_WEIGHTS[name] for name in members])
    # On the scale of roots, a count's noise does not grow with the count.
    outcomes, departures = history.interruptions[horizon:, None], history.departures[horizon:, None]
    errors = np.abs(np.sqrt(outcomes + 0.25) - np.sqrt(forecasts[:-horizon] * departures + 0.25))
    weights = np.zeros_like(forecasts)
    for origin, forecast in enumerate(forecasts):
        present = np.isfinite(forecast)
        past = errors[: max(0, origin - horizon + 1)][-JUDGED_MONTHS:, present]
        weights[origin, present] = _weights(past, prior[present])
    return (weights * np.nan_to_num(forecasts)).sum(axis=1), weights


def _weights(errors: Floats, prior: Floats) -> Floats:
    """The members' posterior chances if errors follow Laplace's law. The first member is never absent."""
    errors = errors[np.isfinite(errors[:, 0])]
    # A member earns neither credit nor blame for the months that it sat out.
    errors = np.where(np.isnan(errors), np.nanmean(errors, axis=1, keepdims=True), errors)
    recency = ERROR_MEMORY ** np.arange(len(errors))[::-1]
    total = recency @ errors + 1e-9
    weights = prior * (total.min() / total) ** (TRUST_IN_ERRORS * recency.sum())
    return np.asarray(weights / weights.sum())


def outlook(history: History, combined: Floats, origin: int, horizon: int, departures: float) -> CountOutlook:
    """The spread is that of the forecasts at this horizon whose months had closed by the origin."""
    rows = np.arange(horizon, origin + 1)[-SPREAD_MONTHS:]
    rows = rows[np.isfinite(history.interruptions[rows])]
    counts, expected = history.interruptions[rows], combined[rows - horizon] * history.departures[rows]
    spreads = np.geomspace(0.01, 1.5, 60)[:, None]
    variances = expected + (spreads * expected) ** 2
    fit = -0.5 * np.log(variances) - 3 * np.log1p((counts - expected) ** 2 / variances / 5)
    prior = -0.5 * (np.log(spreads[:, 0] / PRIOR_SPREAD) / 1.0) ** 2
    chances = np.exp(fit.sum(axis=1) + prior - (fit.sum(axis=1) + prior).max())
    variance = chances @ spreads[:, 0] ** 2 / chances.sum() * 1.5
    return CountOutlook(max(float(combined[origin]) * departures, 1e-6), 1 / variance)
