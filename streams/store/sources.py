"""Which maintenance tables and fleets have been loaded."""

from collections.abc import Collection

from sqlalchemy import Table, select, union

from streams.store.ledger import Ledger
from streams.store.tables.flights import flights
from streams.store.tables.reliability import events, fleets, stale_months


def has_source(ledger: Ledger, source: str) -> bool:
    return _has_rows(ledger, events, source=source)


def fleet_spellings(ledger: Ledger, names: Collection[str]) -> dict[str, str]:
    """For each name, the letter case of that fleet's first event or flight, so that b737 is no second B737."""
    if not names:
        return {}
    known = ledger.connection.scalars(union(select(fleets.c.fleet), select(stale_months.c.fleet))).all()
    wanted = {name.upper() for name in names}
    loaded = [
        each
        for each in sorted(known)
        if each.upper() in wanted
        and (_has_rows(ledger, events, fleet=each) or _has_rows(ledger, flights, fleet=each, withdrawn=False))
    ]
    first: dict[str, str] = {}
    for name in (*loaded, *names):
        first.setdefault(name.upper(), name)
    return {name: first[name.upper()] for name in names}


def settings_digests(ledger: Ledger) -> set[str]:
    """Of the settings under which the fleets' figures were last worked out."""
    return set(filter(None, ledger.connection.scalars(select(fleets.c.settings_digest))))


def _has_rows(ledger: Ledger, table: Table, **equal: object) -> bool:
    return ledger.connection.scalar(select(table.c.id).filter_by(**equal).limit(1)) is not None
