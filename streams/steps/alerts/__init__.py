"""The alert step: findings in; alerts, and their deliveries to subscribers, out.

Each rule says which alerts the standing findings call for, and `AlertBook` makes the store agree. So the open
alerts do not depend on the order in which the input came, or on where the checkpoints fell.
"""

from datetime import datetime

from schemas.faults import Fault
from schemas.recordings import RecordingSummary
from schemas.reliability import Forecast, Rate, RepeatDefect
from schemas.settings import Settings
from streams.steps.alerts.aircraft import review_aircraft, review_set_aside, review_silence
from streams.steps.alerts.book import AlertBook
from streams.steps.alerts.fuel import review_faults, review_flown_since
from streams.steps.alerts.notices import give_up_unsubscribed
from streams.steps.alerts.reliability import review_fleet
from streams.store.ledger import Ledger
from streams.store.monthly import known_fleets


def raise_alerts(ledger: Ledger, settings: Settings, now: datetime) -> None:
    """Follows up what this transaction has changed. Call it last."""
    changed = list({(type(finding), finding.id): finding for finding in ledger.changed}.values())
    faults = [finding for finding in changed if isinstance(finding, Fault)]
    # A flight's checks are known only once its recording has ended.
    ended = [each for each in changed if isinstance(each, RecordingSummary) and each.status != "open"]
    fleets = {finding.fleet for finding in changed if isinstance(finding, Rate | RepeatDefect | Forecast)}
    withdrawn = {finding.id for finding in changed if finding.withdrawn}
    withdrawn |= {summary.id for summary in ended if summary.status == "withdrawn"}
    book = AlertBook(ledger, settings, now, withdrawn)
    if ended:
        tails = sorted({summary.tail for summary in ended})
        review_set_aside(book, ended)
        review_aircraft(book, tails)
        review_flown_since(book, tails)
    if faults:
        review_faults(book, faults)
    for fleet in sorted(fleets):
        review_fleet(book, fleet)


def review_alerts(ledger: Ledger, settings: Settings, now: datetime) -> None:
    """Follows up what the passing of time, or new settings, have changed."""
    book = AlertBook(ledger, settings, now)
    review_silence(book)
    for fleet in known_fleets(ledger):
        review_fleet(book, fleet)
    give_up_unsubscribed(ledger, settings, now)
