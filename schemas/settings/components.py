"""The `[components]` table."""

from schemas.base import Schema


class ComponentSettings(Schema):
    pass
