"""The fleet step: maintenance events in; rates, repeat defects and forecasts out.

Recording events only marks their months as stale. The figures are worked out later and outside any write
lock, so that a load of history costs one recount and one fit, and not one for each event.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from models.reliability.months import closing_s
from schemas.base import Finding
from schemas.events import Event, FleetMessage, Replacement
from schemas.settings import Settings
from streams.steps.fleet_forecasts import revise_components, revise_forecasts
from streams.steps.fleet_months import Revision, as_stored, recount, revise_rates
from streams.store.event_versions import add_events, drop_other_loads
from streams.store.fleet_history import (
    FleetState,
    StoredMonth,
    advance_state,
    fleet_states,
    save_months,
    settle_all,
    stored_months,
)
from streams.store.ledger import Ledger
from streams.store.sources import fleet_spellings
from streams.store.stale_months import clear_marks, stale_marks


@dataclass(frozen=True)
class _FleetUpdate:
    state: FleetState
    marks: dict[str, int]
    months: dict[str, StoredMonth | None]
    old: list[Finding]
    new: list[Finding]


@dataclass(frozen=True)
class FleetFigures:
    """Worked out, and waiting to be published."""

    updates: tuple[_FleetUpdate, ...]


def record_events(ledger: Ledger, messages: Sequence[FleetMessage]) -> None:
    """In batches, but a replacement acts only on the events that came before it."""
    batch: list[Event] = []
    for message in messages:
        if isinstance(message, Replacement):
            _add_in_known_spellings(ledger, batch)
            drop_other_loads(ledger, message)
            batch = []
        else:
            batch.append(message)
    _add_in_known_spellings(ledger, batch)


def _add_in_known_spellings(ledger: Ledger, batch: Sequence[Event]) -> None:
    spelt = fleet_spellings(ledger, dict.fromkeys(event.fleet for event in batch))
    respelt = [
        e if e.fleet == spelt[e.fleet] else e.model_copy(update={"fleet": spelt[e.fleet]}) for e in batch
    ]
    add_events(ledger, respelt)


def work_out(ledger: Ledger, settings: Settings, now: datetime) -> FleetFigures | None:
    """Remakes what new events, changed settings or a month's closing have put out of date. Only reads."""
    marks, states, now_s = stale_marks(ledger), fleet_states(ledger), now.timestamp()
    digest = settings.figures_digest
    due = marks.keys() | {
        fleet
        for fleet, state in states.items()
        if state.settings_digest != digest or (state.next_closing_s and state.next_closing_s <= now_s)
    }
    updates = tuple(
        _update(ledger, states.get(fleet, FleetState(fleet)), marks.get(fleet, {}), settings, now_s)
        for fleet in sorted(due)
    )
    return FleetFigures(updates) if updates else None


def publish_figures(ledger: Ledger, figures: FleetFigures) -> None:
    """Skips a fleet that another process has published since: whatever is still stale stays marked."""
    for update in figures.updates:
        if advance_state(ledger, update.state):
            save_months(ledger, update.state.fleet, update.months)
            ledger.replace(update.old, update.new)
            clear_marks(ledger, update.state.fleet, update.marks)


def finish_loading(ledger: Ledger) -> None:
    """Says that the published figures rest on complete input, which a worker learns only by waiting.

    From here on the forecasts are kept as issued, and a change to a closed month restates it.
    """
    settle_all(ledger)


def _update(
    ledger: Ledger, state: FleetState, marks: dict[str, int], settings: Settings, now_s: float
) -> _FleetUpdate:
    fleet, rules, digest = state.fleet, settings.reliability, settings.figures_digest
    before = stored_months(ledger, fleet)
    same_rules = state.settings_digest == digest
    due = marks.keys() | {
        month
        for month, stored in before.items()
        if not same_rules or (not stored.closed and closing_s(month, rules.closes_after_days) <= now_s)
    }
    revision = Revision()
    recounted = {
        month: as_stored(month, tally, before.get(month), rules, now_s, may_restate=same_rules)
        for month, tally in recount(revision, ledger, fleet, before, due, rules).items()
    }
    history = {month: stored for month, stored in sorted((before | recounted).items()) if stored}
    revise_rates(revision, ledger, fleet, history, due, rules)
    state = revise_forecasts(revision, ledger, state, history, rules, now_s)
    state = revise_components(revision, ledger, state, history, settings.components)
    closings_s = [closing_s(month, rules.closes_after_days) for month in history if not history[month].closed]
    state = replace(
        state, version=state.version + 1, settings_digest=digest, next_closing_s=min(closings_s, default=None)
    )
    return _FleetUpdate(state, marks, recounted, revision.old, revision.new)
