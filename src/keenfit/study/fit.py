"""The whole job of `keenfit fit`: read, hold out, rank, test once, review, refit."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

from sklearn.base import clone

from keenfit.errors import InputError, KeenfitWarning
from keenfit.models.table_model import TableModel
from keenfit.prepare.samples import Samples
from keenfit.report.results import Recipe
from keenfit.study.candidates import make_candidates
from keenfit.study.findings import notes
from keenfit.study.findings.leaks import choose
from keenfit.study.findings.rows import about_duplicates
from keenfit.study.images import look_of, prepare_images, split_settings
from keenfit.study.margin import error_margin
from keenfit.study.new_data import Reader
from keenfit.study.plan import Plan
from keenfit.study.reading_notes import about_reading
from keenfit.study.recipe import file_hash, write_call
from keenfit.study.review import Review
from keenfit.study.roles import find_roles, with_kept, without_dropped
from keenfit.study.scoring import score
from keenfit.study.selection.contest import Contest
from keenfit.study.selection.dealer import Dealer
from keenfit.study.selection.judge import Judge, make_judge
from keenfit.study.selection.keys import make_dealer
from keenfit.study.selection.ranking import Outcome, make_contest, rank
from keenfit.study.study import Study
from keenfit.study.training_data import TrainingData, read_training_data


def fit(
    data: Any,
    target: str | int | None = None,
    *,
    model: str | Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    task: str | None = None,
    test: Any = None,
    test_size: float | None = None,
    group: str | None = None,
    time: str | None = None,
    drop: str | Sequence[str] | None = None,
    keep: str | Sequence[str] | None = None,
    drop_duplicates: bool = False,
    metric: str | None = None,
    positive: Any = None,
    threshold: float | None = None,
    class_weight: str | dict[Any, float] | None = None,
    time_budget: float | None = None,
    seed: int = 0,
    augment: Any = None,
    deskew: bool = False,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    sheet: str | int | None = None,
    dates: str | None = None,
    missing: Sequence[str | float] | None = None,
    kinds: Mapping[str, str] | None = None,
) -> Study:
    """Compare models on `data`, test the best one once, and give it with all that was found.

    `data` and `test` are each a table's file, a frame, a folder of IDX files or a data set's name.
    The target is the last column unless named. The other arguments are the options of
    `keenfit fit`, with `settings` for `--set` and `kinds` for `--kind`. Nothing is written until
    `Study.save`.

    >>> study = fit({"temp": [10, 12, 15, 19, 22, 26], "sales": [105, 125, 155, 195, 225, 265]})
    >>> study.winner, study.predict([[30]]).round(6)
    ('linear', array([305.]))
    """
    given = {name: value for name, value in locals().items() if name != "data"}
    start, plan = perf_counter(), Plan(given)
    read = read_training_data(data, target, plan.task, plan.reading, kinds)
    roles = find_roles(read, drop, keep, group, time)
    everyone, repeated = make_dealer(read, seed, roles.group, roles.time)
    everyone = everyone.take(~repeated) if drop_duplicates else everyone
    is_apart = test is not None or (read.own_test is not None and test_size is None)
    train, held = everyone.hold_out(0 if is_apart else test_size)
    read = with_kept(read, roles, kinds)
    y = read.samples.y[train.rows]
    judge = make_judge(read.task, y, metric, positive, threshold, class_weight)

    def compare(training: TrainingData, contest: Contest) -> Outcome:
        own, deskewing = split_settings(settings or {}, deskew)
        candidates, too_slow = make_candidates(training, y, plan.models, own, seed)
        prepare_images(candidates, training, augment, deskewing)
        return replace(rank(candidates, training, contest), too_slow=tuple(too_slow))

    # A fold's warnings are about a model that nobody gets. The final fit's are reported.
    with warnings.catch_warnings(action="ignore"):
        training = without_dropped(read, roles)
        contest = make_contest(training, train, judge, perf_counter() + plan.seconds)
        training, outcome, found = choose(training, contest, roles.keep, compare)

    winner, samples = _deciding_as(judge, outcome), _rows_of(training, train)
    tested_model, caught = _fitted(winner, samples)
    exam = _test_rows(training, held, test, judge) if held or is_apart else None
    groups = held.groups if held else None
    tested = score(tested_model, exam, judge.metric.name, groups) if exam else None
    if tested is None:
        tested_model.predict(samples.X[:1])  # some settings fail only here, as too many neighbours
    with warnings.catch_warnings(action="ignore"):
        faults, insights = Review(
            training, outcome, tested_model, samples, train, held, tested
        ).run(seed)

    final = tested_model
    if held is not None:
        samples = _rows_of(training, everyone)
        final, caught = _fitted(winner, samples)
    final.fitted_on, final.look = samples.digest(), look_of(training)
    final.margin = error_margin(tested)
    found += [
        *faults,
        *about_duplicates(repeated, drop_duplicates),
        *(() if plan.task else notes.about_guessed_task(read)),
        *about_reading(read),
        *notes.about_classes(read),
        *notes.about_fit(final, caught),
        *notes.about_ranking(outcome.ranking, outcome.too_slow, outcome.late),
        *notes.about_test(tested, wanted=test_size != 0),
    ]
    if exam:
        found += notes.about_labels(judge.classes, exam)
    if exam and is_apart:
        found += notes.about_overlap(final.fitted_on, exam)
    return Study(
        task=read.task,
        samples=samples,
        rows_read=len(read.samples) + read.rows_without_target + len(read.own_test or ()),
        rows_trained=len(train),
        ranking=outcome.ranking,
        model=final,
        tested_model=tested_model,
        tested=tested,
        findings=found,
        insights=insights,
        recipe=Recipe(write_call(data, given), file_hash(data), roles.group, roles.time),
        seed=seed,
        seconds=perf_counter() - start,
    )


def _rows_of(data: TrainingData, part: Dealer) -> Samples:
    return data.samples if len(part) == len(data.samples) else data.samples.take(part.rows)


def _test_rows(data: TrainingData, held: Dealer | None, test: Any, judge: Judge) -> Samples | None:
    if test is None:
        return _rows_of(data, held) if held else data.own_test
    return Reader(data.schema, judge.classes, data.read_options, {}).samples(test)


def _deciding_as(judge: Judge, outcome: Outcome) -> TableModel:
    """The winner, with the judge's positive class and its way from chances to a class."""
    model = clone(outcome.winner.model)
    if judge.vote_weights is not None and not hasattr(model, "predict_proba"):
        raise InputError(
            f"--threshold and --class-weight need probabilities, and {outcome.ranking.winner} "
            "gives none with these settings. Omit them, or choose another model."
        )
    return model.set_params(positive=judge.positive_label, vote_weights=judge.vote_weights)


def _fitted(model: TableModel, rows: Samples) -> tuple[TableModel, list[warnings.WarningMessage]]:
    with warnings.catch_warnings(record=True, action="always", category=KeenfitWarning) as caught:
        return clone(model).fit(rows.X, rows.y), caught
