"""The `[kafka]` table."""

from schemas.base import Schema


class KafkaSettings(Schema):
    pass
