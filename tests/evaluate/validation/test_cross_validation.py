import pickle
import threading
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import model_selection as theirs
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_classification, make_regression
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import make_scorer, median_absolute_error
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_info

from keenfit import InputError, KeenfitWarning, cross_validate, metrics
from keenfit.evaluate.splitting.folds import make_folds

X, y = make_regression(60, 4, noise=20, random_state=0)
IRIS = load_iris(return_X_y=True)
BINARY = make_classification(80, 5, flip_y=0.2, random_state=0)


def assert_as_scikit_learn(model, X, y, **options):
    ours = cross_validate(model, X, y, **options)
    expected = theirs.cross_validate(model, X, y, return_train_score=True, **options)
    assert ours.keys() == expected.keys()
    for key in ours.keys() - {"fit_time", "score_time"}:
        np.testing.assert_allclose(ours[key], expected[key], rtol=1e-12, err_msg=key)


@pytest.mark.parametrize(
    ("model", "data", "scoring"),
    [
        (Ridge(), (X, y), None),
        (Ridge(), (X, np.c_[y, -y + X[:, 0]]), None),
        (Ridge(), (X, y), ["r2", "neg_root_mean_squared_error", "neg_median_absolute_error"]),
        (Ridge(), (X, y), {"a": "neg_mean_squared_error", "b": make_scorer(median_absolute_error)}),
        (Ridge(), (X, y), lambda model, X, y: {"one": model.score(X, y), "two": len(y)}),
        (GaussianNB(), IRIS, None),
        (GaussianNB(), IRIS, ["f1_macro", "neg_log_loss", "roc_auc_ovr", "roc_auc_ovo_weighted"]),
        (LogisticRegression(), BINARY, ["f1", "recall", "roc_auc", "average_precision"]),
        (SVC(), BINARY, "roc_auc"),
        (SVC(kernel="precomputed"), (BINARY[0] @ BINARY[0].T, BINARY[1]), None),
        (KNeighborsClassifier(), (X, X[:, :2] > 0), "f1_micro"),
        (KMeans(2, n_init=1, random_state=0), (X, None), None),
    ],
)
def test_scores_equal_scikit_learns(model, data, scoring):
    assert_as_scikit_learn(model, *data, scoring=scoring, cv=3)


@pytest.mark.parametrize(
    "convert", [np.ndarray.tolist, pd.DataFrame, pl.DataFrame, sparse.coo_matrix, sparse.csr_array]
)
@pytest.mark.parametrize("column", [list, pl.Series, lambda y: pd.Series(y, range(60, 0, -1))])
def test_containers(convert, column):
    result = cross_validate(LinearRegression(), convert(X), column(y), cv=2)
    expected = theirs.cross_val_score(LinearRegression(), X, y, cv=2)
    np.testing.assert_allclose(result["test_score"], expected, rtol=1e-6)


def test_params_weigh_the_fit_and_sample_weight_the_scores_too():
    weights = np.arange(60) % 4
    assert_as_scikit_learn(Ridge(), X, y, params={"sample_weight": weights})
    result = cross_validate(make_pipeline(Ridge()), X, y, sample_weight=weights, cv=2)
    model = Ridge().fit(X[30:], y[30:], weights[30:])
    assert result["test_score"][0] == pytest.approx(model.score(X[:30], y[:30], weights[:30]))


def test_our_names_and_functions_keep_their_sign():
    def worst(y_true, y_pred):
        return np.abs(y_true - y_pred).max()

    scoring = ["rmse", metrics.mean_absolute_error, worst]
    result = cross_validate(Ridge(), X, y, scoring=scoring)
    names = {"rmse": "root_mean_squared_error", "mae": "mean_absolute_error", "worst": "max_error"}
    for name, long_name in names.items():
        expected = -theirs.cross_val_score(Ridge(), X, y, scoring=f"neg_{long_name}")
        np.testing.assert_allclose(result[f"test_{name}"], expected)
        assert result.scores[name][0].std() == result.scores[name].std
    assert result.mean == result["test_score"].mean() == result["test_rmse"].mean()
    assert result.to_frame()["train_mae"].to_list() == result["train_mae"].tolist()
    assert pickle.loads(pickle.dumps(result)).mean == result.mean


def test_out_of_fold_predictions():
    cv = theirs.KFold(4, shuffle=True, random_state=1)
    result = cross_validate(GaussianNB(), *IRIS, cv=cv, scoring="log_loss")
    for ours, method in ((result.predictions, "predict"), (result.probabilities, "predict_proba")):
        expected = theirs.cross_val_predict(GaussianNB(), *IRIS, cv=cv, method=method)
        np.testing.assert_allclose(ours, expected)
    forward = cross_validate(Ridge(), X, y, cv=theirs.TimeSeriesSplit(2), return_estimator=True)
    assert forward.rows.tolist() == list(range(20, 60))
    np.testing.assert_allclose(forward.predictions[20:], forward["estimator"][1].predict(X[40:]))


