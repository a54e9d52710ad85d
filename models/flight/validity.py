"""Which samples can be believed."""

from dataclasses import dataclass

import numpy as np

from models.flight.validity_hints import hints_for
from schemas.losses import Codes
from schemas.profile import Profile
from schemas.signals import Signals


@dataclass(frozen=True)
class ValidityState:
    pass


@dataclass(frozen=True, eq=False)
class Validated:
    signals: Signals
    """The span that was given, with NaN for each invalid sample."""
    causes: tuple[Codes, ...]
    """For each sample a `Cause`, or zero."""


def validate(
    state: ValidityState, signals: Signals, profile: Profile | None
) -> tuple[ValidityState, Validated]:
    hints = hints_for(signals.channels, profile)
    causes = tuple(hint.screen(matrix) for hint, matrix in zip(hints, signals.matrices, strict=True))
    matrices = tuple(
        np.where(c, np.float32(np.nan), m) for c, m in zip(causes, signals.matrices, strict=True)
    )
    return state, Validated(Signals(signals.channels, signals.offset_s, signals.duration_s, matrices), causes)
