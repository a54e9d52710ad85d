"""The flight step: a recording's progress and its next block in, new progress and outputs out."""

from dataclasses import dataclass, replace
from typing import Literal

from models.flight.analysis import AnalysisState, FlightReport, analyse
from models.flight.validity import ValidityState, validate
from schemas.codec import Received, encode_block, encode_in_parts
from schemas.frames import MAX_BLOCK_S, MAX_BLOCK_SAMPLES, Block, RecordingInfo
from schemas.profile import Profile
from schemas.repaired import RepairedBlock
from schemas.settings.fuel import FuelSettings
from schemas.signals import Signals
from streams.steps.repair import Repairer, RepairState

GATHER_S = 16  # a pass through the models costs about the same for 1 s as for 16
MOST_BRIDGING_PIECES = 14  # of the largest block: two hours for any ordinary recorder


@dataclass(frozen=True)
class RecordingState:
    """What the checkpoint saves of a recording, apart from its held blocks."""

    info: RecordingInfo
    channels_id: str
    analysed_s: int
    validity: ValidityState = ValidityState()
    analysis: AnalysisState = AnalysisState()
    repair: RepairState = RepairState()
    version: Literal[1] = 1


@dataclass(frozen=True)
class Progress:
    state: RecordingState
    held: tuple[Received, ...] = ()
    """Blocks that wait for repair's look-ahead, and after them any that wait to be analysed."""
    reports: tuple[FlightReport, ...] = ()
    repaired: tuple[RepairedBlock, ...] = ()
    """With `reports`, what the latest block or pause put out."""

    @classmethod
    def before(cls, block: Block) -> "Progress":
        return cls(RecordingState(block.info, block.signals.channels.id, block.signals.offset_s))

    @property
    def received_s(self) -> int:
        return max(self.state.analysed_s, self.held[-1].block.signals.end_s if self.held else 0)


@dataclass(frozen=True)
class FlightStep:
    """Alters nothing that it is given, so a failure leaves the recording as it was."""

    profile: Profile | None
    fuel: FuelSettings
    repairer: Repairer
    room_bytes: int
    """This recording's share of the memory for held blocks."""

    def take(self, progress: Progress, received: Received) -> Progress:
        """`received` must have the recording's channels, and reach past `progress.received_s`."""
        block, progress = received.block, Progress(progress.state, progress.held)
        if block.signals.offset_s < progress.received_s:
            received = _from(progress.received_s, block)
        elif block.signals.offset_s > progress.received_s:
            progress = self._cross_gap(self._catch_up(progress), block.signals)
        progress = replace(progress, held=(*progress.held, received))
        if block.last or block.signals.end_s - progress.state.analysed_s >= GATHER_S:
            progress = self._catch_up(progress, final=block.last)
        return progress

    def pause(self, progress: Progress) -> Progress:
        """Puts out all that is held. The recording can still go on."""
        progress = self._catch_up(Progress(progress.state, progress.held))
        state, repaired = self.repairer.repair(progress.state.repair, progress.held, None, self.profile, True)
        return Progress(
            replace(progress.state, repair=state), (), progress.reports, (*progress.repaired, *repaired)
        )

    def _catch_up(self, progress: Progress, final: bool = False) -> Progress:
        analysed_s = progress.state.analysed_s
        waiting = [
            received.block for received in progress.held if received.block.signals.offset_s >= analysed_s
        ]
        if not waiting:
            return progress
        signals = Signals.join([block.signals for block in waiting])
        if len(waiting) > 1:
            gathered = encode_in_parts(replace(waiting[-1], signals=signals))
            progress = replace(progress, held=(*progress.held[: -len(waiting)], *gathered))
        return self._process(progress, signals, final)

    def _cross_gap(self, progress: Progress, after: Signals) -> Progress:
        start_s = progress.state.analysed_s
        samples_a_second = sum(group.rate_hz * len(group.names) for group in after.channels.groups)
        piece_s = max(1, min(MAX_BLOCK_S, int(MAX_BLOCK_SAMPLES / samples_a_second)))
        if after.offset_s - start_s > MOST_BRIDGING_PIECES * piece_s:
            progress = self._process(progress, Signals.missing(after.channels, start_s, 1), final=True)
            return replace(
                progress, state=RecordingState(progress.state.info, after.channels.id, after.offset_s)
            )
        for offset_s in range(start_s, after.offset_s, piece_s):
            lost = Signals.missing(after.channels, offset_s, min(piece_s, after.offset_s - offset_s))
            progress = self._process(progress, lost, final=False)
        return progress

    def _process(self, progress: Progress, signals: Signals, final: bool) -> Progress:
        state, profile = progress.state, self.profile
        validity, validated = validate(state.validity, signals, profile)
        # Findings read measured values only: a quantity filled in from fuel flow would hide a leak.
        analysis, reports = analyse(state.analysis, validated.signals, state.info, profile, self.fuel, final)
        repair, repaired = self.repairer.repair(
            state.repair, progress.held, validated, profile, final, self.room_bytes
        )
        return Progress(
            replace(state, analysed_s=signals.end_s, validity=validity, analysis=analysis, repair=repair),
            progress.held[len(repaired) :],
            (*progress.reports, *reports),
            (*progress.repaired, *repaired),
        )


def _from(offset_s: int, block: Block) -> Received:
    """The new part of a block that overlaps the one before."""
    rest = replace(block, signals=block.signals.cut(offset_s, MAX_BLOCK_S))
    return Received(rest, encode_block(rest))
