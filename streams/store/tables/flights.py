"""Recordings, and the flights and faults found in them."""

from sqlalchemy import Column, Index, Integer, Text

from schemas.faults import Fault
from schemas.flights import Flight
from streams.store.schema import UtcDateTime, finding_table

flights = finding_table(
    "flights",
    Flight,
    Column("tail", Text, nullable=False),
    Column("fleet", Text, nullable=False),
    Column("takeoff", UtcDateTime, index=True),
    Column("airborne_s", Integer, nullable=False),
    Index("ix_flights_tail_takeoff", "tail", "takeoff"),
    Index("ix_flights_fleet_takeoff", "fleet", "takeoff"),
)

faults = finding_table(
    "faults",
    Fault,
    Column("tail", Text, nullable=False, index=True),
    Column("fleet", Text, nullable=False),
    Column("flight", Text, nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("onset", UtcDateTime),
)
