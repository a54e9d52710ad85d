"""Creates the store's tables."""

from contextlib import closing

from filelock import FileLock
from sqlalchemy import Engine

from streams.store.schema import metadata


def bring_up_to_date(engine: Engine) -> None:
    if engine.dialect.name != "sqlite":
        metadata.create_all(engine)
        return
    with FileLock(f"{engine.url.database}.lock"):
        with closing(engine.raw_connection()) as raw:
            raw.cursor().execute("PRAGMA journal_mode=wal")
        metadata.create_all(engine)
