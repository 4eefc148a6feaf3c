"""`leak` and `formula`: a ranking without the columns that give the target away."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from keenfit.prepare.schema import listed
from keenfit.report.results import Finding
from keenfit.study.findings.evidence import option, said
from keenfit.study.findings.relations import Relation, find_relations
from keenfit.study.reading.training_data import TrainingData
from keenfit.study.selection.contest import Contest
from keenfit.study.selection.copies import hash_rows
from keenfit.study.selection.ranking import Outcome, rank_quickly

_MOST_ROWS = 5_000
_SOME_SKILL, _ALL_SKILL = 0.02, 0.9


class Choice(NamedTuple):
    """The data with the columns that the model gets, and the ranking on them."""

    data: TrainingData
    outcome: Outcome
    findings: list[Finding]


def choose(
    data: TrainingData,
    contest: Contest,
    keep: Collection[str],
    rank: Callable[[TrainingData, Contest], Outcome],
) -> Choice:
    """Rank without the columns that reproduce the target, unless they are all that predicts it."""
    relations = _relations(data, contest)
    exact = [relation for relation in relations if relation.exact]
    choice = _without_leaks(data, contest, exact, keep, rank) if exact else None
    choice = choice or Choice(data, rank(data, contest), [])
    if not choice.findings and (near := [each for each in relations if not each.exact]):
        return choice._replace(findings=_about_suspects(choice, near))
    return choice


def _relations(data: TrainingData, contest: Contest) -> list[Relation]:
    if data.has_one_scale or not contest.folds:
        return []
    X, y = contest.samples.X, contest.judge.truth(contest.samples.y)
    # Copies of a row would agree on the target whatever the column.
    rows = np.sort(np.unique(hash_rows([*X.T, y]), return_index=True)[1])
    if len(rows) < len(y) / 4:  # few columns of few values, whose repeats are the evidence
        rows = np.arange(len(y))
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    classify = contest.judge.classes is not None
    return find_relations(X[rows], data.schema.used, y[rows], str(data.schema.target), classify)


def _without_leaks(
    data: TrainingData,
    contest: Contest,
    relations: list[Relation],
    keep: Collection[str],
    rank: Callable[[TrainingData, Contest], Outcome],
) -> Choice | None:
    names, statement = _named(relations)
    if len(names) == len(data.schema.inputs):
        return None
    dropped = [name for name in names if name not in keep]
    rest = _without(data, contest, names)
    without = rank(*rest) if len(dropped) == len(names) else rank_quickly(*rest)
    if not _predicts(without):
        message = f"{statement}. Nothing else predicts it, so that is the formula to be fitted."
        return Choice(data, rank(data, contest), [Finding("formula", message, names)])
    kept = _without(data, contest, dropped)
    chosen = without if len(dropped) == len(names) else rank(*kept)
    whole = rank_quickly(data, contest) if dropped else chosen
    scores, evidence = _both_ways(whole, without, len(names))
    if dropped:
        remedy = option("--keep", *dropped)
        advice = f"Left out of the model. If known when you predict, give {remedy}."
    else:
        remedy = option("--drop", *names)
        advice = f"Kept, as you asked. If not known when you predict, give {remedy} instead."
    finding = Finding("leak", f"Leak: {statement}. {scores} {advice}", names, remedy, evidence)
    return Choice(kept[0], chosen, [finding])


def _about_suspects(choice: Choice, relations: list[Relation]) -> list[Finding]:
    """A column that is nearly perfect, where the others are far from it, stays in with a word."""
    (names, statement), (data, whole, _) = _named(relations), choice
    if len(names) == len(data.schema.inputs):
        return []
    without = rank_quickly(*_without(data, whole.contest, names))
    if not _predicts(without) or without.skill(without.best_scores) > _ALL_SKILL:
        return []
    (scores, evidence), remedy = _both_ways(whole, without, len(names)), option("--drop", *names)
    advice = f"If {listed(names)} will not be known when you predict, give {remedy}."
    message = f"Possible leak: {statement}. {scores} {advice}"
    return [Finding("leak", message, names, remedy, evidence)]


def _named(relations: list[Relation]) -> tuple[tuple[str, ...], str]:
    names = tuple(name for relation in relations for name in relation.columns)
    more = f"; and {len(relations) - 3} more such" * (len(relations) > 3)
    return names, "; ".join(relation.statement for relation in relations[:3]) + more


def _without(
    data: TrainingData, contest: Contest, names: Collection[str]
) -> tuple[TrainingData, Contest]:
    rest = data.without(dict.fromkeys(names, "a leak"))
    return rest, replace(contest, samples=rest.samples.take(contest.rows))


def _predicts(outcome: Outcome) -> bool:
    if outcome.baseline is None:
        return False
    return outcome.ranking.learned and outcome.skill(outcome.best_scores) > _SOME_SKILL


def _both_ways(whole: Outcome, without: Outcome, columns: int) -> tuple[str, dict]:
    metric, them = whole.ranking.metric, "it" if columns == 1 else "them"
    full, rest = whole.best_scores, without.best_scores
    words = f"Cross-validated, {said(metric, full)} with {them} and {said(metric, rest)} without."
    return words, {"metric": metric, "with": full[metric], "without": rest[metric]}
