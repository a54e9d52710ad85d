"""Makes one flight of the downloads that overlap, with the same result in whatever order they came."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from schemas.base import Finding
from schemas.faults import Fault
from schemas.flights import Flight
from schemas.sightings import Sighting
from streams.store.ledger import Ledger
from streams.store.sightings import replace_sightings, sightings_between, sightings_in

_AS_WELL_CHECKED = 0.9
_CLOCK_TOLERANCE = timedelta(
    seconds=60
)  # two downloads of one recorder anchor its clock a little differently


def record_sightings(
    ledger: Ledger, tail: str, recording: str, new: Sequence[Sighting], drop_below_revision: int = 0
) -> list[Flight]:
    """Updates one recording's account, and publishes the flights and faults that then stand.

    Returns the flights that this altered or withdrew, as they were before.
    """
    old = sightings_in(ledger, tail, recording)
    current = {s.key: s for s in [*old, *new] if s.recording_revision >= drop_below_revision}
    if current == {sighting.key: sighting for sighting in old}:
        return []
    others = _neighbours(ledger, tail, recording, [*old, *new])
    replace_sightings(ledger, tail, recording, current.values())
    before, after = merge([*others, *old]), merge([*others, *current.values()])
    ledger.replace(before, after)
    return [finding for finding in before if isinstance(finding, Flight) and finding not in after]


def merge(sightings: Iterable[Sighting]) -> list[Finding]:
    """The flights and faults that one tail's sightings amount to."""
    findings: list[Finding] = []
    for group in _same_flights(sightings):
        fullest, *rest = sorted(group, key=_fullness, reverse=True)
        faults = {fault.id: fault for fault in fullest.faults}
        for other in rest:
            for fault in other.faults:
                moved = _moved(fault, fullest.flight.id)
                known = {(each.kind, each.place) for each in faults.values()}
                if (fault.kind, fault.place) not in known and not _overrules(fullest, other, fault):
                    faults.setdefault(moved.id, moved)
        findings += [fullest.flight, *faults.values()]
    return findings


def _neighbours(ledger: Ledger, tail: str, recording: str, own: Sequence[Sighting]) -> list[Sighting]:
    """Other recordings' sightings that overlap these, or overlap one that does."""
    found: list[Sighting] = []
    while moments := [at for s in [*own, *found] for at in (s.flight.takeoff, s.landing) if at]:
        within = sightings_between(ledger, tail, min(moments), max(moments))
        wider = [sighting for sighting in within if sighting.flight.recording != recording]
        if len(wider) == len(found):
            break
        found = wider
    return found


def _same_flights(sightings: Iterable[Sighting]) -> list[list[Sighting]]:
    groups: list[list[Sighting]] = []
    for sighting in sightings:
        joined = [group for group in groups if any(_is_same_flight(sighting, other) for other in group)]
        groups = [group for group in groups if not any(group is each for each in joined)]
        groups.append([sighting, *(member for group in joined for member in group)])
    return groups


def _is_same_flight(one: Sighting, other: Sighting) -> bool:
    if one.flight.takeoff and one.landing and other.flight.takeoff and other.landing:
        return one.flight.id == other.flight.id or (
            one.flight.takeoff < other.landing and other.flight.takeoff < one.landing
        )
    return one.flight.id == other.flight.id


def _fullness(sighting: Sighting) -> tuple[object, ...]:
    flight = sighting.flight
    return flight.complete, flight.airborne_s * flight.valid_share, len(sighting.faults), sighting.key


def _overrules(fullest: Sighting, other: Sighting, fault: Fault) -> bool:
    """Whether the fullest recording saw the fault begin, saw more, and checked as much. Otherwise the fault stands."""
    takeoff, landing = fullest.flight.takeoff, fullest.landing
    checked = {check.name: check.coverage for check in fullest.flight.checks}
    if any(checked.get(check.name, 0) < _AS_WELL_CHECKED * check.coverage for check in other.flight.checks):
        return False
    if not (takeoff and landing and other.landing and fault.onset):
        return False
    saw_onset = fullest.flight.complete or takeoff < fault.onset
    return saw_onset and landing > other.landing + _CLOCK_TOLERANCE


def _moved(fault: Fault, flight_id: str) -> Fault:
    return fault.model_copy(
        update={"id": flight_id + fault.id.removeprefix(fault.flight), "flight": flight_id}
    )
