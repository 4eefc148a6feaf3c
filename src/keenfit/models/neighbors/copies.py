"""A training set enlarged by distorted copies. With n originals, row i is a version of i % n."""

from typing import Any

import numpy as np

from keenfit.compute.parameters import check_whole
from keenfit.compute.randomness import generator
from keenfit.errors import InputError
from keenfit.prepare.images.augmentation import Augmenter
from keenfit.prepare.images.names import as_augmentation
from keenfit.prepare.samples import as_pixels

MOST_BYTES = 2**33


def enlarged(
    originals: np.ndarray, augment: Any, copies: int, seed: Any, n_jobs: int | None, held: int = 0
) -> np.ndarray:
    """The originals, then a copy of each, and so on. Pixels that bytes can hold stay bytes.

    The limit on their size counts `held` more rows, from earlier batches.
    """
    originals = as_pixels(originals)
    count, versions = len(originals), 1 + check_whole("n_copies", copies, 1)
    if (size := (versions * count + held) * originals[0].nbytes) > MOST_BYTES:
        raise InputError(
            f"{copies:,} copies of {count + held // versions:,} images would take "
            f"{size / 2**30:,.1f} GiB, over the limit of {MOST_BYTES // 2**30}. Lower n_copies."
        )
    augmenter = Augmenter(as_augmentation(augment), originals)
    rows = np.empty((versions * count, originals.shape[1]), originals.dtype)
    rows[:count] = originals
    augmenter.draw(np.tile(np.arange(count), copies), generator(seed), rows[count:], n_jobs)
    return rows


def joined(earlier: np.ndarray, later: np.ndarray, versions: int) -> np.ndarray:
    """Two enlarged sets as one.

    >>> joined(np.array([1, 2, -1, -2]), np.array([3, -3]), versions=2).tolist()
    [1, 2, 3, -1, -2, -3]
    """
    if not len(earlier):
        return later
    both = [each.reshape(versions, -1, *each.shape[1:]) for each in (earlier, later)]
    return np.concatenate(both, axis=1).reshape(-1, *later.shape[1:])


def with_copies(chosen: np.ndarray, originals: int, rows: int) -> np.ndarray:
    """The numbers of these originals and of their copies.

    >>> with_copies(np.array([0, 2]), originals=3, rows=6).tolist()
    [0, 2, 3, 5]
    """
    return (np.arange(0, rows, originals)[:, None] + chosen).ravel()
