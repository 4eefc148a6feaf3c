"""A net that learns to pass its rows through a narrow layer, and rebuild them."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from keenfit.compute.arrays import as_dense
from keenfit.compute.dask import is_dask
from keenfit.compute.parameters import check_number, check_whole
from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import Parts
from keenfit.compute.threads import spans
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_array, as_numbers, as_weights
from keenfit.evaluate.merging.merged import merged_total
from keenfit.models.base import require_fitted
from keenfit.models.inputs import as_matrix
from keenfit.models.neural.activations import IDENTITY
from keenfit.models.neural.base import NeuralNet
from keenfit.models.neural.correlations import Moments, refined_coder
from keenfit.models.neural.examples import Examples, Feed, Source, source_profile
from keenfit.models.neural.scaling import Scaling, in_given_units
from keenfit.models.neural.settings import (
    THOROUGH_STEPS,
    WIDE,
    activation_of,
    hidden_sizes,
    is_auto,
)
from keenfit.models.row_wise import row_wise
from keenfit.optimize.losses import SQUARED, Loss

_BLOCK = 2**22  # values that are rebuilt at a time, to measure errors


class Autoencoder(NeuralNet, TransformerMixin, BaseEstimator):
    """Compress each row to `n_components` codes, with the least squared error on rebuilding it.

    `hidden_layer_sizes` are the encoder's, and the decoder mirrors them. The codes and the outputs
    are linear, so with no hidden layers it finds the subspace that PCA does. For denoising, `noise`
    is added to the scaled inputs while training, and `input_dropout` blanks some. The error is in
    the columns' own units, or with `standardize=True` in their standard deviations. The other
    parameters are `MLPRegressor`'s.

    >>> t = np.linspace(-1, 1, 200)
    >>> parabola = np.c_[t, t**2]
    >>> model = Autoencoder(1).fit(parabola)
    >>> model.transform(parabola).shape
    (200, 1)
    >>> model.reconstruction_error([[0.5, 0.25], [0, 1]]) > 0.01
    array([False,  True])
    """

    n_components: Any
    noise: float
    augment = None

    def __init__(
        self,
        n_components: int | str = "auto",
        *,
        hidden_layer_sizes: Any = "auto",
        activation: str = "relu",
        noise: float = 0.0,
        alpha: float | None = 0.0,
        penalty: str | None = "auto",
        l1_ratio: float = 0.15,
        dropout: Any = 0.0,
        input_dropout: float = 0.0,
        standardize: bool | str = "auto",
        batch_size: int | str | None = "auto",
        solver: str = "adam",
        optimizer: str = "auto",
        learning_rate: str = "auto",
        learning_rate_init: float | None = None,
        power_t: float = 0.5,
        momentum: float = 0.9,
        rho: float = 0.99,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        max_iter: int | str = "auto",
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

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, *, X_val: Any = None) -> Self:
        """Train. `y` is ignored, and `X_val` turns on early stopping."""
        self._fit(X, None, sample_weight, X_val, X_val, None)
        return self

    def partial_fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, forgetting: float = 1.0
    ) -> Self:
        """One more epoch, on these rows. Those before count `forgetting` times as much."""
        self._partial_fit(X, None, sample_weight, forgetting)
        return self

    @property
    def n_components_(self) -> int:
        return len(self.intercepts_[self._depth - 1])

    @row_wise
    def transform(self, X: Any) -> np.ndarray:
        """The codes, shape (n, n_components_)."""
        return self._through(as_matrix(self, X, sparse=True), slice(self._depth))

    @row_wise
    def inverse_transform(self, X: Any) -> np.ndarray:
        """The rows that these codes stand for, in the original units."""
        require_fitted(self)
        codes = as_numbers(as_array(X, "X"), "X")
        if codes.shape[1:] != (self.n_components_,):
            raise InputError(
                f"The codes must have the shape (rows, {self.n_components_}), not {codes.shape}."
            )
        return self._through(codes, slice(self._depth, None))

    @row_wise
    def reconstruction_error(self, X: Any) -> np.ndarray:
        """Each row's mean squared error on being rebuilt. It is large for unusual rows."""
        X = as_matrix(self, X, sparse=True)
        gain = self.progress_.targets.gain if self.standardize is True else 1.0
        blocks = (X[span] for span in spans(X.shape[0], _BLOCK // X.shape[1]))
        misses = ((self._through(rows) - as_dense(rows)) * gain for rows in blocks)
        return np.concatenate([np.square(miss).mean(axis=1) for miss in misses])

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the mean reconstruction error, so that more is better."""
        errors = self.reconstruction_error(X)
        return -float(merged_total(errors).mean if is_dask(errors) else errors.mean())

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        require_fitted(self)
        return np.array([f"autoencoder{j}" for j in range(self.n_components_)], object)

    @property
    def _depth(self) -> int:
        """The encoder's layers."""
        return len(self.coefs_) // 2

    def _rows(self, X: Any, y: Any, sample_weight: Any, fitting: bool = False) -> Examples:
        return Examples.of(X, X, as_weights(sample_weight, X.shape[0]))

    def _as_examples(self, block: Block) -> Examples:
        return Examples.of(block.X, block.X, block.weights)

    def _preparation(self, parts: Parts, fitting: bool) -> Callable[[Parts], Parts]:
        return lambda parts: parts.changed(_without_y)

    def _hidden(self) -> list[tuple[int, int]]:
        columns, kind = self.n_features_in_, activation_of(self)
        if is_auto(self.n_components):
            codes = min(columns, int(np.clip(columns // 8, 2, 32)))
        else:
            codes = check_whole("n_components", self.n_components, 1)
        auto = () if kind == IDENTITY else (max(256 if columns >= WIDE else 64, 2 * codes),)
        encoder = [(size, kind) for size in hidden_sizes(self.hidden_layer_sizes, auto)]
        return [*encoder, (codes, IDENTITY), *encoder[::-1]]

    def _dropout(self, hidden: int) -> list[float]:
        """The rates are the encoder's, and are mirrored. No code is ever dropped."""
        inputs, *encoder, _ = super()._dropout(hidden // 2)
        return [inputs, *encoder, 0.0, *encoder[::-1], 0.0]

    def _outputs(self, examples: Examples) -> tuple[int, Loss]:
        return self.n_features_in_, Loss(SQUARED)

    def _least_steps(self, rows: int) -> int:
        """On a few rows, more steps would only bend the codes' surface through each of them."""
        linear = all(kind == IDENTITY for _, kind in self._hidden())
        return THOROUGH_STEPS if linear else min(THOROUGH_STEPS, max(1500, 12 * rows))

    def _noise(self) -> float:
        return check_number("noise", self.noise)

    def _refine(self, feed: Feed) -> None:
        """Steps cannot find a direction with a millionth of the largest one's variance."""
        if self._depth == 1 and self.n_components_ <= self.n_features_in_:
            scaling, moments = feed.targets, Moments.of(feed.source, feed.targets)
            layers = refined_coder(self.coefs_[1] * scaling.gain, moments)
            self._keep_layers(in_given_units(layers, scaling, scaling), [IDENTITY, IDENTITY])

    def _target_scaling(self, source: Source) -> Scaling:
        own = source_profile(source, "X", self.n_jobs).scaling(keep_floors=False)
        if self.standardize is True:
            return own
        typical = np.hypot.reduce(own.spread) / np.sqrt(len(own.spread))
        return own._replace(spread=np.full_like(own.spread, typical))


def _without_y(part: Block) -> Block:
    return part._replace(y=np.empty((part.X.shape[0], 0)))
