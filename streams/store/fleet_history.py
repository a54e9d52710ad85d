"""Each fleet's counted months, and what its figures were last made from."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cache

from pydantic import TypeAdapter
from sqlalchemy import delete, select, update

from models.reliability.rates import FleetMonth
from models.reliability.tally import Tally
from streams.store.ledger import Ledger
from streams.store.tables.reliability import fleet_months, fleets


@dataclass(frozen=True)
class StoredMonth(FleetMonth):
    unchanged_since_s: float = 0


@dataclass(frozen=True)
class FleetState:
    fleet: str
    version: int = 0
    """Rises whenever the fleet's figures are published."""
    settings_digest: str = ""
    next_closing_s: float | None = None
    forecast_digest: str = ""
    components_digest: str = ""
    as_of: str | None = None
    """The month from which the current forecasts were made."""
    as_of_since_s: float = 0


def fleet_states(ledger: Ledger) -> dict[str, FleetState]:
    return {row.fleet: FleetState(*row) for row in ledger.connection.execute(select(fleets))}


def note_fleets(ledger: Ledger, names: Iterable[str]) -> None:
    ledger.upsert(fleets, [asdict(FleetState(name)) for name in sorted(names)], overwrite=False)


def advance_state(ledger: Ledger, state: FleetState) -> bool:
    """Saves a state that follows the stored one. False when another process has published in between."""
    note_fleets(ledger, [state.fleet])
    follows = update(fleets).where(fleets.c.fleet == state.fleet, fleets.c.version == state.version - 1)
    return ledger.connection.execute(follows.values(asdict(state))).rowcount == 1


def stored_months(ledger: Ledger, fleet: str) -> dict[str, StoredMonth]:
    rows = ledger.connection.execute(select(fleet_months).where(fleet_months.c.fleet == fleet))
    return {
        row.month: StoredMonth(
            _tallies().validate_json(row.tally), row.closed, row.restated, row.unchanged_since_s
        )
        for row in rows
    }


def save_months(ledger: Ledger, fleet: str, months: Mapping[str, StoredMonth | None]) -> None:
    """None is for a month in which nothing stands any more."""
    emptied = [month for month, stored in months.items() if stored is None]
    ledger.connection.execute(
        delete(fleet_months).where(fleet_months.c.fleet == fleet, fleet_months.c.month.in_(emptied))
    )
    rows = [
        vars(stored) | {"fleet": fleet, "month": month, "tally": _tallies().dump_json(stored.tally).decode()}
        for month, stored in months.items()
        if stored
    ]
    ledger.upsert(fleet_months, rows)


def settle_all(ledger: Ledger) -> None:
    """Makes every month and forecast count as having stood since long ago."""
    ledger.connection.execute(update(fleets).values(as_of_since_s=0))
    ledger.connection.execute(update(fleet_months).values(unchanged_since_s=0))


@cache
def _tallies() -> TypeAdapter[Tally]:
    return TypeAdapter(Tally)
