"""How users' files are read."""

from schemas.base import Schema


class SourceSettings(Schema):
    pass
