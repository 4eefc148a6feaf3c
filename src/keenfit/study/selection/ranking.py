"""Comparing candidates on the same folds of the training rows, and choosing one."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace

import numpy as np

from keenfit.compute.dask import current_workers
from keenfit.compute.progress import progress
from keenfit.errors import InputError
from keenfit.report.results import CANDIDATE, Entry, Ranking
from keenfit.study.fitting.candidates import Candidate, make_candidates
from keenfit.study.reading.training_data import TrainingData
from keenfit.study.selection import yardsticks
from keenfit.study.selection.contest import Contest, OutOfTime
from keenfit.study.selection.dealer import Dealer
from keenfit.study.selection.judge import Judge
from keenfit.study.selection.spreading import try_on
from keenfit.study.selection.trial import Trial, try_candidate

MOST_ROWS = 40_000  # more are ranked on a sample,
MOST_CELLS = 4_000_000  # which is smaller for wide rows,
FEWEST_ROWS = 2_000  # but not below this
MANY_PIXELS = 1_000_000  # past these, a lone candidate with nothing to tune is not ranked

MARGIN = 0.002  # a simpler model wins if it is this close to the best
_TINY = 30  # rows
_SHRINKING = ("ridge", "logistic")  # with nothing to learn, they tune themselves to the baseline

# A context for the trials of some candidates. The command line compiles ahead in it.
Around = Callable[[list[Candidate], Contest], AbstractContextManager[None]]
around_trials: ContextVar[Around] = ContextVar("around_trials", default=lambda *_: nullcontext())


@dataclass(frozen=True, eq=False)
class Outcome:
    """A contest's `ranking`, with the trials behind it. The last two name models not tried."""

    contest: Contest
    ranking: Ranking
    winner: Trial
    baseline: Trial | None = None
    reference: Trial | None = None
    late: tuple[str, ...] = ()
    too_slow: tuple[str, ...] = ()

    @property
    def best_scores(self) -> dict[str, float]:
        """Those of the best row of the ranking, be it a candidate or not."""
        merit, name = self.contest.judge.merit, self.ranking.metric
        scores = [entry.cv for entry in self.ranking.entries if entry.cv]
        return max(scores, key=lambda each: merit(each[name]), default={name: np.nan})

    def skill(self, scores: dict[str, float]) -> float:
        """The task's usual score, on a scale from 0 for the baseline to 1 for no error."""
        assert self.baseline is not None
        name = self.contest.judge.usual_metric
        floor = {"r2": 0.0, "roc_auc": 0.5}.get(name, self.baseline.entry.cv[name])
        return (scores[name] - floor) / (1 - floor) if floor < 1 else np.nan


