"""Who may write for each input partition, and how far it has been read."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import delete, select, update

from schemas.errors import Failure
from streams.store.ledger import Ledger
from streams.store.tables.pipeline import partitions, topics


class Partition(NamedTuple):
    topic: str
    number: int


class TopicShape(NamedTuple):
    kafka_id: str
    partition_count: int


@dataclass
class Claim:
    epoch: int
    next_offset: int


def claim(ledger: Ledger, wanted: Iterable[Partition]) -> dict[Partition, Claim]:
    """Takes the partitions over. From this commit on, a former owner's checkpoint fails."""
    claims = {}
    for partition in wanted:
        takeover = update(partitions).filter_by(**partition._asdict()).values(epoch=_new_epoch())
        row = ledger.connection.execute(takeover.returning(partitions)).one_or_none()
        if row is None:
            raise Failure(f"{partition.topic} has gained partitions since this worker started")
        claims[partition] = Claim(row.epoch, row.next_offset)
    return claims


def advance(ledger: Ledger, claims: Mapping[Partition, Claim]) -> None:
    """Stores the offsets, unless someone else has claimed one of the partitions since."""
    stored = _stored(ledger)
    for partition, held in claims.items():
        if partition not in stored or stored[partition].epoch != held.epoch:
            raise Failure(f"another worker has taken over {partition.topic} partition {partition.number}")
    rows = [
        partition._asdict() | vars(held) for partition, held in claims.items() if held != stored[partition]
    ]
    ledger.upsert(partitions, rows)


def stored_offsets(ledger: Ledger) -> dict[Partition, int]:
    return {partition: held.next_offset for partition, held in _stored(ledger).items()}


def stored_topics(ledger: Ledger) -> dict[str, TopicShape]:
    rows = ledger.connection.execute(select(topics))
    return {row.name: TopicShape(row.kafka_id, row.partition_count) for row in rows}


def note_topic(ledger: Ledger, name: str, shape: TopicShape) -> None:
    ledger.upsert(topics, [{"name": name} | shape._asdict()])


def adopt_topic(ledger: Ledger, name: str, shape: TopicShape, offsets: Mapping[int, int]) -> None:
    """Records a topic as it is now, and where to read on. Whoever was reading it loses the right to write."""
    note_topic(ledger, name, shape)
    ledger.connection.execute(delete(partitions).filter_by(topic=name))
    rows = [
        {"topic": name, "number": n, "epoch": _new_epoch(), "next_offset": at} for n, at in offsets.items()
    ]
    ledger.upsert(partitions, rows)


def _new_epoch() -> int:
    # Not a counter: a store restored from a backup would hand out a number that a live worker still holds.
    return secrets.randbits(62)


def _stored(ledger: Ledger) -> dict[Partition, Claim]:
    rows = ledger.connection.execute(select(partitions))
    return {Partition(row.topic, row.number): Claim(row.epoch, row.next_offset) for row in rows}
