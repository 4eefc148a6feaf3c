"""Multi-layer perceptrons, for classes and for numbers."""

from typing import Any, Self

import numpy as np

from keenfit.compute.parameters import check_option
from keenfit.compute.rows.blocks import Block
from keenfit.evaluate.inputs import as_weights
from keenfit.models.base import Regressor
from keenfit.models.inputs import as_matrix
from keenfit.models.neural.base import NeuralNet
from keenfit.models.neural.examples import Examples, Source, source_profile
from keenfit.models.neural.scaling import Scaling
from keenfit.models.row_wise import row_wise
from keenfit.models.scores import ScoringClassifier
from keenfit.models.stepwise.estimators import StepwiseClassifier
from keenfit.models.targets import as_targets
from keenfit.optimize.losses import ABSOLUTE, BINARY, CATEGORICAL, HUBER, SQUARED, Loss

_LOSSES = {
    "squared_error": Loss(SQUARED),
    "absolute_error": Loss(ABSOLUTE),
    "huber": Loss(HUBER, 0.5),  # in standard deviations of the target
}


class Perceptron(NeuralNet):
    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Train. `X_val` and `y_val` turn on early stopping."""
        self._fit(X, y, sample_weight, X_val, y_val, sample_weight_val)
        return self

    @property
    def out_activation_(self) -> str:
        outputs = self.n_outputs_
        return "identity" if not self._classifies else "logistic" if outputs == 1 else "softmax"

    @property
    def best_loss_(self) -> float:
        return min(self.loss_curve_)

    def _as_examples(self, block: Block) -> Examples:
        targets = block.y.reshape(len(block.y), -1).astype(np.float64, copy=False)
        return Examples.of(block.X, targets, block.weights)

    def _scores(self, X: Any) -> np.ndarray:
        return self._through(as_matrix(self, X, sparse=True))


class MLPRegressor(Perceptron, Regressor):
    """A neural net for one numeric target or several. Raw columns and targets are scaled inside.

    `hidden_layer_sizes` lists the units of each hidden layer, and `activation` is "relu", "tanh",
    "logistic" or "identity". `dropout` is one rate, or one for each hidden layer. The options of
    training are those of `GradientDescentRegressor`, and each "auto" is chosen from the data.
    `coefs_` and `intercepts_` are in the units of X and y. `nesterovs_momentum` and `max_fun` are
    accepted for scikit-learn code, and change nothing.

    >>> x = np.linspace(0, 2 * np.pi, 200)[:, None]
    >>> model = MLPRegressor().fit(x, 1000 * np.sin(x[:, 0]))
    >>> model.predict([[np.pi / 2], [3 * np.pi / 2]]).round(-2)
    array([ 1000., -1000.])
    """

    loss: str
    _several_targets = True

    def __init__(
        self,
        hidden_layer_sizes: Any = "auto",
        activation: str = "relu",
        *,
        loss: str = "squared_error",
        alpha: float | None = None,
        penalty: str | None = "auto",
        l1_ratio: float = 0.15,
        dropout: Any = 0.0,
        input_dropout: float = 0.0,
        augment: Any = None,
        standardize: bool | str = "auto",
        batch_size: int | str | None = "auto",
        solver: str = "adam",
        optimizer: str = "auto",
        learning_rate: str = "auto",
        learning_rate_init: float | None = None,
        power_t: float = 0.5,
        momentum: float = 0.9,
        nesterovs_momentum: bool = False,
        rho: float = 0.99,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        max_iter: int | str = "auto",
        max_fun: int = 15000,
        tol: float | None = 1e-4,
        n_iter_no_change: int | str = "auto",
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        shuffle: bool = True,
        warm_start: bool = False,
        history: str = "epoch",
        random_state: Any = 0,
        verbose: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def partial_fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, forgetting: float = 1.0
    ) -> Self:
        """One more epoch, on these rows. Those before count `forgetting` times as much."""
        self._partial_fit(X, y, sample_weight, forgetting)
        return self

    @row_wise
    def predict(self, X: Any) -> np.ndarray:
        """(n,) for one target, otherwise (n, targets)."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _rows(self, X: Any, y: Any, sample_weight: Any, fitting: bool = False) -> Examples:
        rows = X.shape[0]
        return self._as_examples(Block(X, as_targets(y, rows), as_weights(sample_weight, rows)))

    def _outputs(self, examples: Examples) -> tuple[int, Loss]:
        check_option("loss", self.loss, tuple(_LOSSES))
        return examples.targets.shape[1], _LOSSES[self.loss]

    def _target_scaling(self, source: Source) -> Scaling:
        return source_profile(source, "targets", self.n_jobs).scaling(keep_floors=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class MLPClassifier(Perceptron, StepwiseClassifier, ScoringClassifier):
    """A neural net for two classes or more, trained on the cross-entropy.

    The parameters are `MLPRegressor`'s, with `class_weight` for `loss`.

    >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = MLPClassifier().fit(corners * 10, ["same", "differ", "differ", "same"] * 10)
    >>> model.predict(corners).tolist()
    ['same', 'differ', 'differ', 'same']
    """

    _classifies = True

    def __init__(
        self,
        hidden_layer_sizes: Any = "auto",
        activation: str = "relu",
        *,
        class_weight: Any = None,
        alpha: float | None = None,
        penalty: str | None = "auto",
        l1_ratio: float = 0.15,
        dropout: Any = 0.0,
        input_dropout: float = 0.0,
        augment: Any = None,
        standardize: bool | str = "auto",
        batch_size: int | str | None = "auto",
        solver: str = "adam",
        optimizer: str = "auto",
        learning_rate: str = "auto",
        learning_rate_init: float | None = None,
        power_t: float = 0.5,
        momentum: float = 0.9,
        nesterovs_momentum: bool = False,
        rho: float = 0.99,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        max_iter: int | str = "auto",
        max_fun: int = 15000,
        tol: float | None = 1e-4,
        n_iter_no_change: int | str = "auto",
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        shuffle: bool = True,
        warm_start: bool = False,
        history: str = "epoch",
        random_state: Any = 0,
        verbose: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def _rows(self, X: Any, y: Any, sample_weight: Any, fitting: bool = False) -> Examples:
        codes, weights = self._classes_and_weights(y, sample_weight, X.shape[0], fitting)
        return self._as_examples(Block(X, codes, weights))

    def _outputs(self, examples: Examples) -> tuple[int, Loss]:
        count = len(self.classes_)
        return (1, Loss(BINARY)) if count == 2 else (count, Loss(CATEGORICAL))

    def _target_scaling(self, source: Source) -> Scaling:
        return Scaling.uniform(1)
