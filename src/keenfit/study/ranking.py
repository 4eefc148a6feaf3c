"""Comparing candidates on the same folds of the training rows, and choosing one."""

import warnings
from time import perf_counter

from sklearn.base import is_classifier

from keenfit.errors import InputError
from keenfit.evaluate.cross_validation import cross_validate
from keenfit.evaluate.folds import Fold
from keenfit.prepare.samples import Samples
from keenfit.report.results import Entry, Ranking
from keenfit.study.candidates import Candidate
from keenfit.study.scoring import classification_scores, regression_scores
from keenfit.study.splitting import draw_sample, folds_of

MOST_ROWS = 20_000  # more are ranked on a sample,
MOST_CELLS = 4_000_000  # which is smaller for wide rows,
FEWEST_ROWS = 2_000  # but not below this
SMALL = 1_000_000  # cells: up to here a lone candidate is cross-validated too, for the user's sake

# A simpler model wins if it is this close to the best.
ACCURACY_MARGIN = 0.002
RMSE_MARGIN = 0.01  # of the best RMSE, or one row's share of it if that is more


def rank(candidates: list[Candidate], train: Samples, seed: int) -> Ranking:
    """The candidates, winner first, with the scores of their pooled out-of-fold predictions."""
    first = candidates[0]
    if len(candidates) == 1 and (train.X.size > SMALL or len(train) > MOST_ROWS):
        return Ranking([Entry(first.name, first.settings)])
    classify = is_classifier(first.model)
    most = max(FEWEST_ROWS, min(MOST_ROWS, MOST_CELLS // train.X.shape[1]))
    sample = draw_sample(train, most, classify, seed)
    # A fold's warnings are about a model that nobody gets. The final fit's are reported.
    with warnings.catch_warnings(action="ignore"):
        folds = folds_of(sample, classify)
        entries = [_try(candidate, sample, folds) for candidate in candidates]
    for entry in entries:
        if entry.error and entry.settings and len(entries) > 1:
            raise InputError(f"{entry.model} cannot be compared with your --set: {entry.error}")
    scored = [entry for entry in entries if entry.cv]
    if not scored:
        return Ranking(entries)
    best = min(map(_error, scored))
    # Two exact fits differ only by rounding, which is no reason to take the more complex.
    share = max(RMSE_MARGIN, 1 / len(sample))
    margin = ACCURACY_MARGIN if classify else share * best + 1e-14 * abs(sample.y).max()
    winner = next(entry for entry in scored if _error(entry) <= best + margin)
    ranked = sorted(scored, key=lambda entry: (entry is not winner, _error(entry)))
    failed = [entry for entry in entries if not entry.cv]
    rivals = [entry.model for entry in ranked[1:] if _error(entry) <= _error(winner)]
    return Ranking(ranked + failed, len(folds), len(sample), rivals)


def _error(entry: Entry) -> float:
    return entry.cv["rmse"] if "rmse" in entry.cv else 1 - entry.cv["accuracy"]


def _try(candidate: Candidate, sample: Samples, folds: list[Fold]) -> Entry:
    name, model, settings = candidate
    if not folds:
        return Entry(name, settings)
    start, classify = perf_counter(), is_classifier(model)
    try:
        result = cross_validate(
            model,
            sample.X,
            sample.y,
            cv=folds,
            scoring="accuracy" if classify else "rmse",
            return_train_score=False,
            error_score="raise",
        )
    except InputError as error:
        return Entry(name, settings, error=str(error))
    y, predicted = sample.y[result.rows], result.predictions
    assert predicted is not None
    if classify:
        scores = classification_scores(y, predicted, result.classes)
    else:
        scores = regression_scores(y, predicted)
    return Entry(name, settings, scores, perf_counter() - start)
