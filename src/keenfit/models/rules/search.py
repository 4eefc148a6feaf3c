"""The search for itemsets: shared among threads, and stopped as soon as it finds too much."""

import threading
from collections.abc import Callable
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.progress import progress
from keenfit.compute.threads import checkpoint, ordered_map
from keenfit.models.rules import eclat
from keenfit.models.rules.batches import new_batch
from keenfit.models.rules.eclat import ALL, MAXIMAL, Database, Goal, Stack
from keenfit.models.rules.limits import TooLargeError
from keenfit.models.rules.lists import Lists
from keenfit.models.rules.log import tally

_LOG_ROWS = 1 << 16
_TASKS = 12
_TASK_ENTRIES = 5000  # less is not worth a thread


class Finding(NamedTuple):
    log: np.ndarray
    by_length: np.ndarray  # how many itemsets of each length it stands for


def find(
    holders: Lists, usable: np.ndarray, goal: Goal, max_size: int, n_jobs: int | None
) -> list[Finding]:
    """The itemsets of the `usable` items, in an order that does not depend on the threads."""
    counts = holders.lengths()
    order = usable[np.argsort(counts[usable], kind="stable")]
    search = _Search(goal, max_size, n_jobs)
    with progress("Finding itemsets", 1) as advance:
        codes = np.arange(len(counts), dtype=np.int32)
        return search.within(holders, codes, order, 0, np.empty(0, np.int32), advance)


class _Search:
    def __init__(self, goal: Goal, max_size: int, n_jobs: int | None) -> None:
        self.goal, self.room, self.n_jobs = goal, float(max_size), n_jobs
        self.lock = threading.Lock()

    def within(
        self,
        holders: Lists,
        codes: np.ndarray,
        order: np.ndarray,
        tried: int,
        path: np.ndarray,
        advance: Callable[[float], None] = lambda share: None,
    ) -> list[Finding]:
        """`path` and its extensions by `order[tried:]`, given the baskets that hold `path`."""
        goal, counts = self.goal, holders.lengths()[order]
        everywhere = counts == holders.width
        if holders.width < goal.min_count or everywhere[:tried].any():
            return []
        added = codes[order[everywhere]]
        path = np.concatenate([path, ~added if goal.kind == ALL else added])
        fixed = int(np.count_nonzero(path >= 0))
        frequent = (counts >= goal.min_count) & ~everywhere
        found = []
        if len(path) and fixed <= goal.max_length and not (goal.kind == MAXIMAL and frequent.any()):
            log = np.column_stack([np.arange(len(path)), path, 0 * path]).astype(np.int32)
            log[-1, 2] = holders.width
            found.append(self._counted(log, len(path)))
        if fixed >= goal.max_length or not frequent[tried:].any():
            return found
        rows = order[frequent].astype(np.int64)
        contents = holders.transposed(rows)
        data = Database(holders, rows, contents, codes[rows])
        longest = len(path) + int(contents.lengths().max())
        tasks = _tasks(counts[frequent], int(frequent[:tried].sum()))

        def explore(roots: range) -> list[Finding]:
            findings = self._explore(data, roots, _stack(data, roots, path, longest))
            advance(1 / len(tasks))
            return findings

        return [*found, *chain.from_iterable(ordered_map(explore, tasks, self.n_jobs))]

    def _explore(self, data: Database, roots: range, stack: Stack) -> list[Finding]:
        found, state, outcome = [], stack.state, eclat.PAUSED
        log = np.empty((_LOG_ROWS + 2 * len(stack.path), 3), np.int32)
        while outcome != eclat.DONE:
            checkpoint()
            outcome = eclat.explore(data, self.goal, roots.start, stack, log)
            if log[: state[eclat.LOGGED], 2].any():
                found.append(self._counted(log[: state[eclat.LOGGED]].copy(), len(stack.path)))
            if outcome == eclat.NEEDS_ROOM:
                stack = _enlarged(stack)
            elif outcome == eclat.TOO_SPARSE:
                state[eclat.ROOT] -= 1
                path = stack.path[: stack.frames[0, eclat.PLACE]]
                found += self._narrowed(data, int(state[eclat.ROOT]), path)
        return found

    def _narrowed(self, data: Database, root: int, path: np.ndarray) -> list[Finding]:
        """Search the root's baskets as lists once more, since their bitsets would be near empty."""
        holders = data.contents.transposed(data.holders.row(data.rows[root]))
        tried = 0 if self.goal.kind == ALL else root
        order = np.r_[:tried, root + 1 : len(data.codes)]
        return self.within(holders, data.codes, order, tried, np.append(path, data.codes[root]))

    def _counted(self, log: np.ndarray, longest: int) -> Finding:
        by_length = np.zeros(min(longest, self.goal.max_length) + 1)
        tally(log, np.empty(longest + 1, np.int64), by_length)
        by_length[0] = 0
        with self.lock, np.errstate(over="ignore"):
            self.room -= (by_length * np.arange(len(by_length))).sum()
            if self.room < 0:
                raise TooLargeError
        return Finding(log, np.trim_zeros(by_length, "b").astype(np.int64))


def _tasks(counts: np.ndarray, first: int) -> list[range]:
    """Ranges of roots with about as many baskets each, the commonest items first."""
    starts = np.append(0, counts.cumsum())
    parts = min(_TASKS, (starts[-1] - starts[first]) // _TASK_ENTRIES + 1)
    shares = starts[first] + (starts[-1] - starts[first]) * np.arange(parts + 1) // parts
    bounds = sorted(set(np.searchsorted(starts, shares).tolist()))
    return [range(*pair) for pair in pairwise(bounds)][::-1]


def _stack(data: Database, roots: range, path: np.ndarray, longest: int) -> Stack:
    state, frames = np.zeros(6, np.int64), np.zeros((longest + 1, 5), np.int64)
    state[eclat.ROOT], state[eclat.DEPTH] = roots.stop, -1
    frames[0, eclat.PLACE], frames[0, eclat.FIXED] = len(path), np.count_nonzero(path >= 0)
    whole_path = np.concatenate([path, np.zeros(longest - len(path), np.int32)])
    codes, counts = np.empty((2, 1024), np.int32)
    slots, met = np.zeros((2, len(data.codes) + 1), np.int32)
    bits = aligned_zeros((8192,), np.int64)
    return Stack(state, frames, whole_path, codes, counts, bits, slots, met, new_batch(longest))


def _enlarged(stack: Stack) -> Stack:
    def grown(array: np.ndarray, needed: int) -> np.ndarray:
        if needed <= len(array):
            return array
        larger = aligned_zeros((2 * needed,), array.dtype)
        larger[: len(array)] = array
        return larger

    columns, words = int(stack.state[eclat.ROOM]), int(stack.state[eclat.WORDS])
    return stack._replace(
        codes=grown(stack.codes, columns),
        counts=grown(stack.counts, columns),
        bits=grown(stack.bits, columns * words),
    )
