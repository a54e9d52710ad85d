"""One turn at a subscriber: claim what is due, and afterwards record how it went."""

import random
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from schemas.alerts import Delivery
from schemas.settings.alerts import AlertSettings, Subscription
from streams.sinks.notifications.sender import TIMEOUT_S, Notice, Setback
from streams.store.alerts import alerts_by_id
from streams.store.deliveries import due_deliveries, save_subscriber, subscriber_state
from streams.store.ledger import Ledger

WEBHOOK_LEASE = timedelta(seconds=2 * TIMEOUT_S)
DIGEST_LEASE = timedelta(seconds=90)  # Apprise gives up on a service after 60 s
LONGEST_BACK_OFF_S = 300
_LONGEST_RETRY_AFTER_S = 3600
_REST_S = 1  # after a failure, so that a long queue does not hammer a subscriber that is down
_MOST_IN_A_DIGEST = 2000


def claim(ledger: Ledger, subscription: Subscription, settings: AlertSettings, now: datetime) -> list[Notice]:
    """Other processes leave the subscriber alone until the outcome is recorded, or the lease ends."""
    state = subscriber_state(ledger, subscription.name)
    due = due_deliveries(ledger, state.name, now, 1) if state.is_free(now) else []
    if not due:
        return []
    if not subscription.is_webhook:
        due = due_deliveries(
            ledger, state.name, now + timedelta(seconds=settings.gather_s), _MOST_IN_A_DIGEST
        )
    lease = WEBHOOK_LEASE if subscription.is_webhook else DIGEST_LEASE
    save_subscriber(ledger, replace(state, busy_until=now + lease))
    claimed = [delivery.model_copy(update={"attempts": delivery.attempts + 1}) for delivery in due]
    ledger.publish(claimed)
    alerts = alerts_by_id(ledger, [delivery.alert for delivery in claimed])
    return [Notice(delivery, alerts[delivery.alert]) for delivery in claimed]


def record_success(ledger: Ledger, claimed: Sequence[Delivery], now: datetime) -> None:
    state = subscriber_state(ledger, claimed[0].subscriber)
    sent = {"status": "sent", "sent_at": now, "next_attempt": None, "error": None}
    ledger.publish(delivery.model_copy(update=sent) for delivery in claimed)
    save_subscriber(ledger, replace(state, busy_until=None, last_sent=now, is_failing=False))
    if state.is_failing:  # it is back, so the rest need not sit out their back-off
        waiting = ledger.find(Delivery, status="pending", subscriber=state.name)
        hurry(ledger, [delivery for delivery in waiting if delivery.attempts], now)


def record_setback(
    ledger: Ledger, claimed: Sequence[Delivery], setback: Setback, settings: AlertSettings, now: datetime
) -> None:
    # One delay for all, so that a digest stays whole.
    retry_at = now + back_off(min(delivery.attempts for delivery in claimed))
    retried = {"error": setback.reason, "next_attempt": retry_at}
    lost = {"error": setback.reason, "next_attempt": None, "status": "failed"}
    oldest_kept = now - timedelta(hours=settings.give_up_after_hours)
    ledger.publish(
        delivery.model_copy(update=lost if setback.is_gone or delivery.queued_at <= oldest_kept else retried)
        for delivery in ledger.find(Delivery, id=[delivery.id for delivery in claimed], status="pending")
    )
    rest = timedelta(seconds=min(max(setback.retry_after_s, _REST_S), _LONGEST_RETRY_AFTER_S))
    state = subscriber_state(ledger, claimed[0].subscriber)
    save_subscriber(
        ledger, replace(state, busy_until=now + rest, is_failing=True, is_disabled=setback.is_gone)
    )


def back_off(attempts: int) -> timedelta:
    """About 1, 2, 4 s and so on. Jitter keeps the deliveries that failed together from returning together."""
    doublings = min(attempts - 1, LONGEST_BACK_OFF_S.bit_length())
    return timedelta(seconds=min(2**doublings, LONGEST_BACK_OFF_S) * random.uniform(0.7, 1))


def hurry(ledger: Ledger, deliveries: Sequence[Delivery], now: datetime) -> None:
    ledger.publish(delivery.model_copy(update={"next_attempt": now}) for delivery in deliveries)


def revive(ledger: Ledger, name: str, now: datetime) -> int:
    """Enables a subscriber, and makes all that it has missed due. Returns how many deliveries that is."""
    save_subscriber(ledger, replace(subscriber_state(ledger, name), is_disabled=False))
    missed = ledger.find(Delivery, status=["pending", "failed"], subscriber=name)
    afresh = {"status": "pending", "queued_at": now, "next_attempt": now}
    ledger.publish(delivery.model_copy(update=afresh) for delivery in missed)
    return len(missed)
