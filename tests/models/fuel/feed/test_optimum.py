import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.fuel.feed.cases import random_case
from models.fuel.feed.optimum import optimal_plan, plan_for_order
from models.fuel.feed.plan import TankCondition, endurance_h, fit_to_demand, follow

seeds = st.integers(0, 2**32)


def any_case(rng, most_faults):
    tank_count = int(rng.integers(2, 6))
    return random_case(rng, tank_count, int(rng.integers(min(most_faults, tank_count) + 1)))


@given(seeds)
def test_the_plan_can_be_flown(seed):
    case = any_case(np.random.default_rng(seed), most_faults=3)
    fuel, leak, limit = np.array([(t.fuel_kg, t.leak_kg_h, t.max_flow_kg_h) for t in case.tanks]).T
    for phase in optimal_plan(case.tanks, case.demand_kg_h):
        flows = np.array(phase.flows_kg_h)
        fuel = fuel - phase.hours * (flows + leak)
        assert flows.sum() == pytest.approx(case.demand_kg_h)
        assert (flows <= limit + 1e-4).all()
        assert (fuel[flows > 1e-4] > -1e-4).all()


def test_the_closed_forms_agree_with_the_linear_programme():
    rng = np.random.default_rng(1)
    for case in (any_case(rng, most_faults=2) for _ in range(300)):
        leaking = [index for index, tank in enumerate(case.tanks) if tank.leak_kg_h]
        if len(leaking) < 2:
            expected_h = endurance_h(plan_for_order(case.tanks, leaking, case.demand_kg_h))
            assert endurance_h(optimal_plan(case.tanks, case.demand_kg_h)) == pytest.approx(expected_h)


@given(seeds)
def test_no_random_way_of_feeding_lasts_longer(seed):
    rng = np.random.default_rng(seed)
    case = any_case(rng, most_faults=3)

    def at_random(tanks, demand_kg_h):
        return fit_to_demand(rng.random(len(tanks)) ** 4, tanks, demand_kg_h)

    longest_h = max(endurance_h(follow(at_random, case.tanks, case.demand_kg_h)) for _ in range(20))
    assert longest_h <= endurance_h(optimal_plan(case.tanks, case.demand_kg_h)) + 1e-6


def test_of_two_leaking_tanks_the_one_that_would_empty_sooner_goes_first():
    tanks = [TankCondition("slow", 2100, 3000, 100, 1000), TankCondition("fast", 2000, 3000, 1000, 1000)]
    first, second = optimal_plan(tanks, 1000)
    assert (first.hours, *first.flows_kg_h) == pytest.approx((1, 0, 1000))
    assert second.hours == pytest.approx(2000 / 1100)
