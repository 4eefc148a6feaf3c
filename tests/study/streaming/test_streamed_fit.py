"""The oracle throughout is the same job in memory."""

import numpy as np
import polars as pl
import pytest

import keenfit
from keenfit.errors import InputError


def both(path, cells=2048, **options):
    streamed, whole = (keenfit.fit(path, memory=size, **options) for size in (str(cells), None))
    assert streamed.streaming.parts > 2 and whole.streaming is None
    return streamed, whole


def assert_alike(streamed, whole, tolerance=1e-9):
    one, other = streamed.to_dict(), whole.to_dict()
    for key in ("task", "rows", "columns", "model", "settings", "positive", "folds"):
        assert one[key] == other[key], key
    assert [e.cv for e in streamed.ranking.entries] == [e.cv for e in whole.ranking.entries]
    assert streamed.test == pytest.approx(whole.test, rel=max(tolerance, 1e-7))
    assert whole.model.fitted_on[0].startswith(streamed.model.fitted_on)
    for name in ("model", "tested_model"):
        pair = (getattr(study, name).coefficients() for study in (streamed, whole))
        for own, expected in zip(*pair, strict=True):
            np.testing.assert_allclose(own, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("is_long", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"group": "shop", "seed": 4},
        {"time": "day", "test_size": 0.3},
        {"drop": ["age", "shop"], "keep": "id", "test_size": 111, "metric": "mae"},
        {"test_size": 0},
    ],
)
def test_ridge_is_as_in_memory(sales, csv, options, is_long, request):
    if is_long:
        request.getfixturevalue("long_tables")
    streamed, whole = both(csv(sales), model="ridge", **options)
    assert_alike(streamed, whole)
    assert [miss.row for miss in streamed.insights.worst] == [m.row for m in whole.insights.worst]
    notes = [{each.code: each.message for each in study.findings} for study in (streamed, whole)]
    for code in ("set-aside", "missing-target", "respelt-categories"):
        assert notes[0][code] == notes[1][code]


def test_a_small_test_of_a_long_table_is_seen_whole(sales, csv, long_tables):
    streamed, whole = both(csv(sales), model="linear", test_size=3)
    np.testing.assert_array_equal(streamed.tested.samples.y, whole.tested.samples.y)
    assert streamed.test["total"] == 3 and streamed.refitted


def test_the_size_of_a_part_changes_nothing(sales, csv, tmp_path, long_tables):
    sales.write_parquet(path := tmp_path / "data.parquet", row_group_size=100)
    small, large = (keenfit.fit(path, model="linear", memory=size) for size in ("512", "4096"))
    assert small.streaming.parts > large.streaming.parts
    assert_alike(small, large, 1e-7)


@pytest.mark.parametrize("is_long", [False, True])
def test_a_file_sorted_by_its_class_is_as_in_memory(sales, csv, is_long, request):
    if is_long:
        request.getfixturevalue("long_tables")
    good = pl.when(pl.col("sales") > 70).then(pl.lit("good")).otherwise(pl.lit("poor"))
    frame = sales.select("size", "age", kind=good).sort("kind")
    frame[900, "kind"] = "Poor."
    streamed, whole = both(csv(frame), 1024, model="logistic", class_weight="balanced")
    assert_alike(streamed, whole, 1e-4)
    assert streamed.model.classes_.tolist() == ["good", "poor"]
    np.testing.assert_array_equal(streamed.model.vote_weights, whole.model.vote_weights)


@pytest.mark.parametrize("is_long", [False, True])
@pytest.mark.parametrize("are_copies", [False, True])
def test_equal_rows_are_dealt_as_in_memory(sales, csv, are_copies, is_long, request):
    if is_long:
        request.getfixturevalue("long_tables")
    frame = sales.select("size", "age", "sales")
    coarse = frame.select(pl.col("size") // 30, pl.col("age") // 30, pl.col("sales") // 40 + 0.5)
    path = csv(pl.concat([frame, frame]) if are_copies else coarse)
    assert_alike(*both(path, 1024, model="ridge"))
    if are_copies and is_long:
        with pytest.raises(InputError, match="--drop-duplicates cannot stream more than 1,400"):
            keenfit.fit(path, model="ridge", memory="1024", drop_duplicates=True)
    elif are_copies:
        assert_alike(*both(path, 1024, model="ridge", drop_duplicates=True))


def test_no_test_row_reaches_the_tested_encoder(sales, csv):
    frame = sales.select("day", "age", "sales").drop_nulls()
    age = pl.when(pl.col("day") > pl.date(1972, 3, 1)).then(10**6).otherwise("age")
    study = keenfit.fit(csv(frame.with_columns(age=age)), model="ridge", time="day", memory="1024")
    assert study.tested_model.encoder_.high_[1] == 79 and study.model.encoder_.high_[1] == 10**6


def test_a_column_with_too_many_labels_is_set_aside(sales, csv, monkeypatch):
    monkeypatch.setattr("keenfit.prepare.census.MOST_VALUES", 40)
    path = csv(sales.select("id", "age", "shop", "sales"))
    id_, _, shop = keenfit.fit(path, model="linear", memory="1024").model.schema.columns
    assert id_.reason == "a row counter" and "too many to stream" in shop.reason
    with pytest.raises(InputError, match="'shop' cannot be a category"):
        keenfit.fit(path, model="linear", memory="1024", keep="shop")


def test_what_was_sampled_is_said_everywhere(sales, csv, tmp_path):
    frame = sales.select("size", pl.col("age").replace(30, None), "sales")
    study = keenfit.fit(csv(frame), model="linear", memory="1024")
    folder, said = study.save(tmp_path / "out"), "as do the medians that fill gaps"
    assert said in " ".join(str(study).split()) and said in (folder / "report.html").read_text()
    assert said in study.to_dict()["streaming"]["limits"][0] and study.streaming.file_passes == 1
    saved = keenfit.load(folder / "model.keenfit")
    np.testing.assert_array_equal(saved.predict(frame), study.predict(frame))


def test_idx_images_are_as_in_memory(tmp_path):
    X, y, *_ = keenfit.load_dataset("digits")
    for name, values in (("images-idx3", X.reshape(-1, 8, 8)), ("labels-idx1", y)):
        header = bytes([0, 0, 8, values.ndim]) + np.array(values.shape, ">u4").tobytes()
        (tmp_path / f"train-{name}-ubyte").write_bytes(header + values.astype("u1").tobytes())
    streamed, whole = both(tmp_path, 2**14, model="centroid")
    assert streamed.test["correct"] == whole.test["correct"]
    np.testing.assert_allclose(
        streamed.model.estimator_.centroids_, whole.model.estimator_.centroids_
    )
    for path in [*tmp_path.iterdir()]:
        path.with_name(path.name.replace("train", "t10k")).write_bytes(path.read_bytes())
    streamed, whole = both(tmp_path, 2**14, model="centroid")
    assert streamed.to_dict()["rows"] == whole.to_dict()["rows"]
    assert streamed.test["correct"] == whole.test["correct"] > 1500
    assert "training-rows" in [finding.code for finding in streamed.findings]
