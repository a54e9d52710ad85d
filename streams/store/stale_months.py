"""Which months' figures are out of date."""

import secrets
from collections.abc import Iterable, Mapping

from sqlalchemy import delete, select

from streams.store.ledger import Ledger
from streams.store.tables.reliability import stale_months


def mark_stale(ledger: Ledger, fleet_months: Iterable[tuple[str, str]]) -> None:
    mark = secrets.randbits(62)
    rows = [{"fleet": fleet, "month": month, "mark": mark} for fleet, month in sorted(set(fleet_months))]
    ledger.upsert(stale_months, rows)


def stale_marks(ledger: Ledger) -> dict[str, dict[str, int]]:
    """By fleet and month."""
    marks: dict[str, dict[str, int]] = {}
    for fleet, month, mark in ledger.connection.execute(select(stale_months)):
        marks.setdefault(fleet, {})[month] = mark
    return marks


def clear_marks(ledger: Ledger, fleet: str, marks: Mapping[str, int]) -> None:
    """A month that has been marked again since stays stale."""
    column = stale_months.c
    for month, mark in sorted(marks.items()):
        seen = delete(stale_months).where(column.fleet == fleet, column.month == month, column.mark == mark)
        ledger.connection.execute(seen)
