"""Maintenance events as a file that `run` and `feed` read."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any, get_args

import orjson

from schemas.events import Event
from streams.sinks.spreadsheet import as_text
from streams.sinks.whole_file import whole_file

_STAMPED_ON_READING = {"source", "load"}


def write_events(events: Iterable[Event], path: Path) -> None:
    """CSV if the name ends in .csv, and JSON Lines otherwise."""
    records = (e.model_dump(mode="json", exclude_none=True, exclude=_STAMPED_ON_READING) for e in events)
    with whole_file(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        if path.suffix.lower() == ".csv":
            writer = csv.DictWriter(file, _headings())
            writer.writeheader()
            writer.writerows({field: _cell(value) for field, value in record.items()} for record in records)
        else:
            file.writelines(f"{orjson.dumps(record).decode()}\n" for record in records)


def _headings() -> list[str]:
    fields = (field for kind in get_args(Event) for field in kind.model_fields)
    return [field for field in dict.fromkeys(("id", "kind", *fields)) if field not in _STAMPED_ON_READING]


def _cell(value: Any) -> str:
    return as_text(value) if isinstance(value, str) else orjson.dumps(value).decode()
