import itertools
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from keenfit import InputError
from keenfit.compute import threads
from keenfit.compute.threads import (
    brief_map,
    checkpoint,
    ordered_map,
    run_all,
    serial_blas,
    spans,
    thread_count,
)

PATIENCE = 60  # seconds before a stuck thread fails its test


@pytest.mark.parametrize(
    ("omp", "n_jobs", "count"),
    [
        ("", None, 8),
        ("", -1, 8),
        ("", -2, 7),
        ("", -20, 1),
        ("3", None, 3),
        ("3,2", -2, 2),
        ("3", 5, 5),
        ("64", None, 8),
        ("0", None, 1),
        ("many", None, 8),
    ],
)
def test_thread_count_on_eight_cores(monkeypatch, omp, n_jobs, count):
    monkeypatch.setattr(threads, "_cores", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", omp)
    assert thread_count(n_jobs) == count


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_bad_n_jobs(n_jobs):
    with pytest.raises(InputError, match="n_jobs"):
        thread_count(n_jobs)


def test_results_come_in_order_though_tasks_end_out_of_it():
    second_done = threading.Event()

    def task(number):
        if number == 0:
            assert second_done.wait(PATIENCE)
        second_done.set()
        return number

    assert list(ordered_map(task, range(20), 2)) == list(range(20))


def test_one_job_stays_on_the_calling_thread():
    assert set(ordered_map(lambda _: threading.get_ident(), range(5), 1)) == {threading.get_ident()}


def test_workers_start_no_workers():
    assert list(ordered_map(thread_count, [4, None], 2)) == [1, 1]


def test_few_tasks_are_taken_ahead_and_no_thread_outlives_the_call():
    before, tasks = threading.active_count(), itertools.count()
    results = ordered_map(abs, tasks, 2)
    assert next(results) == 0
    results.close()
    assert next(tasks) <= 6
    assert threading.active_count() == before


def test_the_caller_of_a_brief_map_works_beside_a_helper():
    before, both = threading.active_count(), threading.Barrier(2, timeout=PATIENCE)

    def task(number):
        both.wait()
        return number, thread_count(4), threading.get_ident()

    numbers, counts, workers = zip(*brief_map(task, range(6), 2), strict=True)
    assert numbers == (0, 1, 2, 3, 4, 5)
    assert set(counts) == {1}
    assert threading.get_ident() in workers
    assert (thread_count(4), threading.active_count()) == (4, before)


@pytest.mark.parametrize("in_caller", [True, False])
def test_a_brief_map_raises_the_failure_of_either_thread(in_caller):
    caller, both = threading.get_ident(), threading.Barrier(2, timeout=PATIENCE)

    def task(_):
        both.wait()
        if (threading.get_ident() == caller) == in_caller:
            raise KeyError("failed")

    with pytest.raises(KeyError, match="failed"):
        brief_map(task, range(2), 2)


def test_a_failure_cancels_the_other_workers():
    started, cancelled = threading.Event(), threading.Event()

    def task(number):
        if number == 0:
            started.wait(PATIENCE)
            raise KeyError("first")
        started.set()
        try:
            for _ in range(100 * PATIENCE):
                checkpoint()
                cancelled.wait(0.01)
        except CancelledError:
            cancelled.set()

    with pytest.raises(KeyError, match="first"):
        run_all(task, range(2), 2)
    assert cancelled.is_set()


@given(st.integers(0, 50), st.integers(0, 60))
def test_spans_cover_the_range_once(length, step):
    parts = [range(span.start, span.stop) for span in spans(length, step)]
    assert [i for part in parts for i in part] == list(range(length))
    assert all(0 < len(part) <= max(step, 1) for part in parts)


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_blas_is_released_by_its_last_user_in_any_order():
    with serial_blas():  # loads every BLAS
        pass
    with threadpool_limits(2, "blas"):
        before, first, second = blas_threads(), serial_blas(), serial_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        held = blas_threads()
        second.__exit__(None, None, None)
        assert held <= {1}
        assert blas_threads() == before


def test_blas_is_held_by_one_thread_and_released_by_another():
    with serial_blas():
        pass
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as other:
        before, hold = blas_threads(), serial_blas()
        other.submit(hold.__enter__).result()
        held = blas_threads()
        hold.__exit__(None, None, None)
        assert (held, blas_threads()) == ({1}, before)
