import numpy as np
import pytest
from scipy.optimize import approx_fprime

from models.fuel.feed.anfis import Anfis

TRAINING, TEST = np.random.default_rng(0).uniform(-1, 1, (2, 300, 2))


def ridge_line(X):
    return np.tanh(8 * (X[:, 0] - 0.3)) * (1 + X[:, 1])


def test_first_order_rules_fit_a_plane_exactly():
    anfis = Anfis(epochs=0, ridge=1e-9).fit(TRAINING, TRAINING @ [2, -3] + 1)
    assert anfis.predict(TEST) == pytest.approx(TEST @ [2, -3] + 1, abs=1e-3)


def test_moving_the_bells_beats_least_squares_alone_on_new_rows():
    errors = [
        1 - Anfis(epochs=n).fit(TRAINING, ridge_line(TRAINING)).score(TEST, ridge_line(TEST)) for n in (0, 30)
    ]
    assert errors[1] < errors[0] / 3


def test_the_bells_gradient_is_the_numerical_one():
    y = ridge_line(TRAINING)
    anfis = Anfis(3, epochs=2).fit(TRAINING, y)
    gradient = anfis._gradient((TRAINING - anfis.lowest_) / anfis.span_, y)

    def error(bells):
        anfis.bells_ = bells.reshape(gradient.shape)
        return ((anfis.predict(TRAINING) - y) ** 2).sum() / 2

    assert gradient.ravel() == pytest.approx(approx_fprime(anfis.bells_.ravel(), error), abs=1e-3)


def test_an_input_far_from_every_bell_still_gets_an_answer():
    assert np.isfinite(Anfis().fit(TRAINING, ridge_line(TRAINING)).predict([[1e200, -1e200]])).all()
