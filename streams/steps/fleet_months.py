"""Recounting a fleet's stale months, and the rates, repeat defects and disputes that follow from them."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from functools import lru_cache
from hashlib import sha256

from pydantic_core import to_json

from models.reliability.entries import DEFECT_KINDS, Entry
from models.reliability.months import add_months, closing_s
from models.reliability.rates import monthly_rates, reach_months
from models.reliability.repeats import repeat_defects
from models.reliability.tally import tally_month
from schemas.base import Finding
from schemas.reliability import Rate, RepeatDefect
from schemas.settings.reliability import ReliabilitySettings
from streams.store.fleet_history import StoredMonth
from streams.store.ledger import Ledger
from streams.store.standing_events import disputes, month_entries, month_records, reported_disputes

History = Mapping[str, StoredMonth]


@dataclass(frozen=True)
class Revision:
    """Findings as they stand, and those that are to take their place."""

    old: list[Finding] = field(default_factory=list)
    new: list[Finding] = field(default_factory=list)


def digest_of(*inputs: object) -> str:
    return sha256(to_json(inputs)).hexdigest()


def has_settled(since_s: float, now_s: float, settings: ReliabilitySettings) -> bool:
    return now_s - since_s >= settings.settles_after_hours * 3600


def recount(
    ledger: Ledger,
    fleet: str,
    month: str,
    old: StoredMonth | None,
    settings: ReliabilitySettings,
    now_s: float,
    *,
    may_restate: bool,
) -> StoredMonth | None:
    tally = tally_month(month_records(ledger, fleet, month), settings)
    if tally is None:
        return None
    closed = closing_s(month, settings.closes_after_days) <= now_s
    if old and old.tally.figures == tally.figures:
        return replace(old, tally=tally, closed=closed)
    restated = old is not None and (
        old.restated or (may_restate and old.closed and has_settled(old.unchanged_since_s, now_s, settings))
    )
    return StoredMonth(tally, closed, restated, unchanged_since_s=now_s)


def revise_monthly_findings(
    revision: Revision,
    ledger: Ledger,
    fleet: str,
    history: History,
    recounted: Set[str],
    settings: ReliabilitySettings,
) -> None:
    months = _and_following(recounted, reach_months(settings))
    revision.old.extend(ledger.find(Rate, fleet=fleet, month=months))
    revision.new.extend(monthly_rates(fleet, history, months, settings))

    @lru_cache(maxsize=2)
    def defects(month: str) -> list[Entry]:
        return month_entries(ledger, fleet, month, DEFECT_KINDS)

    months = _and_following(recounted, 1)
    revision.old.extend(ledger.find(RepeatDefect, fleet=fleet, month=months))
    for month in filter(history.__contains__, months):
        recent = defects(add_months(month, -1)) + defects(month)
        revision.new.extend(
            repeat_defects(fleet, month, recent, history[month].tally.by_tail, settings.repeats)
        )

    for month in recounted:
        revision.old.extend(reported_disputes(ledger, fleet, month))
        revision.new.extend(disputes(ledger, fleet, month))


def _and_following(months: Set[str], count: int) -> list[str]:
    return sorted({add_months(month, ahead) for month in months for ahead in range(count + 1)})
