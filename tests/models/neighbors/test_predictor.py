import numpy as np
import pytest
from sklearn import neighbors as peer
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, ShuffleSplit, cross_val_score

from keenfit import InputError, KNeighborsClassifier, KNeighborsRegressor
from keenfit.models.neighbors import base, rows

R = np.random.default_rng


def bell(distances):
    return np.exp(-((distances / distances[:, -1:].clip(1)) ** 2))


every_weighting = pytest.mark.parametrize("weights", ["uniform", "distance", bell])
both_models = pytest.mark.parametrize("kind", [KNeighborsClassifier, KNeighborsRegressor])


def full_of_ties(count=24):
    return R(0).integers(0, 3, (count, 2)).astype(float), R(1).integers(0, 3, count)


@every_weighting
@pytest.mark.parametrize("outputs", [(), (1,), (3,)])
def test_regression_agrees_with_scikit_learn(weights, outputs):
    X, y = R(0).normal(size=(60, 3)), R(1).normal(size=(50, *outputs))
    ours = KNeighborsRegressor(weights=weights).fit(X[:50], y)
    theirs = peer.KNeighborsRegressor(weights=weights).fit(X[:50], y)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-12, strict=True)
    np.testing.assert_array_equal(ours.training_targets([4, 2]), y[[4, 2]])


@every_weighting
@pytest.mark.parametrize("outputs", [(), (3,)])
def test_classification_agrees_with_scikit_learn(weights, outputs):
    X, y = R(0).normal(size=(60, 3)), R(1).choice(["no", "yes"], (50, *outputs))
    ours = KNeighborsClassifier(weights=weights).fit(X[:50], y)
    theirs = peer.KNeighborsClassifier(weights=weights).fit(X[:50], y)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-12)
    np.testing.assert_array_equal(ours.training_targets([4, 2]), y[[4, 2]])
    right = (theirs.predict(X[:50]) == y).reshape(50, -1).all(axis=1)
    assert ours.score(X[:50], y) == pytest.approx(right.mean())


@pytest.mark.parametrize("labels", [["a", "b"], ["b", "a"]])
def test_a_tied_vote_goes_to_the_nearest_member(labels):
    model = KNeighborsClassifier(2).fit([[1], [9]], labels)
    assert model.predict([[8.9], [5]]).tolist() == [labels[1], labels[0]]
    shares = dict(zip(model.classes_, model.predict_proba([[8.9]])[0], strict=True))
    assert shares == {labels[0]: 0.5, labels[1]: np.nextafter(0.5, 1)}


def test_only_the_tied_classes_compete():
    model = KNeighborsClassifier(5).fit(np.arange(5.0)[:, None], list("acbbc"))
    assert model.predict([[0]]).tolist() == ["c"]


@every_weighting
def test_the_likeliest_class_is_the_predicted_one(weights):
    X, y = full_of_ties(90)
    model = KNeighborsClassifier(6, weights=weights).fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(None).argmax(axis=1), model.predict(None))


def test_threads_settle_ties_alike():
    X, y = R(0).integers(0, 2, (1000, 16)), R(1).integers(0, 5, 1000)
    queries = R(2).integers(0, 2, (3000, 16))
    one, two = (KNeighborsClassifier(n_jobs=n).fit(X, y).predict_proba(queries) for n in (1, 2))
    np.testing.assert_array_equal(one, two)


@pytest.mark.parametrize("unit", [1, 1e-320, 1e299])
def test_rows_at_distance_zero_take_all_the_weight(unit):
    X = unit * np.array([[0], [0], [3]])
    model = KNeighborsRegressor(3, weights="distance").fit(X, [1, 3, 12])
    np.testing.assert_allclose(model.predict(unit * np.array([[0], [1]])), [2, 4])


@both_models
def test_later_changes_to_the_targets_do_not_reach_the_model(kind):
    y = np.array([0, 1], int if kind is KNeighborsClassifier else float)
    model = kind(1).fit([[0], [1]], y)
    y[0] = 1
    assert model.predict([[0]]) == [0]


