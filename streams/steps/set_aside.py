"""Tells a few bad recordings from a fault that would set the whole topic aside."""

from datetime import UTC, datetime, timedelta

from schemas.errors import Failure
from schemas.recordings import RecordingSummary
from streams.store.ledger import Ledger

_WINDOW = timedelta(hours=1)


def stop_if_many_fail(ledger: Ledger, max_failing_aircraft: int) -> None:
    """Fails the checkpoint, so that the input stays unread. The count is the store's, and outlasts a restart."""
    just_failed = [f for f in ledger.changed if isinstance(f, RecordingSummary) and f.status == "set_aside"]
    if not just_failed:
        return
    since = datetime.now(UTC) - _WINDOW
    set_aside = ledger.find(RecordingSummary, status="set_aside")
    tails = {summary.tail for summary in set_aside if summary.failed_at and summary.failed_at > since}
    if len(tails) > max_failing_aircraft:
        raise Failure(
            f"recordings of {len(tails)} aircraft have failed within an hour, the latest with "
            f"{just_failed[-1].error}. The rest stay on the topic until the cause is fixed, or "
            "kafka.max_failing_aircraft is raised."
        )
