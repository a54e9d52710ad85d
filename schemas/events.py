"""Maintenance events, as sent on `maintenance.events`."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from schemas.base import Name, Schema, UtcTime


class EventBase(Schema):
    id: Name
    fleet: Name
    time: UtcTime
    revision: int = Field(default=0, ge=0, lt=2**63)
    """The highest revision of an id wins."""
    void: bool = False
    tail: Name | None = None
    flight: Name | None = None
    ata: str | None = None
    text: str | None = None
    source: str | None = None
    """The table that the event came from."""
    load: str | None = None
    """Which version of that table."""


class Utilisation(EventBase):
    kind: Literal["utilisation"] = "utilisation"
    hours: float = Field(ge=0, allow_inf_nan=False)
    cycles: int = Field(ge=0)


class Delay(EventBase):
    kind: Literal["delay"] = "delay"
    minutes: float = Field(ge=0, allow_inf_nan=False)
    code: Name | None = None


class Cancellation(EventBase):
    kind: Literal["cancellation"] = "cancellation"
    code: Name | None = None


class CrewReport(EventBase):
    kind: Literal["crew_report"] = "crew_report"


class Unscheduled(EventBase):
    kind: Literal["unscheduled"] = "unscheduled"


class Installation(EventBase):
    kind: Literal["installation"] = "installation"
    part: Name
    serial: Name


class Removal(EventBase):
    kind: Literal["removal"] = "removal"
    part: Name
    serial: Name
    scheduled: bool = False


class ShopFinding(EventBase):
    kind: Literal["shop_finding"] = "shop_finding"
    removal_id: Name
    confirmed: bool


class MonthlyTotals(EventBase):
    """A month's figures from an airline that keeps no events. `time` is any moment in the month."""

    kind: Literal["monthly_totals"] = "monthly_totals"
    departures: int = Field(ge=0)
    delays: int = Field(ge=0)
    cancellations: int = Field(ge=0)
    flight_hours: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    crew_reports_per_100h: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    unscheduled_per_100h: float | None = Field(default=None, ge=0, allow_inf_nan=False)


class Replacement(Schema):
    """Drops what a table said in every load but one. Without `load`, the whole table is withdrawn."""

    kind: Literal["replacement"] = "replacement"
    source: str
    load: str | None = None


Event = (
    Utilisation | Delay | Cancellation | CrewReport | Unscheduled | Installation | Removal | ShopFinding
    | MonthlyTotals
)  # fmt: skip
FleetMessage = Event | Replacement

FLEET_MESSAGE: TypeAdapter[FleetMessage] = TypeAdapter(Annotated[FleetMessage, Field(discriminator="kind")])
