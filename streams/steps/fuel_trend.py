"""Keeps an aircraft's slow-loss findings in step with its stored flights."""

from models.fuel.trend import RECENT_FLIGHTS, slow_loss_ids, slow_losses
from schemas.faults import Fault
from schemas.settings.fuel import FuelSettings
from streams.store.ledger import Ledger
from streams.store.recent_flights import recent_flights


def review_trend(ledger: Ledger, tail: str, settings: FuelSettings) -> None:
    """The result depends only on the latest flights stored, and not on the order in which they came."""
    found = slow_losses(recent_flights(ledger, tail, RECENT_FLIGHTS), settings.slow_loss_kg_h)
    ledger.replace(ledger.find(Fault, id=slow_loss_ids(tail)), found)
