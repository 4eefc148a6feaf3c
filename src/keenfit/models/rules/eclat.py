"""Depth-first search over bitsets, in kernels that pause often and can be resumed.

A frame of the stack stands for an itemset, and holds a column for each item that is frequent with
it: the item, and the baskets that hold both. Each column in turn extends the itemset, and is
intersected with the later ones to make the next frame. For closed and maximal itemsets the earlier
columns are carried too: if one of them is in all the baskets, that branch was searched already.
"""

from typing import NamedTuple

import numpy as np

from keenfit.compute.jit import jit, jit_leaf
from keenfit.models.rules.batches import HOLDER, ITEM, fill
from keenfit.models.rules.bitsets import intersect, words_for
from keenfit.models.rules.lists import Lists

ALL, CLOSED, MAXIMAL = 0, 1, 2
DONE, PAUSED, NEEDS_ROOM, TOO_SPARSE = range(4)  # why `explore` returned
ROOT, DEPTH, WORDS, LOGGED, WORK, ROOM = range(6)  # the places of `Stack.state`
FIRST, NEXT, END, PLACE, FIXED = range(5)  # a frame's columns, its path's length, and its itemset's

_WORK_A_CALL = 20_000_000  # words intersected or entries read: some milliseconds
_WORTH_A_DETOUR = 4_000_000  # words intersected
_FEW_ITEMS = 64  # whose bits are set and counted sooner than the items themselves are counted


class Goal(NamedTuple):
    min_count: int
    max_length: int
    kind: int


class Database(NamedTuple):
    """Baskets whose items are numbered from the rarest up."""

    holders: Lists  # each item's baskets,
    rows: np.ndarray  # and which of those lists is its own
    contents: Lists  # each basket's items
    codes: np.ndarray  # what the log calls each item


class Stack(NamedTuple):
    state: np.ndarray
    frames: np.ndarray
    path: np.ndarray
    codes: np.ndarray  # of each column's item
    counts: np.ndarray  # of each column's baskets
    bits: np.ndarray  # of each column's baskets
    slots: np.ndarray  # by item: zero between uses
    met: np.ndarray  # the items that are frequent with the root
    batch: np.ndarray


@jit
def explore(data: Database, goal: Goal, last_root: int, stack: Stack, log: np.ndarray) -> int:
    """Log the itemsets whose rarest item is below `state[ROOT]`, down to `last_root`."""
    state, frames = stack.state, stack.frames
    state[WORK] = state[LOGGED] = 0
    _record(stack, log, 0, frames[max(0, state[DEPTH]), PLACE], 0)  # so each log stands alone
    while state[WORK] < _WORK_A_CALL and state[LOGGED] + len(stack.path) <= len(log):
        depth = state[DEPTH]
        if depth < 0:
            if state[ROOT] == last_root:
                return DONE
            outcome = _load(data, goal, state[ROOT] - 1, stack)
            if outcome != DONE:
                return outcome
            state[ROOT], state[DEPTH] = state[ROOT] - 1, 0
        elif frames[depth, NEXT] == frames[depth, END]:
            state[DEPTH] -= 1
        elif _has_room(stack, 2 * frames[depth, END] - frames[depth, FIRST] + 1):
            _extend(goal, depth, stack, log)
        else:
            return NEEDS_ROOM
    return PAUSED


@jit_leaf
def _has_room(stack: Stack, columns: int) -> bool:
    stack.state[ROOM] = columns
    return columns <= len(stack.codes) and columns * stack.state[WORDS] <= len(stack.bits)


@jit_leaf
def _record(stack: Stack, log: np.ndarray, start: int, stop: int, count: int) -> None:
    for place in range(start, stop):
        row = stack.state[LOGGED]
        log[row, 0], log[row, 1] = place, stack.path[place]
        log[row, 2] = count if place == stop - 1 else 0
        stack.state[LOGGED] = row + 1


@jit_leaf
def _extend(goal: Goal, depth: int, stack: Stack, log: np.ndarray) -> None:
    """Add the frame's next column to its itemset, log that, and push its frame."""
    frames, path, words = stack.frames, stack.path, stack.state[WORDS]
    column, end, start = frames[depth, NEXT], frames[depth, END], frames[depth, PLACE]
    frames[depth, NEXT] = column + 1 if depth else end  # the first frame serves its root alone
    count, fixed = stack.counts[column], frames[depth, FIXED] + 1
    path[start] = stack.codes[column]
    place, top, untried = start + 1, end, end
    first = frames[depth, FIRST]
    if goal.kind == ALL:
        first = column + 1 if fixed < goal.max_length else end
    stack.state[WORK] += (end - first + 1) * words
    for other in range(first, end):
        shared = intersect(stack.bits, words, column, other, top)
        if shared < count:
            stack.codes[top], stack.counts[top] = stack.codes[other], shared
            top += shared >= goal.min_count
            untried = top if other < column else untried
        elif other < column:
            return
        elif other > column:
            path[place] = ~stack.codes[other] if goal.kind == ALL else stack.codes[other]
            place += 1
    fixed = fixed if goal.kind == ALL else place
    if fixed > goal.max_length:
        return
    _record(stack, log, start, place, 0 if goal.kind == MAXIMAL and top > end else count)
    if goal.kind == MAXIMAL and top - untried > 1 and _join(goal, untried, top, stack):
        for other in range(untried + 1, top):
            path[place] = stack.codes[other]
            place += 1
        _record(stack, log, fixed, place, 0)
        top = untried + 1
    if untried < top:
        depth = stack.state[DEPTH] = depth + 1
        frames[depth, FIRST], frames[depth, NEXT], frames[depth, END] = end, untried, top
        frames[depth, PLACE], frames[depth, FIXED] = place, fixed


