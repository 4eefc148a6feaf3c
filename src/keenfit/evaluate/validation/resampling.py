"""Bias and variance, by fitting a model on many resampled training sets."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np

from keenfit.compute.parameters import check_option, check_whole
from keenfit.compute.progress import progress
from keenfit.compute.randomness import generator
from keenfit.compute.threads import spans, thread_count
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_array, as_numbers
from keenfit.evaluate.labels import encode
from keenfit.evaluate.rows import take
from keenfit.evaluate.splitting.splits import split_rows
from keenfit.evaluate.validation import shortcuts
from keenfit.evaluate.validation.decomposition import BiasVarianceCurve, SquaredTally, VoteTally
from keenfit.evaluate.validation.fitting import Data, settings_to_try
from keenfit.evaluate.validation.workers import is_ours, map_fits

_LOSSES = ("auto", "squared", "mse", "0-1", "0-1_loss")  # with mlxtend's names for the two
_HELD_PREDICTIONS = 1 << 23

Draw = Callable[[np.random.Generator], tuple[Data, np.ndarray]]  # data, and the rows to fit on


def bias_variance(
    estimator: Any,
    X: Any,
    y: Any,
    X_test: Any = None,
    y_test: Any = None,
    *,
    loss: str = "auto",
    true_function: Callable[[Any], Any] | None = None,
    param_name: str | None = None,
    param_range: Any = None,
    n_rounds: int = 200,
    resample: str = "auto",
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Any:
    """Split the squared or 0-1 loss on test rows into terms that add up to it.

    Gives a `BiasVariance`, or with `param_name` and `param_range` a `BiasVarianceCurve`. Without
    `X_test`, 30% of the rows are held out. Noise cannot be told from bias unless
    `true_function(X)` gives the targets without their noise.

    Each round resamples the "rows", with replacement, or the "noise": it keeps X, and gives each
    row's noise a random sign. "auto" takes the noise where it is known, for squared loss.

    >>> from sklearn.dummy import DummyRegressor
    >>> zero = DummyRegressor(strategy="constant", constant=0)
    >>> bias_variance(zero, [[1], [2]], [1, 3], [[3]], [4], true_function=np.ravel)
    Squared loss = bias² + variance + noise
    loss  bias  variance  noise
      10     9         0      1
    """
    check_option("loss", loss, _LOSSES)
    check_option("resample", resample, ("auto", "rows", "noise"))
    n_rounds, rng = check_whole("n_rounds", n_rounds, 2), generator(random_state)
    if y is None or (X_test is None) != (y_test is None):
        raise InputError("Pass y, and either both X_test and y_test or neither.")
    if true_function is not None and not callable(true_function):
        raise InputError(
            "true_function must be a function that takes X and gives the true targets."
        )
    data = Data(estimator, X, y)
    squared = not data.classifier if loss == "auto" else loss in ("squared", "mse")
    if X_test is None:
        labels = None if data.classes is None else data.target
        parts = split_rows(data.rows, (0.7, 0.3), stratify=labels, random_state=rng)
        test, (train_rows, test_rows) = data, map(np.sort, parts)
    else:
        test = Data(estimator, X_test, y_test)
        train_rows, test_rows = np.arange(data.rows), np.arange(test.rows)

    along = param_name is not None or param_range is not None
    values = settings_to_try(estimator, param_name, param_range) if along else [None]
    models, predict = _predictor(estimator, param_name, values)
    tallies = _tallies(len(values), squared, data, test, test_rows, true_function)
    draw = _drawer(resample, data, train_rows, true_function if squared else None)

    # Another library's model may change its input, so each of its rounds gets a copy.
    shared = take(test.X, test_rows) if is_ours(estimator) and not test.pairwise else None

    def one_round(seed: int) -> list[np.ndarray]:
        drawn, rows = draw(np.random.default_rng(seed))
        answers = []
        for model in models:
            X = test.inputs(test_rows, rows) if shared is None else shared
            answers += predict(drawn.fit(model, rows), X)
        return answers

    seeds = rng.integers(2**63, size=n_rounds).tolist()
    at_once = max(4 * thread_count(n_jobs), _HELD_PREDICTIONS // (len(test_rows) * len(values)))
    with progress("Resampling", n_rounds) as advance, data.true_row_numbers(models[0]):

        def counted_round(seed: int) -> list[np.ndarray]:
            answers = one_round(seed)
            advance(1)
            return answers

        for span in spans(n_rounds, at_once):
            for answers in map_fits(counted_round, seeds[span], models, len(train_rows), n_jobs):
                for tally, answer in zip(tallies, answers, strict=True):
                    tally.add(np.asarray(answer))
    terms = [tally.terms() for tally in tallies]
    return terms[0] if param_name is None else BiasVarianceCurve(param_name, values, terms)


def _predictor(estimator: Any, name: str | None, values: list[Any]) -> tuple[list[Any], Any]:
    """The models to fit in each round, and how each gives its predictions."""
    models = [estimator]
    if name is not None:
        if (covering := shortcuts.covering_model(estimator, name, values)) is not None:
            return [covering], lambda fit, X: shortcuts.predict_along(
                fit, X, name, values, "predict"
            )
        models = [shortcuts.with_setting(estimator, name, value) for value in values]
    return models, lambda fit, X: [fit.predict(X)]


def _tallies(
    count: int, squared: bool, data: Data, test: Data, rows: np.ndarray, true_function: Any
) -> list[Any]:
    y, truth = take(test.target, rows), None
    if true_function is not None:
        truth = _true_targets(true_function, test)[rows]
    if squared:
        truth = None if truth is None else as_numbers(truth, "true_function's answer")
        return [SquaredTally(as_numbers(y, "y_test"), truth) for _ in range(count)]
    if y.ndim > 1:
        raise InputError(f"0-1 loss needs one label for each row, but y has {y.shape[1]} columns.")
    return [VoteTally(y, truth, encode(data.target, "y")[0]) for _ in range(count)]


def _true_targets(true_function: Any, data: Data) -> np.ndarray:
    truth = as_array(true_function(take(data.X, np.arange(data.rows))), "true_function's answer")
    if len(truth) != data.rows or truth.size != data.target.size:
        raise InputError(
            f"true_function gave shape {truth.shape} for targets of shape {data.target.shape}."
        )
    return truth.reshape(data.target.shape)


def _drawer(resample: str, data: Data, rows: np.ndarray, true_function: Any) -> Draw:
    data = copy(data)
    data.y = data.target  # a column of labels is fitted as a flat one
    if true_function is None and resample == "noise":
        raise InputError("resample='noise' needs squared loss and true_function.")
    if true_function is not None and resample != "rows":
        truth = as_numbers(_true_targets(true_function, data), "true_function's answer")
        noise = as_numbers(data.target, "y") - truth
        if resample == "noise" or np.abs(noise).max() > 1e-12 * np.abs(truth).max():

            def new_noise(rng: np.random.Generator) -> tuple[Data, np.ndarray]:
                drawn = copy(data)
                drawn.y = truth + (noise.T * rng.choice([-1, 1], data.rows)).T
                return drawn, rows

            return new_noise

    def one_class(chosen: np.ndarray) -> bool:
        return data.classes is not None and (data.target[chosen] == data.target[chosen[0]]).all()

    def new_rows(rng: np.random.Generator) -> tuple[Data, np.ndarray]:
        chosen = rng.choice(rows, len(rows))
        while one_class(chosen) and not one_class(rows):  # most classifiers refuse a single class
            chosen = rng.choice(rows, len(rows))
        return data, np.sort(chosen)

    return new_rows
