"""A contest's trials on Dask's workers, a candidate to a task, with the results they have here."""

from dataclasses import replace
from functools import partial
from math import inf
from time import perf_counter
from typing import Any
from warnings import catch_warnings

from keenfit.compute.progress import progress
from keenfit.compute.threads import one_core, thread_count, usual_threads
from keenfit.study.fitting.candidates import Candidate
from keenfit.study.selection.contest import Contest
from keenfit.study.selection.trial import Trial, try_candidate
lazy from keenfit.compute.dask.workers import Workers


def try_on(workers: Workers, candidates: list[Candidate], contest: Contest) -> list[Trial | None]:
    """None for each candidate that the deadline cut short. One model is always finished."""
    # The deadline is on this machine's clock, so it is kept here.
    sent = replace(contest, deadline=inf)
    futures = workers.start(partial(_try, sent, thread_count()), candidates)
    trials: list[Trial | None] = []
    with progress("Comparing models", len(candidates)) as advance:
        for future in futures:
            is_timed = contest.deadline < inf and any(each and each.entry.cv for each in trials)
            if is_timed and not future.done():
                trials.append(_within(contest.deadline - perf_counter(), future))
            else:
                trials.append(future.result())
            advance(1)
    return trials


def _within(seconds: float, future: Any) -> Trial | None:
    try:
        return future.result(max(seconds, 0.001))
    except TimeoutError:
        return None


def _try(contest: Contest, threads: int, candidate: Candidate) -> Trial:
    """A net's rounding depends on its threads, so it gets as many as it would without workers."""
    has_all = candidate.name == "mlp" and (contest.is_large or len(contest.folds) == 1)
    with usual_threads(threads) if has_all else one_core(), catch_warnings(action="ignore"):
        return try_candidate(candidate, contest)
