"""A radial basis function network whose centres, widths and weights all learn by gradient descent.

From "Mechanical Dispatch Reliability Prediction for Civil Aircraft Considering Operational Parameters".
A node answers exp(-Σ ((x - c) / d)²), with a centre c and a width d for each input. An epoch is one step with
momentum on all rows, and costs O(rows × nodes × inputs).
"""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from models.reliability.forecast.history import Floats

PAPER_NODES = 34
LEAST_WIDTH = 1e-2
FIRST_WEIGHT = 0.05


class RbfNetwork(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Expects standardised inputs and targets. Training ends once the mean squared error is in `tolerance`.

    `width_factor` is the paper's d_f. It is multiplied by the root of the number of inputs, without which
    no node would answer any row of 19 inputs.
    """

    def __init__(
        self,
        hidden_nodes: int = PAPER_NODES,
        *,
        width_factor: float = 1.0,
        learning_rate: float = 0.05,
        momentum: float = 0.8,
        max_epochs: int = 2000,
        tolerance: float = 0.0,
        random_state: int | None = 0,
    ) -> None:
        self.hidden_nodes = hidden_nodes
        self.width_factor = width_factor
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.max_epochs = max_epochs
        self.tolerance = tolerance
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        inputs, targets = validate_data(self, X, y, multi_output=True, y_numeric=True, dtype=np.float64)
        self.target_shape_ = targets.shape[1:]
        targets = targets.reshape(len(inputs), -1)
        self._initialise(inputs, targets.shape[1])
        parameters = (self.centres_, self.widths_, self.weights_)
        steps = [np.zeros_like(parameter) for parameter in parameters]
        self.loss_curve_: list[float] = []
        for _ in range(self.max_epochs):
            loss, gradients = self.loss_and_gradients(inputs, targets)
            self.loss_curve_.append(loss)
            if loss <= self.tolerance:
                break
            for parameter, step, gradient in zip(parameters, steps, gradients, strict=True):
                step *= self.momentum
                step -= self.learning_rate * gradient
                parameter += step
            np.maximum(self.widths_, LEAST_WIDTH, out=self.widths_)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        inputs = validate_data(self, X, reset=False, dtype=np.float64)
        return (self._answers(inputs) @ self.weights_).reshape(len(inputs), *self.target_shape_)

    def loss_and_gradients(self, X: Floats, targets: Floats) -> tuple[float, tuple[Floats, Floats, Floats]]:
        """The mean squared error, and the gradients of its half by the centres, widths and weights."""
        centres, widths, answers = self.centres_, self.widths_, self._answers(X)
        errors = answers @ self.weights_ - targets
        blame = (errors @ self.weights_.T * answers).T * (2 / errors.size)
        # Σ blame (x - c) and Σ blame (x - c)², multiplied out so that no rows × nodes × inputs array is made.
        total, first, second = blame.sum(axis=1, keepdims=True), blame @ X, blame @ X**2
        pull = first - total * centres
        spread = second - centres * (first + pull)
        squared = widths * widths
        gradients = (pull / squared, spread / (squared * widths), answers.T @ errors / errors.size)
        return float(np.vdot(errors, errors)) / errors.size, gradients

    def _initialise(self, X: Floats, outputs: int) -> None:
        """Centres step evenly from each input's least value to its greatest."""
        positions = (np.arange(self.hidden_nodes)[:, None] + 0.5) / self.hidden_nodes
        self.centres_: Floats = X.min(axis=0) + positions * np.ptp(X, axis=0)
        distances = np.sqrt(X.var(axis=0) + (X.mean(axis=0) - self.centres_) ** 2)
        self.widths_: Floats = np.maximum(self.width_factor * np.sqrt(X.shape[1]) * distances, LEAST_WIDTH)
        rng = np.random.default_rng(self.random_state)
        self.weights_: Floats = rng.uniform(-FIRST_WEIGHT, FIRST_WEIGHT, (self.hidden_nodes, outputs))

    def _answers(self, X: Floats) -> Floats:
        sharpness = 1 / (self.widths_ * self.widths_)
        scaled_centres = self.centres_ * sharpness
        offsets = (self.centres_ * scaled_centres).sum(axis=1)
        return np.asarray(np.exp(2 * X @ scaled_centres.T - X**2 @ sharpness.T - offsets))
