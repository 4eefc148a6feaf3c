"""What the estimators on the training loop share: their rows, those held out, and their results."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, Self

import numpy as np

from keenfit.compute.parameters import check_flag, check_forgetting, check_number
from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import Parts
from keenfit.compute.rows.spill import temporary_file
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_weights
from keenfit.evaluate.splitting.splits import split_rows
from keenfit.models.base import afresh
from keenfit.models.checked_parts import checked, count_classes, with_codes, with_targets
from keenfit.models.classes import (
    class_factors,
    numbers_of,
    refuse_balancing,
    require_two_classes,
    times_factors,
    with_class_weights,
)
from keenfit.models.inputs import as_matrix
from keenfit.models.sources import as_parts
from keenfit.models.stepwise.supply import Deck, Supply
from keenfit.models.targets import as_labels
from keenfit.optimize.history import History
from keenfit.optimize.training import Outcome


class Stepwise:
    """An estimator that the training loop fits. Subclasses give `_rows` and `_partial_fit`."""

    early_stopping: Any
    shuffle: bool
    n_jobs: int | None
    _several_targets = False

    def _keep_parameters(self, arguments: dict[str, Any]) -> None:
        vars(self).update({name: value for name, value in arguments.items() if name != "self"})

    def _rows(self, X: Any, y: Any, sample_weight: Any, fitting: bool = False) -> Any:
        raise NotImplementedError

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, forgetting: float) -> None:
        raise NotImplementedError

    def _check_online(self, forgetting: float) -> None:
        check_forgetting(forgetting)
        if check_flag("early_stopping", self.early_stopping):
            raise InputError("partial_fit runs one epoch, so it needs early_stopping=False.")

    def _supply(self, X: Any, y: Any, weights: Any, first: bool, fitting: bool) -> Supply | None:
        """None for rows in memory. The `first` set the columns, and `fitting` the classes."""
        if (parts := as_parts(self, X, y, weights, fitting=first)) is None:
            return None
        trusted = checked(parts, sparse=True, finite=False)
        prepare = self._preparation(trusted, fitting)
        return Supply.of(prepare(checked(parts, sparse=True)), prepare(trusted))

    def _preparation(self, parts: Parts, fitting: bool) -> Callable[[Parts], Parts]:
        """What gives these parts the y and the weights that training takes."""
        return partial(with_targets, several=self._several_targets)

    def _dealt(
        self, supply: Supply, holds_out: bool, rng: np.random.Generator, files: ExitStack
    ) -> tuple[Deck, Block | None]:
        """The training rows in a file that `files` deletes, and a bounded set to validate on."""
        count = min(_held_out_count(self, len(supply)), supply.sample_size) if holds_out else 0
        file, shuffles = temporary_file(), check_flag("shuffle", self.shuffle)
        files.callback(file.raw.close)  # type: ignore[attr-defined]  # a full disk cannot flush
        return supply.dealt(file, rng, shuffles, count, self.n_jobs)

    def _validation_rows(self, X: Any, y: Any, sample_weight: Any) -> Any:
        if X is None or y is None:
            raise InputError("A validation set needs both X_val and y_val.")
        try:
            return self._rows(as_matrix(self, X, sparse=True), y, sample_weight)
        except InputError as error:
            raise InputError(f"In the validation set: {error}") from None

    def _keep_outcome(self, history: History, outcome: Outcome) -> None:
        self.history_: History = history
        self.loss_curve_: list[float] = getattr(self, "loss_curve_", [])
        self.loss_curve_ += outcome.costs
        self.loss_, self.n_iter_ = self.loss_curve_[-1], len(self.loss_curve_)
        self.stop_reason_ = outcome.reason
        if outcome.validation_losses:
            self.validation_loss_curve_ = outcome.validation_losses
            self.best_validation_loss_ = min(outcome.validation_losses)
            self.best_epoch_ = int(np.argmin(outcome.validation_losses)) + 1


class StepwiseClassifier(Stepwise):
    class_weight: Any

    def partial_fit(
        self,
        X: Any,
        y: Any = None,
        classes: Any = None,
        sample_weight: Any = None,
        *,
        forgetting: float = 1.0,
    ) -> Self:
        """One more epoch, on these rows. The first call must name all the `classes` to come."""
        refuse_balancing(self.class_weight)
        named = None if classes is None else as_labels(classes, len(classes))[0]
        if not hasattr(self, "progress_"):
            self._first_fit(X, y, named, sample_weight, forgetting)
        elif named is None or np.array_equal(named, self.classes_):
            self._partial_fit(X, y, sample_weight, forgetting)
        else:
            raise InputError(f"classes must stay as on the first call, {self.classes_.tolist()}.")
        return self

    @afresh
    def _first_fit(self, X: Any, y: Any, classes: np.ndarray | None, *rest: Any) -> None:
        if classes is None:
            raise InputError("classes must be passed on the first call to partial_fit.")
        require_two_classes(classes)
        self.classes_ = classes
        self._partial_fit(X, y, *rest)

    def _preparation(self, parts: Parts, fitting: bool) -> Callable[[Parts], Parts]:
        totals: np.ndarray = np.ones(len(getattr(self, "classes_", ())))
        if fitting or isinstance(self.class_weight, str):
            classes, _, weights = count_classes(parts)
            self.classes_ = classes if fitting else self.classes_
            totals = np.bincount(numbers_of(classes, self.classes_), weights, len(self.classes_))
        factors = class_factors(self.class_weight, self.classes_, totals)
        if fitting:
            require_two_classes(self.classes_[totals * factors > 0])

        def prepare(parts: Parts) -> Parts:
            coded = with_codes(parts, self.classes_)
            return coded if (factors == 1).all() else coded.changed(partial(times_factors, factors))

        return prepare

    def _classes_and_weights(
        self, y: Any, sample_weight: Any, rows: int, fitting: bool
    ) -> tuple[np.ndarray, np.ndarray | None]:
        labels, codes = as_labels(y, rows)
        if fitting:
            self.classes_ = labels
        else:
            codes = numbers_of(labels, self.classes_)[codes]
        weights = as_weights(sample_weight, len(codes))
        weights = with_class_weights(self.class_weight, self.classes_, codes, weights)
        if fitting:
            require_two_classes(labels[np.bincount(codes, weights) > 0])
        return codes, weights


def hold_out(
    model: Any, rows: int, labels: np.ndarray | None, rng: np.random.Generator
) -> list[np.ndarray]:
    """The positions of the training rows and of the validation rows, each in order."""
    count = _held_out_count(model, rows)
    parts = split_rows(rows, (rows - count, count), stratify=labels, random_state=rng)
    return [np.sort(part) for part in parts]


def _held_out_count(model: Any, rows: int) -> int:
    share = check_number("validation_fraction", model.validation_fraction, most=1, above=True)
    count = max(1, round(share * rows))
    if count >= rows:
        raise InputError(
            f"validation_fraction={share:g} leaves none of the {rows} rows to train on. "
            "Lower it, or pass X_val and y_val."
        )
    return count
