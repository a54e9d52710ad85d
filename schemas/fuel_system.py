"""The fuel system's part of an aircraft profile."""

from typing import Literal

from pydantic import Field

from schemas.base import Name, Schema

Side = Literal["left", "centre", "right"]


class Tank(Schema):
    name: Name
    side: Side
    quantity: str
    capacity_kg: float = Field(gt=0)


class Engine(Schema):
    name: Name
    side: Side
    flow: str
    n1: str | None = None


class FuelSystem(Schema):
    density_kg_l: float = Field(default=0.8, gt=0)
    gauge_accuracy: float = Field(default=0.025, gt=0, lt=1)
    """The most that a gauge may err, as a share of its tank's capacity."""
    tanks: tuple[Tank, ...] = ()
    engines: tuple[Engine, ...] = ()

    def channel_keys(self) -> set[str]:
        """Every key of the profile's `channels` that this system refers to."""
        engine_keys = [key for engine in self.engines for key in (engine.flow, engine.n1) if key]
        return {*(tank.quantity for tank in self.tanks), *engine_keys}
