"""Each recording's account of its flights."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import ColumnElement, delete, select

from schemas.sightings import Sighting
from streams.store.ledger import Ledger
from streams.store.tables.flights import sightings


def sightings_in(ledger: Ledger, tail: str, recording: str) -> list[Sighting]:
    return _read(ledger, tail, sightings.c.recording == recording)


def sightings_between(ledger: Ledger, tail: str, start: datetime, end: datetime) -> list[Sighting]:
    return _read(ledger, tail, sightings.c.landing >= start, sightings.c.takeoff <= end)


def replace_sightings(ledger: Ledger, tail: str, recording: str, new: Iterable[Sighting]) -> None:
    ledger.connection.execute(delete(sightings).filter_by(tail=tail, recording=recording))
    rows = [
        {
            "tail": tail,
            "recording": recording,
            "recording_revision": sighting.recording_revision,
            "takeoff_s": sighting.flight.takeoff_s,
            "takeoff": sighting.flight.takeoff,
            "landing": sighting.landing,
            "document": sighting.model_dump_json(),
        }
        for sighting in new
    ]
    ledger.upsert(sightings, rows)


def _read(ledger: Ledger, tail: str, *conditions: ColumnElement[bool]) -> list[Sighting]:
    query = select(sightings.c.document).where(sightings.c.tail == tail, *conditions)
    return [Sighting.model_validate_json(document) for document in ledger.connection.scalars(query)]
