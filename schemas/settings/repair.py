"""The `[repair]` table."""

from schemas.base import Schema


class RepairSettings(Schema):
    pass
