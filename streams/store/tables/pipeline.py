"""The pipeline's own bookkeeping: who reads each partition, what is yet to be sent, and what was refused."""

from sqlalchemy import BigInteger, Column, Float, Integer, Table, Text

from schemas.dead_letters import DeadLetter
from streams.store.schema import finding_table, metadata

# Only the holder of the latest epoch may write a partition's results and move its offset.
partitions = Table(
    "partitions",
    metadata,
    Column("topic", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("epoch", BigInteger, nullable=False),
    Column("next_offset", BigInteger),
)

# A row points at a finding, so whoever sends it sends the latest revision.
outbox = Table(
    "outbox",
    metadata,
    Column("table_name", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("claimed_until_s", Float, nullable=False),
)

rejects = finding_table("rejects", DeadLetter)
