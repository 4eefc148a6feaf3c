"""Fitting folds side by side, where that pays, without oversubscribing the cores."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import copy_context
from functools import lru_cache
from time import perf_counter, thread_time
from typing import Any

from sklearn import config_context, get_config
from threadpoolctl import ThreadpoolController
lazy from joblib import parallel_config
lazy from sklearn.pipeline import Pipeline

from keenfit.compute.progress import progress
from keenfit.compute.threads import (
    checkpoint,
    ordered_map,
    serial_blas,
    thread_count,
    usual_threads,
)

_BRIEF = 0.004  # seconds: a task this short is mostly Python, which threads only slow down
_FEW_ROWS = 1000  # and so is a fit on fewer rows than this, however long it takes


def is_ours(model: Any) -> bool:
    if isinstance(model, Pipeline):
        return all(is_ours(step) for _, step in model.steps)
    return any(kind.__module__.startswith("keenfit.") for kind in type(model).__mro__)


def map_fits[Task, Result](
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    models: Sequence[Any],
    rows: int,
    n_jobs: int | None,
) -> list[Result]:
    """Run tasks that each fit one of `models` on about `rows` rows. Results are in order."""
    threads, ours = thread_count(n_jobs), all(map(is_ours, models))
    # Which way the tasks run depends on timings, and BLAS's rounding must not.
    blas = nullcontext() if ours else serial_blas()
    with progress("Evaluating", len(tasks)) as advance, blas, usual_threads(n_jobs):

        def run(task: Task) -> Result:
            checkpoint()
            result = function(task)
            advance(1)
            return result

        if threads == 1:
            with nullcontext() if ours else _one_thread():
                return list(map(run, tasks))
        if ours and len(tasks) < threads:  # one at a time, each with all the cores
            return list(map(run, tasks))
        if n_jobs is not None:
            return _side_by_side(run, tasks, models, threads)
        start, start_cpu = perf_counter(), thread_time()
        results = [run(tasks[0])]
        alone, busy = perf_counter() - start, thread_time() - start_cpu
        pays = alone > _BRIEF and (ours or rows >= _FEW_ROWS or busy < alone / 4)
        if pays and not ours:  # it may hold the GIL, or fill the cores by itself: try one round
            start = perf_counter()
            results += _side_by_side(run, tasks[1 : 1 + threads], models, threads)
            pays = perf_counter() - start < 0.85 * alone * (len(results) - 1)
        rest = tasks[len(results) :]
        return results + (_side_by_side(run, rest, models, threads) if pays else [*map(run, rest)])


def _side_by_side[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task], models: Sequence[Any], threads: int
) -> list[Result]:
    if len(tasks) < 2 or any(map(_shares_random_state, models)):
        return list(map(function, tasks))
    config, context = get_config(), copy_context()  # scikit-learn's and NumPy's, both by thread

    def in_worker(task: Task) -> Result:
        with config_context(**config), _one_thread():
            return context.copy().run(function, task)

    # Estimators swap the warning filters as they work, and from two threads can leave them swapped.
    with serial_blas(), warnings.catch_warnings():
        return list(ordered_map(in_worker, tasks, threads))


def _shares_random_state(model: Any) -> bool:
    """LIBLINEAR, and LIBSVM's probabilities, draw from one generator for the whole process."""
    settings = model.get_params()
    return any(
        type(part).__name__ in ("LinearSVC", "LinearSVR")
        or getattr(part, "solver", None) == "liblinear"
        or getattr(part, "probability", None) is True
        for part in (model, *settings.values())
    )


@contextmanager
def _one_thread() -> Iterator[None]:
    """Hold OpenMP and joblib to one thread. Both keep that setting for each calling thread."""
    with _openmp(len(sys.modules)).limit(limits=1), parallel_config(backend="sequential"):
        yield


@lru_cache(maxsize=1)
def _openmp(modules_loaded: int) -> Any:
    """The search is slow, so it is repeated only after an import, which may bring a runtime."""
    return ThreadpoolController().select(user_api="openmp")
