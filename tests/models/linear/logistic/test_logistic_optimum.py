import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from logistic_oracle import objective, synthetic, violation
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csc_matrix, csr_array, random_array
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.linear_model import LogisticRegression as Reference

from keenfit import InputError, KeenfitWarning, LogisticRegression, read_idx


@given(
    rows=st.integers(5, 80),
    columns=st.integers(1, 40),
    classes=st.integers(2, 4),
    C=st.sampled_from([0.01, 1.0, 100.0]),
    l1_ratio=st.sampled_from([0.0, 0.5, 1.0]),
    intercept=st.booleans(),
    layout=st.sampled_from([np.array, np.asfortranarray, csr_array]),
    seed=st.integers(0, 99),
)
def test_no_slope_is_left(rows, columns, classes, C, l1_ratio, intercept, layout, seed):
    X, y = synthetic(rows, columns, classes, seed)
    rng = np.random.default_rng(seed)
    X, weights = X * 10 ** rng.uniform(-2, 3, columns), rng.uniform(0.1, 3, rows)
    model = LogisticRegression(C=C, l1_ratio=l1_ratio, fit_intercept=intercept)
    assert violation(model.fit(layout(X), y, weights), X, y, weights) < 1e-4


@pytest.mark.parametrize("l1_ratio", [0.0, 1.0])
@pytest.mark.parametrize(
    "shape", [(40_000, 6, 2), (6000, 70, 2), (1500, 60, 7), (60, 900, 2), (80, 500, 3)], ids=str
)
def test_every_shape_reaches_the_optimum_with_the_same_bits_on_any_thread_count(shape, l1_ratio):
    X, y = synthetic(*shape)
    one, three = (LogisticRegression(l1_ratio=l1_ratio, n_jobs=n).fit(X, y) for n in (1, 3))
    assert_array_equal(one.coef_, three.coef_)
    tight = LogisticRegression(l1_ratio=l1_ratio, tol=1e-14).fit(X, y)
    assert violation(tight, X, y) < 1e-5
    assert one.objective_ == pytest.approx(objective(one, X, y, 1, l1_ratio), rel=1e-10)
    assert one.objective_ <= objective(tight, X, y, 1, l1_ratio) * (1 + 1e-8)


@pytest.mark.parametrize(("classes", "l1_ratio"), [(2, 0.0), (2, 1.0), (9, 0.0), (3, 0.5)])
def test_text_like_data_stays_sparse(classes, l1_ratio):
    X = random_array((400, 3000), density=0.01, format="csr", rng=0)
    y = np.arange(400) % classes
    model = LogisticRegression(C=5, l1_ratio=l1_ratio, tol=1e-12).fit(X, y)
    assert violation(model, X, y) < 1e-4
    assert not model.coef_[:, X.sum(axis=0) == 0].any()


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_unscaled_data_agrees_with_a_tight_newton_solve(load):
    X, y = load(return_X_y=True)
    ours, theirs = LogisticRegression(), Reference(solver="newton-cholesky", tol=1e-12)
    ours.fit(X, y), theirs.fit(X, y)
    assert_allclose(ours.coef_, theirs.coef_, rtol=1e-6, atol=1e-8)
    assert_allclose(ours.intercept_, theirs.intercept_, rtol=1e-6)
    assert_allclose(ours.predict_log_proba(X), theirs.predict_log_proba(X), atol=1e-5)


@pytest.mark.parametrize("layout", [np.array, csr_array, csc_matrix])
def test_unix_times(layout):
    x, y = 1.7e9 + 86400 * np.arange(20)[:, None], np.arange(20) >= 10
    y[[8, 11]] ^= True
    model = LogisticRegression().fit(layout(x), y)
    assert model.coef_[0, 0] == pytest.approx(8.60481075752e-6, rel=1e-9)
    assert model.intercept_[0] == pytest.approx(-14635.2411164, rel=1e-9)


@pytest.mark.parametrize("layout", [np.array, csr_array])
def test_units_and_offsets_change_no_probability(layout):
    X, y = synthetic(200, 4, 3)
    X = np.round(8 * X)
    moved = layout(X * [1e-9, 1, 1e12, 1] + [0, 1.7e12, 0, 2000])
    expected = LogisticRegression(C=np.inf).fit(X, y).predict_proba(X)
    found = LogisticRegression(C=np.inf).fit(moved, y).predict_proba(moved)
    assert_allclose(found, expected, atol=1e-7)


@pytest.mark.parametrize("C", [1.0, np.inf])
@pytest.mark.parametrize("value", [999_999_999, 1e12])
@pytest.mark.parametrize(("rows", "far"), [(100, 1), (3000, 100), (40_000, 1), (40_000, 2000)])
def test_far_out_rows_that_are_well_classified_change_nothing(rows, far, value, C):
    X, y = synthetic(rows, 3, 2)
    expected = LogisticRegression(C=C).fit(X, y).coef_[0]
    j = np.abs(expected).argmax()
    sentinels = np.zeros((far, 3))
    sentinels[:, j] = value * np.sign(expected[j])
    model = LogisticRegression(C=C).fit(np.vstack([X, sentinels]), np.append(y, [1] * far))
    assert_allclose(model.coef_[0], expected, atol=1e-3)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.int64])
def test_narrow_types_give_the_answer_of_float64(dtype):
    X, y = load_digits(n_class=3, return_X_y=True)
    expected = LogisticRegression().fit(X, y).coef_
    assert_array_equal(LogisticRegression().fit(X.astype(dtype), y).coef_, expected)


