import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from logistic_oracle import synthetic
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from scipy.sparse import csr_array
from scipy.stats import chi2_contingency
from sklearn.datasets import load_digits, load_iris
from statsmodels.discrete.discrete_model import Logit, MNLogit

from keenfit import KeenfitWarning, LogisticRegression


def unpenalised(X, y, weights=None, **options):
    return LogisticRegression(C=np.inf, **options).fit(X, y, weights)


def test_a_table_of_counts_has_woolfs_standard_errors():
    counts = np.array([[30, 10, 7], [12, 25, 9]])
    group, label = np.indices(counts.shape).reshape(2, -1)
    summary = unpenalised(group[:, None], label, counts.ravel()).summary()
    odds = counts[:, 1:] / counts[:, :1]
    variances = 1 / counts[:, 1:] + 1 / counts[:, :1]
    assert summary["class"] == ["1", "1", "2", "2"] and summary.term == ["intercept", "x"] * 2
    assert_allclose(summary.odds_ratio, np.column_stack([odds[0], odds[1] / odds[0]]).ravel())
    assert_allclose(summary.std_error**2, np.column_stack([variances[0], variances.sum(0)]).ravel())
    test = chi2_contingency(counts, lambda_="log-likelihood")
    assert_allclose([summary.llr, summary.llr_p_value], [test.statistic, test.pvalue])


@pytest.mark.parametrize("layout", [np.array, csr_array])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("classes", [2, 4])
def test_agrees_with_statsmodels(classes, intercept, layout):
    X, y = synthetic(300, 3, classes)
    X = X * [1, 100, 0.01] + [0, 2000, 0]
    design = np.column_stack([np.ones(300), X]) if intercept else X
    theirs = (Logit if classes == 2 else MNLogit)(y, design).fit(disp=0)
    ours = unpenalised(layout(X), y, fit_intercept=intercept).summary(level=0.9)
    columns = {"coef": "params", "std_error": "bse", "z": "tvalues", "p_value": "pvalues"}
    for name, other in columns.items():
        assert_allclose(ours[name], getattr(theirs, other).T.ravel(), rtol=1e-6)
    bounds = theirs.conf_int(0.1).reshape(-1, 2)
    assert_allclose(np.column_stack([ours.lower, ours.upper]), bounds, rtol=1e-6)
    found = [ours.log_likelihood, ours.pseudo_r2, ours.aic, ours.bic]
    assert_allclose(found, [theirs.llf, theirs.prsquared, theirs.aic, theirs.bic], rtol=1e-6)


def test_dependent_and_constant_columns_are_named_and_spoil_no_other():
    X, y = synthetic(200, 3, 2)
    expected = unpenalised(X, y).summary()
    summary = unpenalised(np.column_stack([X, 2 * X[:, 2], np.full(200, 0.1)]), y).summary()
    assert_allclose(summary.std_error[:3], expected.std_error[:3], rtol=1e-6)
    assert np.isnan(summary.p_value[3:]).all() and "x2, x3, x4" in summary.notes[0]
    assert summary.aic == pytest.approx(expected.aic)


@pytest.mark.parametrize(
    ("options", "reason"),
    [({}, "penalty"), ({"C": np.inf, "class_weight": "balanced"}, "class weights")],
)
def test_a_summary_without_tests_says_why(options, reason):
    summary = LogisticRegression(**options).fit(*synthetic(50, 2, 2)).summary()
    assert list(summary.columns) == ["term", "coef", "odds_ratio"]
    assert reason in str(summary)


def rare_flag():
    X, y = synthetic(40_000, 3, 2)
    return np.column_stack([X, np.arange(40_000) == 1]), y


@pytest.mark.parametrize(
    ("data", "how"),
    [
        (lambda: ([[0], [1], [2], [3]], [0, 0, 1, 1]), "completely"),
        (lambda: (1.7e9 + np.array([[0], [1], [1], [3]]), [0, 0, 1, 1]), "in part"),
        (lambda: load_iris(return_X_y=True), "in part"),
        (lambda: load_digits(return_X_y=True), "completely"),
        (lambda: synthetic(20, 200, 2), "completely"),
        (rare_flag, "in part"),
    ],
)
def test_separable_classes_are_named(data, how):
    with pytest.warns(KeenfitWarning, match=f"separable {how}"):
        model = unpenalised(*data())
    assert np.isfinite(model.coef_).all() and not model.converged_
    assert "separable" in model.summary().notes[0]


def separable(X, y, classes):
    """By linear programming: some direction raises a row's margin and lowers none."""
    design, unit = np.column_stack([X, np.ones(len(X))]), np.eye(classes)
    margins = np.array(
        [np.kron(x, unit[own] - other) for x, own in zip(design, y, strict=True) for other in unit]
    )
    return linprog(-margins.sum(0), -margins, np.zeros(len(margins)), bounds=(-1, 1)).fun < -1e-7


@given(st.integers(4, 25), st.integers(1, 3), st.integers(2, 3), st.integers(0, 999))
def test_the_warning_comes_exactly_when_there_is_no_optimum(rows, columns, classes, seed):
    X, y = synthetic(rows, columns, classes, seed)
    X = np.round(X)
    if separable(X, y, classes):
        with pytest.warns(KeenfitWarning, match="separable"):
            unpenalised(X, y)
    else:
        assert unpenalised(X, y).converged_
