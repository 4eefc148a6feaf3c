import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics
from sklearn.datasets import load_digits, load_wine

import keenfit
from keenfit.study.selection import ranking


def codes(study):
    return [finding.code for finding in study.findings]


def curve(rows=60):
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, rows)
    return {"x": x, "y": x**3 - 4 * x + rng.normal(0, 0.1, rows)}


def test_the_ranking_finds_a_curve_and_keeps_a_line_simple():
    assert keenfit.fit(curve()).winner == "polynomial"
    x = np.arange(40) / 7
    assert keenfit.fit({"x": x, "y": 3 * x + 1}).winner == "linear"


def test_a_classifiers_scores_are_scikit_learns():
    study = keenfit.fit(load_wine(as_frame=True).frame, model="knn", settings={"n_neighbors": 9})
    X, y = study.tested.samples.X, study.tested.samples.y
    predicted, chances = study.tested_model.predict(X), study.tested_model.predict_proba(X)
    assert study.test == pytest.approx(
        {
            "correct": (predicted == y).sum(),
            "total": 36,
            "accuracy": metrics.accuracy_score(y, predicted),
            "f1": metrics.f1_score(y, predicted, average="macro"),
            "roc_auc": metrics.roc_auc_score(y, chances, multi_class="ovr"),
            "log_loss": metrics.log_loss(y, chances),
        }
    )


def test_pixels_in_a_table_are_not_standardised():
    X, y = load_digits(return_X_y=True)
    model = keenfit.fit(np.c_[y, X], "first", model="centroid").model
    assert model.estimator_.centroids_[3] == pytest.approx(X[y == 3].mean(axis=0))


def test_large_data_is_ranked_on_a_sample_and_a_lone_model_on_pixels_not_at_all(monkeypatch):
    monkeypatch.setattr(ranking, "MOST_ROWS", 30)
    monkeypatch.setattr(ranking, "FEWEST_ROWS", 10)
    assert keenfit.fit(curve()).to_dict()["rows"]["ranked"] == 30
    monkeypatch.setattr(ranking, "MANY_PIXELS", 1000)
    lone = keenfit.fit("digits", model="centroid").to_dict()
    assert (lone["candidates"][0]["cv"], lone["rows"]["test"]) == ({}, 359)


@pytest.mark.parametrize("seed", range(4))
def test_a_class_with_one_row_is_always_learned(seed):
    study = keenfit.fit({"x": [*range(9), 50], "y": [*"aaaaaaaaa", "b"]}, seed=seed)
    assert study.tested_model.predict([[1], [49]]).tolist() == ["a", "b"]
    assert "rare-class" in codes(study)


@pytest.mark.parametrize("rows", [2, 3, 4, 5])
def test_the_fewest_rows_still_give_their_line(rows):
    study = keenfit.fit({"x": range(rows), "y": [10 + 3 * x for x in range(rows)]})
    assert study.predict([[10]]) == pytest.approx(40)
    assert "few-rows" in codes(study)


def test_a_guessed_task_is_said_and_can_be_overridden():
    data = {"x": np.arange(30), "y": np.arange(30) // 10}
    guessed = keenfit.fit(data)
    assert guessed.task == "classification" and "task" in codes(guessed)
    for told in (keenfit.fit(data, task="regression"), keenfit.fit(data, model="linear")):
        assert told.task == "regression" and "task" not in codes(told)


def test_a_label_typed_in_another_way_is_the_same_class():
    kinds = ["Café"] * 8 + ["CAFÉ.", "Cafe\u0301", "a", "a", "A", "A"]
    test = {"x": [0, 13], "kind": ["café", "A."]}
    study = keenfit.fit({"x": range(14), "kind": kinds}, model="centroid", test=test)
    assert study.model.classes_.tolist() == ["A", "Café", "a"]
    assert study.test["correct"] == 2 and "respelt-labels" in codes(study)


def test_dependent_columns_are_named():
    x = np.arange(20.0)
    study = keenfit.fit({"m": x, "other": x % 3, "cm": 100 * x, "y": x + x % 3}, model="linear")
    (finding,) = [each for each in study.findings if each.code == "dependent-columns"]
    assert set(finding.columns) == {"m", "cm"}
    assert "fit-warning" not in codes(study)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_frames(frame):
    data = {"kind": [*"aaabbb"], "x": [1, 2, 3, 7, 8, 9], "flag": [True, False] * 3}
    assert keenfit.fit(frame(data), "kind").predict([[9, 0]]).tolist() == ["b"]
    with pytest.raises(keenfit.InputError, match="Row 2 of column 'x'"):
        keenfit.fit(frame(data | {"x": [1.0, 2, np.inf, 7, 8, 9]}), "kind")


@pytest.mark.parametrize("name", ["ridge", "lasso"])
def test_alpha_is_tuned_unless_it_is_set(name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 3)) * [1e6, 1, 1e-3]
    table = np.c_[X, X @ [1e-6, 0, 2e3] + 0.1 * rng.normal(size=60)]
    tuned = keenfit.fit(table, model=name).model.coefficients()[0]
    np.testing.assert_allclose(tuned[[0, 2]], [1e-6, 2e3], rtol=0.05)
    fixed = keenfit.fit(table, model=name, settings={"alpha": 1e9}).model.coefficients()[0]
    assert np.abs(fixed[2]) < 1


def test_logistic_is_tuned_unless_its_penalty_is_set():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2)) * [1e6, 1e-3]
    table = np.c_[X, rng.logistic(size=300) < X @ [2e-6, 2e3]]
    tuned = keenfit.fit(table, model="logistic").model.coefficients()[0]
    np.testing.assert_allclose(tuned[0], [2e-6, 2e3], rtol=0.3)
    fixed = keenfit.fit(table, model="logistic", settings={"C": 1e-6}).model.coefficients()[0]
    assert np.abs(fixed[0, 1]) < 1


def test_a_study_predicts_for_a_file(tmp_path):
    study = keenfit.fit({"x": [1, 2, 4, 7], "y": [2, 4, 8, 14]}, model="linear")
    (tmp_path / "new.csv").write_text("note;X\na;2,5\nb;10\n")
    assert study.predict(tmp_path / "new.csv") == pytest.approx([5, 20])
