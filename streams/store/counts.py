"""Counts of findings, for the metrics."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import func, select

from schemas.base import Finding
from streams.store.ledger import Ledger
from streams.store.schema import FINDING_TABLES


def counts_by(ledger: Ledger, model: type[Finding], names: Sequence[str], **equal: object) -> dict[Any, int]:
    """How many standing findings there are with each tuple of values in these columns."""
    table = FINDING_TABLES[model]
    columns = [table.c[name] for name in names]
    query = select(func.count(), *columns).select_from(table).where(~table.c.withdrawn).filter_by(**equal)
    return {tuple(values): count for count, *values in ledger.connection.execute(query.group_by(*columns))}
