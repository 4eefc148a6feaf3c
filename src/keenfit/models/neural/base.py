"""What every net shares: fitting, carrying on, and passing rows through its fitted layers."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.parameters import check_flag
from keenfit.compute.randomness import generator
from keenfit.compute.rows.blocks import Block
from keenfit.compute.threads import same_workers, serial_blas
from keenfit.errors import InputError
from keenfit.models.base import afresh
from keenfit.models.inputs import as_matrix
from keenfit.models.neural import pilot
from keenfit.models.neural.activations import IDENTITY
from keenfit.models.neural.correlations import Moments, Whitening
from keenfit.models.neural.examples import DealtExamples, Examples, Feed, Source, source_profile
from keenfit.models.neural.fitted import FittedLayers
from keenfit.models.neural.fitting import Design, Run
from keenfit.models.neural.progress import Progress
from keenfit.models.neural.scaling import Scaling, as_one, in_given_units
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
from keenfit.models.stepwise.estimators import Stepwise, hold_out
from keenfit.models.stepwise.supply import Supply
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
    max_iter: Any
    batch_size: Any
    history: str
    warm_start: bool
    random_state: Any
    n_features_in_: int
    alpha_: float
    progress_: Progress

    _classifies = False

    def _outputs(self, examples: Examples) -> tuple[int, Loss]:
        raise NotImplementedError

    def _target_scaling(self, source: Source) -> Scaling:
        raise NotImplementedError

    def _as_examples(self, block: Block) -> Examples:
        """Rows that have been checked."""
        raise NotImplementedError

    def _hidden(self) -> list[tuple[int, int]]:
        """The size and activation of each hidden layer."""
        auto = (256,) if self.n_features_in_ >= WIDE else (64, 64)
        kind = activation_of(self)
        return [(size, kind) for size in hidden_sizes(self.hidden_layer_sizes, auto)]

    def _dropout(self, hidden: int) -> list[float]:
        return dropout_rates(self, hidden)

    def _least_steps(self, rows: int) -> int:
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

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, forgetting: float) -> None:
        self._check_online(forgetting)
        begun = hasattr(self, "progress_") or self._classifies  # which has noted its classes
        learn = self._learn if begun else self._start
        learn(X, y, sample_weight, (), online=True, forgetting=forgetting)

    @afresh
    def _start(self, *arguments: Any, **options: Any) -> None:
        self._learn(*arguments, **options)

    def _learn(
        self,
        X: Any,
        y: Any,
        weights: Any,
        given: Sequence[Any],
        online: bool,
        forgetting: float = 1,
    ) -> None:
        earlier = self.progress_.faded(forgetting) if hasattr(self, "progress_") else None
        rng = generator(self.random_state if earlier is None else earlier.seed)
        offered, first = any(part is not None for part in given), earlier is None
        with ExitStack() as files, serial_blas(), same_workers(), np.errstate(all="ignore"):
            rows = self._source(X, y, weights, first, first and not online)
            source, validation = self._divided(rows, not (online or offered), rng, files)
            if offered:
                validation = self._validation_examples(source.sample, given)
            self._learn_from(source, validation, earlier, online, rng)

    def _source(
        self, X: Any, y: Any, weights: Any, first: bool, fitting: bool
    ) -> Examples | Supply:
        if (supply := self._supply(X, y, weights, first, fitting)) is None:
            X = as_matrix(self, X, fitting=first, sparse=True)
            return self._rows(X, y, weights, fitting)
        return self._as_examples(supply.sample()) if supply.small else supply

    def _learn_from(
        self,
        source: Source,
        validation: Examples | None,
        earlier: Progress | None,
        online: bool,
        rng: np.random.Generator,
    ) -> None:
        sample = source.sample
        design = self._design(sample)
        least_steps = self._least_steps(len(source))
        settings = settings_of(self, len(source), design.sizes, least_steps, online)
        each = self._scales_each_column(sample.X) if earlier is None else earlier.by_column
        inputs, targets = self._scalings(source, each, earlier)
        augmenter_of = None if self.augment is None else self._augmenter
        feed = Feed(source, inputs, targets, self.n_jobs, augmenter_of, self._noise())
        if earlier is not None:
            alpha = self.alpha_ if self.alpha is None else None
            settings = earlier.adjusted(settings, alpha)
        elif validation is None and self._chooses_alpha(design, settings, sample):
            settings = pilot.piloted(design, settings, feed, rng)
        free = not online and validation is None and self._is_free(design, settings)
        if free and each and len(design.sizes) == 2:
            feed = replace(feed, whitening=Whitening.of(Moments.of(source, inputs)))
            if self._classifies and settings.own_rate:
                settings = settings.faster(_LOG_ODDS)
        run = Run(design, settings, feed, rng)
        anchor = None
        if earlier is not None:
            anchor = earlier.anchor_for(self._layers()) if online and settings.own_rate else None
            earlier.carry_on(run, self._layers(), online, anchor)
        self._train(run, design, validation)
        if free:
            self._refine(feed)
        progress = Progress.of(run, each, online, earlier, anchor)
        if anchor is not None:
            self._keep_layers(progress.blended(self._layers()), design.activations[1:])
        self.alpha_, self.progress_ = settings.alpha, progress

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
        self,
        examples: Examples | Supply,
        may_stop: bool,
        rng: np.random.Generator,
        files: ExitStack,
    ) -> tuple[Source, Examples | None]:
        """The rows to train on, and any to stop by."""
        holds_out = may_stop and check_flag("early_stopping", self.early_stopping)
        if isinstance(examples, Supply):
            deck, kept = self._dealt(examples, holds_out, rng, files)
            return DealtExamples(deck, self._as_examples), kept and self._as_examples(kept)
        if holds_out:
            labels = examples.targets[examples.picks, 0] if self._classifies else None
            training, validation = hold_out(self, len(examples), labels, rng)
            return examples.only(training), examples.only(validation)
        few = may_stop and len(examples) <= USUAL_BATCH and self.n_features_in_ < WIDE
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
        self, source: Source, each: bool, earlier: Progress | None
    ) -> tuple[Scaling, Scaling]:
        targets = self._target_scaling(source)
        if each:
            inputs = source_profile(source, "X", self.n_jobs).scaling(keep_floors=True)
        elif is_auto(self.standardize):
            inputs = as_one((block.X for block in source.blocks()), source.sample.X)
        else:
            inputs = Scaling.uniform(self.n_features_in_)
        if earlier is None:
            return inputs, targets
        return earlier.inputs.merge(inputs), earlier.targets.merge(targets)

    def _augmenter(self, X: Any) -> Augmenter:
        return Augmenter(as_augmentation(self.augment), X.toarray() if issparse(X) else X)
