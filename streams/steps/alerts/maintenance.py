"""Alerts for maintenance events and fleet figures that made a step fail, so that the rates are incomplete."""

from collections.abc import Iterable, Mapping

from schemas.alerts import Alert
from schemas.dead_letters import DeadLetter
from schemas.errors import described
from streams.steps.alerts.book import AlertBook, fields_of
from streams.store.alerts import unresolved_alerts


def review_failures(book: AlertBook, tried: Iterable[str], failures: Mapping[str, Exception]) -> None:
    """Each failure gets a dead letter and an alert. Whatever else was tried loses those that it had."""
    standing = {alert.id: alert for alert in unresolved_alerts(book.ledger, kind="set_aside", tail=None)}
    old = [standing[id_] for id_ in standing.keys() & map(_id_of, tried)] if standing else []
    letters = {
        name: DeadLetter.of(name, f"set aside because of {described(error)}")
        for name, error in failures.items()
    }
    book.ledger.replace([DeadLetter(**alert.finding) for alert in old], [*letters.values()])
    book.replace(old, [_alert(name, letter) for name, letter in letters.items()])


def _id_of(name: str) -> str:
    return f"set_aside:{name}"


def _alert(name: str, letter: DeadLetter) -> Alert:
    return Alert(
        id=_id_of(name),
        kind="set_aside",
        severity="warning",
        summary=f"Rates and forecasts may be out of date: a step failed on {letter.origin}",
        detail=f"The work was {letter.reason}. The worker's log has the traceback.",
        finding=fields_of(letter),
    )
