import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import sparse

from keenfit import InputError, LinearRegression, PolynomialRegression


def assert_close(ours, true):
    np.testing.assert_allclose(ours, true, rtol=1e-9)


@pytest.fixture(params=["plain", "weighted", "no intercept", "sparse", "polynomial"])
def fits(request):
    """Our model, its rows, and statsmodels' model."""
    rng, kind = np.random.default_rng(0), request.param
    X, weights = rng.normal(2, 1, (60, 3)), rng.uniform(1, 4, 60) if kind == "weighted" else None
    y = 1 + X @ [1, 0, -0.3] + rng.normal(size=60) * X[:, 0]
    model, design = LinearRegression(fit_intercept=kind != "no intercept"), X
    if kind == "polynomial":
        model, X, design = PolynomialRegression(3), X[:, :1], X[:, :1] ** [1, 2, 3]
    design = design if kind == "no intercept" else sm.add_constant(design)
    rows = (sparse.csc_array(X) if kind == "sparse" else X, y, weights)
    return model.fit(*rows), rows, sm.WLS(y, design, 1.0 if weights is None else weights)


@pytest.mark.parametrize("robust", [False, "HC0", "HC1", "HC2", "HC3"])
def test_the_summary_agrees_with_statsmodels(fits, robust):
    model, rows, peer = fits
    ours = model.summary(*rows, robust=robust, level=0.9)
    theirs = peer.fit(cov_type=robust or "nonrobust", use_t=True)
    assert_close([ours.coef, ours.std_error], [theirs.params, theirs.bse])
    assert_close([ours.t, ours.p_value], [theirs.tvalues, theirs.pvalues])
    assert_close(np.c_[ours.lower, ours.upper], theirs.conf_int(0.1))
    assert_close([ours.r2, ours.adjusted_r2], [theirs.rsquared, theirs.rsquared_adj])
    if not robust:
        assert_close([ours.f, ours.f_p_value], [theirs.fvalue, theirs.f_pvalue])


def test_intervals_agree_with_statsmodels(fits):
    model, (X, _, _), peer = fits
    theirs = peer.fit().get_prediction(peer.exog, weights=1.0)
    assert_close(model.predict_interval(X), theirs.conf_int(obs=True))
    assert_close(model.predict_interval(X, 0.5, mean=True), theirs.conf_int(alpha=0.5))


def test_units_and_a_redundant_column_do_not_change_the_intervals():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 99, (30, 2)), rng.normal(size=30)
    moved = np.c_[X * [2.0**-90, 1] + [0, 1.7e9], X.sum(axis=1)]
    plain = LinearRegression().fit(X, y).predict_interval(X)
    assert_close(LinearRegression().fit(moved, y).predict_interval(moved), plain)


def test_each_output_has_its_own_rows():
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(30, 2)), pd.DataFrame(rng.normal(size=(30, 2)), columns=["a", "b"])
    both, second = LinearRegression().fit(X, Y), LinearRegression().fit(X, Y["b"])
    frame = both.summary(X, Y, robust=True).to_frame()
    assert frame["output"].to_list() == ["a"] * 3 + ["b"] * 3
    assert_close(frame["std_error"][3:], second.summary(X, Y["b"], robust=True).std_error)
    assert_close(both.predict_interval(X)[:, 1], second.predict_interval(X))


def test_the_prostate_table_of_hastie_tibshirani_and_friedman(public_data):
    table = pd.read_csv(public_data / "tables" / "prostate.data", sep="\t", index_col=0)
    X, y, train = table.iloc[:, :8], table["lpsa"], table["train"].str.strip() == "T"
    X = (X - X.mean()) / X.std()
    model = LinearRegression().fit(X[train], y[train])
    book = [2.464933, 0.679528, 0.263053, -0.141465, 0.210147, 0.305201, -0.288493, -0.021305]
    np.testing.assert_allclose(model.summary().coef, [*book, 0.266956], atol=5e-7)
    assert np.square(model.predict(X[~train]) - y[~train]).mean() == pytest.approx(0.521274, 1e-6)


def test_robust_errors_refuse_other_rows():
    X = np.random.default_rng(0).normal(size=(30, 2))
    model = LinearRegression().fit(X[:, :1], X[:, 1])
    for rows in [(), (X[1:, :1], X[1:, 1]), (X[:, :1], X[::-1, 1])]:
        with pytest.raises(InputError, match="Robust errors need"):
            model.summary(*rows, robust=True)


@pytest.mark.parametrize(
    ("model", "shape", "reason"),
    [
        (LinearRegression(), (3, 2), "noise cannot be measured"),
        (LinearRegression(), (3, 300), "more columns than rows"),
        (LinearRegression(positive=True), (9, 2), "positive=True"),
    ],
)
def test_a_fit_without_errors_says_why(model, shape, reason):
    X = np.random.default_rng(0).normal(size=shape)
    assert reason in str(model.fit(X, X[:, 0] ** 2).summary())
    with pytest.raises(InputError, match=reason):
        model.predict_interval(X)


def test_names_stay_text():
    frame = pd.DataFrame({"<script>": [1, 2, 4, 7], "\x1b[31m": [0, 1, 0, 3]})
    summary = LinearRegression().fit(frame, [1, 3, 2, 5]).summary()
    assert "<script>" not in summary._repr_html_()
    assert "<script>" in str(summary) and "\x1b" not in str(summary)
