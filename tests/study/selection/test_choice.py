import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import keenfit
from keenfit.study.reading.training_data import read_training_data
from keenfit.study.selection.keys import make_dealer


def table(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, rows))
    return {"a": a, "b": b, "y": 2 * a - b + noise}


def classes(rows=300):
    data = table(rows)
    return data | {"y": np.where(data["y"] > 1, "yes", "no")}


@pytest.mark.parametrize(("name", "oracle"), [("knn", KNeighborsRegressor), ("ridge", Ridge)])
def test_a_score_is_that_of_a_pipeline_refitted_in_each_fold(name, oracle):
    data = table(40)
    data["a"][0] = 40
    X, y = np.c_[data["a"], data["b"]], data["y"]
    entry = keenfit.fit(data, model=name, test_size=0).ranking.entries[0]
    dealt = make_dealer(read_training_data(data, None, None, {}), 0, None, None)[0].sample(40)
    errors = []
    for train, held in ((dealt.rows[one], dealt.rows[other]) for one, other in dealt.folds()):
        model = make_pipeline(StandardScaler(), oracle(**entry.tuned)).fit(X[train], y[train])
        errors += list(model.predict(X[held]) - y[held])
    assert len(errors) == 40 and entry.cv["mae"] == pytest.approx(np.abs(errors).mean())


def test_the_test_rows_change_no_choice():
    test = table(50, seed=1)
    one, other = (
        keenfit.fit(table(), model=["ridge", "knn"], test=test | {"y": y})
        for y in (test["y"], test["y"][::-1] + 1000)
    )
    assert [e.cv for e in one.ranking.entries] == [e.cv for e in other.ranking.entries]
    assert one.tested.predicted.tolist() == other.tested.predicted.tolist()


def test_the_simplest_of_the_best_wins_beside_rows_that_cannot():
    study = keenfit.fit(table(1000), model=["linear", "ridge", "lasso", "knn"])
    rows = {entry.model: entry for entry in study.ranking.entries}
    assert study.winner == "linear" and rows["ridge"].tied and not rows["baseline"].tied
    assert (rows["boosting"].role, rows["baseline"].role) == ("reference", "baseline")
    assert rows["baseline"].cv["r2"] == pytest.approx(0, abs=0.02)
    low, high = study.tested.intervals["rmse"]
    assert low < study.test["rmse"] < high and low < 1 < high


def test_boosting_is_never_chosen():
    data = table()
    study = keenfit.fit(data | {"y": data["y"] / 9 + (abs(data["a"]) < 0.6)}, model="linear")
    own, boosted = (entry.cv["r2"] for entry in study.ranking.entries[:2])
    assert study.winner == "linear" and boosted > own + 0.3


def test_groups_take_away_what_a_model_knows_by_heart():
    rng, patient = np.random.default_rng(0), np.arange(60).repeat(6)
    a, b, y = rng.normal(size=(3, 60))[:, patient] + rng.normal(0, 0.01, (3, 360))
    data = {"patient": patient, "a": a, "b": b, "y": y}
    assert keenfit.fit(data, model="knn", drop="patient").test["r2"] > 0.9
    grouped = keenfit.fit(data, model="knn", group="patient")
    assert grouped.test["r2"] < 0.3 and grouped.model.schema.inputs == ("a", "b")


def test_by_time_the_latest_rows_are_the_test():
    years = np.random.default_rng(0).permutation(200) + 1800
    study = keenfit.fit({"year": years} | table(), model="ridge", time="year")
    assert sorted(study.tested.samples.X[:, 0]) == list(range(1960, 2000))


def test_keep_brings_back_an_id():
    data = {"id": np.arange(200)} | table()
    assert keenfit.fit(data, model="ridge", keep="id").model.schema.inputs == ("id", "a", "b")


def test_the_threshold_and_the_positive_class_are_saved(tmp_path):
    study = keenfit.fit(classes(), model="logistic", positive="no", threshold=0.9)
    model = keenfit.load(study.save(tmp_path) / "model.keenfit")
    chances = model.predict_proba(classes())[:, 0]
    assert ((model.predict(classes()) == "no") == (chances >= 0.9)).all()
    true, said = study.tested.samples.y, study.tested.predicted
    assert study.test["f1"] == pytest.approx(keenfit.metrics.f1_score(true, said, pos_label="no"))


def test_a_spent_budget_still_gives_one_model():
    study = keenfit.fit(table(), time_budget=1e-9)
    assert [entry.model for entry in study.ranking.entries] == ["linear", "baseline"]
    assert "left no time for ridge" in str(study)


def test_importances_and_worst_rows_point_at_their_causes():
    data = {"idle": table(seed=1)["a"]} | table()
    data["y"][6] += 30
    insights = keenfit.fit(data, model="ridge", test_size=0).insights
    assert list(insights.importances) == ["a", "b", "idle"] and insights.worst[0].row == 7


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metric": "rmse"}, "does not score classification"),
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"positive": "maybe"}, "no class 'maybe'"),
        ({"threshold": 1.5}, "between 0 and 1"),
        ({"threshold": 0.2, "class_weight": "balanced"}, "only one"),
        ({"class_weight": {"yes": -1}}, "above 0"),
        ({"drop": "y"}, "that is the target"),
        ({"drop": ["a", "b"]}, "no column that a model can use"),
        ({"drop": "a", "keep": "a"}, "both --drop and --keep"),
        ({"group": "a", "time": "b"}, "either --group or --time"),
        ({"time_budget": 0}, "--time-budget"),
    ],
)
def test_a_bad_option_names_its_cause(options, cause):
    with pytest.raises(keenfit.InputError, match=cause):
        keenfit.fit(classes(), **options)
