"""One message through Apprise for any number of notices."""

import logging
from collections.abc import Sequence

from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType, OverflowMode

from schemas.alerts import rank
from schemas.settings.alerts import Subscription
from streams.sinks.notifications.sender import Notice, Setback
from streams.sinks.notifications.wording import title_and_body

logging.getLogger("apprise").propagate = False  # its messages can quote the URL

_TYPES = {"info": NotifyType.INFO, "warning": NotifyType.WARNING, "critical": NotifyType.FAILURE}


class AppriseSender:
    def __init__(self, subscription: Subscription) -> None:
        asset = AppriseAsset(app_id="qarwatch", app_desc="qarwatch", app_url="", async_mode=False)
        self._apprise = Apprise(subscription.url.get_secret_value(), asset=asset)
        for service in self._apprise:
            # Left to itself, a service cuts a long digest short or refuses it.
            if service.overflow_mode == OverflowMode.UPSTREAM:
                service.overflow_mode = OverflowMode.SPLIT

    def __call__(self, notices: Sequence[Notice]) -> Setback | None:
        if not self._apprise:
            return Setback("Apprise does not understand the url")
        title, body = title_and_body(notices)
        severities = [notice.alert.severity for notice in notices if notice.alert.is_open]
        kind = _TYPES[max(severities, key=rank)] if severities else NotifyType.INFO
        # Declared as text, so that Apprise escapes it for services that read HTML or Markdown.
        if self._apprise.notify(body, title, kind, NotifyFormat.TEXT):
            return None
        return Setback("the service could not be reached, or refused the message")
