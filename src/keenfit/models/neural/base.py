"""What every net shares: fitting, carrying on, and passing rows through its fitted layers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.threads import run_all, serial_blas, spans
from keenfit.errors import InputError
from keenfit.evaluate.rows import generator
from keenfit.models.base import afresh
from keenfit.models.inputs import as_matrix
from keenfit.models.neural import pilot
from keenfit.models.neural.activations import FUNCTIONS, IDENTITY, KINDS
from keenfit.models.neural.examples import Examples, Feed
from keenfit.models.neural.fitting import Design, Run
from keenfit.models.neural.network import Layers
from keenfit.models.neural.scaling import (
    Scaling,
    as_one,
    by_column,
    dense,
    in_given_units,
    in_scaled_units,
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

_BLOCK = 2**17  # values in the widest level, when predicting
_SAMPLE = 1000  # rows, from which images are recognised


class Progress(NamedTuple):
    """What `partial_fit` and `warm_start` need to carry on."""

    inputs: Scaling
    targets: Scaling
    by_column: bool
    memory: list[Layers]  # the update rule's, kept only by `partial_fit`
    rule: int
    steps: int
    seed: int


class NeuralNet(Stepwise):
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
    n_jobs: int | None
    n_features_in_: int
    coefs_: list[np.ndarray]
    intercepts_: list[np.ndarray]
    activations_: list[str]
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
            validation = self._validation_rows(*given)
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
            run = Run(design, settings, feed, rng)
            if earlier is not None:
                self._carry_on(run, design, earlier, online)
            held_out = (
                None if validation is None else Feed(validation, inputs, targets, self.n_jobs)
            )
            history = History(self.history == "batch") if earlier is None else self.history_
            records, unit = len(history.cost), float(np.mean(targets.spread**2)) or 1.0
            try:
                unit /= 1 if self._classifies else design.sizes[-1]
                outcome = run.train(history, held_out, unit, getattr(self, "n_iter_", 0))
            except BaseException:
                history.truncate(records)
                raise
            self._keep(run, design, each, online)
        self._keep_outcome(history, outcome)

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
        return Design(list(sizes), list(kinds), self._dropout(len(hidden)), loss)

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

    def _carry_on(self, run: Run, design: Design, earlier: Progress, online: bool) -> None:
        """Take up the fitted net, in scalings that the latest rows have moved."""
        fitted = [self.n_features_in_, *map(len, self.intercepts_)]
        if fitted != design.sizes:
            raise InputError(
                f"The fitted net has layers of {fitted} units, but these settings and rows need "
                f"{design.sizes}. Start again, with fit and warm_start=False."
            )
        inputs = earlier.inputs.followed_by(run.feed.inputs)
        targets = earlier.targets.followed_by(run.feed.targets)
        layers = in_scaled_units(
            list(zip(self.coefs_, self.intercepts_, strict=True)), inputs, targets
        )
        # What has not varied so far has learned nothing, and keeps its random start.
        fresh, unseen, unaimed = (
            run.net.layers(run.net.parameters),
            inputs.gain == 0,
            targets.gain == 0,
        )
        layers[0][0][unseen] = fresh[0][0][unseen]
        layers[-1] = np.where(unaimed, fresh[-1][0], layers[-1][0]), layers[-1][1]
        run.net.put(run.net.parameters, layers)
        if online and earlier.memory and earlier.rule == run.settings.rule.kind:
            run.learner.steps = earlier.steps
            for flat, moments in zip(run.net.memory, earlier.memory, strict=True):
                run.net.put(flat, moments)

    def _keep(self, run: Run, design: Design, each: bool, online: bool) -> None:
        net, feed, learner = run.net, run.feed, run.learner
        layers = in_given_units(net.layers(net.parameters), feed.inputs, feed.targets)
        self.coefs_, self.intercepts_ = map(list, zip(*layers, strict=True))
        self.activations_ = [list(KINDS)[kind] for kind in design.activations[1:]]
        self.alpha_ = run.settings.alpha
        self.n_layers_, self.n_outputs_ = len(design.sizes), design.sizes[-1]
        memory = [[(w.copy(), b.copy()) for w, b in net.layers(m)] for m in net.memory if online]
        rule, seed = run.settings.rule.kind, int(learner.rng.integers(2**62))
        self.progress_ = Progress(
            feed.inputs, feed.targets, each, memory, rule, learner.steps, seed
        )

    def _through(self, X: Any, layers: slice = slice(None)) -> np.ndarray:
        """The values that a checked matrix reaches, through these of the fitted layers."""
        steps = list(zip(self.coefs_, self.intercepts_, self.activations_, strict=True))[layers]
        X = X.tocsr() if issparse(X) else X
        out = np.empty((X.shape[0], len(steps[-1][1])))

        def fill(span: slice) -> None:
            values = X[span] if issparse(X) else dense(X[span])
            for weights, biases, activation in steps:
                values = values @ weights
                values += biases
                FUNCTIONS[KINDS[activation]](values)
            out[span] = values

        rows = max(256, _BLOCK // max(max(weights.shape) for weights, _, _ in steps))
        with serial_blas():
            run_all(fill, spans(len(out), rows), self.n_jobs)
        return out

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.sparse = True
        return tags