def test_a_class_that_a_fold_never_saw_has_probability_zero():
    result = cross_validate(GaussianNB(), *IRIS, cv=theirs.KFold(3), scoring="log_loss")
    np.testing.assert_allclose(result["test_score"], -np.log(np.finfo(float).eps))
    assert not result.probabilities[np.arange(150), IRIS[1]].any()


def test_the_rarer_of_two_named_classes_is_the_positive_one():
    X, y = make_classification(90, weights=[0.7], flip_y=0.2, random_state=0)
    scoring = ["f1", "average_precision", "roc_auc"]
    for model in (GaussianNB(), LogisticRegression()):
        expected = cross_validate(model, X, y, scoring=scoring).to_frame()[:, 3:]
        for names in (["a", "b"], ["b", "a"]):
            named = cross_validate(model, X, np.array(names)[y], scoring=scoring)
            np.testing.assert_allclose(named.to_frame()[:, 3:], expected, atol=1e-3)


def test_scaling_is_learned_inside_each_fold_and_leaves_the_input_alone():
    X = np.random.default_rng(0).normal(size=(30, 3))
    y = X @ [2, 1, 0] + np.random.default_rng(1).normal(size=30)
    X[0, 0] = 40
    before = X.copy()
    model = make_pipeline(StandardScaler(copy=False), Lasso())
    assert cross_validate(model, X, y, cv=3, scoring="mse").mean == pytest.approx(80.22, abs=0.005)
    np.testing.assert_array_equal(X, before)


@pytest.mark.parametrize("direction", [1, -1])
def test_rows_sorted_by_the_target_get_an_honest_score(direction):
    order = y.argsort()[::direction]
    in_order = theirs.cross_val_score(Ridge(), X[order], y[order]).mean()
    assert in_order < 0 < 0.7 < cross_validate(Ridge(), X[order], y[order]).mean
    assert cross_validate(GaussianNB(), IRIS[0][::direction], IRIS[1][::direction], cv=3).mean > 0.9


@pytest.mark.parametrize("classifier", [False, True])
def test_a_count_of_folds_keeps_groups_whole(classifier):
    groups = np.arange(60) % 7
    for train, validation in make_folds(3, X, y > 0, groups.astype(str), classifier):
        assert not set(groups[train]) & set(groups[validation])


def test_failed_folds_are_reported():
    folds = [(np.arange(3), np.arange(3, 80)), (np.arange(40), np.arange(40, 80))]
    with pytest.warns(KeenfitWarning, match="1 of 2 fits failed"):
        result = cross_validate(KNeighborsClassifier(), *BINARY, cv=folds)
    assert np.isnan(result["test_score"]).tolist() == [True, False]
    assert len(result.rows) == len(result.predictions) == 40
    for options in ({"cv": folds, "error_score": "raise"}, {"cv": folds[:1]}):
        with pytest.raises(ValueError, match="n_neighbors"), warnings.catch_warnings():
            cross_validate(KNeighborsClassifier(), *BINARY, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": 1}, "between 2 and"),
        ({"cv": "five"}, "a count, a splitter"),
        ({"cv": iter([])}, "no folds"),
        ({"cv": [([0, 1], [60])]}, "from 0 to 59"),
        ({"cv": [([0, 1], [1, 2])]}, "row 1, which it also trains on"),
        ({"groups": [0, 1] * 30}, "2 groups cannot fill"),
        ({"groups": [0, 1]}, "groups has 2"),
        ({"scoring": "rsme"}, "Did you mean"),
        ({"scoring": []}, "empty"),
        ({"scoring": "log_loss"}, "needs predict_proba, which Ridge lacks"),
        ({"cv": theirs.LeavePOut(9)}, "folds of 60 rows are too many"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        cross_validate(Ridge(), X, y, **options)


def test_missing_targets_and_unusable_weights_are_named():
    with pytest.raises(InputError, match="Pass y"):
        cross_validate(Ridge(), X)
    with pytest.raises(InputError, match="cannot weigh rows"):
        cross_validate(KNeighborsClassifier(), *IRIS, sample_weight=np.ones(150))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_folds_share_the_cores_and_do_not_multiply_them(n_jobs):
    both_running, seen = threading.Barrier(n_jobs, timeout=30), set()

    class Spy(Ridge):
        def fit(self, X, y):
            both_running.wait()
            seen.update(pool["num_threads"] for pool in threadpool_info())
            return super().fit(X, y)

    before = threadpool_info()
    result = cross_validate(Spy(), X, y, cv=2, n_jobs=n_jobs, error_score="raise")
    assert seen == {1} and threadpool_info() == before
    np.testing.assert_allclose(result["test_score"], theirs.cross_val_score(Ridge(), X, y, cv=2))
