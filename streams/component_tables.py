"""Users' maintenance tables as component histories, without touching their store."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from models.reliability.components.history import History, PartEvent, build_history
from models.reliability.months import closing_s
from models.reliability.tally import NO_TAIL, tally_month
from schemas.dead_letters import DeadLetter
from schemas.errors import Refusal
from schemas.events import Event
from schemas.settings.reliability import ReliabilitySettings
from streams.home import Home
from streams.sources.reading import EventTable, ReadOptions, find_files, read_any
from streams.store.database import Store
from streams.store.event_versions import add_events
from streams.store.ledger import Ledger
from streams.store.stale_months import stale_marks
from streams.store.standing_events import month_records, part_events

_EVENTS_AT_ONCE = 20_000


def read_histories(
    paths: Iterable[Path], options: ReadOptions, home: Home, refuse: Callable[[str], None]
) -> list[History]:
    """One for each fleet with hours in a closed month. `refuse` hears of each file or row left out."""
    events = _events(paths, options, home, refuse)
    # A scratch store settles revisions and voids exactly as the running system does.
    with (
        TemporaryDirectory() as folder,
        closing(Store.open(Path(folder, "scratch.db"))) as store,
        store.writing() as ledger,
    ):
        while batch := list(islice(events, _EVENTS_AT_ONCE)):
            add_events(ledger, batch)
        return [
            history
            for fleet, months in sorted(stale_marks(ledger).items())
            if (history := _history(ledger, fleet, months, home.settings.reliability))
        ]


def _events(
    paths: Iterable[Path], options: ReadOptions, home: Home, refuse: Callable[[str], None]
) -> Iterator[Event]:
    for path in find_files(paths):
        try:
            table = read_any(path, options, home)
        except Refusal as refusal:
            refuse(str(refusal))
            continue
        if not isinstance(table, EventTable):
            refuse(f"{path}: this is a recording, and maintenance tables are needed here.")
            continue
        for row in table.rows():
            if isinstance(row, DeadLetter):
                refuse(f"{row.origin}: {row.reason}")
            else:
                yield row


def _history(ledger: Ledger, fleet: str, months: Iterable[str], rules: ReliabilitySettings) -> History | None:
    now_s = datetime.now(UTC).timestamp()
    hours = {
        (None if tail == NO_TAIL else tail, month): flying.hours
        for month in months
        if closing_s(month, rules.closes_after_days) <= now_s
        and (tally := tally_month(month_records(ledger, fleet, month), rules))
        for tail, flying in tally.by_tail.items()
    }
    events = [event for event in part_events(ledger, fleet) if isinstance(event, PartEvent)]
    return build_history(events, hours, max(month for _, month in hours)) if hours else None
