"""Which months' figures are out of date."""

import secrets
from collections.abc import Iterable

from streams.store.ledger import Ledger
from streams.store.tables.reliability import stale_months


def mark_stale(ledger: Ledger, fleet_months: Iterable[tuple[str, str]]) -> None:
    mark = secrets.randbits(62)
    rows = [{"fleet": fleet, "month": month, "mark": mark} for fleet, month in sorted(set(fleet_months))]
    ledger.upsert(stale_months, rows)
