"""What the courier asks of a way of sending."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from schemas.alerts import Alert, Delivery
from schemas.errors import Refusal
from schemas.settings.alerts import Subscription

TIMEOUT_S = 10


class Notice(NamedTuple):
    delivery: Delivery
    alert: Alert
    """As it stands at the time of sending."""


@dataclass(frozen=True)
class Setback:
    reason: str
    """In our own words: a library's or a server's could quote the URL, which holds secrets."""
    retry_after_s: float = 0
    is_gone: bool = False


Sender = Callable[[Sequence[Notice]], Setback | None]


@cache
def sender_for(subscription: Subscription) -> Sender:
    """Imports only the library that this subscriber needs."""
    if subscription.is_webhook:
        from streams.sinks.notifications.webhook import WebhookSender

        return WebhookSender(subscription)
    from streams.sinks.notifications.mail_and_chat import AppriseSender

    return AppriseSender(subscription)


def attempt(subscription: Subscription, notices: Sequence[Notice]) -> Setback | None:
    try:
        return sender_for(subscription)(notices)
    except Refusal as refusal:
        return Setback(str(refusal))
    except Exception as error:  # whatever a subscriber provokes is a failed attempt, and is tried again
        return Setback(type(error).__name__)
