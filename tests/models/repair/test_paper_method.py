import math

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from models.repair.lssvm import LSSVMRegressor
from models.repair.paper import Errors, entropy_weights, paper_estimator, paper_model, sweep_inputs
from tests.repair_support import blanked, repaired, share_of_line_error, simulated


def spline(x, order):
    """The centred B-spline, by its sum of truncated powers."""
    terms = (
        (-1) ** k * math.comb(order + 1, k) * max(x + (order + 1) / 2 - k, 0) ** order
        for k in range(order + 2)
    )
    return sum(terms) / math.factorial(order)


KERNELS = {
    "linear": lambda a, b: a @ b,
    "polynomial": lambda a, b: (a @ b + 1) ** 2,
    "rbf": lambda a, b: math.exp(-((a - b) @ (a - b)) / (2 * 0.6)),
    "bspline": lambda a, b: math.prod(spline(x, 5) for x in a - b),
    "perceptron": lambda a, b: math.tanh(0.1 * a @ b),
}


@pytest.mark.parametrize("name", KERNELS)
def test_each_kernel_agrees_with_the_equations_solved_by_eliminating_the_bias(name):
    rng, kernel = np.random.default_rng(0), KERNELS[name]
    X, y, new = rng.random((25, 3)), rng.random(25), rng.random((5, 3))
    inverse = np.linalg.inv(np.array([[kernel(a, b) for b in X] for a in X]) + np.eye(25) / 3)
    bias = (inverse @ y).sum() / inverse.sum()
    multipliers = inverse @ (y - bias)
    expected = [
        sum(m * kernel(point, x) for m, x in zip(multipliers, X, strict=True)) + bias for point in new
    ]
    model = LSSVMRegressor(name).fit(X, y)
    assert model.predict(new) == pytest.approx(expected)
    assert model.dual_coef_ == pytest.approx(3 * (y - model.predict(X)))


def test_it_is_a_scikit_learn_estimator():
    check_estimator(LSSVMRegressor(sigma2=5), on_skip=None)


def test_entropy_weights_match_a_worked_case():
    X = np.array([[0, 0, 5], [0, 1, 5], [0, 1, 5], [9, 1, 5]], float)
    information = [1, 1 - math.log(3) / math.log(4), 0]
    assert entropy_weights(X) == pytest.approx(np.array(information) / sum(information))


def test_the_inputs_of_largest_weight_are_the_ones_used():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random(200), rng.random(200) ** 8, rng.random(200) ** 4])
    assert paper_model(2).fit(X, X[:, 0]).regressor_[0].get_support().tolist() == [False, True, True]


def test_the_sweep_improves_when_the_telling_input_comes_in():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random(300) ** 8, rng.random(300) ** 2])
    fits = sweep_inputs(X, np.sin(2 * X[:, 1]), [1, 2])
    assert fits[1] < 0.2 < 0.95 < fits[2]


def test_the_error_measures_match_a_worked_case():
    errors = Errors.of(np.array([3.0, 4, 0]), np.array([4.0, 3, 0]))
    expected = (2 / 3, (2 / 3) ** 0.5, 2 / 3, 1 - 2**0.5 / 10, (23 / 26) ** 2)
    assert (errors.mse, errors.rmse, errors.mae, errors.ec, errors.r2) == pytest.approx(expected)


def test_it_fills_a_gap_in_a_recording():
    truth = simulated()
    filled, _ = repaired(blanked(truth, ["fan 1"], 700, 300), estimator=paper_estimator("rbf"))
    assert share_of_line_error(truth, filled, "fan 1", 700, 300) < 0.3
