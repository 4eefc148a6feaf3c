"""Notes on what a study guessed, skipped or could not do."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from keenfit.models.inputs import input_names
from keenfit.models.table_model import TableModel
from keenfit.prepare.samples import Samples, digest
from keenfit.prepare.schema import counted, listed
from keenfit.report.results import Finding, Ranking, Scored
from keenfit.report.wording import label
from keenfit.study.catalogue import CLASSIFICATION, REGRESSION
from keenfit.study.reading.target import are_whole
from keenfit.study.reading.training_data import TrainingData

ROUGH_TEST = 20  # rows


def about_guessed_task(data: TrainingData) -> Iterator[Finding]:
    """Three to twenty different whole numbers may be classes or amounts."""
    y, target = data.samples.y, str(data.schema.target)
    if data.has_one_scale or y.dtype.kind not in "iuf" or not are_whole(y):
        return
    values = len(data.targets.values if data.task == CLASSIFICATION else np.unique(y))
    if values > 2 and (data.task == CLASSIFICATION or values <= min(20, len(y) / 2)):
        taken, other = ("amounts", "classes") if data.task == REGRESSION else ("classes", "amounts")
        task = CLASSIFICATION if data.task == REGRESSION else REGRESSION
        yield Finding(
            "task",
            f"The {values} whole numbers in {target!r} were taken as {taken}. If they are "
            f"{other}, give --task {task}.",
            (target,),
        )


def about_classes(data: TrainingData) -> Iterator[Finding]:
    if data.task != CLASSIFICATION:
        return
    if data.spellings:
        stray, usual = next(iter(data.spellings.items()))
        yield Finding(
            "respelt-labels",
            f"{counted(len(data.spellings), 'rare spelling')} went with the usual, as {stray!r} "
            f"with {usual!r}. If they are different classes, rename one.",
            (str(data.schema.target),),
        )
    classes, rows = data.targets
    if lone := classes[rows == 1].tolist():
        yield Finding(
            "rare-class",
            f"There is only one row of {listed(lone, 4)}. Such a class is trained on and never "
            "held out, so add rows to learn how well it is recognised.",
            (str(data.schema.target),),
        )


def about_ranking(
    ranking: Ranking, too_slow: Sequence[str], late: Sequence[str]
) -> Iterator[Finding]:
    for name in too_slow:
        message = f"{name} would be slow on this much data. To try it, give --model {name}."
        yield Finding("not-tried", message, remedy=f"--model {name}")
    if late:
        yield Finding("not-tried", f"--time-budget left no time for {', '.join(late)}. Raise it.")
    for entry in ranking.entries:
        if entry.error:
            message = f"{entry.model} could not be cross-validated: {entry.error}"
            yield Finding("not-ranked", message)


def about_test(tested: Scored | None, wanted: bool) -> Iterator[Finding]:
    if tested is None and wanted:
        yield Finding("few-rows", "There are too few rows to hold any out for a test. Add more.")
    elif tested and len(tested.samples) < ROUGH_TEST:
        rows = counted(len(tested.samples), "row")
        yield Finding("few-rows", f"The test has only {rows}, so its score is rough. Add more.")


def about_sampled_test(tested: Scored) -> Iterator[Finding]:
    if (shown := len(tested.samples)) < tested.scores["total"]:
        message = f"Every test row was scored, but findings and figures have only {shown:,}."
        yield Finding("sampled-test", message)


def about_bins(scored: Scored) -> Iterator[Finding]:
    for name in scored.binned:
        message = f"The rows were read in parts, so binned probabilities give the {label(name)}."
        yield Finding("binned-score", message)


def about_labels(classes: np.ndarray | None, samples: Samples) -> Iterator[Finding]:
    if classes is None:
        return
    if unseen := sorted(set(samples.y.tolist()) - set(classes.tolist())):
        yield Finding(
            "unseen-class",
            f"The model has never seen {listed(unseen, 4)}, so those rows count as wrong. "
            f"Check the spelling: it knows {listed(classes.tolist(), 4)}.",
        )


def about_overlap(fitted_on: Sequence[str], samples: Samples, rows: int = 0) -> Iterator[Finding]:
    """`samples` may be only the first of so many `rows`."""
    start = digest(samples.X, samples.y, rows or len(samples))
    if any(known.startswith(start) for known in fitted_on):
        yield Finding(
            "training-rows",
            "The model was fitted on these very rows, so expect a worse score on new ones.",
        )


def about_fit(model: TableModel, caught: list[warnings.WarningMessage]) -> Iterator[Finding]:
    """What the final fit noticed."""
    own_names = dict(zip(input_names(model.estimator_), model.feature_names(), strict=True))
    dependent = getattr(model.estimator_, "dependent_columns_", ())
    if names := tuple(own_names[name] for name in dependent if name in own_names):
        yield Finding(
            "dependent-columns",
            f"Constant, or determined by one another: {listed(names)}. Other coefficients for "
            "these columns would fit as well, so they mean little one by one.",
            names,
        )
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        yield Finding("fit-warning", message)
