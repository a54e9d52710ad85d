"""The ANN and ANFIS controllers, taught by the optimum on random faults.

Each judges one tank at a time, from ratios, so that it serves any number and size of tanks.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from models.backpropagation import Floats
from models.fuel.feed.anfis import Anfis
from models.fuel.feed.cases import random_case
from models.fuel.feed.optimum import optimal_plan
from models.fuel.feed.plan import Tanks, fit_to_demand

LearnedMethod = Literal["ann", "anfis"]

HIDDEN_NODES = 100
BELLS = 5
ANFIS_INPUTS = 2
TRAINING_SEED = 0
TRAINING_CASES = 400
_CLEAR_LEAK = 0.02  # of the demand


@dataclass(frozen=True)
class LearnedController:
    model: BaseEstimator

    def __call__(self, tanks: Tanks, demand_kg_h: float) -> list[float]:
        """The model's flows, corrected so that they add up to the demand within the pumps' limits."""
        return fit_to_demand(self.uncorrected(tanks, demand_kg_h), tanks, demand_kg_h)

    def uncorrected(self, tanks: Tanks, demand_kg_h: float) -> Sequence[float]:
        inputs = _inputs(tanks, demand_kg_h)[:, : self.model.n_features_in_]
        return [float(share) * demand_kg_h for share in self.model.predict(inputs)]


@cache
def learned_controller(method: LearnedMethod) -> LearnedController:
    inputs, shares = _lessons()
    if method == "anfis":
        return LearnedController(Anfis(BELLS).fit(inputs[:, :ANFIS_INPUTS], shares))
    return LearnedController(fit_ann(inputs, shares))


def fit_ann(inputs: Floats, targets: Floats) -> MLPRegressor:
    network = MLPRegressor(
        hidden_layer_sizes=(HIDDEN_NODES,), solver="lbfgs", max_iter=150, random_state=TRAINING_SEED
    )
    # The count of iterations is a budget of time, so reaching it is no failure.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return network.fit(inputs, targets)


@cache
def _lessons() -> tuple[Floats, Floats]:
    """For each tank of each training case, its inputs and the share that the optimum gives it."""
    rng = np.random.default_rng(TRAINING_SEED)
    inputs, shares = [], []
    for _ in range(TRAINING_CASES):
        case = random_case(rng, tank_count=int(rng.integers(2, 7)), faulty_count=int(rng.integers(3)))
        inputs.append(_inputs(case.tanks, case.demand_kg_h))
        shares.append(np.divide(optimal_plan(case.tanks, case.demand_kg_h)[0].flows_kg_h, case.demand_kg_h))
    return np.vstack(inputs), np.concatenate(shares)


def _inputs(tanks: Tanks, demand_kg_h: float) -> Floats:
    """A row for each tank, all between -1 and 1. ANFIS takes the first two columns."""
    rows = [
        (tank.fuel_kg, tank.leak_kg_h, tank.max_flow_kg_h) if tank.can_feed else (0, 0, 0) for tank in tanks
    ]
    fuel_kg, leak_kg_h, limit_kg_h = np.array(rows, dtype=float).T
    leak, limit = leak_kg_h / demand_kg_h, np.minimum(limit_kg_h / demand_kg_h, 1)
    leaks = leak / (leak + _CLEAR_LEAK)
    taken_by_leaking = leaks * limit
    taken_by_others = np.minimum(taken_by_leaking.sum() - taken_by_leaking, 1)
    fuel_share = fuel_kg / fuel_kg.sum()
    sound_fuel = fuel_share * (1 - leaks)
    spare_when_sound = (limit * (1 - leaks)).sum() - 1  # below 0, the sound tanks cannot cope alone
    return np.column_stack(
        [
            sound_fuel / (sound_fuel.sum() or 1.0),
            taken_by_leaking - taken_by_others * (1 - leaks),
            fuel_share,
            leak / (1 + leak),
            limit,
            taken_by_others,
            np.full(len(tanks), np.tanh(spare_when_sound)),
        ]
    )
