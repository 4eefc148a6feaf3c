"""Estimators on Dask collections, on the synchronous scheduler, against the rows in memory."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask_models import MODELS, fitted_values, rows_for
from sklearn.base import clone

import keenfit
from keenfit.errors import InputError

ROW_METHODS = (
    "predict",
    "predict_proba",
    "predict_log_proba",
    "decision_function",
    "predict_interval",
    "transform",
    "reconstruction_error",
    "kneighbors",
)
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)


@pytest.fixture(autouse=True)
def synchronous():
    with dask.config.set(scheduler="synchronous"):
        yield


def never(*_, **__):
    raise AssertionError("Something was computed.")


def assert_same(found, expected):
    if np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12)
    else:
        np.testing.assert_array_equal(found, expected)


@each_model
def test_a_fit_on_a_frame_is_the_fit_in_memory(model):
    X, y = rows_for(model, 300)
    table = pd.DataFrame(X, columns=["a", "b", "c"]).assign(target=y, row=range(300))
    frame = dd.from_pandas(table, 6)
    frame, table = (each[(each.row < 100) | (each.row >= 150)] for each in (frame, table))
    spread, whole = (clone(model).fit(t[["a", "b", "c"]], t.target) for t in (frame, table))
    np.testing.assert_allclose(fitted_values(spread), fitted_values(whole), rtol=1e-5, atol=1e-7)
    assert list(spread.feature_names_in_) == ["a", "b", "c"]
    assert getattr(spread, "target_names_", None) == getattr(whole, "target_names_", None)
    assert spread.score(frame[["a", "b", "c"]], frame.target) == pytest.approx(
        whole.score(table[["a", "b", "c"]], table.target)
    )


@pytest.mark.parametrize(
    "model",
    [*MODELS, keenfit.MLPRegressor(max_iter=2), keenfit.Autoencoder(2, max_iter=2)],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.filterwarnings("ignore")
def test_answers_are_lazy_and_scores_are_merged(model):
    X, y = rows_for(model, 60)
    model, spread = clone(model).fit(X, y), da.from_array(X, ((25, 0, 35), 2))
    for name in filter(lambda name: hasattr(model, name), ROW_METHODS):
        with dask.config.set(scheduler=never):
            lazy = getattr(model, name)(spread)
        expected = getattr(model, name)(X)
        pairs = zip(lazy, expected, strict=True) if name == "kneighbors" else [(lazy, expected)]
        for array, values in pairs:
            assert (array.shape, array.dtype) == (values.shape, values.dtype)
            assert_same(array.compute(), values)
    weights = () if isinstance(model, keenfit.Autoencoder) else [np.arange(60) // 25]
    assert_same(model.score(spread, y, *weights), model.score(X, y, *weights))


def test_the_key_of_an_array_is_no_name_for_the_target():
    X, y = (da.from_array(each, 10) for each in rows_for(keenfit.Ridge(), 30))
    assert not hasattr(keenfit.Ridge().fit(X, y), "target_names_")


def test_lazy_answers_are_those_of_the_model_as_it_was():
    X, y = rows_for(keenfit.Ridge(), 30)
    model = keenfit.Ridge().fit(X, y)
    lazy, expected = model.predict(da.from_array(X, 10)), model.predict(X)
    model.fit(X, -y)
    assert_same(lazy.compute(), expected)


def test_a_saved_model_reads_a_frame_of_text_lazily():
    table = pd.DataFrame({"size": range(24), "town": ["Ely", "Rye", "Ayr"] * 8})
    table["price"] = 3 * table["size"] + 10 * (table.town == "Rye")
    model, frame = keenfit.fit(table, model="linear").model, dd.from_pandas(table, 3)
    frame["predicted"] = model.predict(frame)
    np.testing.assert_allclose(frame.compute().predicted, table.price, atol=1e-9)
    assert model.score(frame, frame.price) == pytest.approx(1)


def test_wrong_columns_are_refused_at_once_and_bad_rows_when_they_are_reached():
    X, y = rows_for(keenfit.Ridge(), 30)
    model = keenfit.Ridge().fit(X, y)
    with pytest.raises(InputError, match="3 features"):
        model.predict(da.ones((9, 2)))
    X[14, 1] = np.nan
    with pytest.raises(InputError, match="NaN"):
        model.predict(da.from_array(X, 10)).compute()
    with pytest.raises(InputError, match=r"NaN .* row 4, column 1"):
        model.fit(da.from_array(X, 10), y)


@pytest.mark.parametrize(
    "call",
    [
        lambda X: keenfit.LogisticRegressionCV().fit(X, X[:, 0]),
        lambda X: keenfit.TableEncoder().fit(X),
        lambda X: keenfit.Ridge().fit(np.ones((3, 1)), X),
        lambda X: keenfit.cross_validate(keenfit.Ridge(), X, X[:, 0]),
        lambda X: keenfit.metrics.r2_score(X[:, 0], X[:, 1]),
        keenfit.split,
        keenfit.fit,
        lambda X: keenfit.fit(dd.from_dask_array(X, columns=["a", "b"])),
        lambda X: keenfit.frequent_itemsets(X, 0.5),
    ],
)
def test_what_needs_memory_refuses_a_huge_array(call):
    with dask.config.set(scheduler=never), pytest.raises(InputError, match=r"call \.compute\(\)"):
        call(da.ones((10**9, 2), chunks=10**8))


def test_importing_and_fitting_never_import_dask(run_python):
    script = """
        import sys, keenfit, keenfit.cli, keenfit.study.fit
        keenfit.Ridge().fit([[0], [1]], [0, 1]).score([[0], [2]], [0, 1])
        print({"dask", "distributed"} & set(sys.modules))
    """
    assert run_python(script) == "set()"
