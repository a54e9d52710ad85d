"""Users' maintenance tables as component histories, without touching their store."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from models.reliability.components.history import History, PartEvent, build_history
from models.reliability.months import closing_s
from models.reliability.tally import hours_by_tail, tally_month
from schemas.settings.reliability import ReliabilitySettings
from streams.home import Home
from streams.scratch_fleets import Listener, scratch_ledger
from streams.sources.reading import ReadOptions
from streams.store.ledger import Ledger
from streams.store.stale_months import stale_marks
from streams.store.standing_events import month_records, part_events


def read_histories(
    paths: Iterable[Path], options: ReadOptions, home: Home, refuse: Listener
) -> list[History]:
    """One for each fleet with hours in a closed month. `refuse` hears of each file or row left out."""
    with scratch_ledger(paths, options, home, refuse) as ledger:
        return [
            history
            for fleet, months in sorted(stale_marks(ledger).items())
            if (history := _history(ledger, fleet, months, home.settings.reliability))
        ]


def _history(ledger: Ledger, fleet: str, months: Iterable[str], rules: ReliabilitySettings) -> History | None:
    now_s = datetime.now(UTC).timestamp()
    closed = (month for month in months if closing_s(month, rules.closes_after_days) <= now_s)
    hours = hours_by_tail(
        {m: tally for m in closed if (tally := tally_month(month_records(ledger, fleet, m), rules))}
    )
    events = [event for event in part_events(ledger, fleet) if isinstance(event, PartEvent)]
    return build_history(events, hours, max(month for _, month in hours)) if hours else None
