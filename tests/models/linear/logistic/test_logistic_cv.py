import warnings

import numpy as np
import pytest
from logistic_oracle import synthetic
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn import linear_model
from sklearn.model_selection import GroupKFold, cross_val_score

import keenfit
from keenfit import InputError, LogisticRegression, LogisticRegressionCV

CS = [10.0, 0.01, 0.3]


@pytest.mark.parametrize("legacy", [True, False])
@pytest.mark.parametrize(("classes", "refit"), [(2, True), (3, True), (3, False)])
def test_agrees_with_scikit_learn(classes, refit, legacy):
    if "use_legacy_attributes" not in linear_model.LogisticRegressionCV().get_params():
        pytest.skip("needs scikit-learn 1.8")
    X, y = synthetic(90, 4, classes)
    options = {"Cs": CS, "cv": 3, "scoring": "neg_log_loss", "refit": refit}
    options |= {"use_legacy_attributes": legacy, "solver": "newton-cholesky", "tol": 1e-12}
    ours = LogisticRegressionCV(**options).fit(X, y)
    with warnings.catch_warnings(action="ignore"):
        theirs = linear_model.LogisticRegressionCV(**options).fit(X, y)
    assert ours.n_iter_.shape == theirs.n_iter_.shape
    assert ours.score(X, y) == pytest.approx(theirs.score(X, y))
    for name in ("C_", "coef_", "intercept_", "scores_", "coefs_paths_"):
        found, expected = getattr(ours, name), getattr(theirs, name)
        if isinstance(expected, dict):
            assert list(found) == list(expected)
            found, expected = list(found.values()), list(expected.values())
        assert_allclose(found, expected, atol=1e-6, strict=True)


@pytest.mark.parametrize(("columns", "layout"), [(3, np.array), (3, csr_array), (150, np.array)])
def test_scales_and_class_weights_are_learned_inside_each_fold(columns, layout):
    X, y = synthetic(60, columns, 2)
    X[0, 0] = 40
    options = {"standardize": True, "class_weight": "balanced", "tol": 1e-12}
    groups, scoring = np.arange(60) % 7, "neg_log_loss"
    model = LogisticRegressionCV(
        Cs=CS, l1_ratios=[0, 1], cv=GroupKFold(3), scoring=scoring, **options
    ).fit(layout(X), y, groups=groups)
    for (place, ratio), _ in np.ndenumerate(model.scores_[1][0]):
        single = LogisticRegression(C=CS[place], l1_ratio=ratio, **options)
        expected = cross_val_score(single, X, y, groups=groups, cv=model.cv, scoring=scoring)
        assert_allclose(model.scores_[1][:, place, ratio], expected, rtol=1e-4)


def test_a_loss_is_minimised_and_a_function_maximised():
    X, y = synthetic(60, 20, 2)

    def own(model, X, y):
        return model.predict_log_proba(X)[np.arange(len(y)), y].mean()

    fits = [LogisticRegressionCV(scoring=s).fit(X, y) for s in ("log_loss", "neg_log_loss", own)]
    assert len({fit.C_[0] for fit in fits}) == 1 and 1e-4 < fits[0].C_[0] < 1e4


def test_a_fold_may_lack_a_class():
    X, y = synthetic(40, 2, 2)
    y[0] = 2
    with pytest.warns(UserWarning, match="least populated"):
        model = LogisticRegressionCV(Cs=2, cv=2, scoring="neg_log_loss").fit(X, y)
    assert np.isfinite(model.scores_[2]).all() and model.coef_.shape == (3, 2)


def test_a_saved_model_keeps_its_summary(tmp_path):
    model = LogisticRegressionCV(Cs=[np.inf]).fit(*synthetic(90, 2, 3))
    keenfit.save(model, tmp_path / "model.keenfit")
    assert "p_value" in str(model.summary())
    assert str(keenfit.load(tmp_path / "model.keenfit").summary()) == str(model.summary())


@pytest.mark.parametrize("options", [{"Cs": []}, {"Cs": [-1]}, {"Cs": 0}, {"l1_ratios": 0.5}])
def test_bad_grids(options):
    with pytest.raises(InputError, match="must be"):
        LogisticRegressionCV(**options).fit(*synthetic(30, 2, 2))
