"""The flight analysis of a whole recording, for callers that have no stream."""

from collections.abc import Iterator

from models.flight.analysis import AnalysisState, FlightReport, analyse
from models.flight.validity import ValidityState, validate
from schemas.frames import FILE_BLOCK_S, Recording
from schemas.profile import Profile
from schemas.settings.fuel import FuelSettings


def running_reports(
    recording: Recording, profile: Profile, settings: FuelSettings | None = None, block_s: int = FILE_BLOCK_S
) -> Iterator[FlightReport]:
    """Every report that a stream of these blocks gives, the provisional ones included."""
    validity, state, settings = ValidityState(), AnalysisState(), settings or FuelSettings()
    for block in recording.blocks(block_s):
        validity, validated = validate(validity, block.signals, profile)
        state, reports = analyse(state, validated.signals, recording.info, profile, settings, block.last)
        yield from reports


def analyse_recording(
    recording: Recording, profile: Profile, settings: FuelSettings | None = None, block_s: int = FILE_BLOCK_S
) -> list[FlightReport]:
    """Each flight's last report."""
    reports = running_reports(recording, profile, settings, block_s)
    return list({report.flight.takeoff_s: report for report in reports}.values())
