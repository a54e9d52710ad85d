"""Random fuel systems with faults, to train the learned controllers and to score them."""

from dataclasses import dataclass, replace

import numpy as np

from models.fuel.feed.plan import TankCondition, deliverable_kg_h

LEAK_SHARE_OF_FAULTS = 0.6  # the rest are weak or dead pumps


@dataclass(frozen=True)
class FeedCase:
    tanks: tuple[TankCondition, ...]
    demand_kg_h: float


def random_case(rng: np.random.Generator, tank_count: int, faulty_count: int) -> FeedCase:
    """Tanks of 700 kg at uneven levels, whose pumps can still meet the demand, if only just."""
    while True:
        demand_kg_h = rng.uniform(350, 700) * tank_count
        max_flow_kg_h = min(demand_kg_h, rng.uniform(1.5, 4) * demand_kg_h / tank_count)
        fuel_kg = 700 * rng.uniform(0.4, 1) * rng.uniform(0.6, 1, tank_count)
        tanks = [
            TankCondition(str(n + 1), float(kg), 700, 0.0, max_flow_kg_h) for n, kg in enumerate(fuel_kg)
        ]
        for index in rng.choice(tank_count, faulty_count, replace=False):
            tanks[index] = _with_a_fault(rng, tanks[index], demand_kg_h)
        if deliverable_kg_h(tanks, demand_kg_h) == demand_kg_h:
            return FeedCase(tuple(tanks), demand_kg_h)


def _with_a_fault(rng: np.random.Generator, tank: TankCondition, demand_kg_h: float) -> TankCondition:
    if rng.random() < LEAK_SHARE_OF_FAULTS:
        leak_kg_h = demand_kg_h * 10 ** rng.uniform(-1.5, 0.2)
        return replace(tank, fuel_kg=tank.fuel_kg * rng.uniform(0.1, 1), leak_kg_h=leak_kg_h)
    return replace(tank, max_flow_kg_h=tank.max_flow_kg_h * max(0.0, rng.uniform(-0.1, 0.5)))
