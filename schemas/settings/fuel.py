"""The `[fuel]` table."""

from schemas.base import Schema


class FuelSettings(Schema):
    pass
