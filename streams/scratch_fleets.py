"""Users' maintenance tables, counted as `run` would count them but without touching their store."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from models.reliability.forecast.history import learnable
from models.reliability.months import closing_s
from models.reliability.tally import Tally, tally_month
from schemas.dead_letters import DeadLetter
from schemas.errors import Refusal
from schemas.events import Event
from streams.home import Home
from streams.sources.reading import EventTable, ReadOptions, find_files, read_any
from streams.store.database import Store
from streams.store.event_versions import add_events
from streams.store.ledger import Ledger
from streams.store.stale_months import stale_marks
from streams.store.standing_events import disputes, month_records

_EVENTS_AT_ONCE = 20_000

Listener = Callable[[str], None]


@contextmanager
def scratch_ledger(
    paths: Iterable[Path], options: ReadOptions, home: Home, refuse: Listener
) -> Iterator[Ledger]:
    """A passing store with the tables' events, which settles revisions and voids as the real one does.

    `refuse` hears of each file or row left out. The months with events are the stale ones.
    """
    events = _events(paths, options, home, refuse)
    with (
        TemporaryDirectory() as folder,
        closing(Store.open(Path(folder, "scratch.db"))) as store,
        store.writing() as ledger,
    ):
        while batch := list(islice(events, _EVENTS_AT_ONCE)):
            add_events(ledger, batch)
        for fleet, months in stale_marks(ledger).items():
            for letter in (letter for month in months for letter in disputes(ledger, fleet, month)):
                refuse(f"{letter.origin}: {letter.reason}")
        yield ledger


def read_learnable_months(
    paths: Iterable[Path], options: ReadOptions, home: Home, refuse: Listener, remark: Listener
) -> dict[str, dict[str, Tally]]:
    """By fleet and month. `remark` hears of the months that are left out for being provisional."""
    rules, now_s = home.settings.reliability, datetime.now(UTC).timestamp()
    fleets = {}
    with scratch_ledger(paths, options, home, refuse) as ledger:
        for fleet, months in sorted(stale_marks(ledger).items()):
            tallies = {
                month: tally
                for month in sorted(months)
                if (tally := tally_month(month_records(ledger, fleet, month), rules))
            }
            closed = {
                month: tallies[month]
                for month in tallies
                if closing_s(month, rules.closes_after_days) <= now_s
            }
            if provisional := tallies.keys() - closed.keys():
                remark(
                    f"{fleet}: not learning from {min(provisional)} or later, since a month is provisional until "
                    f"{rules.closes_after_days} days after its end (reliability.closes_after_days)."
                )
            if usable := learnable(closed):
                fleets[fleet] = usable
            elif tallies:
                refuse(f"{fleet}: no closed month has departures, so there is no MDR to forecast from.")
    return fleets


def _events(paths: Iterable[Path], options: ReadOptions, home: Home, refuse: Listener) -> Iterator[Event]:
    for path in find_files(paths):
        try:
            table = read_any(path, options, home)
        except Refusal as refusal:
            refuse(str(refusal))
            continue
        if not isinstance(table, EventTable):
            refuse(
                f"{path}: this is not a maintenance table. One of monthly totals has the columns fleet, month, "
                "departures, delays and cancellations."
            )
            continue
        for row in table.rows():
            if isinstance(row, DeadLetter):
                refuse(f"{row.origin}: {row.reason}")
            else:
                yield row
