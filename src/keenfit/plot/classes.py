"""The names that classes go by in a figure."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from keenfit.errors import InputError
from keenfit.evaluate.labels import distinct


def class_labels(labels: Any, class_names: Any, classes: Any = None) -> list[str]:
    """A name for each label.

    `class_names` maps labels to names, or lists the names: by number if the labels are 0, 1, ...,
    and otherwise in the order of the sorted `classes`, which by default are those in `labels`.

    >>> class_labels([2, 0], ["cat", "dog", "hen"]), class_labels([1, -1], ["no", "yes"])
    (['hen', 'cat'], ['yes', 'no'])
    """
    listed = np.asarray(labels).tolist()
    if class_names is None:
        class_names = {}
    elif not isinstance(class_names, Mapping):
        known = distinct(np.asarray(labels if classes is None else classes), "labels")[0].tolist()
        names = list(class_names)
        if set(known) <= set(range(len(names))):
            class_names = dict(enumerate(names))
        elif len(known) == len(names):
            class_names = dict(zip(known, names, strict=True))
        else:
            raise InputError(
                f"class_names has {len(names)} names for {len(known)} classes. "
                "Give a name for each class, or a dict from label to name."
            )
    return [str(class_names.get(label, _tidy(label))) for label in listed]


def _tidy(label: Any) -> Any:
    return int(label) if isinstance(label, float) and label.is_integer() else label
