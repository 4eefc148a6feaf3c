"""What the user asked of `fit`, checked before any data is read."""

from collections.abc import Mapping
from dataclasses import fields
from math import inf
from typing import Any

from keenfit.compute.parameters import check_flag, check_number, check_option, check_whole
from keenfit.data.options import ReadOptions
from keenfit.errors import InputError
from keenfit.evaluate.metrics.registry import get_metric
from keenfit.prepare.statistics import Counts
from keenfit.study.catalogue import TASKS
from keenfit.study.fitting.candidates import task_of_models
from keenfit.study.fitting.roles import Roles, find_roles
from keenfit.study.reading.sources import as_dataset
from keenfit.study.reading.training_data import TrainingData
from keenfit.study.selection.dealer import check_test_size
from keenfit.study.selection.judge import Judge, make_judge


class Plan:
    """From the arguments of `fit`. `task` is None if nothing among them implies one."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        _check(given)
        model, budget = given["model"], given["time_budget"]
        self.models = [model] if isinstance(model, str) else list(model or ())
        self.seconds = inf if budget is None else check_number("--time-budget", budget, above=True)
        names = (field.name for field in fields(ReadOptions))
        self.reading = {name: given[name] for name in names if given.get(name) is not None}
        of_models = task_of_models(self.models)
        self.task = given["task"] or of_models
        self.target, self.kinds, self.seed = given["target"], given["kinds"], given["seed"]
        self.drop_duplicates, self.given = given["drop_duplicates"], given

    def roles(self, data: TrainingData) -> Roles:
        return find_roles(data, *(self.given[name] for name in Roles._fields))

    def held_size(self, has_own_test: bool) -> float | None:
        """How much to hold out, as `Dealer.hold_out` takes it."""
        size = self.given["test_size"]
        return 0 if self.given["test"] is not None or (has_own_test and size is None) else size

    def judge(self, task: str, seen: Counts) -> Judge:
        options = ("metric", "positive", "threshold", "class_weight")
        return make_judge(task, seen, *(self.given[name] for name in options))


def _check(given: Mapping[str, Any]) -> None:
    if not isinstance(given["target"], str | int | None):
        raise InputError("target must be a column's name or number. Put its values in the data.")
    if given["task"] is not None:
        check_option("--task", given["task"], TASKS)
    if check_whole("--seed", given["seed"], 0) >= 2**32:
        raise InputError(f"--seed must be below {2**32}, not {given['seed']}.")
    if given["metric"] is not None:
        get_metric(given["metric"])
    check_flag("drop_duplicates", given["drop_duplicates"])
    check_test_size(given["test_size"])
    if given["test"] is not None and given["test_size"] is not None:
        raise InputError("Give either --test or --test-size, not both.")
    as_dataset(given["test"])  # it is read last of all, but a wrong path should not wait for that
