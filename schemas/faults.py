"""A fuel fault, as sent on `fuel.faults`."""

from typing import Literal

from schemas.base import Finding, Severity, UtcTime
from schemas.topics import Topic

FaultKind = Literal[
    "leak", "engine_leak", "gauge", "imbalance", "low_fuel", "configuration", "temperature", "pump", "valve",
    "pipeline",
]  # fmt: skip


class Fault(Finding):
    topic = Topic.FAULTS

    tail: str
    fleet: str
    flight: str
    recording: str
    source: str | None
    kind: FaultKind
    place: str
    severity: Severity
    onset_s: int
    """From the recording's start."""
    detected_s: int
    onset: UtcTime | None
    lost_kg: float | None
    evidence: str
    """An engineer's note on what was seen."""
