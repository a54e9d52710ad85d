"""The tables, by subject. Importing this package registers them all."""

from streams.store.tables import alerts, flights, pipeline, reliability, repair

__all__ = ["alerts", "flights", "pipeline", "reliability", "repair"]