@pytest.mark.parametrize(("dtype", "classes"), [(np.float64, 4), (np.uint8, 2)])
def test_tall_data_needs_under_a_quarter_of_its_size(dtype, classes):
    X, y = synthetic(20_000, 100, classes)
    copies = 16 // np.dtype(dtype).itemsize
    X, y = np.tile((10 * X + 100).astype(dtype), (copies, 1)), np.tile(y, copies)
    model = LogisticRegression(n_jobs=2).fit(X, y)  # the compiler's memory is not the fit's
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_and_text_labels(frame):
    X, y = synthetic(50, 2, 2)
    table = frame({"age": X[:, 0], "dose": X[:, 1]})
    model = LogisticRegression().fit(table, np.array(["ill", "well"])[y])
    assert_allclose(model.coef_, LogisticRegression().fit(X, y).coef_)
    assert set(model.predict(table)) == {"ill", "well"}
    assert model.equation().startswith("log_odds(well) = ") and "*dose" in model.equation()


def test_an_equation_names_each_class_of_the_target():
    lines = LogisticRegression().fit(*synthetic(30, 1, 3)).equation(target="kind").splitlines()
    assert [line.split(" = ")[0] for line in lines] == [f"score(kind is {k})" for k in range(3)]


def test_weights_count_as_repeated_rows():
    X, y = synthetic(60, 3, 3)
    counts = np.arange(60) % 4
    weighted = LogisticRegression(standardize=True, class_weight={1: 2}).fit(X, y, counts)
    repeats = counts * np.where(y == 1, 2, 1)
    repeated = LogisticRegression(standardize=True).fit(X.repeat(repeats, 0), y.repeat(repeats))
    assert_allclose(weighted.coef_, repeated.coef_, atol=1e-8)


def test_balanced_class_weights_are_scikit_learns():
    X, y = synthetic(90, 3, 3)
    theirs = Reference(class_weight="balanced", solver="newton-cholesky", tol=1e-12).fit(X, y)
    ours = LogisticRegression(class_weight="balanced").fit(X, y)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-7)


def test_a_class_without_weight_is_never_predicted():
    X, y = synthetic(90, 3, 4)
    model = LogisticRegression().fit(X, y, y != 1)
    expected = LogisticRegression().fit(X[y != 1], y[y != 1]).predict_proba(X)
    assert_allclose(model.predict_proba(X), np.insert(expected, 1, 0, axis=1), atol=1e-8)


@pytest.mark.parametrize("columns", [4, 300])
@pytest.mark.parametrize("l1_ratio", [0.0, 1.0])
def test_standardize_is_scaling_first(columns, l1_ratio):
    X, y = synthetic(70, columns, 2)
    X *= np.logspace(-3, 3, columns)
    scaled = LogisticRegression(l1_ratio=l1_ratio).fit(X / X.std(axis=0), y)
    model = LogisticRegression(l1_ratio=l1_ratio, standardize=True).fit(X, y)
    assert_allclose(model.coef_ * X.std(axis=0), scaled.coef_, atol=1e-4)


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ({"penalty": "l1", "solver": "liblinear"}, {"l1_ratio": 1}),
        ({"penalty": "l2", "l1_ratio": None, "multi_class": "multinomial"}, {}),
        ({"penalty": "elasticnet", "l1_ratio": 0.3, "solver": "saga"}, {"l1_ratio": 0.3}),
        ({"penalty": None, "random_state": 1, "verbose": 1}, {"C": np.inf}),
    ],
)
def test_older_arguments(older, newer):
    X, y = synthetic(80, 3, 3)
    fits = [LogisticRegression(**options).fit(X, y).coef_ for options in (older, newer)]
    assert_array_equal(*fits)


def test_a_warm_start_saves_steps_and_changes_no_answer():
    X, y = synthetic(80, 3, 3)
    model = LogisticRegression(l1_ratio=1, warm_start=True).fit(X, y)
    assert model.fit(X, y).n_iter_[0] == 1
    model.set_params(l1_ratio=0)
    for inputs in (X, X * -1e6, X[:, :2]):
        expected = LogisticRegression().fit(inputs, y).coef_
        assert_allclose(model.fit(inputs, y).coef_, expected, rtol=1e-6)


def test_stopping_short_is_said():
    X, y = load_breast_cancer(return_X_y=True)
    with pytest.warns(KeenfitWarning, match="did not converge.*Raise max_iter"):
        model = LogisticRegression(max_iter=2).fit(X, y)
    assert not model.converged_ and model.gap_ > 1e-8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"C": 0}, "C must be a number, above 0"),
        ({"l1_ratio": 2}, "l1_ratio must be"),
        ({"penalty": "l3"}, "penalty must be one of"),
        ({"penalty": "elasticnet", "l1_ratio": None}, "needs the share of L1"),
        ({"multi_class": "ovr"}, "OneVsRestClassifier"),
        ({"class_weight": {"0": 2}}, "class_weight names '0'"),
        ({"class_weight": {0: 0}}, "only one class"),
        ({"class_weight": "even"}, "None, 'balanced' or a dict"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        LogisticRegression(**options).fit(*synthetic(9, 2, 2))


@pytest.mark.parametrize("layout", [np.array, csr_array])
@pytest.mark.parametrize(
    ("value", "message"), [(np.nan, "NaN.*row 4"), (np.inf, "infinity"), (1e200, "too large")]
)
def test_bad_values(value, message, layout):
    X, y = synthetic(9, 2, 2)
    X[4, 1] = value
    with pytest.raises(InputError, match=message):
        LogisticRegression().fit(layout(X), y)


@pytest.mark.slow
def test_mnist(public_data):
    images, labels = (next(public_data.glob(f"mnist/train-{kind}*")) for kind in ("im", "la"))
    X, y = read_idx(images).reshape(-1, 784) / 255, read_idx(labels)
    model = LogisticRegression().fit(X, y)
    assert objective(model, X, y) == pytest.approx(13927, abs=0.1)
    assert violation(model, X, y) < 1e-2
