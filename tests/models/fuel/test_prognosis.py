import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.fuel.feed.plan import TankCondition
from models.fuel.prognosis import prognose

METHODS = ["optimal", "ann", "anfis"]


def four_tanks(*limits_kg_h):
    return [TankCondition(str(n), 700, 700, max_flow_kg_h=limit) for n, limit in enumerate(limits_kg_h)]


def test_a_leaking_tank_is_burned_first():
    prognosis = prognose([TankCondition("left", 3000, 4000, 600), TankCondition("right", 2400, 4000)], 2400)
    left, right = prognosis.tanks
    assert (left.share, left.dry_s, left.unmanaged_dry_s) == (1, 3600, 6000)
    assert (right.share, right.dry_s) == (0, 7200)
    assert prognosis.endurance_s == 7200


def test_a_leaking_tank_is_spared_when_the_other_pump_cannot_cope_alone():
    tanks = [TankCondition("left", 1000, 4000, 600), TankCondition("right", 4000, 4000, max_flow_kg_h=2000)]
    prognosis = prognose(tanks, 2400)
    assert [tank.flow_kg_h for tank in prognosis.tanks] == [400, 2000]
    assert prognosis.endurance_s == 3600


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("limits", [(70, 1400, 1400, 1400), (70, 0, 1400, 1400)])
def test_the_whole_demand_is_delivered_with_one_or_two_faulty_tanks(method, limits):
    prognosis = prognose(four_tanks(*limits), 2800, method)
    assert (prognosis.method, prognosis.delivered_kg_h) == (method, 2800)
    assert all(tank.flow_kg_h <= limit for tank, limit in zip(prognosis.tanks, limits, strict=True))


@pytest.mark.parametrize("method", ["ann", "anfis"])
def test_the_learned_methods_favour_a_leaking_tank_on_an_aircraft_of_another_size(method):
    tanks = [
        TankCondition("l", 3000, 3900, 500),
        TankCondition("c", 0, 13000),
        TankCondition("r", 3200, 3900),
    ]
    learned, best = prognose(tanks, 2400, method), prognose(tanks, 2400)
    assert learned.tanks[0].share > 0.7
    assert 0.97 * best.endurance_s < learned.endurance_s <= best.endurance_s


@pytest.mark.parametrize("method", METHODS)
def test_weak_pumps_give_what_they_can(method):
    prognosis = prognose(four_tanks(0, 700, 700, 700), 2800, method)
    assert (prognosis.delivered_kg_h, prognosis.endurance_s) == (2100, 3600)
    assert prognosis.tanks[0].dry_s is None


def test_with_the_engines_off_only_the_leak_empties_a_tank():
    prognosis = prognose([TankCondition("left", 100, 700, 200), TankCondition("right", 100, 700)], 0)
    assert [tank.dry_s for tank in prognosis.tanks] == [1800, None]
    assert prognosis.endurance_s is None


def test_fuel_behind_a_dead_gauge_is_not_counted_on():
    tanks = [TankCondition("left", math.nan, 700), TankCondition("right", 500, 700)]
    assert prognose(tanks, 1000).endurance_s == 1800
    assert prognose(tanks[:1], 1000).endurance_s == 0


def test_two_leaks_that_dwarf_the_demand_still_get_a_plan():
    states = [(700, 0), (0.01, 2166.6), (2400, 0), (102.6, 0), (0.011, 1949.8)]
    tanks = [TankCondition("t", fuel_kg, 3000, leak_kg_h) for fuel_kg, leak_kg_h in states]
    assert prognose(tanks, 0.01).delivered_kg_h == 0.01


def test_a_pump_that_barely_trickles_does_not_spoil_the_plan():
    tanks = [TankCondition("a", 479, 700, 2377, 429.94915246845665), TankCondition("b", 700, 700, 0, 0.011)]
    assert prognose(tanks, 2400).delivered_kg_h == 429.96


amounts = st.floats(0, 2e5) | st.sampled_from([math.nan, math.inf, -5.0, 0.01, 700.0])
any_tanks = st.lists(st.builds(TankCondition, st.just("t"), amounts, amounts, amounts, amounts), max_size=4)


@pytest.mark.parametrize("method", METHODS)
@given(tanks=any_tanks, demand_kg_h=amounts)
def test_any_tanks_give_finite_advice_within_the_demand(method, tanks, demand_kg_h):
    prognosis = prognose(tanks, demand_kg_h, method)
    assert 0 <= prognosis.delivered_kg_h <= prognosis.demand_kg_h + 0.01 < math.inf
    assert all(0 <= tank.share <= 1 for tank in prognosis.tanks)
    assert prognosis.delivered_kg_h == pytest.approx(prognose(tanks, demand_kg_h).delivered_kg_h, abs=0.02)
