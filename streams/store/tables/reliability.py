"""Maintenance events, and the figures that follow from them."""

from sqlalchemy import BigInteger, Column, Table, Text

from streams.store.schema import metadata

# Months whose figures must be worked out again. `mark` changes whenever the month is touched anew.
stale_months = Table(
    "stale_months",
    metadata,
    Column("fleet", Text, primary_key=True),
    Column("month", Text, primary_key=True),
    Column("mark", BigInteger, nullable=False),
)
