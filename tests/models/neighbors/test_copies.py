"""k-NN on a training set enlarged by distorted copies."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import load_digits

import keenfit
from keenfit import InputError, KNeighborsClassifier, KNeighborsRegressor
from keenfit.augment import Flip, Noise, Rotate, Shift

X, y = (part[:150] for part in load_digits(return_X_y=True))
X = X.astype(np.uint8)


def test_copies_follow_the_originals_with_their_targets():
    model = KNeighborsRegressor(1, augment=Flip(1), n_copies=1).fit(X, y)
    mirrored = X.reshape(-1, 8, 8)[:, :, ::-1].reshape(-1, 64)
    assert_array_equal(model.rows_, np.vstack([X, mirrored]), strict=True)
    assert_array_equal(model.predict(mirrored), y)


def test_a_row_is_never_the_neighbour_of_its_own_copies():
    model = KNeighborsClassifier(7, augment=Shift(0.3), n_copies=3, random_state=0).fit(X, y)
    distances = cdist(X, model.rows_, "sqeuclidean")
    distances[np.tile(np.eye(len(X), dtype=bool), 4)] = np.inf
    expected = distances.argsort(axis=1, kind="stable")[:, :7]
    assert_array_equal(model.kneighbors(return_distance=False), expected)


@pytest.mark.parametrize("cv", [None, 3])
def test_exact_copies_do_not_change_the_score_of_one_neighbour(cv):
    """With random labels, a copy that voted for its original would score 1."""
    labels = np.random.default_rng(0).integers(0, 5, len(X))
    plain = KNeighborsClassifier("auto", cv=cv).fit(X, labels)
    copied = clone(plain).set_params(augment=Noise(0)).fit(X, labels)
    assert_allclose(copied.cv_scores_[0], plain.cv_scores_[0])
    assert copied.cv_scores_.max() < 0.4


def test_a_seed_gives_one_model_from_any_type_and_after_saving(tmp_path):
    model = KNeighborsClassifier(augment=Shift() + Rotate(5), random_state=1)
    keenfit.save(model.fit(X, y), tmp_path / "model.keenfit")
    twin = clone(keenfit.load(tmp_path / "model.keenfit"))
    assert twin.augment == model.augment
    assert_array_equal(twin.fit(X.astype(float), y).rows_, model.rows_, strict=True)
    assert (twin.set_params(random_state=2).fit(X, y).rows_ != model.rows_).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"augment": "shift", "n_copies": 10**9}, "Lower n_copies"),
        ({"augment": "shift", "n_copies": 0}, "n_copies must"),
        ({"augment": "wobble"}, "Choose from shift"),
        ({"augment": True}, "made of steps"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(InputError, match=message):
        KNeighborsClassifier(**options).fit(X, y)
