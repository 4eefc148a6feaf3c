"""`duplicates`, `imbalance` and `outliers`: rows that weigh too much, or too little."""

from collections.abc import Iterator

import numpy as np

from keenfit.prepare.samples import Samples
from keenfit.prepare.schema import counted, listed
from keenfit.report.results import Finding
from keenfit.study.selection.copies import are_copies, counted_rows, hash_rows
from keenfit.study.selection.ranking import Outcome

_SOME = 0.005  # of the rows
_RARE = 0.2  # of the commonest class's rows
_FEW, _FAR, _FEWEST_ROWS = 0.05, 6, 20  # a share of the rows, robust deviations, and rows


def about_duplicates(repeated: np.ndarray, dropped: bool) -> Iterator[Finding]:
    copies = int(repeated.sum())
    if copies < (1 if dropped else max(2, _SOME * len(repeated))):
        return
    remedy = None if dropped else "--drop-duplicates"
    done = f"Copies stay on one side of every split. If they are mistakes, give {remedy}."
    yield Finding(
        "duplicates",
        f"Duplicates: {copies:,} of the {len(repeated):,} rows repeat an earlier one. "
        + ("They were left out." if dropped else done),
        remedy=remedy,
        evidence={"rows": copies},
    )


def about_shared_rows(train: Samples, test: Samples) -> Iterator[Finding]:
    """A test set that came separately may repeat training rows."""
    X = np.concatenate([train.X, test.X])
    target = np.unique(np.r_[train.y, test.y], return_inverse=True)[1]
    hashes = hash_rows([target], inputs := hash_rows(X.T))
    shared = int(np.isin(hashes[len(train) :], hashes[: len(train)]).sum())
    counted = X[counted_rows(len(X))].T
    if shared >= max(2, 2 * _SOME * len(test)) and are_copies(inputs, target, counted):
        yield Finding(
            "duplicates",
            f"Duplicates: {shared:,} of the {len(test):,} test rows are training rows too, which "
            "flatters the score. Remove them, or give --test-size 0.2 in place of --test.",
            remedy="--test-size 0.2",
            evidence={"rows": shared},
        )


def about_imbalance(outcome: Outcome, y: np.ndarray, target: str) -> Iterator[Finding]:
    judge = outcome.contest.judge
    if judge.classes is None or judge.vote_weights is not None:
        return
    counts = np.bincount(judge.truth(y))
    if counts.min() >= _RARE * counts.max():
        return
    rare, (share, commonest) = counts.argmin(), np.array([counts.min(), counts.max()]) / len(y)
    label, recall, found = judge.classes.tolist()[rare], np.nan, ""
    if outcome.winner.answers is not None and (own := outcome.contest.truth.held == rare).any():
        recall = np.mean(judge.predicted(outcome.winner.held)[own] == rare)
        found = f", and the model finds {recall:.0%} of them"
    aim, remedy = "To find more", "--class-weight balanced"
    if recall >= 0.95:
        aim, remedy = "To count each class alike", "--metric balanced_accuracy"
    yield Finding(
        "imbalance",
        f"Imbalance: {label!r} has {share:.1%} of the rows{found}. Accuracy misleads: the "
        f"commonest class alone gets {commonest:.1%}. {aim}, give {remedy}.",
        (target,),
        remedy,
        {"class": label, "share": share, "recall": recall},
    )


def about_outliers(misses: np.ndarray, numbers: np.ndarray, where: str) -> Iterator[Finding]:
    """`misses` are errors on new rows, in units of the targets' range. `numbers` name the rows."""
    sizes = np.abs(misses)
    if len(sizes) < _FEWEST_ROWS or sizes.max() < 1e-3:
        return
    worst = np.argsort(-sizes)[: max(1, int(_FEW * len(sizes)))]
    worst = worst[sizes[worst] > _FAR * 1.4826 * np.median(sizes)]
    shares = np.square(sizes[worst]).cumsum() / np.square(sizes).sum()
    if not len(worst) or shares[-1] <= 0.5:
        return
    count = 1 + int(np.searchsorted(shares, max(0.5, 0.8 * shares[-1])))
    rows, share = numbers[worst[:count]].tolist(), float(shares[count - 1])
    yield Finding(
        "outliers",
        f"Outliers: {share:.0%} of the squared error {where} comes from {counted(count, 'row')} "
        f"in {len(sizes):,} (row {listed(rows, 5)}). Check them, or choose by --metric mae.",
        remedy="--metric mae",
        evidence={"rows": rows[:100], "share": share},
    )
