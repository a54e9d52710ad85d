"""The `[reliability]` table."""

from schemas.base import Schema


class ReliabilitySettings(Schema):
    pass
