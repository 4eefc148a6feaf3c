import csv
import io
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from keenfit import LinearRegression, NearestNeighbors, save


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1,0\n0,1\n",
        "b,a\n0,1\n1,0\n",
        "note,B,z,A\nfirst,0,,1\nsecond,1,,0\n",
        "1,0\n0,1\n",
        "1,99,0\n0,99,1\n",  # the target where it stood in training
    ],
)
def test_columns_are_found_by_name_or_else_by_position(keenfit, plane, text):
    Path("new.csv").write_text(text)
    rows = csv.DictReader(io.StringIO(keenfit("predict", plane, "new.csv")))
    assert [float(row["prediction"]) for row in rows] == pytest.approx([3, -2])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,z\n1,0\n", "lacks 'b'"),
        ("1,2,3,4\n5,6,7,8\n", "has 4 columns, but the model takes 2 inputs"),
        ("a,b\n1,0\n1,inf\n", "line 3, column 'b'"),
    ],
)
def test_wrong_columns_leave_earlier_predictions_whole(keenfit, plane, text, cause):
    Path("new.csv").write_text(text)
    Path("out.csv").write_text("earlier")
    assert cause in keenfit.refusal("predict", plane, "new.csv", "--out", "out.csv")
    assert Path("out.csv").read_text() == "earlier"


def test_out_is_written_but_never_over_an_input(keenfit, plane):
    assert keenfit("predict", plane, "plane.csv", "--out", "out.csv") == ""
    expected = pl.read_csv("plane.csv")["z"].to_list()
    assert pl.read_csv("out.csv")["prediction"].to_list() == pytest.approx(expected, abs=1e-9)
    for model, out in [(plane, "./plane.csv"), (plane, plane), ("plane", plane)]:
        assert "an input" in keenfit.refusal("predict", model, "plane.csv", "--out", out)


def test_typed_values(keenfit, plane):
    assert keenfit.predictions(plane, "--at", "b=1", "--at", "a=5,10") == pytest.approx([8, 18])
    for typed, cause in [
        ("--at a=1", "also needs 'b'"),
        ("--at a=1 --at c=2", "'a', 'b'"),
        ("--at a=1 --at b=nan", "not a number"),
        ("--at a=1,2 --at b=1,2,3", "as many"),
        ("", "either DATA or"),
    ]:
        assert cause in keenfit.refusal("predict", plane, *typed.split())


def test_read_options_are_remembered(keenfit):
    Path("de.csv").write_text("x;y\n1.000;1\n2.000;2\n4.000;4\n")
    keenfit("fit", "de.csv", "--decimal", ",", "--model", "linear", "--out", "m")
    Path("new.csv").write_text("x\n3.000\n")
    assert keenfit.predictions("m", "new.csv") == pytest.approx([3])
    assert keenfit.predictions("m", "new.csv", "--decimal", ".") == pytest.approx([0.003])


def test_labels_stay_text(keenfit):
    labels = ["=1+1", "[red]", "<script>", "a,b", "\x1b[2J"]
    with Path("labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("x", "[bold]"), *enumerate(np.repeat(labels, 5))])
    assert "[bold]" in keenfit("fit", "labels.csv", "--model", "centroid", "--out", "m")
    assert keenfit.predictions("m", "--at", "2,7,12,17,22") == labels
    rows = csv.DictReader(io.StringIO(keenfit("predict", "m", "--at", "2,7,12,17")))
    assert [row["prediction"] for row in rows] == ["'=1+1", *labels[1:4]]


@pytest.mark.parametrize("named", [True, False])
def test_a_bare_estimator_predicts_and_is_scored(keenfit, named):
    frame = pl.DataFrame({"a": [0, 1, 0, 2], "b": [0, 0, 1, 2], "z": [1, 3, -2, -1]})
    X = frame.drop("z") if named else frame.drop("z").to_numpy()
    save(LinearRegression().fit(X, frame["z"].to_numpy()), "bare.keenfit")
    frame.select(["z", "b", "a"] if named else ["a", "b", "z"]).write_csv("new.csv")
    assert keenfit.predictions("bare.keenfit", "new.csv") == pytest.approx([1, 3, -2, -1])
    assert keenfit.json("evaluate", "bare.keenfit", "new.csv")["test"]["r2"] == pytest.approx(1)


def test_a_file_that_cannot_predict_is_refused(keenfit, plane):
    Path("cut.keenfit").write_bytes(plane.read_bytes()[:-9])
    save(LinearRegression(), "unfitted.keenfit")
    save(NearestNeighbors(n_neighbors=1).fit([[0, 1]]), "index.keenfit")
    for name in ("cut.keenfit", "unfitted.keenfit", "index.keenfit", "plane.csv", "absent"):
        assert name in keenfit.refusal("predict", name, "plane.csv")
