from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import keenfit
from keenfit import InputError, plot

ALPHAS = np.array([10, 1, 0.1, 0.01])
COEFS = np.array([[0, 0, 1, 9], [0, 2, 3, 4], [0, -5, -6, -7]])


def test_a_models_paths_are_named_and_ranked_at_its_alpha():
    model = SimpleNamespace(alphas_=ALPHAS, alpha_=1, coef_path_=COEFS, feature_names_in_=[*"abc"])
    figure = plot.coefficient_paths(model)
    assert [path.name for path in figure.data] == [*"abc"]
    assert figure.data[2].x.tolist() == [0.01, 0.1, 1, 10]
    assert figure.data[2].y.tolist() == [-7, -6, -5, 0]
    assert figure.layout.shapes[0].x0 == 1
    assert figure.layout.xaxis.type == "log"
    assert "keeps 2 of 3" in figure.layout.title.subtitle.text


@pytest.mark.parametrize("name", ["RidgeCV", "LassoCV", "ElasticNetCV"])
def test_the_paths_cross_the_mark_at_the_fitted_coefficients(name):
    X = pl.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), [*"abc"])
    y = X["a"] - 2 * X["c"] + np.random.default_rng(1).normal(size=30)
    pipeline = make_pipeline(StandardScaler(), getattr(keenfit, name)()).fit(X, y)
    figure = plot.coefficient_paths(pipeline)
    marked = figure.to_frame().filter(alpha=figure.layout.shapes[0].x0)
    assert marked["feature"].to_list() == [*"abc"]
    np.testing.assert_allclose(marked["coefficient"], pipeline[-1].coef_, atol=1e-6)


def test_a_path_without_a_choice_has_no_mark():
    figure = plot.coefficient_paths((ALPHAS, COEFS, "dual gaps"))
    assert figure.data[-1].name == "x0"
    assert not figure.layout.shapes


def test_of_many_features_the_largest_are_drawn():
    figure = plot.coefficient_paths(ALPHAS, np.outer(np.arange(5000), [0, 1, 2, 3]))
    assert len(figure.data) == 100
    assert [path.name for path in figure.data if path.name] == [f"x{j}" for j in range(4992, 5000)]
    assert len(figure.to_frame()) == 20_000


@pytest.mark.parametrize(
    ("arguments", "message"), [((ALPHAS, COEFS.T), "4 columns"), ((ALPHAS,), "fitted RidgeCV")]
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        plot.coefficient_paths(*arguments)