@jit_leaf
def _join(goal: Goal, first: int, end: int, stack: Stack) -> bool:
    """If these columns are frequent all together, no fewer are maximal: make them one column."""
    words, so_far = stack.state[WORDS], first
    for other in range(first + 1, end):
        if intersect(stack.bits, words, so_far, other, end) < goal.min_count:
            return False
        so_far = end
    stack.counts[first] = intersect(stack.bits, words, end, end, first)
    return True


@jit_leaf
def _load(data: Database, goal: Goal, root: int, stack: Stack) -> int:
    """Make the first frame, with a bit for each basket that holds the root."""
    slots, met, row = stack.slots, stack.met, data.rows[root]
    baskets = data.holders.entries[data.holders.starts[row] : data.holders.starts[row + 1]]
    least = root if goal.kind == ALL else 0
    columns = len(data.codes) - least
    if columns <= _FEW_ITEMS:
        entries = columns * len(baskets)  # at most
        for i in range(columns):
            met[i] = least + i
    else:
        columns, entries = _frequent(data.contents, baskets, least, goal.min_count, stack)
    words = stack.state[WORDS] = words_for(len(baskets))
    stack.state[WORK] += 8 * entries
    if 0.5 * columns * columns * words > 32.0 * entries * entries / len(baskets) + _WORTH_A_DETOUR:
        return TOO_SPARSE
    if not _has_room(stack, columns + 1):
        return NEEDS_ROOM
    _sort(met, columns)
    for column in range(1, columns + 1):  # 0 stands for the infrequent items
        item = met[column - 1]
        slots[item], stack.codes[column] = column, data.codes[item]
    for word in range((columns + 1) * words):
        stack.bits[word] = 0
    if columns > 1 or goal.kind != ALL:
        _set_bits(data.contents, baskets, least, stack)
    frame = stack.frames[0]
    frame[FIRST], frame[NEXT], frame[END] = 1, slots[root], columns + 1
    stack.counts[slots[root]] = len(baskets)
    for i in range(columns):
        slots[met[i]] = 0
    return DONE


@jit_leaf
def _set_bits(contents: Lists, baskets: np.ndarray, least: int, stack: Stack) -> None:
    batch, words, place = stack.batch, stack.state[WORDS], 0
    while place < len(baskets):
        place, size = fill(batch, contents, baskets, place, least)
        kept = np.uintp(0)
        for i in range(np.uintp(size)):
            column = stack.slots[np.uint32(batch[ITEM, i])]
            batch[ITEM, kept], batch[HOLDER, kept] = column, batch[HOLDER, i]
            kept += np.uintp(column != 0)
        for i in range(kept):
            bit = batch[HOLDER, i]
            stack.bits[np.uintp(batch[ITEM, i] * words + (bit >> 6))] |= 1 << (bit & 63)


@jit_leaf
def _frequent(
    contents: Lists, baskets: np.ndarray, least: int, min_count: int, stack: Stack
) -> tuple[int, int]:
    """List in `met` these baskets' frequent items from `least` up. Gives their number and total."""
    slots, met, batch = stack.slots, stack.met, stack.batch
    place = columns = entries = visited = 0
    while place < len(baskets):
        place, size = fill(batch, contents, baskets, place, least)
        for i in range(np.uintp(size)):
            item = np.uint32(batch[ITEM, i])
            slots[item] += 1
            if slots[item] == min_count:
                met[columns] = item
                columns += 1
        visited += size
    for i in range(columns):
        entries += slots[met[i]]
    if len(slots) - least < 32 * visited:  # a vector of zeros is as quick as one
        for slot in range(np.uintp(least), np.uintp(len(slots))):
            slots[slot] = 0
    else:
        place = 0
        while place < len(baskets):
            place, size = fill(batch, contents, baskets, place, least)
            for i in range(np.uintp(size)):
                slots[np.uint32(batch[ITEM, i])] = 0
    stack.state[WORK] += 4 * visited
    return columns, entries


@jit_leaf
def _sort(values: np.ndarray, length: int) -> None:
    """Shell's sort, since Numba takes seconds to compile its own."""
    gap = length
    while gap > 1:
        gap = gap // 3 | 1
        for i in range(gap, length):
            value, at = values[i], i
            while at >= gap and values[at - gap] > value:
                values[at] = values[at - gap]
                at -= gap
            values[at] = value
