"""Says when the stored fleet figures no longer follow the settings."""

from schemas.settings import Settings
from streams.cli.terminal import note
from streams.store.ledger import Ledger
from streams.store.sources import settings_digests


def note_changed_settings(ledger: Ledger, settings: Settings) -> None:
    if settings_digests(ledger) - {settings.figures_digest}:
        note(
            "These figures were worked out under other settings. "
            "To bring them up to date, restart the workers or `qarwatch run` any file again."
        )
