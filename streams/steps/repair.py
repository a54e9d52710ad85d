"""The repair branch of the flight step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.flight.validity import Validated, ValidityState, validate
from schemas.codec import Received
from schemas.losses import Method
from schemas.profile import Profile
from schemas.repaired import Patch, RepairedBlock
from schemas.settings.repair import RepairSettings
from streams.store.ledger import Ledger


@dataclass(frozen=True)
class RepairState:
    pass


class Repairer:
    """One for each process. Call `load` once at start-up, and `save` about once a minute and at shutdown."""

    def __init__(self, settings: RepairSettings) -> None:
        self._settings = settings

    def load(self, ledger: Ledger) -> None:
        pass

    def save(self, ledger: Ledger) -> None:
        pass

    def repair(
        self,
        state: RepairState,
        held: Sequence[Received],
        validated: Validated | None,
        profile: Profile | None,
        flush: bool,
    ) -> tuple[RepairState, list[RepairedBlock]]:
        """Repaired blocks for a prefix of `held`, or for all of it on a flush."""
        return state, [_interpolated(received, profile) for received in held]


def _interpolated(received: Received, profile: Profile | None) -> RepairedBlock:
    validated = validate(ValidityState(), received.block.signals, profile)[1]
    patches = tuple(map(Patch.unfilled, validated.causes))
    for patch, matrix in zip(patches, validated.signals.matrices, strict=True):
        rows, columns = np.unravel_index(patch.positions, matrix.shape)
        for row in np.unique(rows):
            if len(known := np.flatnonzero(np.isfinite(matrix[row]))):
                lost = rows == row
                patch.values[lost] = np.interp(columns[lost], known, matrix[row, known])
                patch.margins[lost] = matrix[row, known].std()
                patch.methods[lost] = Method.INTERPOLATED
    return RepairedBlock(received, patches)
