"""The FAA's service difficulty reports as events."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from schemas.settings.sources import ColumnMapping
from streams.sources.tables.sheet import keyword

if TYPE_CHECKING:
    from streams.sources.maintenance.fields import Fields

COLUMNS = {
    "id": "OperatorControlNumber",
    "time": "DifficultyDate",
    "ata": "JASCCode",
    "tail": "RegistryNNumber",
    "text": "Discrepancy",
    "fleet": "AircraftModel",
    "kind": "StageOfOperationCode",
}
MAPPING = ColumnMapping(columns=COLUMNS, day_first=False)


def fits(headings: Collection[str]) -> bool:
    return all(keyword(COLUMNS[name]) in headings for name in ("id", "time", "ata"))


def as_events(fields: "Fields", fleets: Mapping[str, str] | None) -> "Fields":
    return fields