def ranked_rows(width: int, classes: np.ndarray | None = None) -> int:
    """How many rows of so many features the models are compared on."""
    width = max(width, 0 if classes is None else 5 * len(classes))
    return max(FEWEST_ROWS, min(MOST_ROWS, MOST_CELLS // width))


def make_contest(data: TrainingData, ranked: Dealer, judge: Judge, deadline: float) -> Contest:
    samples = data.samples.take(ranked.rows)
    folds, is_streamed = ranked.folds(), data.whole is not None
    return Contest(samples, ranked.rows, folds, judge, ranked.groups, deadline, is_streamed)


def rank(
    candidates: list[Candidate], data: TrainingData, contest: Contest, reference: bool = True
) -> Outcome:
    """Tune each candidate, simplest first, and take the simplest that is about the best."""
    first, judge = candidates[0], contest.judge
    is_settled = len(candidates) == 1 and len(first.grid(len(contest.samples))[1]) < 2
    if is_settled and data.has_one_scale and data.n_rows * data.width > MANY_PIXELS:
        contest = replace(contest, folds=[])
    if not contest.folds:
        trial = try_candidate(first, contest)
        return Outcome(contest, Ranking([trial.entry], judge.metric.name), trial)

    boosting = yardsticks.reference(data, contest) if reference else None
    trials, late = _try_all([*candidates, *filter(None, [boosting])], contest)
    for entry in (trial.entry for trial in trials):
        if entry.error and entry.settings and len(candidates) > 1:
            raise InputError(f"{entry.model} cannot be compared with your --set: {entry.error}")
    failed = [each.entry for each in trials if each.entry.error and each.entry.role == CANDIDATE]
    scored = [each for each in trials if each.entry.cv and each.entry.role == CANDIDATE]
    if not scored:
        return Outcome(contest, Ranking(failed, judge.metric.name), trials[0], late=late)
    boosted = next((each for each in trials if each.entry.cv and each not in scored), None)
    baseline = _try_baseline(data, contest)
    beside = [*filter(None, [boosted]), baseline]

    learned = any(_has_learned(each, baseline, contest) for each in scored + beside[:-1])
    merits = {each: judge.merit(each.entry.cv[judge.metric.name]) for each in scored}
    floor = max(merits.values()) - _margin(max(merits.values()), baseline.entry, contest)
    safe = [each for each in scored if each.entry.model in _SHRINKING and not learned]
    winner = (safe or [each for each in scored if merits[each] >= floor])[0]
    others = sorted((each for each in scored if each is not winner), key=lambda t: -merits[t])
    entries = [winner.entry, *(_beside(winner, each, contest) for each in others + beside), *failed]
    rivals = [each.entry.model for each in others if merits[each] >= merits[winner]]
    folds, rows = len(contest.folds), len(contest.samples)
    ranking = Ranking(entries, judge.metric.name, folds, rows, rivals, learned)
    return Outcome(contest, ranking, winner, baseline, boosted, late)


def rank_quickly(data: TrainingData, contest: Contest) -> Outcome:
    """What these columns can give, by a linear model and, unless that is perfect, by boosting."""
    name = "ridge" if contest.judge.classes is None else "logistic"
    candidates = make_candidates(data, contest.samples.y, [name], {}, 0)[0]
    outcome = rank(candidates, data, contest, reference=False)
    is_perfect = outcome.baseline and outcome.skill(outcome.best_scores) > 0.999
    return outcome if is_perfect else rank(candidates, data, contest)


def _try_all(candidates: list[Candidate], contest: Contest) -> tuple[list[Trial], tuple[str, ...]]:
    """The trials, and the names of those that had no time. One model is always finished."""
    if (workers := current_workers()) is not None:
        tried = try_on(workers, candidates, contest)
        late = (each.name for each, trial in zip(candidates, tried, strict=True) if trial is None)
        return list(filter(None, tried)), tuple(late)
    trials: list[Trial] = []
    with (
        around_trials.get()(candidates, contest),
        progress("Comparing models", len(candidates)) as advance,
        suppress(OutOfTime),
    ):
        for candidate in candidates:
            trials.append(try_candidate(candidate, contest, any(t.entry.cv for t in trials)))
            advance(1)
    return trials, tuple(candidate.name for candidate in candidates[len(trials) :])


def _try_baseline(data: TrainingData, contest: Contest) -> Trial:
    """One answer for all rows has an ROC AUC of a half in every fold.

    Pooled it has less, since a fold with more of a class leaves less of it to train on.
    """
    trial = try_candidate(yardsticks.baseline(data, contest), contest, timed=False)
    for scores in (trial.entry.cv, trial.entry.train):
        scores |= {k: 0.5 for k, v in scores.items() if k.startswith("roc_auc") and np.isfinite(v)}
    return trial


def _beside(winner: Trial, other: Trial, contest: Contest) -> Entry:
    truth, groups = contest.truth.held, contest.held_groups
    differs = contest.judge.tells_apart(truth, winner.held, other.held, groups)
    return replace(other.entry, tied=not differs)


def _margin(best: float, baseline: Entry, contest: Contest) -> float:
    metric, rows = contest.judge.metric, len(contest.samples)
    if metric.kind == "classification" or not np.isfinite(best):
        return MARGIN
    scale, left = (1.0, 1 - best) if metric.name == "r2" else (baseline.cv[metric.name], -best)
    # Near a perfect fit, 0.002 would be most of the error. On a few rows, one row's is more.
    share = max(min(MARGIN * scale, left / 2), 2 * left / rows if rows < _TINY else 0)
    return share + 1e-13 * scale  # two exact fits differ by rounding


def _has_learned(trial: Trial, baseline: Trial, contest: Contest) -> bool:
    """Whether the model departs from the baseline towards the truth, by more than chance would."""
    judge, truth, groups = contest.judge, contest.truth.held, contest.held_groups
    missed, own = judge.misses(truth, baseline.held), judge.misses(truth, trial.held)
    removed, whole = missed - own, np.square(missed).sum()
    units = len(truth) if groups is None else len(np.unique(groups))
    if np.square(own).sum() < whole * np.clip(1 - 7 / units, 0.6, 0.9):  # a few rows allow no test
        return True
    freedom = units * max(1, missed.shape[1] - 1)
    spread = np.sqrt(np.square(removed).sum() * whole / freedom)
    # Folds share their training rows and the best of many settings is kept, so the bar is high.
    return bool((removed * missed).sum() > 3.5 * spread)
