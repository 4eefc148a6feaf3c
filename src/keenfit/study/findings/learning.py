"""`nothing-learned`, `overfit`, `underfit` and `more-data`: what the scores say of the fit."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from keenfit.errors import InputError
from keenfit.evaluate.validation.curves import LearningCurve
from keenfit.report.results import Finding, Scored
from keenfit.study.catalogue import FAMILIES, REGRESSION
from keenfit.study.findings.evidence import is_clearly_less, option, said
from keenfit.study.selection.contest import Answers, OutOfTime
from keenfit.study.selection.ranking import Outcome
from keenfit.study.selection.trial import answers_of, fold_scores

SHARES = (0.25, 0.5, 1.0)  # of each fold's training rows
_FEWEST_ROWS = 20
_FLEXIBLE = ("polynomial", "knn", "mlp")


def about_learning(outcome: Outcome, tested: Scored | None) -> Iterator[Finding]:
    """The test overrules the folds if it is clearly above chance, or undoes a slight gain."""
    assert outcome.baseline is not None
    name = outcome.contest.judge.usual_metric
    lowest = tested.intervals.get(name, (np.nan,))[0] if tested else np.nan
    if outcome.skill({name: lowest}) > 0.05:
        return
    if outcome.ranking.learned and not (tested and _is_undone(outcome, tested)):
        return
    where = "on the test rows" if outcome.ranking.learned else "by more than chance"
    who = "the winner does not beat" if outcome.ranking.learned else "no model beats"
    own, floor = outcome.winner.entry.cv, outcome.baseline.entry.cv
    yield Finding(
        "nothing-learned",
        f"Nothing was learned: {who} the baseline {where} "
        f"(cross-validated, {said(name, own)} against {said(name, floor)}). Add rows or columns "
        "that bear on the target, or name another with --target.",
        remedy="--target COLUMN",
        evidence={"metric": name, "cv": own[name], "baseline": floor[name]},
    )


def _is_undone(outcome: Outcome, tested: Scored) -> bool:
    """Whether the gain in the folds was slight, and the winner has none in the test."""
    assert outcome.baseline is not None
    judge, truth = outcome.contest.judge, outcome.contest.truth.held
    floor = judge.losses(truth, outcome.baseline.held).mean()
    trials = filter(None, [outcome.winner, outcome.reference])
    is_slight = all(judge.losses(truth, each.held).mean() > 0.92 * floor for each in trials)
    return is_slight and outcome.skill(tested.scores) <= 0.01


def about_overfit(outcome: Outcome, task: str) -> Iterator[Finding]:
    entry, name = outcome.winner.entry, outcome.contest.judge.usual_metric
    seen, unseen = outcome.skill(entry.train), outcome.skill(entry.cv)
    # Each training row is its own nearest neighbour, so k-NN has a gap even at its best.
    if entry.tuned and (entry.model == "knn" or not outcome.ranking.learned):
        return
    # Tuning has weighed the gap against the fit already, so there it must be wider to count.
    if not (seen - unseen >= (0.2 if entry.tuned else 0.12) and 1 - seen <= 0.6 * (1 - unseen)):
        return
    if entry.model == "knn" and not entry.tuned:
        remedy = option("--set", "n_neighbors=auto")
    elif "degree" in entry.settings:
        remedy = option("--set", "degree=auto")
    elif task == REGRESSION:
        remedy = option("--model", "ridge" if entry.model == "lasso" else "lasso")
    else:
        remedy = "--model logistic" + " --set l1_ratio=1" * bool(entry.tuned.get("C"))
    yield Finding(
        "overfit",
        f"Overfit: {entry.model} has {said(name, entry.train)} on its training rows but "
        f"{said(name, entry.cv)} on others. Add rows, or hold it back with {remedy}.",
        remedy=remedy,
        evidence={"metric": name, "train": entry.train[name], "cv": entry.cv[name]},
    )


def about_underfit(outcome: Outcome, task: str) -> Iterator[Finding]:
    """Boosted trees do better on new rows than the winner does even on its own."""
    winner, boosted, judge = outcome.winner, outcome.reference, outcome.contest.judge
    if boosted is None:
        return
    entry, name, truth = winner.entry, judge.usual_metric, outcome.contest.truth.held
    within_reach, own = outcome.skill(boosted.entry.cv), outcome.skill(entry.cv)
    if not (within_reach - outcome.skill(entry.train) >= 0.05 and within_reach - own >= 0.08):
        return
    if not is_clearly_less(
        judge.losses(truth, boosted.held), judge.losses(truth, winner.held), 0.2
    ):
        return
    tried = {each.model for each in outcome.ranking.entries}
    flexible = [key for key in FAMILIES if key in _FLEXIBLE and FAMILIES[key].estimator_for(task)]
    untried = [key for key in flexible if key not in tried]
    remedy = option("--model", *untried) or "--model knn --set weights=distance"
    yield Finding(
        "underfit",
        f"Underfit: {entry.model} has only {said(name, entry.train)} on its own training rows, "
        f"where boosted trees reach {said(name, boosted.entry.cv)} on new ones. "
        f"{'Try' if untried else 'Use trees, drop idle columns, or try'} {remedy}.",
        remedy=remedy,
        evidence={"metric": name, "train": entry.train[name], "reference": boosted.entry.cv[name]},
    )


def with_fewer_rows(outcome: Outcome) -> list[Answers]:
    """The winner's answers from each of `SHARES`. There are none if it cannot be fitted so."""
    contest, winner = outcome.contest, outcome.winner
    if winner.answers is not None and len(contest.samples) >= _FEWEST_ROWS:
        with suppress(InputError, OutOfTime):
            fewer = [answers_of(winner.model, contest, share) for share in SHARES[:-1]]
            if all(np.isfinite(side).all() for answers in fewer for side in answers):
                return [*fewer, winner.answers]
    return []


def learning_curve(outcome: Outcome, steps: list[Answers]) -> LearningCurve:
    contest, metric = outcome.contest, outcome.contest.judge.metric
    train, held = fold_scores(contest, steps, contest.judge.score)
    sizes = np.round(np.multiply(SHARES, len(contest.folds[0][0]))).astype(int)
    return LearningCurve(metric.name, metric.greater_is_better, train, held, sizes)


def about_more_data(outcome: Outcome, steps: list[Answers]) -> Iterator[Finding]:
    assert outcome.baseline is not None
    judge, truth = outcome.contest.judge, outcome.contest.truth.held
    half, whole, floor = (
        judge.losses(truth, each)
        for each in (steps[-2].held, steps[-1].held, outcome.baseline.held)
    )
    matters = half.mean() - whole.mean() >= 0.015 * floor.mean()
    if not (outcome.ranking.learned and matters and is_clearly_less(whole, half, 0.1)):
        return
    name = judge.usual_metric
    fewer, full = judge.scores(truth, steps[-2].held), outcome.winner.entry.cv
    if not outcome.skill(full) - outcome.skill(fewer) >= 0.015:
        return
    yield Finding(
        "more-data",
        f"More rows would help: half of them give {said(name, fewer)}, and all "
        f"{said(name, full)}. Collect more. Until then, --test-size 0 lets every row take part in "
        "the choice.",
        remedy="--test-size 0",
        evidence={"metric": name, "half": fewer[name], "all": full[name]},
    )
