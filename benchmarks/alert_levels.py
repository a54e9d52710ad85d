"""How often alert levels cry wolf on steady simulated counts, and how often they catch a threefold rise."""

import numpy as np

from models.reliability.alert_levels import alert_level
from schemas.settings.reliability import AlertLevelSettings

TRIALS = 5000
MONTH_TO_MONTH_SPREAD = 0.15  # of the true rate, as no real fleet is perfectly steady
RULES = {
    "default": AlertLevelSettings(),
    "mean + 2 σ": AlertLevelSettings(sigmas=2, poisson_confidence=0, least_events=1),
    "mean + 3 σ": AlertLevelSettings(sigmas=3, poisson_confidence=0, least_events=1),
}

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    print(f"{'Events a month':>14}  {'Rule':12} {'False alarms':>12} {'Rises caught':>12}")
    for mean in (0.1, 1, 10, 100):
        rates = mean * rng.lognormal(0, MONTH_TO_MONTH_SPREAD, (TRIALS, 13))
        counts, risen = rng.poisson(rates), rng.poisson(3 * rates[:, -1])
        for name, rule in RULES.items():
            levels = [
                alert_level([(count, 1) for count in year], 1, rule) for year in counts[:, :-1].tolist()
            ]
            print(
                f"{mean:14}  {name:12} {np.mean(counts[:, -1] > levels):12.1%} {np.mean(risen > levels):12.1%}"
            )
