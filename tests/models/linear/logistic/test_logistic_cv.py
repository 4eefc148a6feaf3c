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


@pytest.mark.parametrize(("classes", "refit"), [(2, True), (3, True), (3, False)])
@pytest.mark.parametrize("alphas", [[0.1, 100.0, 3.0], 3])
def test_agrees_with_scikit_learn(classes, refit, alphas):
    X, y = synthetic(90, 4, classes)
    options = {"alphas": alphas, "cv": 3, "scoring": "neg_log_loss", "refit": refit}
    options |= {"solver": "newton-cholesky", "tol": 1e-12}
    theirs = linear_model.LogisticRegressionCV(**options).fit(X, y)
    ours = LogisticRegressionCV(**theirs.get_params()).fit(X, y)
    assert ours.n_iter_.shape == theirs.n_iter_.shape
    assert ours.score(X, y) == pytest.approx(theirs.score(X, y))
    for name in (
        "alpha_",
        "alphas_",
        "l1_ratio_",
        "coef_",
        "intercept_",
        "scores_",
        "coefs_paths_",
    ):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-6, strict=True)


def test_C_is_the_inverse_of_alpha():
    X, y = synthetic(90, 4, 3)
    by_C = LogisticRegressionCV(Cs=[4, np.inf, 0.5], scoring="neg_log_loss").fit(X, y)
    by_alpha = LogisticRegressionCV(alphas=[0.25, 0, 2], scoring="neg_log_loss").fit(X, y)
    for name in ("C_", "Cs_", "alpha_", "alphas_", "coef_"):
        np.testing.assert_array_equal(getattr(by_C, name), getattr(by_alpha, name))
    for single in (LogisticRegression(C=by_C.C_), LogisticRegression(alpha=by_C.alpha_)):
        assert_allclose(single.fit(X, y).coef_, by_C.coef_, atol=1e-6)
    for both in (LogisticRegression(C=2, alpha=2), LogisticRegressionCV(Cs=2, alphas=2)):
        with pytest.raises(InputError, match="not both"):
            both.fit(X, y)


def test_legacy_attributes_are_by_class():
    X, y = synthetic(90, 4, 3)
    new, old = (
        LogisticRegressionCV(Cs=CS, use_legacy_attributes=b).fit(X, y) for b in (False, True)
    )
    assert old.C_.tolist() == [new.C_] * 3 and old.n_iter_.shape == (1, 5, 3, 1)
    assert_allclose(old.scores_[2][..., 0], new.scores_[:, 0])
    assert_allclose(old.coefs_paths_[2][:, :, 0], new.coefs_paths_[:, 0, :, 2])


@pytest.mark.parametrize(("columns", "layout"), [(3, np.array), (3, csr_array), (150, np.array)])
def test_scales_and_class_weights_are_learned_inside_each_fold(columns, layout):
    X, y = synthetic(60, columns, 2)
    X[0, 0] = 40
    options = {"standardize": True, "class_weight": "balanced", "tol": 1e-12}
    groups, scoring = np.arange(60) % 7, "neg_log_loss"
    model = LogisticRegressionCV(
        Cs=CS, l1_ratios=[0, 1], cv=GroupKFold(3), scoring=scoring, **options
    ).fit(layout(X), y, groups=groups)
    for ratio, place in np.ndindex(2, len(CS)):
        single = LogisticRegression(C=CS[place], l1_ratio=ratio, **options)
        expected = cross_val_score(single, X, y, groups=groups, cv=model.cv, scoring=scoring)
        assert_allclose(model.scores_[:, ratio, place], expected, rtol=1e-4)


def test_a_loss_is_minimised_and_a_function_maximised():
    X, y = synthetic(60, 20, 2)

    def own(model, X, y):
        return model.predict_log_proba(X)[np.arange(len(y)), y].mean()

    fits = [LogisticRegressionCV(scoring=s).fit(X, y) for s in ("log_loss", "neg_log_loss", own)]
    assert len({fit.C_ for fit in fits}) == 1 and 1e-4 < fits[0].C_ < 1e4


def test_a_fold_may_lack_a_class():
    X, y = synthetic(40, 2, 2)
    y[0] = 2
    with pytest.warns(UserWarning, match="least populated"):
        model = LogisticRegressionCV(Cs=2, cv=2, scoring="neg_log_loss").fit(X, y)
    assert np.isfinite(model.scores_).all() and model.coef_.shape == (3, 2)


def test_a_saved_model_keeps_its_summary(tmp_path):
    model = LogisticRegressionCV(Cs=[np.inf]).fit(*synthetic(90, 2, 3))
    keenfit.save(model, tmp_path / "model.keenfit")
    assert "p_value" in str(model.summary())
    assert str(keenfit.load(tmp_path / "model.keenfit").summary()) == str(model.summary())


@pytest.mark.parametrize(
    "options", [{"Cs": []}, {"Cs": [-1]}, {"Cs": 0}, {"alphas": [-1]}, {"l1_ratios": 0.5}]
)
def test_bad_grids(options):
    with pytest.raises(InputError, match="must be"):
        LogisticRegressionCV(**options).fit(*synthetic(30, 2, 2))
