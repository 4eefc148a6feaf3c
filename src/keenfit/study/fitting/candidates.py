"""The unfitted models that a study compares, from the user's `--model` and `--set`."""

from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np

import keenfit
from keenfit.errors import InputError
from keenfit.models.table_model import TableModel
from keenfit.prepare.code_encoder import CodeEncoder
from keenfit.report.results import CANDIDATE
from keenfit.study.catalogue import FAMILIES, REGRESSION, TASKS, Family, Scale, Tuning
from keenfit.study.reading.training_data import TrainingData


class Candidate(NamedTuple):
    name: str
    model: TableModel
    settings: dict[str, Any]  # those that the user gave
    tuning: tuple[Tuning, Scale] | None = None
    role: str = CANDIDATE

    def grid(self, rows: int) -> tuple[str, Sequence[Any]]:
        """The parameter to tune on folds of so many training rows, and its values, if any."""
        if self.tuning is None:
            return "", ()
        (parameter, values), scale = self.tuning
        # The answers of every value are kept, and each has a column for every class.
        return parameter, values(scale._replace(rows=rows))[::-1][:: 1 + scale.classes // 100][::-1]


def task_of_models(names: Sequence[str]) -> str | None:
    """The one task that all these models serve, or None if they serve both."""
    for name in names:
        if name not in FAMILIES:
            raise InputError(f"There is no model called {name!r}. {_hint(name, FAMILIES)}")
    tasks = [task for task in TASKS if all(FAMILIES[name].estimator_for(task) for name in names)]
    if not tasks:
        raise InputError(f"{' and '.join(names)} do not serve the same task. {_models_by_task()}")
    return tasks[0] if len(tasks) == 1 else None


def make_candidates(
    data: TrainingData, y: np.ndarray, names: Sequence[str], settings: Mapping[str, Any], seed: int
) -> tuple[list[Candidate], list[str]]:
    """The candidates, simplest first, and the names of those left out as too slow for this data.

    `y` has the targets of the rows that they are ranked on.
    """
    for name in names:
        if not FAMILIES[name].estimator_for(data.task):
            raise InputError(f"{name} does not do {data.task}. {_models_by_task()}")
    scale = _scale(data, y)
    estimators = {
        name: _estimator(family, data)
        for name, family in FAMILIES.items()
        if family.estimator_for(data.task) and (name in names or not names)
    }
    given = deal_settings(settings, estimators)
    candidates, too_slow = [], []
    for name, estimator in estimators.items():
        family = FAMILIES[name]
        if not (names or given[name]):
            rows, inputs = family.fewest
            if family.affordable is None or scale.rows < rows or scale.inputs < inputs:
                continue
            if not family.affordable(data.n_rows, data.width):
                too_slow.append(name)
                continue
        seeded = {"random_state": seed} if "random_state" in estimator.get_params() else {}
        estimator.set_params(**seeded | given[name])
        encoder = CodeEncoder(data.schema.used, family.standardize, family.unpenalised)
        model = TableModel(
            estimator, data.schema, None if data.has_one_scale else encoder, data.read_options
        )
        tuning = family.tuning
        fixed = tuning and not given[name].keys().isdisjoint({tuning.parameter, *family.synonyms})
        tuned = (tuning, scale) if tuning and not fixed else None
        candidates.append(Candidate(name, model, given[name], tuned))
    return candidates, too_slow


def _estimator(family: Family, data: TrainingData) -> Any:
    settings = {**family.settings, **({} if data.has_one_scale else family.table_settings)}
    return getattr(keenfit, str(family.estimator_for(data.task)))(**settings)


def _scale(data: TrainingData, y: np.ndarray) -> Scale:
    size = (float(data.samples.X.max()) or 1.0) if data.has_one_scale else 1.0
    if data.task != REGRESSION:
        return Scale(data.n_rows, data.width, size, len(set(y.tolist())), 1.0)
    reach = float(np.abs(y).max()) or 1.0  # in which no square overflows
    return Scale(data.n_rows, data.width, size, 0, float(np.std(y / reach)) * reach or 1.0)


def deal_settings(
    settings: Mapping[str, Any], estimators: dict[str, Any]
) -> dict[str, dict[str, Any]]:
    """`KEY` goes to every model that has such a parameter, and `MODEL.KEY` to that one."""
    takes = {name: estimator.get_params() for name, estimator in estimators.items()}
    given: dict[str, dict[str, Any]] = {name: {} for name in estimators}
    for key in sorted(settings, key=lambda key: "." in key):
        owner, _, parameter = key.rpartition(".")
        takers = [name for name in takes if parameter in takes[name] and owner in ("", name)]
        if not takers:
            known = sorted({parameter for name in takes for parameter in takes[name]})
            raise InputError(
                f"--set {key}: that is no setting of {' or '.join(takes)}. "
                f"{_hint(parameter, known)}"
            )
        for name in takers:
            given[name][parameter] = settings[key]
    return given


def _hint(word: str, known: Collection[str]) -> str:
    near = get_close_matches(word.lower(), list(known), 1)
    guess = f"Did you mean {near[0]}? " if near else ""
    return f"{guess}Choose from {', '.join(known)}."


def _models_by_task() -> str:
    lists = (
        f"{', '.join(name for name in FAMILIES if FAMILIES[name].estimator_for(task))} for {task}"
        for task in TASKS
    )
    return f"Choose --model from {', or '.join(lists)}."
