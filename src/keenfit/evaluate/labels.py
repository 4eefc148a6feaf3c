"""Labels of any type as small whole numbers."""

from typing import Any

import numpy as np

from keenfit.errors import InputError
lazy from keenfit.evaluate.kernels import number_texts

_SMALL_RANGE = 1 << 16  # whole numbers this close together are counted, not sorted
_MANY_ROWS = 1 << 15  # below this, compiling a kernel would cost more than it saves


def encode(labels: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes and each row's index among them, which may be of any integer type.

    >>> classes, codes = encode(np.array(["dog", "cat", "dog"]), "y")
    >>> classes.tolist(), codes.tolist()
    (['cat', 'dog'], [1, 0, 1])
    """
    classes, codes = distinct(labels, name)
    if classes.dtype.kind == "f" and (fractional := classes != np.floor(classes)).any():
        row = fractional[codes].argmax()
        raise InputError(
            f"{name} must hold class labels, but row {row} is {labels[row]}. "
            "Pass labels, or use a metric for numbers or probabilities."
        )
    return classes, codes


def distinct(values: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    """As `encode`, for values that need not be class labels."""
    kind = values.dtype.kind
    if kind in "OT":
        return _distinct_objects(values.tolist(), name)
    if kind == "U" and len(values) >= _MANY_ROWS:
        return _distinct_texts(values)
    if kind in "fmM" and not (known := np.isfinite(values)).all():
        raise _missing(name, int(known.argmin()))
    if kind in "biuf":
        low, high = int(values.min()), int(values.max())
        if high - low < _SMALL_RANGE and max(-low, high) < 2**53:
            whole = values.astype(np.intp) if kind == "f" else values
            if kind != "f" or (whole == values).all():
                classes, codes = _distinct_in_range(whole, low, high)
                return classes.astype(values.dtype), codes
    return np.unique(values, return_inverse=True)


def _distinct_in_range(values: np.ndarray, low: int, high: int) -> tuple[np.ndarray, np.ndarray]:
    codes = values.view(np.uint8) if values.dtype == bool else values
    if low != 0 or codes.dtype == np.uint64:
        codes = codes.astype(np.intp, copy=False) - low
    present = np.bincount(codes[:4096], minlength=high - low + 1) > 0
    present[0] = present[-1] = True
    if present.all():  # as a rule, the first rows already show every class
        return np.arange(low, high + 1), codes
    present = np.bincount(codes) > 0
    return np.flatnonzero(present) + low, (present.cumsum() - 1).take(codes)


def _distinct_texts(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    first_rows, numbers = number_texts(texts)
    classes, places = np.unique(texts[first_rows], return_inverse=True)
    return classes, places.astype(np.int32).take(numbers)


def _distinct_objects(items: list[Any], name: str) -> tuple[np.ndarray, np.ndarray]:
    try:
        seen = set(items)
        if any(map(_is_missing, seen)):
            raise _missing(name, list(map(_is_missing, items)).index(True))
        classes = sorted(seen)
    except TypeError as error:
        raise InputError(f"{name} must hold only text or only numbers: {error}.") from error
    code_of = {label: code for code, label in enumerate(classes)}
    return np.array(classes), np.fromiter(map(code_of.__getitem__, items), np.intp, len(items))


def _is_missing(item: Any) -> bool:
    return item is None or str(item == item) != "True"  # pandas' NA equals NA, and is no boolean


def _missing(name: str, row: int) -> InputError:
    return InputError(f"{name} is missing or infinite in row {row}. Drop or fill that row.")


def check_comparable(some: np.ndarray, others: np.ndarray) -> None:
    if (some.dtype.kind in "biuf") != (others.dtype.kind in "biuf"):
        raise InputError(
            f"Labels like {some.tolist()[0]!r} cannot be compared with labels like "
            f"{others.tolist()[0]!r}. Use text for both, or numbers for both."
        )


def unite(some: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The union of two sorted sets of classes, and where the members of each are in it."""
    check_comparable(some, others)
    if len(some) == len(others) and (some == others).all():
        return some, np.arange(len(some)), np.arange(len(some))
    union = np.union1d(some, others)
    return union, union.searchsorted(some), union.searchsorted(others)


def encode_pair(true: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, ...]:
    """The classes of both, and each one's indices among them."""
    true_classes, true = encode(true, "y_true")
    predicted_classes, predicted = encode(predicted, "y_pred")
    classes, true_places, predicted_places = unite(true_classes, predicted_classes)
    if len(true_classes) < len(classes):
        true = true_places.take(true)
    if len(predicted_classes) < len(classes):
        predicted = predicted_places.take(predicted)
    return classes, true.astype(np.intp, copy=False), predicted.astype(np.intp, copy=False)


def find(wanted: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The index of each wanted label among the classes, or -1."""
    check_comparable(wanted, classes)
    index_of = {label: index for index, label in enumerate(classes.tolist())}
    return np.array([index_of.get(label, -1) for label in wanted.tolist()])


def as_labels(labels: Any) -> np.ndarray:
    """The `labels` option of a metric, in the order given."""
    given = np.asarray(labels)
    if given.ndim != 1 or given.size == 0 or len(set(given.tolist())) < given.size:
        raise InputError(f"labels must list one class or more, each once, not {labels!r}.")
    classes, codes = distinct(given, "labels")
    return classes[codes]


def check_sorted(labels: np.ndarray) -> None:
    """Columns of scores are in sorted order. Labels in another may mean that they are not."""
    if (labels != np.sort(labels)).any():
        raise InputError(
            f"labels must be sorted, not {labels[:10].tolist()}. "
            "Sort them, and put the columns of scores in that order, as predict_proba does."
        )


def positive_index(classes: np.ndarray, pos_label: Any) -> int:
    """The index of the positive class among at most two, or -1 if only the other one occurs."""
    labels = classes.tolist()
    if len(labels) > 2:
        raise InputError(
            f"This needs two classes, but there are {len(labels)}. "
            "Score one class against the rest, or set average='macro' where there is that option."
        )
    if pos_label is None and (set(labels) <= {0, 1} or set(labels) <= {-1, 1}):
        pos_label = 1
    if pos_label in labels:
        return labels.index(pos_label)
    comparable = isinstance(pos_label, str) == isinstance(labels[0], str)
    if len(labels) == 1 and pos_label is not None and comparable:
        return -1
    raise InputError(f"Say which of {labels} is the positive class: pos_label is {pos_label!r}.")
