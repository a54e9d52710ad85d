"""What tells one store from another, and from a copy of itself."""

import hashlib
import secrets
from pathlib import Path

from sqlalchemy import select, text

from streams.store.ledger import Ledger
from streams.store.tables.pipeline import identity

_CLUSTER_AND_DATABASE = text(
    "SELECT system_identifier, oid FROM pg_control_system(), pg_database WHERE datname = current_database()"
)


def store_id(ledger: Ledger) -> str:
    """The same by whatever path or address the store is reached."""
    if (drawn := ledger.connection.scalar(select(identity.c.id))) is None:
        drawn = secrets.token_hex(8)
        ledger.upsert(identity, [{"id": drawn}])
    # A backup keeps the drawn id, but is restored to another file or database.
    return hashlib.sha256(f"{drawn} {_place(ledger)}".encode()).hexdigest()[:16]


def _place(ledger: Ledger) -> tuple[int, ...]:
    if ledger.connection.dialect.name == "postgresql":
        return tuple(ledger.connection.execute(_CLUSTER_AND_DATABASE).one())
    file = Path(ledger.connection.engine.url.database or "").stat()
    return file.st_dev, file.st_ino