@both_models
@every_weighting
@pytest.mark.parametrize("cv", [None, 3, ShuffleSplit(2, test_size=9, random_state=0)], ids=type)
def test_auto_scores_as_refitting_does(kind, weights, cv):
    X, y = full_of_ties()
    model = kind("auto", weights=weights, max_neighbors=4, cv=cv).fit(X, y)
    scoring = "accuracy" if kind is KNeighborsClassifier else "neg_mean_squared_error"
    expected = [
        cross_val_score(kind(k, weights=weights), X, y, cv=cv or LeaveOneOut(), scoring=scoring)
        for k in (1, 2, 3, 4)
    ]
    np.testing.assert_allclose(model.cv_scores_, np.mean(expected, axis=1), rtol=1e-12)
    frame = model.cv_curve_.to_frame()
    np.testing.assert_array_equal(frame["validation_mean"], abs(model.cv_scores_))
    assert model.n_neighbors_ == model.cv_curve_.best
    fixed = kind(model.n_neighbors_, weights=weights).fit(X, y)
    np.testing.assert_array_equal(model.predict(X), fixed.predict(X))


@both_models
@pytest.mark.parametrize("cv", [None, 3, LeaveOneGroupOut()], ids=type)
def test_auto_lets_no_group_vote_for_itself(kind, cv):
    groups = np.repeat([0, 1, 2], 6)
    model = kind("auto", cv=cv).fit(groups[:, None], groups, groups=groups)
    assert model.cv_scores_[0] == (0 if kind is KNeighborsClassifier else -1)


@pytest.mark.parametrize("unit", [1e-200, 1e80, 1e200])
def test_auto_chooses_alike_in_any_unit_of_y(unit):
    x, noise = np.random.default_rng(0).normal(size=(2, 80, 1))
    usual, scaled = (KNeighborsRegressor("auto").fit(x, (x + noise) * u) for u in (1, unit))
    assert scaled.n_neighbors_ == usual.n_neighbors_ > 1
    assert scaled.cv_scores_[0] == pytest.approx(float(usual.cv_scores_[0]) * unit * unit)


@both_models
def test_auto_tries_no_more_neighbours_than_there_are(kind):
    assert len(kind("auto").fit([[0], [1], [2]], [0, 1, 1]).cv_scores_) == 2


@both_models
def test_blocks_of_queries_change_nothing(kind, monkeypatch):
    X, y = full_of_ties()

    def answers():
        model = kind("auto", max_neighbors=5).fit(X, y)
        return np.r_[model.cv_scores_, model.predict(X), model.kneighbors()[1].ravel()]

    whole = answers()
    monkeypatch.setattr(base, "_BLOCK_NEIGHBOURS", 20)
    monkeypatch.setattr(rows, "_BLOCK_CELLS", 40)
    np.testing.assert_allclose(answers(), whole, rtol=1e-14)


@every_weighting
@pytest.mark.parametrize(
    ("kind", "method"),
    [
        (KNeighborsClassifier, "predict"),
        (KNeighborsClassifier, "predict_proba"),
        (KNeighborsRegressor, "predict"),
    ],
)
def test_predicting_along_k_equals_refitting(kind, method, weights):
    (X, y), counts = full_of_ties(), [4, 1, 12, 2]
    model = kind(kind().covering_value("n_neighbors", counts), weights=weights).fit(X, y)
    along = model.predict_along(X, "n_neighbors", counts, method)
    for k, answer in zip(counts, along, strict=True):
        refitted = kind(k, weights=weights).fit(X, y)
        np.testing.assert_array_equal(answer, getattr(refitted, method)(X))


@pytest.mark.parametrize(("name", "values"), [("p", [1, 2]), ("n_neighbors", [3, "auto"])])
def test_other_settings_have_no_short_way(name, values):
    assert KNeighborsClassifier().covering_value(name, values) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_neighbors": "best"}, "'auto'"),
        ({"n_neighbors": 25}, "only 24 training rows"),
        ({"weights": "inverse"}, "weights must be one of"),
        ({"weights": np.zeros_like}, "0 to all"),
        ({"weights": lambda distances: distances - 9}, "negative"),
        ({"weights": np.ravel}, "shape"),
    ],
)
def test_refusals_name_the_cause(options, message):
    X, y = full_of_ties()
    with pytest.raises(InputError, match=message):
        KNeighborsClassifier(**options).fit(X, y).predict(X)
