"""Writing maintenance events. Every version is kept, and which one stands does not depend on their order."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from hashlib import blake2b
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, select, update

from models.reliability.entries import VOID, entry_of
from models.reliability.interruptions import CANCELLED_WITHIN_S
from models.reliability.months import month_of
from schemas.events import Event, Replacement
from streams.store.ledger import Ledger, in_chunks
from streams.store.stale_months import mark_stale
from streams.store.tables.reliability import events

_ORIGIN = {"source", "load"}
_KEY = [column.name for column in events.primary_key]


class _Version(NamedTuple):
    """The leading columns of `events`."""

    id: str
    source: str
    load: str
    digest: int
    revision: int
    fleet: str
    month: str
    kind: str
    time_s: float
    standing: bool
    disputed: bool


_Row = tuple[Any, ...]
_VERSIONS = select(*(events.c[name] for name in _Version._fields))


def add_events(ledger: Ledger, batch: Sequence[Event]) -> None:
    """Stores the versions that are new, and marks as stale the months in which they change what stands."""
    rows = {row[: len(_KEY)]: row for row in map(_row, batch)}
    stored = _stored_versions(ledger, sorted({key[0] for key in rows}))
    for versions in stored.values():
        for version in versions:
            rows.pop(version[: len(_KEY)], None)
    added: defaultdict[str, list[_Version]] = defaultdict(list)
    for row in rows.values():
        added[row[0]].append(_Version._make(row[: len(_Version._fields)]))
    _insert(ledger, sorted(rows.values()))
    _settle(ledger, ((stored.get(id_, []), stored.get(id_, []) + new) for id_, new in added.items()))


def drop_other_loads(ledger: Ledger, replacement: Replacement) -> None:
    dropped = [events.c.source == replacement.source]
    if replacement.load is not None:
        # Two ranges, since the index cannot answer "is not".
        dropped.append((events.c.load < replacement.load) | (events.c.load > replacement.load))
    ids = sorted(set(ledger.connection.scalars(select(events.c.id).where(*dropped))))

    def is_kept(version: _Version) -> bool:
        return version.source != replacement.source or version.load == replacement.load

    for chunk in in_chunks(ids):
        stored = _stored_versions(ledger, chunk).values()
        _settle(ledger, ((versions, list(filter(is_kept, versions))) for versions in stored))
    ledger.connection.execute(delete(events).where(*dropped))


def _row(event: Event) -> _Row:
    """A row of `events`, as it is when the event has no other version."""
    document = event.__pydantic_serializer__.to_json(event, exclude=_ORIGIN, exclude_none=True)
    digest = int.from_bytes(blake2b(document, digest_size=8).digest(), signed=True)
    id_, kind, time_s, *details = entry_of(event)
    origin = (event.source or "", event.load or "")
    place = (event.fleet, month_of(event.time))
    return (
        id_,
        *origin,
        digest,
        event.revision,
        *place,
        kind,
        time_s,
        True,
        False,
        *details,
        document.decode(),
    )


def _stored_versions(ledger: Ledger, ids: Sequence[str]) -> dict[str, list[_Version]]:
    stored = defaultdict(list)
    for chunk in in_chunks(ids):
        for row in ledger.connection.execute(_VERSIONS.where(events.c.id.in_(chunk))).all():
            stored[row[0]].append(_Version._make(row))
    return stored


def _insert(ledger: Ledger, rows: list[_Row]) -> None:
    """Straight through the driver: SQLAlchemy's handling of each value would cost more than the insert."""
    if not rows:
        return
    connection = ledger.connection
    into = f"INSERT INTO events ({', '.join(events.c.keys())})"
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"{into} VALUES ({', '.join('?' * len(events.c))})", rows)
    else:
        arrays = ", ".join(f"%b::{column.type.compile(connection.dialect)}[]" for column in events.c)
        columns = tuple(map(list, zip(*rows, strict=True)))
        connection.exec_driver_sql(f"{into} SELECT * FROM unnest({arrays})", columns)


def _settle(ledger: Ledger, changes: Iterable[tuple[list[_Version], list[_Version]]]) -> None:
    """Given each id's versions before and after a change, moves the standing flag to the winner."""
    flags = []
    touched: list[_Version] = []
    for before, after in changes:
        if not before and len(after) == 1:
            touched += after
            continue
        old = next((version for version in before if version.standing), None)
        new = _winner(after)
        for version in after:
            wanted = (
                (True, new.disputed) if new and version[: len(_KEY)] == new[: len(_KEY)] else (False, False)
            )
            if (version.standing, version.disputed) != wanted:
                key = {f"key_{name}": value for name, value in zip(_KEY, version, strict=False)}
                flags.append(key | {"standing": wanted[0], "disputed": wanted[1]})
        if not (old and new and old.digest == new.digest and not old.disputed and not new.disputed):
            touched += filter(None, (old, new))
    if flags:
        by_key = (events.c[name] == bindparam(f"key_{name}") for name in _KEY)
        ledger.connection.execute(update(events).where(*by_key), flags)
    mark_stale(ledger, _months_affected(touched))


def _winner(versions: Sequence[_Version]) -> _Version | None:
    """The highest revision. Within it a void wins, and then the digest decides: arbitrary, but fixed."""
    if not versions:
        return None
    best = max(versions, key=lambda one: (one.revision, one.kind == VOID, one.digest, one.source, one.load))
    disputed = any(one.revision == best.revision and one.digest != best.digest for one in versions)
    return best._replace(disputed=disputed)


def _months_affected(versions: Sequence[_Version]) -> set[tuple[str, str]]:
    # A cancellation early in a month may take the place of a delay late in the month before.
    return {(version.fleet, version.month) for version in versions} | {
        (version.fleet, month_of(datetime.fromtimestamp(version.time_s - CANCELLED_WITHIN_S, UTC)))
        for version in versions
        if version.kind == "cancellation"
    }
