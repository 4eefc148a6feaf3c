"""The search's findings in short form, and how they are counted and spelt out.

A log is an int32 array of rows (place, item, count). A row cuts the path of items back to `place`
and appends its item, written `~item` if it is optional. A row with a count stands for the path's
other items joined with any choice of the optional ones: 2 ** optional itemsets, all of that count.
"""

import numpy as np

from keenfit.compute.jit import jit, jit_leaf
from keenfit.models.rules.sorted_row import copy_to, insert, remove

SCRATCH_ROWS = 3 + 64  # taking 64 optional items would mean 2 ** 64 itemsets


@jit
def tally(log: np.ndarray, optional: np.ndarray, by_length: np.ndarray) -> None:
    """Add up the itemsets of each length that `by_length` has room for. `optional` is scratch."""
    optional[0] = 0
    for row in range(len(log)):
        place = log[row, 0]
        spare = optional[place + 1] = optional[place] + (log[row, 1] < 0)
        if log[row, 2]:
            fixed, choices = place + 1 - spare, 1.0
            for chosen in range(min(spare + 1, len(by_length) - fixed)):
                by_length[fixed + chosen] += choices
                choices = choices * (spare - chosen) / (chosen + 1)


@jit
def spell_out(
    log: np.ndarray,
    labels: np.ndarray,
    scratch: np.ndarray,
    next_row: np.ndarray,
    next_item: np.ndarray,
    ends: np.ndarray,
    counts: np.ndarray,
    items: np.ndarray,
) -> None:
    """Write each itemset's count and its items' labels, in order, at the cursors for its length.

    Those of each length fill `items` up to `ends`. The labels rise with the items' codes.
    `scratch` is `SCRATCH_ROWS` rows of `PAST_END`.
    """
    _spell_out(log, labels, scratch, next_row, next_item, ends, counts, items)


@jit_leaf  # it takes a view of a row at each step
def _spell_out(
    log: np.ndarray,
    labels: np.ndarray,
    scratch: np.ndarray,
    next_row: np.ndarray,
    next_item: np.ndarray,
    ends: np.ndarray,
    counts: np.ndarray,
    items: np.ndarray,
) -> None:
    path, optional, chosen, itemsets = scratch[0], scratch[1], scratch[2], scratch[3:]
    depth, spare, fixed = 0, 0, 0
    for row in range(len(log)):
        while depth > log[row, 0]:
            depth -= 1
            if path[depth] < 0:
                spare -= 1
            else:
                fixed = remove(itemsets[0], fixed, labels[path[depth]])
        item = path[depth] = log[row, 1]
        depth += 1
        if item < 0:
            optional[spare] = labels[~item]
            spare += 1
        else:
            fixed += 1
            insert(itemsets[0], fixed, labels[item], itemsets[0])
        if log[row, 2] == 0:
            continue
        most = min(spare, len(next_row) - 1 - fixed)
        taken, candidate = 0, 0
        while True:  # once for each choice of optional items, which `itemsets[taken]` holds
            length = fixed + taken
            if length:
                counts[next_row[length]] = log[row, 2]
                copy_to(itemsets[taken], length, items, next_item[length], ends[length])
                next_row[length] += 1
                next_item[length] += length
            while taken and (candidate == spare or taken == most):
                taken -= 1
                candidate = chosen[taken] + 1
            if candidate == spare or taken == most:
                break
            insert(itemsets[taken], fixed + most, optional[candidate], itemsets[taken + 1])
            chosen[taken] = candidate
            taken += 1
            candidate += 1
