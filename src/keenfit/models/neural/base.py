"""What every net shares: fitting, carrying on, and passing rows through its fitted layers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.randomness import generator
from keenfit.compute.threads import serial_blas
from keenfit.errors import InputError
from keenfit.models.base import afresh
from keenfit.models.inputs import as_matrix
from keenfit.models.neural import pilot
from keenfit.models.neural.activations import IDENTITY
from keenfit.models.neural.correlations import Moments, Whitening
from keenfit.models.neural.examples import Examples, Feed
from keenfit.models.neural.fitted import FittedLayers
from keenfit.models.neural.fitting import Design, Run
from keenfit.models.neural.progress import Progress
from keenfit.models.neural.scaling import (
    Scaling,
    as_one,
    by_column,
    in_given_units,
)
from keenfit.models.neural.settings import (
    LEAST_STEPS,
    THOROUGH_STEPS,
    USUAL_BATCH,
    WIDE,
    Settings,
    activation_of,
    dropout_rates,
    hidden_sizes,
    is_auto,
    settings_of,
)
from keenfit.models.parameters import check_flag
from keenfit.models.stepwise import Stepwise, hold_out
from keenfit.optimize.history import History
from keenfit.optimize.losses import Loss
from keenfit.prepare.images.augmentation import Augmenter
from keenfit.prepare.images.names import as_augmentation
from keenfit.prepare.samples import image_shape_of

_SAMPLE = 1000  # rows, from which images are recognised
_LOG_ODDS = 4  # times the usual rate: they grow far larger than a scaled target, in as many steps


class NeuralNet(FittedLayers, Stepwise):
    """Subclasses give the parameters, `_rows`, `_outputs` and `_target_scaling`."""

    hidden_layer_sizes: Any
    activation: str
    alpha: float | None
    penalty: str | None
    augment: Any
    standardize: Any
    early_stopping: Any
    max_iter: Any
    batch_size: Any
    shuffle: bool
    history: str
    warm_start: bool
    random_state: Any
    n_features_in_: int
    alpha_: float
    progress_: Progress

    _classifies = False

    def _outputs(self, examples: Examples) -> tuple[int, Loss]:
        raise NotImplementedError

    def _target_scaling(self, examples: Examples) -> Scaling:
        raise NotImplementedError

    def _hidden(self) -> list[tuple[int, int]]:
        """The size and activation of each hidden layer."""
        auto = (256,) if self.n_features_in_ >= WIDE else (64, 64)
        kind = activation_of(self)
        return [(size, kind) for size in hidden_sizes(self.hidden_layer_sizes, auto)]

    def _dropout(self, hidden: int) -> list[float]:
        return dropout_rates(self, hidden)

    def _least_steps(self) -> int:
        return LEAST_STEPS if self._hidden() else THOROUGH_STEPS

    def _noise(self) -> float:
        return 0.0

    def _refine(self, feed: Feed) -> None:
        """Improve the fitted layers of a net that nothing holds back, if there is a direct way."""

    def _fit(self, X: Any, y: Any, sample_weight: Any, *validation: Any) -> None:
        if check_flag("warm_start", self.warm_start) and hasattr(self, "progress_"):
            self._learn(X, y, sample_weight, validation, online=False)
        else:
            self._start(X, y, sample_weight, validation, online=False)

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        if check_flag("early_stopping", self.early_stopping):
            raise InputError("partial_fit runs one epoch, so it needs early_stopping=False.")
        begun = hasattr(self, "progress_") or self._classifies  # which has noted its classes
        (self._learn if begun else self._start)(X, y, sample_weight, (), online=True)

    @afresh
    def _start(self, *arguments: Any, **options: Any) -> None:
        self._learn(*arguments, **options)

    def _learn(self, X: Any, y: Any, weights: Any, given: Sequence[Any], online: bool) -> None:
        earlier = getattr(self, "progress_", None)
        rng = generator(self.random_state if earlier is None else earlier.seed)
        X = as_matrix(self, X, fitting=earlier is None, sparse=True)
        X = X.tocsr() if issparse(X) else X
        examples, validation = self._rows(X, y, weights, earlier is None and not online), None
        if any(part is not None for part in given):
            validation = self._validation_examples(examples, given)
        elif not online:
            examples, validation = self._divided(examples, rng)
        design = self._design(examples)
        settings = settings_of(self, len(examples), design.sizes, self._least_steps(), online)
        with serial_blas(), np.errstate(all="ignore"):
            each = self._scales_each_column(X) if earlier is None else earlier.by_column
            inputs, targets = self._scalings(examples, each, earlier)
            feed = Feed(examples, inputs, targets, self.n_jobs, self._augmenter(X), self._noise())
            if earlier is not None and self.alpha is None:
                settings = replace(settings, alpha=self.alpha_)
            elif validation is None and self._chooses_alpha(design, settings, examples):
                settings = pilot.piloted(design, settings, feed, rng)
            free = not online and validation is None and self._is_free(design, settings)
            if free and each and len(design.sizes) == 2:
                moments = Moments.of(examples.X, examples.weights, examples.picks, inputs)
                feed = replace(feed, whitening=Whitening.of(moments))
                if self._classifies and settings.own_rate:
                    settings = settings.faster(_LOG_ODDS)
            run = Run(design, settings, feed, rng)
            if earlier is not None:
                earlier.carry_on(run, self._layers(), online)
            self._train(run, design, validation)
            if free:
                self._refine(feed)
        self.alpha_, self.progress_ = settings.alpha, Progress.of(run, each, online)

    def _train(self, run: Run, design: Design, validation: Examples | None) -> None:
        inputs, targets = run.feed.inputs, run.feed.targets
        held_out = None if validation is None else Feed(validation, inputs, targets, self.n_jobs)
        history = getattr(self, "history_", None) or History(self.history == "batch")
        records, cost_unit = len(history.cost), np.mean(targets.spread**2) / len(targets.spread)
        try:
            outcome = run.train(history, held_out, float(cost_unit), getattr(self, "n_iter_", 0))
        except BaseException:
            history.truncate(records)
            raise
        layers = run.net.layers(run.net.parameters)
        if run.feed.whitening is not None:
            layers = run.feed.whitening.for_scaled_rows(layers)
        self._keep_layers(in_given_units(layers, inputs, targets), design.activations[1:])
        self._keep_outcome(history, outcome)

    def _validation_examples(self, training: Examples, given: Sequence[Any]) -> Examples:
        validation = self._validation_rows(*given)
        if (found := validation.targets.shape[1]) != (wanted := training.targets.shape[1]):
            raise InputError(f"y_val has {found} columns, but y has {wanted}. Give the same ones.")
        return validation

    def _divided(
        self, examples: Examples, rng: np.random.Generator
    ) -> tuple[Examples, Examples | None]:
        """The rows to train on, and any to stop by."""
        if check_flag("early_stopping", self.early_stopping):
            labels = examples.targets[examples.picks, 0] if self._classifies else None
            training, validation = hold_out(self, len(examples), labels, rng)
            return examples.only(training), examples.only(validation)
        few = len(examples) <= USUAL_BATCH and self.n_features_in_ < WIDE
        in_any_order = self.shuffle and self.batch_size == "auto" and self.augment is None
        return examples.merged() if few and in_any_order else examples, None

    def _design(self, examples: Examples) -> Design:
        hidden, (outputs, loss) = self._hidden(), self._outputs(examples)
        sizes, kinds = zip(
            (self.n_features_in_, IDENTITY), *hidden, (outputs, IDENTITY), strict=True
        )
        if (
            hasattr(self, "progress_")
            and (fitted := tuple(map(len, self.intercepts_))) != sizes[1:]
        ):
            raise InputError(
                f"The fitted layers have {fitted} units, but these settings and targets need "
                f"{sizes[1:]}. Start again, with fit and warm_start=False."
            )
        return Design(list(sizes), list(kinds), self._dropout(len(hidden)), loss)

    def _is_free(self, design: Design, settings: Settings) -> bool:
        """Whether only the loss shapes the net, on inputs few enough for their covariance."""
        held = settings.alpha or any(design.dropout) or self._noise() or self.augment is not None
        return not held and self.n_features_in_ < WIDE

    def _chooses_alpha(self, design: Design, settings: Settings, examples: Examples) -> bool:
        """Only if nothing else holds the net back, and the run is long enough to overfit."""
        if self.alpha is not None or self.penalty != "auto" or len(design.sizes) == 2:
            return False
        long = len(examples) >= pilot.LEAST_ROWS and settings.max_iter >= pilot.LEAST_EPOCHS
        return long and not any(design.dropout) and self.augment is None

    def _scales_each_column(self, X: Any) -> bool:
        if not is_auto(self.standardize):
            return check_flag("standardize", self.standardize)
        sample = X[:: -(-X.shape[0] // _SAMPLE)]
        return self.augment is None and (issparse(X) or image_shape_of(sample) is None)

    def _scalings(
        self, examples: Examples, each: bool, earlier: Progress | None
    ) -> tuple[Scaling, Scaling]:
        X, targets = examples.X, self._target_scaling(examples)
        if each:
            inputs = by_column(X, examples.weights, examples.picks, keep_floors=True)
        else:
            inputs = as_one(X) if is_auto(self.standardize) else Scaling.uniform(X.shape[1])
        if earlier is None:
            return inputs, targets
        return earlier.inputs.merge(inputs), earlier.targets.merge(targets)

    def _augmenter(self, X: Any) -> Augmenter | None:
        if self.augment is None:
            return None
        return Augmenter(as_augmentation(self.augment), X.toarray() if issparse(X) else X)
