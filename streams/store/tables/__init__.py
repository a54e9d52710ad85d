"""The tables, by subject. Importing this package registers them all."""

from streams.store.tables import flights, pipeline, reliability, repair

__all__ = ["flights", "pipeline", "reliability", "repair"]
