"""What a profile says of each channel, as arrays that screen a whole matrix at once."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from schemas.arrays import Counts, Mask, Samples, Series
from schemas.losses import Cause, Codes
from schemas.profile import ChannelSpec, Profile
from schemas.signals import Channels

# A profile gives a fill value to four or five digits.
_FILL_TOLERANCE = 1e-4
_LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True, eq=False)
class Hints:
    """One group's hints, a row for each channel."""

    lowest: Samples
    highest: Samples
    fill_rows: Counts
    fill_values: Samples
    periods: Series
    discrete: Mask

    def screen(self, matrix: Samples) -> Codes:
        causes = np.zeros(matrix.shape, np.uint8)
        causes[(matrix < self.lowest[:, None]) | (matrix > self.highest[:, None])] = Cause.OUT_OF_RANGE
        causes[np.isnan(matrix)] = Cause.BLANK
        for row, value in zip(self.fill_rows, self.fill_values, strict=True):
            causes[row, np.abs(matrix[row] - value) <= _FILL_TOLERANCE * abs(value)] = Cause.FILL_VALUE
        return causes


@lru_cache(maxsize=64)
def hints_for(channels: Channels, profile: Profile | None) -> tuple[Hints, ...]:
    names = profile.recorded_names(channels.places) if profile else {}
    specs = {name: profile.channels[key] for key, name in names.items()} if profile else {}
    return tuple(_hints([specs.get(name, ChannelSpec()) for name in g.names]) for g in channels.groups)


def _hints(specs: list[ChannelSpec]) -> Hints:
    lowest, highest = np.array([spec.valid or (-_LARGEST, _LARGEST) for spec in specs], np.float32).T
    return Hints(
        lowest,
        highest,
        fill_rows=np.array([row for row, spec in enumerate(specs) for _ in spec.fill], np.int64),
        fill_values=np.array([value for spec in specs for value in spec.fill], np.float32),
        periods=np.array([spec.period or 0.0 for spec in specs]),
        discrete=np.array([spec.discrete for spec in specs]),
    )
