"""What `fit` does first with rows that are not in memory."""

from typing import Any

import numpy as np

from keenfit.compute.parts import Parts
from keenfit.errors import InputError


def as_parts(model: Any, X: Any, y: Any = None, sample_weight: Any = None) -> Parts | None:
    """The rows as `Parts`, with their columns noted in the model; None if they are in memory."""
    if not isinstance(X, Parts):
        return None
    if y is not None or sample_weight is not None:
        raise InputError("Parts hold their own targets and weights. Pass them alone.")
    model.n_features_in_ = X.n_columns
    if X.names is not None:
        model.feature_names_in_ = np.array(X.names, object)
    return X
