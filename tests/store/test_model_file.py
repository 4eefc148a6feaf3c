import hashlib
import json
import os
import pickle
import stat
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import safetensors
import safetensors.numpy
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from keenfit import (
    KNeighborsClassifier,
    KNeighborsRegressor,
    LinearRegression,
    ModelFileError,
    NearestCentroid,
    PolynomialRegression,
    load,
    save,
)
from keenfit.compute.exact.extended import Extended
from keenfit.compute.exact.moments import Moments
from keenfit.store import container
from keenfit.store.classes import HOMES, stored_class

X = np.random.default_rng(0).normal(size=(12, 3))
Y = np.array(["a", "b", "c"] * 4)


@pytest.fixture
def model():
    return KNeighborsClassifier(3).fit(X, Y)


@pytest.fixture
def path(tmp_path, model):
    save(model, tmp_path / "model.keenfit")
    return tmp_path / "model.keenfit"


def rewrite(path, change):
    """Change a file's document, and give it a valid checksum again."""
    document, tensors = container.read(path)
    del document["checksum"]
    change(document)
    container.write(path, document, tensors)


def state(document):
    return document["model"]["state"]


def test_a_model_comes_back_and_gives_the_same_bytes(model, path, tmp_path):
    assert load(str(path)).predict_proba(X + 0.3).tolist() == model.predict_proba(X + 0.3).tolist()
    for twin in (load(path), clone(model).fit(X.copy(), Y)):
        save(twin, tmp_path / "twin")
        assert (tmp_path / "twin").read_bytes() == path.read_bytes()


def test_the_file_is_safetensors_with_the_documented_checksum(path):
    with safetensors.safe_open(path, "np") as file:
        (text,) = file.metadata().values()
        assert (file.get_tensor("model.rows_") == X).all()
    document = json.loads(text)
    blanked = path.read_bytes().replace(document["checksum"].encode(), b"0" * 64)
    assert (document["format"], document["checksum"]) == (1, hashlib.sha256(blanked).hexdigest())


def test_a_pipeline_on_a_frame(path):
    frame = pd.DataFrame(X, columns=["größe", "b", "c"])
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), NearestCentroid())
    save(pipeline.fit(frame, pd.Series(Y, name="kind")), path)
    assert (load(path).predict_proba(frame) == pipeline.predict_proba(frame)).all()
    with pytest.raises(ValueError, match="feature names"):
        load(path).predict(frame[["c", "b", "größe"]])


def test_an_unfitted_model(path):
    save(KNeighborsRegressor(7, metric="cosine"), path)
    assert load(path).get_params() == KNeighborsRegressor(7, metric="cosine").get_params()
    with pytest.raises(NotFittedError):
        load(path).predict(X)


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
@pytest.mark.parametrize("name", [name for name in HOMES if "model_selection" in HOMES[name]])
def test_a_splitter_gives_the_same_folds(path, name):
    cls = stored_class(name)
    splitter = cls([0, 1] * 6) if "Predefined" in name else cls() if "Leave" in name else None
    splitter = splitter or cls(n_splits=2)
    if "Shuffle" in name or "Repeated" in name:
        splitter.random_state = np.random.RandomState(1)
    save(KNeighborsClassifier("auto", cv=splitter), path)
    data = X, np.arange(12) % 2, np.arange(12) // 2
    np.testing.assert_equal(list(load(path).cv.split(*data)), list(splitter.split(*data)))


def test_a_parameter_newer_than_the_file_takes_its_default(path):
    rewrite(path, lambda document: state(document).pop("weights"))
    assert load(path).weights == "uniform"


class Subclass(KNeighborsClassifier):
    pass


def holding_itself():
    model = NearestCentroid()
    model.priors = [model]
    return model


@pytest.mark.parametrize(
    ("refused", "words"),
    [
        (KNeighborsClassifier(weights=np.exp), r"model\.weights is a function"),
        (Subclass(), "a subclass of KNeighborsClassifier"),
        (type("NearestCentroid", (), {"fit": None})(), "of the class NearestCentroid, from"),
        (make_pipeline(FunctionTransformer(), NearestCentroid()), "FunctionTransformer"),
        (make_pipeline(NearestCentroid(), memory="cache"), "memory=None"),
        (holding_itself(), "contains itself"),
        ("model.keenfit", r"not a model. Call save\(model, path\)"),
    ],
)
def test_a_refusal_leaves_the_old_file(path, refused, words):
    before = path.read_bytes()
    with pytest.raises(ModelFileError, match=words):
        save(refused, path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_a_failed_write_leaves_the_old_file(path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ModelFileError, match="No space left"):
        save(NearestCentroid(), path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no umask")
def test_the_umask_is_obeyed(model, tmp_path):
    before = os.umask(0o027)
    try:
        save(model, tmp_path / "new")
    finally:
        os.umask(before)
    assert stat.S_IMODE((tmp_path / "new").stat().st_mode) == 0o640


def test_a_cut_or_any_changed_byte_is_noticed(path):
    whole = path.read_bytes()
    cuts = [whole[:size] for size in range(len(whole))]
    changes = [cut + bytes([whole[len(cut)] ^ 1]) + whole[len(cut) + 1 :] for cut in cuts]
    for damaged in (*cuts[:60], *cuts[::17], *changes, whole + b"\0"):
        path.write_bytes(damaged)
        with pytest.raises(ModelFileError, match=r"is (damaged|empty|cut short|not a keenfit)"):
            load(path)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (pickle.dumps(StandardScaler()), "but a pickle"),
        (safetensors.numpy.save({"w": X}), "a safetensors file that keenfit did not write"),
        (safetensors.numpy.save({}, {"format": "pt"}), "a safetensors file"),
        (b"temp,sales\n14.5,215\n", "some other kind of file"),
    ],
    ids=["pickle", "tensors", "metadata", "table"],
)
def test_foreign_files(path, content, words):
    path.write_bytes(content)
    with pytest.raises(ModelFileError, match=f"model.keenfit: it is not a keenfit .*{words}"):
        load(path)


