"""How hard a worker tries at each gap, so that on average repair keeps to its share of the time."""

from models.repair.estimate import Effort, Estimate, estimate
from models.repair.examples import Evidence, Gap
from models.repair.features import ALL_KINDS
from schemas.arrays import Counts

_QUICK = Effort(candidates=1, examples=160, inputs=3, centres=12)
_CAREFUL = Effort(candidates=5, examples=320, inputs=3, centres=16)
_MOST_FEATURES = 256
_MOST_SAVED, _SAVED_PER_S = 40.0, 1 / 8192


def kinds_for(channel_count: int) -> int:
    """A wide layout has enough inputs without rates and lags, and no time for them."""
    return max(1, min(ALL_KINDS, _MOST_FEATURES // channel_count))


class Pacer:
    """Saves up for careful fits as recorded time passes. It reads no clock, so a rerun gives the same values."""

    def __init__(self) -> None:
        self._saved = _MOST_SAVED

    def earn(self, recorded_s: int) -> None:
        self._saved = min(self._saved + recorded_s * _SAVED_PER_S, _MOST_SAVED)

    def __call__(self, evidence: Evidence, gap: Gap, known: Counts, remembered: Counts) -> Estimate | None:
        careful = self._saved >= 1
        self._saved -= careful
        return estimate(evidence, gap, known, remembered, _CAREFUL if careful else _QUICK)
