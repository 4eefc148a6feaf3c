"""The whole job of `keenfit fit`: read, hold out, rank, test once, review, refit."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

from sklearn.base import clone

from keenfit.data.memory import Budget
from keenfit.errors import InputError, KeenfitWarning
from keenfit.models.table_model import TableModel
from keenfit.report.results import Finding, Recipe, Scored
from keenfit.study.findings import notes
from keenfit.study.findings.leaks import choose
from keenfit.study.findings.rows import about_duplicates
from keenfit.study.fitting.candidates import make_candidates
from keenfit.study.fitting.deal import Deal, deal_in_memory
from keenfit.study.fitting.images import look_of, prepare_images, split_settings
from keenfit.study.fitting.plan import Plan
from keenfit.study.fitting.recipe import file_hash, write_call
from keenfit.study.fitting.review import Review
from keenfit.study.fitting.roles import without_dropped
from keenfit.study.margin import error_margin
from keenfit.study.reading.new_data import Reader
from keenfit.study.reading.reading_notes import about_reading
from keenfit.study.reading.training_data import TrainingData, read_training_data
from keenfit.study.scheduling import on_scheduler
from keenfit.study.scoring import score, score_parts
from keenfit.study.selection.contest import Contest
from keenfit.study.selection.dealer import Dealer
from keenfit.study.selection.judge import Judge
from keenfit.study.selection.ranking import Outcome, make_contest, rank
from keenfit.study.streaming.opening import Stream, open_rows
from keenfit.study.study import Study
lazy from keenfit.study.streaming.dealing import deal_streamed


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
    memory: str | int | None = None,
    scheduler: Any = None,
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
    `keenfit fit`, with `settings` for `--set` and `kinds` for `--kind`. A file that does not fit in
    `memory` is streamed. `scheduler` is "local", a Dask scheduler's address, or a Client. Nothing
    is written until `Study.save`.

    >>> study = fit({"temp": [10, 12, 15, 19, 22, 26], "sales": [105, 125, 155, 195, 225, 265]})
    >>> study.winner, study.predict([[30]]).round(6)
    ('linear', array([305.]))
    """
    given = {name: value for name, value in locals().items() if name not in ("data", "scheduler")}
    start, plan = perf_counter(), Plan(given)
    with on_scheduler(scheduler, memory):
        with open_rows(data, plan.reading, memory) as rows:
            if isinstance(rows, Stream):
                return _study(deal_streamed(rows, plan), plan, data, start)
            read = read_training_data(rows, target, plan.task, plan.reading, kinds)
        return _study(deal_in_memory(read, plan), plan, data, start)


def _study(deal: Deal, plan: Plan, data: Any, start: float) -> Study:
    read, roles, judge, given = deal.read, deal.roles, deal.judge, plan.given
    train, held, y = deal.train, deal.held, deal.read.samples.y[deal.ranked.rows]

    def compare(training: TrainingData, contest: Contest) -> Outcome:
        own, deskewing = split_settings(given["settings"] or {}, given["deskew"])
        candidates, too_slow = make_candidates(training, y, plan.models, own, plan.seed)
        prepare_images(candidates, training, given["augment"], deskewing)
        return replace(rank(candidates, training, contest), too_slow=tuple(too_slow))

    # A fold's warnings are about a model that nobody gets. The final fit's are reported.
    with warnings.catch_warnings(action="ignore"):
        training = without_dropped(read, roles)
        contest = make_contest(training, deal.ranked, judge, perf_counter() + plan.seconds)
        training, outcome, found = choose(training, contest, roles.keep, compare)

    winner, samples = _deciding_as(judge, outcome), deal.samples(training, train)
    tested_model, caught = _fitted(winner, deal, training, train)
    digest = deal.digest(training)
    tested_model.fitted_on = (digest,) if held is None else ()
    tested, remarks = _tested(tested_model, deal, training, plan)
    if tested is None:
        tested_model.predict(samples.X[:1])  # some settings fail only here, as too many neighbours
    with warnings.catch_warnings(action="ignore"):
        faults, insights = Review(
            training, outcome, tested_model, samples, train, held, tested, deal.count(train)
        ).run(plan.seed)

    final = tested_model
    if held is not None:
        samples = deal.samples(training, deal.everyone)
        final, caught = _fitted(winner, deal, training, deal.everyone)
    final.fitted_on, final.look = (digest,), look_of(training)
    final.margin, streaming = error_margin(tested), deal.streaming(final, tested)
    found += [
        *faults,
        *about_duplicates(deal.repeated, plan.drop_duplicates),
        *(() if plan.task else notes.about_guessed_task(read)),
        *about_reading(read),
        *notes.about_classes(read),
        *notes.about_fit(final, caught),
        *notes.about_ranking(outcome.ranking, outcome.too_slow, outcome.late),
        *notes.about_test(tested, wanted=given["test_size"] != 0),
        *remarks,
    ]
    own_rows = tested.scores["total"] if tested and deal.own_test_files and not held else 0
    sha256 = None if streaming else file_hash(data)  # which would be one more pass
    return Study(
        task=read.task,
        samples=samples,
        rows_read=read.n_rows
        + read.rows_without_target
        + (len(read.own_test or ()) or int(own_rows)),
        rows_trained=deal.count(train),
        rows_fitted=deal.count(deal.everyone),
        ranking=outcome.ranking,
        model=final,
        tested_model=tested_model,
        tested=tested,
        findings=found,
        insights=insights,
        recipe=Recipe(write_call(data, given), sha256, roles.group, roles.time),
        seed=plan.seed,
        seconds=perf_counter() - start,
        streaming=streaming,
    )


def _tested(
    model: TableModel, deal: Deal, data: TrainingData, plan: Plan
) -> tuple[Scored | None, list[Finding]]:
    """The test, if there is one, and any remarks on its rows."""
    judge, test = deal.judge, plan.given["test"]
    wants_own = test is None and plan.given["test_size"] is None
    if deal.held is not None:
        tested = deal.test(model, data)
        return tested, list(notes.about_labels(judge.classes, tested.samples))
    if wants_own and (exam := data.own_test):
        remarks = [*notes.about_labels(judge.classes, exam)]
        remarks += notes.about_overlap(model.fitted_on, exam)
        return score(model, exam, judge.metric.name), remarks
    if (test := deal.own_test_files if wants_own else test) is None:
        return None, []
    reader = Reader(data.schema, judge.classes, data.read_options, {})
    budget = Budget.of(plan.given["memory"])
    tested, remarks = score_parts(model, reader, test, budget, judge.metric.name)
    return tested, [*remarks, *notes.about_sampled_test(tested)]


def _deciding_as(judge: Judge, outcome: Outcome) -> TableModel:
    """The winner, with the judge's positive class and its way from chances to a class."""
    model = clone(outcome.winner.model)
    if judge.vote_weights is not None and not hasattr(model, "predict_proba"):
        raise InputError(
            f"--threshold and --class-weight need probabilities, and {outcome.ranking.winner} "
            "gives none with these settings. Omit them, or choose another model."
        )
    return model.set_params(positive=judge.positive_label, vote_weights=judge.vote_weights)


def _fitted(
    model: TableModel, deal: Deal, data: TrainingData, part: Dealer
) -> tuple[TableModel, list[warnings.WarningMessage]]:
    with warnings.catch_warnings(record=True, action="always", category=KeenfitWarning) as caught:
        deal.fit(model := clone(model), data, part)
    return model, caught
