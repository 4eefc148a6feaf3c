"""The whole job of `keenfit fit`: read, hold out, rank, test once, refit."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import clone

from keenfit.data.source import FilePath
from keenfit.errors import InputError, KeenfitWarning
from keenfit.evaluate.labels import distinct
from keenfit.models.parameters import check_option, check_whole
from keenfit.models.table_model import TableModel
from keenfit.prepare.samples import Samples
from keenfit.report.records import fit_record
from keenfit.report.results import FitResult
from keenfit.report.terminal import fit_summary
from keenfit.study import findings
from keenfit.study.candidates import make_candidates, task_of_models
from keenfit.study.catalogue import CLASSIFICATION, TASKS
from keenfit.study.images import look_of, prepare_images, split_settings
from keenfit.study.margin import error_margin
from keenfit.study.new_data import Reader
from keenfit.study.outputs import write_outputs
from keenfit.study.ranking import rank
from keenfit.study.reading_notes import about_reading
from keenfit.study.scoring import score
from keenfit.study.splitting import check_test_size, hold_out
from keenfit.study.training_data import TrainingData, read_training_data


class Study(FitResult):
    """The result of `fit`: its `model`, `winner`, `ranking`, `test` scores and `findings`.

    >>> study = fit("digits", model="centroid")
    >>> study.winner, study.test["total"], study.to_dict()["task"]
    ('centroid', 359, 'classification')
    """

    def predict(self, X: Any) -> np.ndarray:
        return self.model.predict(X)

    def to_dict(self) -> dict[str, Any]:
        """What `keenfit fit --json` prints."""
        return fit_record(self)

    def save(self, folder: FilePath | None = None, *, overwrite: bool = False) -> Path:
        """Write `model.keenfit` and `report.html`, by default into a new folder, and name that."""
        return write_outputs(self, folder, overwrite)

    def __repr__(self) -> str:
        return fit_summary(self)


def fit(
    data: Any,
    target: str | int | None = None,
    *,
    model: str | Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    task: str | None = None,
    test: Any = None,
    test_size: float | None = None,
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
    start = perf_counter()
    names = [model] if isinstance(model, str) else list(model or ())
    _check_options(target, task, test, test_size, seed)
    implied = task_of_models(names)
    reading = {
        "header": header,
        "delimiter": delimiter,
        "decimal": decimal,
        "encoding": encoding,
        "skip_rows": skip_rows,
        "sheet": sheet,
        "dates": dates,
        "missing": missing,
    }
    given = {name: value for name, value in reading.items() if value is not None}
    training = read_training_data(data, target, task or implied, given, kinds)
    settings, deskewing = split_settings(settings or {}, deskew)
    candidates, too_slow = make_candidates(training, names, settings, seed)
    prepare_images(candidates, training, augment, deskewing)
    train, held = _train_and_test(training, test, test_size, seed)

    ranking = rank(candidates, train, seed)
    winner = next(each.model for each in candidates if each.name == ranking.winner)
    tested_model, caught = _fitted(winner, train)
    tested = None if held is None else score(tested_model, held)
    final = tested_model
    if train is not training.samples:
        final, caught = _fitted(winner, training.samples)
    if tested is None:
        final.predict(train.X[:1])  # some settings fail only here, as more neighbours than rows do
    final.fitted_on = training.samples.digest()
    final.margin = error_margin(tested)
    final.look = look_of(training)

    found = [
        *(() if task or implied else findings.about_guessed_task(training)),
        *about_reading(training),
        *findings.about_classes(training),
        *findings.about_fit(final, caught),
        *findings.about_ranking(ranking, too_slow),
        *findings.about_test(tested, wanted=test_size != 0),
    ]
    if held is not None and final is tested_model:
        found += findings.about_labels(getattr(final, "classes_", None), held)
        found += findings.about_overlap(final.fitted_on, held)
    return Study(
        task=training.task,
        samples=training.samples,
        rows_read=len(training.samples)
        + training.rows_without_target
        + len(training.own_test or ()),
        rows_trained=len(train),
        ranking=ranking,
        model=final,
        tested_model=tested_model,
        tested=tested,
        findings=found,
        seed=seed,
        seconds=perf_counter() - start,
    )


def _check_options(target: Any, task: Any, test: Any, test_size: Any, seed: Any) -> None:
    if not isinstance(target, str | int | None):
        raise InputError("target must be a column's name or number. Put its values in the data.")
    if task is not None:
        check_option("--task", task, TASKS)
    if check_whole("--seed", seed, 0) >= 2**32:
        raise InputError(f"--seed must be below {2**32}, not {seed}.")
    check_test_size(test_size)
    if test is not None and test_size is not None:
        raise InputError("Give either --test or --test-size, not both.")


def _train_and_test(
    training: TrainingData, test: Any, size: float | None, seed: int
) -> tuple[Samples, Samples | None]:
    samples, classify = training.samples, training.task == CLASSIFICATION
    if test is not None:
        classes = distinct(samples.y, "y")[0] if classify else None
        return samples, Reader(training.schema, classes, training.read_options, {}).samples(test)
    if training.own_test is not None and size is None:
        return samples, training.own_test
    return hold_out(samples, size, classify, seed)


def _fitted(model: TableModel, rows: Samples) -> tuple[TableModel, list[warnings.WarningMessage]]:
    with warnings.catch_warnings(record=True, action="always", category=KeenfitWarning) as caught:
        return clone(model).fit(rows.X, rows.y), caught
