"""Who owns the cores: our workers or BLAS, never both.

Workers live only as long as the call that started them, so a fork inherits none.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import chain, islice
from numbers import Integral
from typing import Any

lazy from joblib import cpu_count  # knows affinity masks and container quotas
lazy from threadpoolctl import OpenBLASController, ThreadpoolController

from keenfit.errors import InputError

_worker = threading.local()  # in a worker, `stop` is the event that cancels its call
_usual: ContextVar[int | None] = ContextVar("usual_threads", default=None)
_Team = tuple[ThreadPoolExecutor, threading.Event]
_idle: ContextVar[dict[tuple[int, int], _Team] | None] = ContextVar("idle_workers", default=None)


@cache
def _cores() -> int:
    return cpu_count()


def thread_count(n_jobs: int | None = None) -> int:
    """The threads that a call may use.

    `None` means every core, or `OMP_NUM_THREADS` if that is fewer, and -2 means all but one of
    those. Inside a worker the answer is 1, so nested calls never oversubscribe.
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    if hasattr(_worker, "stop"):
        return 1
    n_jobs = _usual.get() if n_jobs is None else n_jobs
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    allowed = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    cores = min(int(allowed), _cores()) if allowed.isdecimal() else _cores()
    return max(1, cores if n_jobs is None else cores + 1 + int(n_jobs))


@contextmanager
def usual_threads(n_jobs: int | None) -> Iterator[None]:
    """Give this `n_jobs` to the calls inside that have none of their own."""
    token = _usual.set(thread_count(n_jobs))
    try:
        yield
    finally:
        _usual.reset(token)


@contextmanager
def one_core() -> Iterator[None]:
    """Count this thread as a worker: it is one of another library's, which has the other cores."""
    state = vars(_worker)
    before = dict(state)
    state.setdefault("stop", threading.Event())
    try:
        yield
    finally:
        state.clear()
        state.update(before)


def checkpoint() -> None:
    """End this worker's task if its caller has failed or been interrupted."""
    if hasattr(_worker, "stop") and _worker.stop.is_set():
        raise CancelledError


def ordered_map[Task, Result](
    function: Callable[[Task], Result], tasks: Iterable[Task], n_jobs: int | None = None
) -> Iterator[Result]:
    """`map` on threads. Results come in order, and only a few are held at a time.

    For Ctrl-C to work, a task must be short or call `checkpoint` between its kernels.
    """
    threads = thread_count(n_jobs)
    tasks = iter(tasks)
    first = list(islice(tasks, 2))
    tasks = chain(first, tasks)
    if threads == 1 or len(first) < 2:
        for task in tasks:
            checkpoint()
            yield function(task)
        return
    pending: deque[Future[Result]] = deque()
    with _team(threads) as pool:
        for task in tasks:
            pending.append(pool.submit(function, task))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def brief_map[Task, Result](
    function: Callable[[Task], Result], tasks: Iterable[Task], n_jobs: int | None = None
) -> list[Result]:
    """`ordered_map` for work that may take just milliseconds, and whose results can all be held.

    The caller takes tasks too: workers that wake together often spend that long on one core.
    """
    waiting, results = deque(enumerate(tasks)), dict[int, Result]()

    def work() -> None:
        while True:
            try:
                number, task = waiting.popleft()
            except IndexError:
                return
            checkpoint()
            results[number] = function(task)

    if len(waiting) < 2 or (threads := thread_count(n_jobs)) == 1:
        work()
    else:
        with _team(threads) as pool, one_core():
            helpers = [pool.submit(work) for _ in range(min(threads, len(waiting)) - 1)]
            work()
            for helper in helpers:
                helper.result()
    return [results[number] for number in range(len(results))]


@contextmanager
def _team(threads: int) -> Iterator[ThreadPoolExecutor]:
    """Idle workers, or new ones. They are stopped if the caller does not finish."""
    idle, key, finished = _idle.get(), (os.getpid(), threads), False
    pool, stop = idle.pop(key) if idle and key in idle else _new_team(threads)
    try:
        yield pool
        finished = True
    finally:
        if finished and idle is not None and idle is _idle.get() and key not in idle:
            idle[key] = pool, stop
        else:
            stop.set()
            pool.shutdown(cancel_futures=True)


def _new_team(threads: int) -> _Team:
    stop = threading.Event()
    return ThreadPoolExecutor(threads, "keenfit", lambda: setattr(_worker, "stop", stop)), stop


@contextmanager
def same_workers() -> Iterator[None]:
    """Let the maps inside share their threads, which take as long to start as a short task."""
    idle: dict[tuple[int, int], _Team] = {}
    token = _idle.set(idle)
    try:
        yield
    finally:
        _idle.reset(token)
        for pool, _ in idle.values():
            pool.shutdown()


def run_all[Task](
    function: Callable[[Task], object], tasks: Iterable[Task], n_jobs: int | None = None
) -> None:
    """Run tasks that write their own results."""
    deque(ordered_map(function, tasks, n_jobs), maxlen=0)


def spans(length: int, step: int) -> Iterator[slice]:
    """Consecutive slices of at most `step` that cover `range(length)`."""
    step = max(1, step)
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


class _BlasLimit:
    """BLAS's thread limit is process-wide: the first user sets it and the last restores it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.counts: list[int] = []  # of each library's threads, before


_blas_limits: dict[int, _BlasLimit] = {}  # by process: a fork may copy a held lock


@cache
def _blas() -> list[Any]:
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that it is found too)

    return ThreadpoolController().select(user_api="blas").lib_controllers


def _set_blas_threads(counts: list[int]) -> None:
    """From any thread. Unless cleared, the first to set a limit is the only one that is obeyed."""
    OpenBLASController.clear_controlling_thread(force=True)
    for library, count in zip(_blas(), counts, strict=True):
        library.set_num_threads(count)
    OpenBLASController.clear_controlling_thread()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS and LAPACK to one thread. On more, their rounding depends on the count."""
    limit = _blas_limits.setdefault(os.getpid(), _BlasLimit())
    with limit.lock:
        if limit.users == 0:
            limit.counts = [library.get_num_threads() for library in _blas()]
            _set_blas_threads([1] * len(limit.counts))
        limit.users += 1
    try:
        yield
    finally:
        with limit.lock:
            limit.users -= 1
            if limit.users == 0:
                _set_blas_threads(limit.counts)
