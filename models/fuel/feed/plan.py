"""Tanks, and plans for drawing on them. Times here are in hours, since flows are in kg/h."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

EMPTY_KG = 1e-6


@dataclass(frozen=True)
class TankCondition:
    name: str
    fuel_kg: float
    capacity_kg: float
    leak_kg_h: float = 0.0
    """Taken to run at this rate until the tank is dry."""
    max_flow_kg_h: float = math.inf
    """The most that the tank's pumps can deliver."""

    @property
    def can_feed(self) -> bool:
        return self.fuel_kg > EMPTY_KG and self.max_flow_kg_h > 0

    def hours_to_dry(self, flow_kg_h: float) -> float:
        if self.fuel_kg <= EMPTY_KG:
            return 0.0
        drain_kg_h = flow_kg_h + self.leak_kg_h
        return self.fuel_kg / drain_kg_h if drain_kg_h > 0 else math.inf


@dataclass(frozen=True)
class Phase:
    """A stretch of time in which each tank gives a steady flow."""

    hours: float
    flows_kg_h: Sequence[float]


Tanks = Sequence[TankCondition]
Plan = list[Phase]
Controller = Callable[[Tanks, float], Sequence[float]]
"""Gives each tank's flow for a demand."""


def endurance_h(plan: Plan) -> float:
    return sum(phase.hours for phase in plan)


def deliverable_kg_h(tanks: Tanks, demand_kg_h: float) -> float:
    return min(demand_kg_h, sum(tank.max_flow_kg_h for tank in tanks if tank.can_feed))


def unmanaged_flows(tanks: Tanks, demand_kg_h: float) -> list[float]:
    """With no control, each tank that holds fuel gives a share by its size, and none makes up for another."""
    sizes_kg = [tank.capacity_kg if tank.fuel_kg > EMPTY_KG else 0.0 for tank in tanks]
    per_kg = demand_kg_h / (sum(sizes_kg) or 1.0)
    return [min(size * per_kg, tank.max_flow_kg_h) for size, tank in zip(sizes_kg, tanks, strict=True)]


def fit_to_demand(wishes: Sequence[float], tanks: Tanks, demand_kg_h: float) -> list[float]:
    """Flows in proportion to the wishes that add up to the demand, with what a pump cannot give passed on."""
    weights = {index: max(wishes[index], 1e-9) for index, tank in enumerate(tanks) if tank.can_feed}
    flows = [0.0] * len(tanks)
    for index in sorted(weights, key=lambda index: tanks[index].max_flow_kg_h / weights[index]):
        share = weights[index] / sum(weights.values())
        flows[index] = min(share * demand_kg_h, tanks[index].max_flow_kg_h)
        demand_kg_h -= flows[index]
        del weights[index]
    return flows


def flows_by_fuel_left(tanks: Tanks, demand_kg_h: float) -> list[float]:
    return fit_to_demand([tank.fuel_kg for tank in tanks], tanks, demand_kg_h)


def follow(controller: Controller, tanks: Tanks, demand_kg_h: float) -> Plan:
    """Asks the controller again whenever a tank runs dry, for as long as the demand can be met."""
    plan: Plan = []
    while deliverable_kg_h(tanks, demand_kg_h) >= demand_kg_h * (1 - 1e-9):
        flows = controller(tanks, demand_kg_h)
        fed = list(zip(tanks, flows, strict=True))
        hours = min(tank.hours_to_dry(flow) for tank, flow in fed if tank.can_feed)
        plan.append(Phase(hours, flows))
        tanks = [
            replace(tank, fuel_kg=max(0.0, tank.fuel_kg - hours * (flow + tank.leak_kg_h)))
            for tank, flow in fed
        ]
    return plan