def test_paths_that_are_no_file(model, tmp_path):
    with pytest.raises(ModelFileError, match="it is a folder"):
        load(tmp_path)
    with pytest.raises(ModelFileError, match=r"absent: .*Check the path"):
        load(tmp_path / "absent")
    for place in (tmp_path, tmp_path / "absent" / "model.keenfit"):
        with pytest.raises(ModelFileError, match="Check the path"):
            save(model, place)


def test_a_newer_file(path):
    rewrite(path, lambda document: document.update(format=2, release="9.0", model="unknowable"))
    with pytest.raises(ModelFileError, match=r"format 2 by a newer keenfit .*9\.0.*Upgrade"):
        load(path)


def test_a_name_in_a_file_imports_nothing(path, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("class Model: fit = None")
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("planted:Model", "planted.Model"):
        rewrite(path, lambda document, name=name: document["model"].update({"class": name}))
        with pytest.raises(ModelFileError, match="this release does not know"):
            load(path)
    assert "planted" not in sys.modules


@pytest.mark.parametrize(
    "change",
    [
        lambda state: state.update(n_features_in_=3000),
        lambda state: state.update(n_samples_fit_=3000),
        lambda state: state.update(classes_=["a"]),
        lambda state: state.update(rows_=None),
        lambda state: state.update(predict=1),
        lambda state: state.update(weights={"type": "eval", "text": "1"}),
        lambda state: state.pop("targets_"),
        lambda state: state["rows_"].update(shape=[1200, 3]),
        lambda state: state["rows_"].update(shape=[3, 12]),
        lambda state: state["rows_"].update(dtype="|O"),
        lambda state: state["rows_"].update(dtype="<u8"),
        lambda state: state["rows_"].update(tensor="absent"),
        lambda state: state["classes_"].update(shape=[-1], dtype="<U3"),
    ],
)
def test_an_inconsistent_file_with_a_right_checksum(path, change):
    rewrite(path, lambda document: change(state(document)))
    with pytest.raises(ModelFileError, match=r"does not (agree|hold a valid model)"):
        load(path)


@pytest.mark.parametrize(
    ("cls", "change"),
    [
        (LinearRegression, lambda state: state.update(n_features_in_=30)),
        (PolynomialRegression, lambda state: state.update(n_features_in_=1)),
        (PolynomialRegression, lambda state: state["basis_"]["state"].update(degree=1)),
        (PolynomialRegression, lambda state: state["basis_"].update({"class": "sklearn.PCA"})),
        (
            PolynomialRegression,
            lambda state: state["basis_coef_"]["state"]["pairs"]["shape"].reverse(),
        ),
    ],
)
def test_an_inconsistent_least_squares_file(path, cls, change):
    save(cls().fit(X, X[:, 0]), path)
    rewrite(path, lambda document: change(state(document)))
    with pytest.raises(ModelFileError, match="does not agree"):
        load(path)


def test_an_inconsistent_model_is_not_saved(path):
    centroids, holder = NearestCentroid().fit(X, Y), StandardScaler()
    centroids.centroids_ = centroids.centroids_[:, :2]
    holder.moments_ = Moments(1, 1j, np.ones((3, 2)), Extended.of([0, 0]), Extended.of([[0]]))
    for broken, attribute in ((centroids, "centroids_"), (holder, "scatter")):
        with pytest.raises(ModelFileError, match=f"the {attribute} of its .* does not agree"):
            save(broken, path)


def test_loading_holds_one_copy(path):
    rows = np.zeros((8000, 1000), np.uint8)
    save(KNeighborsRegressor().fit(rows, np.zeros(8000)), path)
    tracemalloc.start()
    try:
        assert load(path).rows_.shape == rows.shape
        assert tracemalloc.get_traced_memory()[1] < 1.1 * rows.nbytes
    finally:
        tracemalloc.stop()
