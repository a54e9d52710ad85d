"""Which maintenance tables have been loaded."""

from sqlalchemy import select

from streams.store.ledger import Ledger
from streams.store.tables.reliability import events


def has_source(ledger: Ledger, source: str) -> bool:
    return ledger.connection.scalar(select(events.c.id).filter_by(source=source).limit(1)) is not None
