"""What every estimator shares."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, cast

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError

from keenfit.compute.dask import is_dask
from keenfit.evaluate.merging.merged import merged_accuracy, merged_r2
from keenfit.evaluate.metrics.classification import accuracy_score
from keenfit.evaluate.metrics.regression import r2_score

# True while a fit is only scored and dropped, so it need keep nothing for `partial_fit`.
is_trial = ContextVar("is_trial", default=False)


class Regressor(RegressorMixin, BaseEstimator):
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², averaged over the outputs."""
        r2 = merged_r2 if is_dask(X) else r2_score
        return r2(y, self.predict(X), sample_weight=sample_weight)


class Classifier(ClassifierMixin, BaseEstimator):
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose class is predicted."""
        accuracy = merged_accuracy if is_dask(X) else accuracy_score
        return accuracy(y, self.predict(X), sample_weight=sample_weight)


@contextmanager
def undone_on_error(model: Any) -> Iterator[None]:
    """Bring back the model's attributes if the block fails. It must not change them in place."""
    before = dict(vars(model))
    try:
        yield
    except BaseException:
        vars(model).clear()
        vars(model).update(before)
        raise


def afresh[Method: Callable[..., Any]](fit: Method) -> Method:
    """Make `fit` forget any earlier fit, and bring that one back if it fails or is interrupted."""

    @wraps(fit)
    def guarded(model: Any, *arguments: Any, **options: Any) -> Any:
        with undone_on_error(model):
            for name in [name for name in vars(model) if name.endswith("_")]:
                del vars(model)[name]
            return fit(model, *arguments, **options)

    return cast(Method, guarded)


def require_fitted(model: Any) -> None:
    if not hasattr(model, "n_features_in_"):
        raise NotFittedError(f"This {type(model).__name__} is not fitted yet. Call fit first.")
