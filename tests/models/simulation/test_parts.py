from collections import Counter

import pytest

from models.reliability.months import months_from
from models.simulation.parts import PART_TYPES, simulate_growing_fleet_hours, simulate_part_events

HOURS = simulate_growing_fleet_hours(20, months_from("2020-01", "2024-12"), seed=1)


@pytest.fixture(scope="module")
def events():
    return simulate_part_events("F", HOURS, seed=1)


def test_a_unit_is_in_one_place_at_a_time_and_every_aircraft_is_complete(events):
    fitted = {}
    for event in events:
        if event.kind == "installation":
            assert (event.part, event.serial) not in fitted
            fitted[event.part, event.serial] = event.tail
        elif event.kind == "removal":
            assert fitted.pop((event.part, event.serial)) == event.tail
    counts = Counter((part, tail) for (part, _), tail in fitted.items())
    assert counts == {(part.number, tail): part.quantity for part in PART_TYPES for tail, _ in HOURS}


def test_findings_come_weeks_after_their_removals_and_some_find_nothing(events):
    removals = {event.id: event for event in events if event.kind == "removal"}
    findings = [event for event in events if event.kind == "shop_finding"]
    waits = sorted((finding.time - removals[finding.removal_id].time).days for finding in findings)
    assert waits[0] >= 1
    assert 28 < waits[len(waits) // 2] < 42
    assert 0.1 < sum(not finding.confirmed for finding in findings) / len(findings) < 0.4


def test_a_seed_fixes_the_events_and_ids_are_unique(events):
    assert simulate_part_events("F", HOURS, seed=1) == events != simulate_part_events("F", HOURS, seed=2)
    assert len({event.id for event in events}) == len(events)


def test_nothing_flown_gives_no_events():
    assert simulate_part_events("F", {("T1", "2024-01"): 0}, seed=0) == []
