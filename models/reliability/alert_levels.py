"""Alert levels that hold for sparse counts as well as for large ones.

The customary mean plus some standard deviations is 0 after a quiet year, so that the first event would
alert. Poisson's limit alone is too tight for large counts, which vary by more than chance. A level is the
higher of the two.
"""

import math
from collections.abc import Sequence

from schemas.settings.reliability import AlertLevelSettings

UNSEEN_EVENTS = 0.5  # Jeffreys' prior: a quiet baseline does not prove a rate of 0


def alert_level(
    baseline: Sequence[tuple[float, float | None]], exposure: float | None, settings: AlertLevelSettings
) -> float | None:
    """The rate above which a month is an exceedance, in events per unit of exposure.

    `baseline` holds the rates and exposures of earlier months. Without exposures, as in a table of bare
    rates, the limits on counts cannot apply.
    """
    if len(baseline) < min(settings.least_baseline_months, settings.baseline_months):
        return None
    mean = sum(rate for rate, _ in baseline) / len(baseline)
    sigma = math.sqrt(sum((rate - mean) ** 2 for rate, _ in baseline) / len(baseline))
    level = max(mean + settings.sigmas * sigma, mean * settings.mean_factor)
    weighed = [(rate, weight) for rate, weight in baseline if weight]
    if not exposure or not weighed:
        return level or None
    events = sum(rate * weight for rate, weight in weighed) + UNSEEN_EVENTS
    expected = exposure * events / sum(weight for _, weight in weighed)
    allowed = max(poisson_limit(expected, settings.poisson_confidence), settings.least_events - 1)
    return max(level, allowed / exposure)


def poisson_limit(expected: float, confidence: float) -> int:
    """The least count that is not passed with this confidence."""
    from scipy.special import pdtrik  # a third of a second, which a run of recordings can do without

    count = pdtrik(confidence, expected)
    return math.ceil(count) if math.isfinite(count) else 0
