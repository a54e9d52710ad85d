"""Keeps an aircraft's slow-loss findings in step with its stored flights."""

from collections.abc import Sequence

from models.fuel.trend import RECENT_FLIGHTS, rests_on, slow_loss_ids, slow_losses
from schemas.faults import Fault
from schemas.flights import Flight
from schemas.settings.fuel import FuelSettings
from streams.store.ledger import Ledger
from streams.store.recent_flights import recent_flights


def review_trend(
    ledger: Ledger, tail: str, settings: FuelSettings, superseded: Sequence[Flight] = ()
) -> None:
    """A finding that the latest flights no longer show still stands, unless one of its own flights has changed."""
    found = slow_losses(recent_flights(ledger, tail, RECENT_FLIGHTS), settings.slow_loss_kg_h)
    earlier = ledger.find(Fault, id=slow_loss_ids(tail)) if superseded else []
    ledger.replace(
        [fault for fault in earlier if any(rests_on(fault, flight) for flight in superseded)], found
    )
