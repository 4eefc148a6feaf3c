"""Dealing whole rows of each class, or whole groups, into parts of given sizes."""

from itertools import permutations

import numpy as np

from keenfit.errors import InputError


def deal_classes(classes: np.ndarray, parts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rows of each class for each part. Both sets of totals hold, and no cell is a row off."""
    floors, remainders = np.divmod(np.outer(classes, parts), parts.sum())
    ranks = (-remainders).argsort(axis=1, kind="stable").argsort(axis=1)
    raised = ranks < (classes - floors.sum(axis=1))[:, None]  # each class rounds for itself
    while (excess := (floors + raised).sum(axis=0) - parts).any():
        # Move spare rows out of a part that is too large: to a small one, or else by the third.
        moves = sorted(permutations(range(len(parts)), 2), key=lambda move: excess[move[1]])
        for source, sink in moves:
            able = np.flatnonzero(raised[:, source] & ~raised[:, sink] & (remainders[:, sink] > 0))
            if excess[source] > 0 and len(able):
                break
        able = rng.permutation(able)
        cost = remainders[able, source] - remainders[able, sink]
        moved = able[np.lexsort((cost, floors[able, source] == 0))]  # a part's only row goes last
        moved = moved[: max(1, min(excess[source], -excess[sink]))]
        raised[moved, source], raised[moved, sink] = False, True
    return floors + raised


def deal_groups(groups: np.ndarray, parts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each group's part. The largest part takes what the others leave."""
    largest, *others = [part for part in (-parts).argsort(kind="stable") if parts[part]]
    if len(groups) <= len(others):
        raise InputError(f"{len(groups)} groups cannot fill {len(others) + 1} parts. Use fewer.")
    part_of = np.full(len(groups), largest)
    for done, part in enumerate(others):
        free = rng.permutation(np.flatnonzero(part_of == largest))
        chosen = _fill(groups[free], parts[part])
        part_of[free[chosen[: len(free) - len(others) + done]]] = part
    return part_of


def _fill(sizes: np.ndarray, wanted: int) -> list[int]:
    """Some of `sizes`, early ones for choice, whose sum is at or near `wanted`."""
    # Take groups as they come until few are missing, then try every subset of the next ones.
    sure = max(0, int(sizes.cumsum().searchsorted(wanted)) - 16)
    wanted = int(wanted - sizes[:sure].sum())
    open_sizes = sizes[sure : sure + 256].tolist()
    sums = [1]  # bit s of sums[i] says that some of the first i open groups add up to s
    for size in open_sizes:
        sums.append(sums[-1] | sums[-1] << size)
        if sums[-1] >> wanted & 1:
            break
    below = (sums[-1] & (2 << wanted) - 1).bit_length() - 1
    higher = sums[-1] >> wanted
    above = wanted + (higher & -higher).bit_length() - 1
    left = above if higher and (below + sure == 0 or above - wanted < wanted - below) else below
    chosen = list(range(sure))
    for i in reversed(range(len(sums) - 1)):
        if not sums[i] >> left & 1:
            chosen.append(sure + i)
            left -= open_sizes[i]
    return chosen
