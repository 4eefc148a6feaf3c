"""A study's test set and folds, from the rows of one file."""

from math import isfinite
from numbers import Real

import numpy as np

from keenfit.errors import InputError
from keenfit.evaluate.folds import Fold, make_folds
from keenfit.evaluate.labels import distinct
from keenfit.evaluate.splits import split_rows
from keenfit.prepare.samples import Samples

TEST_SHARE = 0.2
FEWEST_TO_TEST = 5  # rows: from fewer, none is held out unasked
FOLDS = 5


def check_test_size(size: float | None) -> None:
    if size is None:
        return
    if not (
        isinstance(size, Real) and isfinite(size) and (0 <= size < 1 or size == abs(int(size)))
    ):
        raise InputError(
            f"--test-size must be a share below 1, a number of rows, or 0 for no test, not {size}."
        )


def hold_out(
    samples: Samples, size: float | None, classify: bool, seed: int
) -> tuple[Samples, Samples | None]:
    """The training rows and the test rows, if any, each in the order of the file."""
    rows = len(samples)
    if size == 0 or (size is None and rows < FEWEST_TO_TEST):
        return samples, None
    size = size or TEST_SHARE
    count = int(size) if size >= 1 else max(1, round(size * rows))
    if rows - count < 2:
        raise InputError(
            f"--test-size {size:g} leaves fewer than two of the {rows:,} rows of {samples.source} "
            "to train on. Lower it, or give 0 for no test."
        )
    train, test = _draw(samples, count, classify, seed)
    if not len(test):
        return samples, None
    return samples.take(np.sort(train)), samples.take(np.sort(test))


def draw_sample(samples: Samples, most: int, classify: bool, seed: int) -> Samples:
    """About `most` rows, or all if they are fewer, in an order that the seed decides."""
    if len(samples) <= most:
        return samples.take(np.random.default_rng(seed).permutation(len(samples)))
    return samples.take(_draw(samples, len(samples) - most, classify, seed)[0])


def folds_of(samples: Samples, classify: bool) -> list[Fold]:
    """Folds of rows that are shuffled already. Fewer than three rows have none."""
    if len(samples) < 3:
        return []
    codes = distinct(samples.y, "y")[1] if classify else None
    folds = make_folds(min(FOLDS, len(samples)), samples.X, codes, classifier=classify)
    if codes is not None:
        folds = [_with_every_class(*fold, codes) for fold in folds]
    return [fold for fold in folds if len(fold[1])]


def _draw(samples: Samples, count: int, classify: bool, seed: int) -> Fold:
    codes = distinct(samples.y, "y")[1] if classify else None
    sizes = (len(samples) - count, count)
    kept, drawn = split_rows(len(samples), sizes, stratify=codes, random_state=seed)
    return (kept, drawn) if codes is None else _with_every_class(kept, drawn, codes)


def _with_every_class(train: np.ndarray, held: np.ndarray, codes: np.ndarray) -> Fold:
    """Give back to the training side any class that it would otherwise never see."""
    unseen = ~np.isin(codes[held], codes[train])
    return np.concatenate([train, held[unseen]]), held[~unseen]
