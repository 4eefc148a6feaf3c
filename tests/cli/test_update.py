"""`keenfit update`, on synthetic tables."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from keenfit import KNeighborsRegressor, LinearRegression, load, save
from keenfit.compute.disk.locks import locked
from keenfit.data.memory import Budget
from keenfit.study import update as job


def table(name, rows, seed=0, slope=2, **more):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(size=rows), "city": rng.choice(["Oslo", "Rome"], rows)})
    frame["z"] = slope * frame.a + 3 * (frame.city == "Rome") + rng.normal(size=rows)
    frame = frame.assign(**more)
    frame.to_csv(name, index=False)
    return frame


def fit(keenfit, model, *more, data="old.csv", out="m"):
    keenfit("fit", data, "--model", model, "--test-size", 0, "--out", out, *more)
    return Path(out, "model.keenfit")


def codes(result):
    return [finding["code"] for finding in result["findings"]]


def side(frame):
    return np.where(frame.a > 0, "right", "left")


@pytest.fixture(params=["whole", "in parts"])
def either_size(request, monkeypatch):
    """Once called, new data is read in this way."""
    budget = Budget.of(None) if request.param == "whole" else Budget(spare=100, part_cells=128)
    return lambda: monkeypatch.setattr(Budget, "of", lambda memory=None: budget)


def test_least_squares_is_scored_first_and_becomes_the_fit_to_all_rows(keenfit, either_size):
    old, new = table("old.csv", 60), table("new.csv", 200, seed=1, slope=5)
    path = fit(keenfit, "linear")
    before = keenfit.json("evaluate", path, "new.csv")["test"]
    either_size()
    found = keenfit.json("update", "m", "new.csv", "--forgetting", 0.25)
    assert (found["rows"]["learned"], codes(found)) == (200, [])
    assert found["test"] == pytest.approx(before)
    both, roots = pd.concat([old, new]), np.repeat([0.5, 1], [60, 200])
    design = np.column_stack([np.ones(260), both.a, both.city == "Rome"])
    line = np.linalg.lstsq(design * roots[:, None], both.z * roots)[0]
    assert_allclose(load(path).predict(both), design @ line, rtol=1e-11)
    assert codes(keenfit.json("predict", path, "new.csv")) == []  # their range is known
    assert codes(keenfit.json("evaluate", path, "new.csv"))[0] == "training-rows"


def test_rows_are_learned_once(keenfit, either_size):
    log = table("log.csv", 200, z=side)
    for rows in (50, 120):
        log[:rows].to_csv(f"{rows}.csv", index=False)
    path = fit(keenfit, "knn", "--set", "n_neighbors=1", data="50.csv")
    either_size()
    for data, learned in [("50.csv", 0), ("120.csv", 70), ("log.csv", 80), ("120.csv", 0)]:
        found = keenfit.json("update", path, data)
        assert (found["rows"]["learned"], codes(found)[0]) == (learned, "known-rows")
    assert load(path).estimator_.training_targets(np.arange(200)).tolist() == log.z.tolist()
    log.assign(z=log.z[::-1].to_numpy()).to_csv("relabelled.csv", index=False)
    assert "200 rows." in keenfit("update", path, "relabelled.csv").partition("Learned")[2]
    keenfit("update", path, "log.csv", "--again")
    assert load(path).estimator_.n_samples_fit_ == 600


def test_days_that_begin_alike_are_all_learned(keenfit, either_size):
    for day in range(3):
        table(f"{day}.csv", 1200, seed=day).assign(
            a=lambda frame: frame.a * (frame.index > 1100), city="Oslo", z=lambda frame: frame.a**2
        ).to_csv(f"{day}.csv", index=False)
    path = fit(keenfit, "linear", data="0.csv")
    either_size()
    for day, learned in [(1, 1200), (2, 1200), (1, 0), (0, 0)]:
        found = keenfit.json("update", path, f"{day}.csv")
        assert (found["rows"]["learned"], codes(found)) == (learned, ["known-rows"])


def test_logistic_regression_comes_close_to_the_fit_to_all_rows(keenfit, either_size):
    rows = table("all.csv", 900, z=lambda frame: np.where(frame.z > 1, "yes", "no"))
    rows[:300].to_csv("old.csv", index=False)
    path, whole = (
        fit(keenfit, "logistic", "--set=C=10", data=f"{n}.csv", out=n) for n in ("old", "all")
    )
    before, best = (load(file).predict_proba(rows) for file in (path, whole))
    either_size()
    assert keenfit.json("update", path, "all.csv")["rows"]["learned"] == 600
    assert abs(load(path).predict_proba(rows) - best).max() < abs(before - best).max() / 4


@pytest.mark.parametrize("model", ["centroid", "knn"])
def test_new_classes_are_added_and_new_categories_are_named(keenfit, model):
    table("old.csv", 60, z=side)
    table("new.csv", 70, a=lambda frame: 9 + frame.a.where(frame.index > 0), city="Lima", z="far")
    path = fit(keenfit, model)
    found = keenfit.json("update", path, "new.csv")
    assert codes(found) == ["new-class", "unseen-category", "missing-value"]
    assert (found["test"]["accuracy"], load(path).positive) == (0, None)
    assert keenfit.json("evaluate", path, "new.csv")["test"]["correct"] >= 69


def test_clusters_follow_their_rows(keenfit, either_size):
    Path("old.csv").write_text("x\n0\n2\n100\n102.5\n")
    Path("new.csv").write_text("x\n" + "3.5\n4.5\n" * 60 + "NA\n")
    keenfit("cluster", "old.csv", "--k", 2, "--out", "m")
    either_size()
    found, model = keenfit.json("update", "m", "new.csv"), load("m/model.keenfit")
    scaler = model.encoder_.scaler_
    assert found["test"]["mean_squared_distance"] == pytest.approx(9.25 / scaler.scale_[0] ** 2)
    centres = model.estimator_.cluster_centers_ * scaler.scale_ + scaler.mean_
    assert_allclose(sorted(centres.ravel()), [(2 + 4 * 120) / 122, 101.25])


def test_the_margin_follows_new_errors(keenfit):
    table("old.csv", 200)
    new = table("new.csv", 39, seed=1, slope=-20)
    keenfit("fit", "old.csv", "--model", "knn", "--out", "m")
    errors = np.sort(abs(load("m/model.keenfit").predict(new) - new.z))
    assert "new-margin" in codes(keenfit.json("update", "m", "new.csv"))
    assert load("m/model.keenfit").margin == pytest.approx(errors[-2])


def test_images_are_learned_from_the_training_files(keenfit, idx_folder):
    path = fit(keenfit, "centroid", data=idx_folder)
    assert keenfit.json("update", path, idx_folder)["rows"]["learned"] == 6


@pytest.mark.parametrize(
    ("fitted", "more", "message"),
    [
        (["logistic"], [], "has outputs only for 'left', 'right'"),
        (["centroid", "--set", "metric=manhattan"], [], "of medians"),
        (["centroid", "--threshold", 0.3], [], "has weights only for 'left', 'right'"),
        (["knn"], ["--forgetting", 0.5], "keeps every row"),
        (["centroid"], ["--forgetting", 2], "--forgetting must be"),
        (["centroid"], ["--target", "a"], "is an input"),
        (["centroid"], ["--out", "old.csv"], "exists already"),
        (["centroid"], ["--out", "absent/model"], "Cannot write"),
        (["centroid"], ["--out", os.devnull, "--overwrite"], "an ordinary file"),
    ],
)
def test_a_refusal_changes_nothing(keenfit, fitted, more, message):
    table("old.csv", 60, z=side)
    table("new.csv", 5, z="far")
    before = fit(keenfit, *fitted).read_bytes()
    assert message in keenfit.refusal("update", "m", "new.csv", *more)
    assert Path("m/model.keenfit").read_bytes() == before


@pytest.fixture
def bare(keenfit):
    """A model of two rows, saved from Python, and files with more."""
    save(KNeighborsRegressor(1).fit(pd.DataFrame({"a": [0, 1]}), pd.Series([0, 1], name="z")), "m")
    for number in range(3):
        table(f"{number}.csv", 10 * 2**number, seed=number)
    return Path("m")


@pytest.mark.skipif(sys.platform == "win32", reason="Links and modes are different there")
def test_links_permissions_and_the_kind_of_model_are_kept(keenfit, bare):
    bare.chmod(0o640)
    Path("link").symlink_to(bare)
    keenfit("update", "link", "0.csv")
    assert Path("link").is_symlink() and stat.S_IMODE(bare.stat().st_mode) == 0o640
    keenfit("update", "link", "1.csv", "--out", "other")
    assert [load(name).n_samples_fit_ for name in (bare, "other")] == [12, 32]


def test_a_model_that_is_replaced_meanwhile_is_left_alone(keenfit, bare, monkeypatch):
    monkeypatch.setattr(job, "save", lambda *new: (save(*new), save(LinearRegression(), bare)))
    assert "has just replaced" in keenfit.refusal("update", bare, "0.csv")
    assert isinstance(load(bare), LinearRegression)


def test_swapped_arguments_leave_no_lock(keenfit, bare):
    assert "not a keenfit model file" in keenfit.refusal("update", "0.csv", bare)
    assert "Check the path" in keenfit.refusal("update", "absent", "0.csv")
    assert not list(Path().glob(".*.lock"))


def started(*words):
    command = [sys.executable, "-m", "keenfit", "update", *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


@pytest.mark.slow
def test_updates_at_once_take_turns(bare):
    with locked(bare, pytest.fail):
        runs = [started(bare, f"{number}.csv") for number in range(2)]
        assert all("Waiting" in run.stderr.readline() for run in runs)
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0, 0]
    assert load(bare).n_samples_fit_ == 2 + 10 + 20
    assert not list(Path().glob(".*"))
