"""`LogisticRegressionCV`."""

from collections.abc import Iterator
from copy import copy
from math import prod
from numbers import Integral
from typing import Any, Self

import numpy as np

from keenfit.compute.dask import computed
from keenfit.compute.parameters import check_flag, check_whole
from keenfit.compute.progress import progress
from keenfit.compute.threads import ordered_map, same_workers, serial_blas
from keenfit.errors import InputError, warn
from keenfit.evaluate.rows import as_rows, take
from keenfit.evaluate.splitting.folds import make_folds
from keenfit.evaluate.validation.scoring import Scorer, is_several, make_scorers
from keenfit.models.base import afresh
from keenfit.models.linear.logistic.base import LogisticModel, as_C, is_usual, shortfall
from keenfit.models.linear.logistic.intake import from_arrays
from keenfit.models.linear.logistic.objective import Plane
from keenfit.models.linear.logistic.solve import Limits, Solution
from keenfit.models.linear.logistic.training import Penalty, Training

_WORTH_THREADS = 1 << 16  # values of X times scores: fewer keep Python too busy to share
_OWN_THREADS = 1 << 22  # values of X, from which each pass has threads of its own

type Place = tuple[int, int]  # in (ratios, Cs)


class LogisticRegressionCV(LogisticModel):
    """`LogisticRegression` with `C` and `l1_ratio` chosen by cross-validation.

    Set either `Cs` or `alphas`, their inverses: a list, or a count of values from 1e-4 to 1e4.
    `scoring` is accuracy unless given. Scales and balanced class weights are learned inside each
    fold. The best setting is refitted on all rows; without `refit`, the folds' own best fits are
    averaged.

    `C_`, `alpha_` and `l1_ratio_` are the choice. `scores_` and `n_iter_` are (folds, ratios, Cs),
    and `coefs_paths_` has a table of coefficients in each such place. `use_legacy_attributes`
    gives them the shapes that they had up to scikit-learn 1.9.

    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = LogisticRegressionCV(Cs=[0.01, 10, 1e6], scoring="neg_log_loss").fit(X, y)
    >>> model.C_, model.score(X, y) > -0.1
    (10.0, True)
    """

    def __init__(
        self,
        *,
        Cs: Any = 10,
        alphas: Any = 10,
        l1_ratios: Any = (0.0,),
        cv: Any = None,
        scoring: Any = None,
        refit: bool = True,
        fit_intercept: bool = True,
        standardize: bool = False,
        class_weight: Any = None,
        tol: float = 1e-8,
        max_iter: int = 2000,
        n_jobs: int | None = None,
        use_legacy_attributes: bool = False,
        penalty: str | None = "deprecated",
        solver: str = "auto",
        dual: bool = False,
        intercept_scaling: float = 1.0,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.Cs = Cs
        self.alphas = alphas
        self.l1_ratios = l1_ratios
        self.cv = cv
        self.scoring = scoring
        self.refit = refit
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.use_legacy_attributes = use_legacy_attributes
        self.penalty = penalty
        self.solver = solver
        self.dual = dual
        self.intercept_scaling = intercept_scaling
        self.random_state = random_state
        self.verbose = verbose

    @afresh
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows of one of the `groups` stay in one fold."""
        limits, grid, refit = self._limits(), self._grid(), check_flag("refit", self.refit)
        matrix, codes, weights = self._inputs(X, y, sample_weight)
        labels = self.classes_[codes]
        scorer = self._scorer(labels)
        folds = make_folds(self.cv, matrix, labels, groups, classifier=True)
        shape = len(folds), *grid.shape[:2]
        with (
            serial_blas(),
            same_workers(),
            progress("Cross-validating", prod(shape) + 1) as advance,
        ):
            whole = Training(self, from_arrays(self, matrix, codes, weights))
            outputs = 1 if len(self.classes_) == 2 else len(self.classes_)
            paths = np.empty((*shape, outputs, matrix.shape[1] + 1))
            scores, steps, short = np.empty(shape), np.empty(shape, int), []

            def fit_fold(train: np.ndarray) -> list[tuple[Place, Solution]]:
                counts = np.bincount(train, minlength=len(codes))  # as weights, so X is not copied
                counted = counts * (1.0 if weights is None else weights)
                training, fits = Training(self, from_arrays(self, matrix, codes, counted)), []
                for place, found in _path(training, grid, limits):
                    plane = training.for_user(found.plane)
                    fits.append((place, found._replace(plane=plane, objective=None)))
                    advance(1)
                return fits

            trains = (train for train, _ in folds)
            side_by_side = _WORTH_THREADS / outputs <= whole.rows.entries < _OWN_THREADS
            fitted = ordered_map(fit_fold, trains, self.n_jobs if side_by_side else 1)
            for fold, ((_, validation), fits) in enumerate(zip(folds, fitted, strict=True)):
                held_out = (
                    take(as_rows(X), validation),
                    labels[validation],
                    take(weights, validation),
                )
                for place, found in fits:
                    trial, at = copy(self), (fold, *place)
                    trial._set_plane(found.plane)
                    paths[at] = np.column_stack([trial.coef_, trial.intercept_])
                    scores[at], steps[at] = _rate(scorer, trial, *held_out), found.steps
                    short += [] if found.converged or found.separable else [found]
            if short:
                warn(
                    f"{len(short)} of {scores.size} fits to the folds did not converge. "
                    f"The first: {shortfall(short[0], self.max_iter)}"
                )
            merit = scores if scorer.greater_is_better else -scores
            if refit:
                places = [_best(_mean_over_folds(merit))]
                penalty = Penalty(*grid[places[0]])
                self._keep(whole, penalty, whole.solve(penalty, limits))
            else:
                places = [_best(fold) for fold in merit]
                self._average(paths, places)
        self._choose(places)
        self._report(scores, paths[..., : matrix.shape[1] + self.fit_intercept], steps)
        return self

    def _grid(self) -> np.ndarray:
        """(ratios, Cs, 2): each setting's C and l1_ratio."""
        by_C = not is_usual(self.Cs, 10)
        if by_C and not is_usual(self.alphas, 10):
            raise InputError("Set either Cs or alphas, their inverses, but not both.")
        name, given = ("Cs", self.Cs) if by_C else ("alphas", self.alphas)
        if isinstance(given, Integral):
            given = np.logspace(*((-4, 4) if by_C else (4, -4)), check_whole(name, given, 1))
        ratios = [None] if self.l1_ratios is None else self.l1_ratios
        for listed, values in ((name, given), ("l1_ratios", ratios)):
            if np.asarray(values, object).ndim != 1 or not len(values):
                raise InputError(f"{listed} must be a list of one or more numbers, not {values!r}.")
        Cs = given if by_C else [as_C(alpha) for alpha in given]
        grid = np.array([[self._penalty(C, ratio) for C in Cs] for ratio in ratios])
        self.Cs_, self.l1_ratios_ = grid[0, :, 0].copy(), grid[:, 0, 1].copy()
        self.alphas_ = 1 / self.Cs_ if by_C else np.where(self.Cs_ < np.inf, given, 0.0)
        return grid

    def _scorer(self, labels: np.ndarray) -> Scorer:
        if is_several(self.scoring):
            raise InputError("scoring must name one metric, since it chooses one model.")
        scoring = "accuracy" if self.scoring in (None, "warn") else self.scoring
        (scorer,) = make_scorers(scoring, self, labels).values()
        return scorer

    def _average(self, paths: np.ndarray, places: list[Place]) -> None:
        table = np.mean([path[place] for path, place in zip(paths, places, strict=True)], axis=0)
        self._set_plane(Plane(table[:, :-1].T, np.zeros(self.n_features_in_), table[:, -1]))
        self.inference_ = {"obstacle": "averaged"}

    def _choose(self, places: list[Place]) -> None:
        """The mean of these settings: of their Cs, or of their alphas if those were given."""
        ratios, steps = map(list, zip(*places, strict=True))
        self.l1_ratio_: Any = float(self.l1_ratios_[ratios].mean())
        self.C_: Any = float(self.Cs_[steps].mean())
        self.alpha_: Any = float(self.alphas_[steps].mean())
        if is_usual(self.Cs, 10):
            self.C_ = as_C(self.alpha_)
        else:
            self.alpha_ = 1 / self.C_

    def _report(self, scores: np.ndarray, paths: np.ndarray, steps: np.ndarray) -> None:
        self.scores_: Any = scores
        self.coefs_paths_: Any = paths
        self.n_iter_ = steps
        legacy = self.use_legacy_attributes
        if is_usual(legacy, False) or not check_flag("use_legacy_attributes", legacy):
            return
        labels = self.classes_.tolist()[-paths.shape[3] :]
        scores, paths, steps = (table.swapaxes(1, 2) for table in (scores, paths, steps))
        chosen = self.C_, self.alpha_, self.l1_ratio_
        self.C_, self.alpha_, self.l1_ratio_ = (np.full(len(labels), value) for value in chosen)
        self.scores_, self.n_iter_ = dict.fromkeys(labels, scores), steps[None]
        self.coefs_paths_ = {label: paths[..., k, :] for k, label in enumerate(labels)}

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """By `scoring`."""
        if self.scoring is None:
            return super().score(X, y, sample_weight)
        X = computed(X, "X")
        return _rate(self._scorer(np.asarray(y)), self, X, y, sample_weight)


def _path(training: Training, grid: np.ndarray, limits: Limits) -> Iterator[tuple[Place, Solution]]:
    """Each setting's fit. From the strongest penalty on, each starts where the last ended."""
    for ratio, settings in enumerate(grid):
        start = None
        for place in np.argsort(settings[:, 0]):
            found = training.solve(Penalty(*settings[place]), limits, start)
            start = found.plane
            yield (ratio, place), found


def _rate(scorer: Scorer, model: LogisticModel, X: Any, y: Any, weights: Any) -> float:
    metric, sign, function = scorer
    if metric is None:
        assert function is not None
        return function(model, X, y, **({} if weights is None else {"sample_weight": weights}))
    answer = getattr(model, metric.method_of(model, len(model.classes_)))(X)
    return sign * metric(y, answer, sample_weight=weights, classes=model.classes_)


def _mean_over_folds(merit: np.ndarray) -> np.ndarray:
    scored = ~np.isnan(merit).all(axis=(1, 2))  # an area is undefined in a fold of one class
    if not scored.any():
        raise InputError("scoring is undefined in every fold. Use fewer folds, or accuracy.")
    return merit[scored].mean(axis=0)


def _best(merit: np.ndarray) -> Place:
    """The place of the greatest merit. A tie goes to the earliest C."""
    place, ratio = divmod(int(np.nan_to_num(merit.T, nan=-np.inf).argmax()), len(merit))
    return ratio, place
