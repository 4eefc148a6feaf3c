from pathlib import Path

import pytest


def test_scores_are_those_of_the_errors(keenfit, plane):
    Path("new.csv").write_text("z,b,a\n2,0,0\n10,0,1\n")  # 1 and 7 above the plane
    found = keenfit.json("evaluate", plane, "new.csv")
    assert found["test"] == pytest.approx({"rmse": 5, "mae": 4, "r2": 1 - 25 / 16, "total": 2})
    assert found["findings"] == []


def test_the_training_rows_are_recognised(keenfit, plane):
    assert "fitted on these very rows" in keenfit("evaluate", plane, "plane.csv")


def test_the_target_is_never_guessed_from_another_name(keenfit, plane):
    Path("new.csv").write_text("a,b,truth\n0,0,1\n1,0,3\n")
    assert "no column 'z'" in keenfit.refusal("evaluate", plane, "new.csv")
    found = keenfit.json("evaluate", plane, "new.csv", "--target", "truth")
    assert found["test"]["r2"] == pytest.approx(1)


def test_labels_match_however_a_file_types_them_and_unseen_ones_are_named(keenfit):
    Path("rooms.csv").write_text("x,rooms\n0,1\n1,1\n10,2\n11,2\n20,3+\n21,3+\n")
    keenfit("fit", "rooms.csv", "--model", "centroid", "--out", "m")
    Path("new.csv").write_text("x,rooms\n0,1\n10,2\n20,7\n")
    found = keenfit.json("evaluate", "m", "new.csv")
    assert (found["test"]["correct"], found["test"]["total"]) == (2, 3)
    assert [finding["code"] for finding in found["findings"]] == ["unseen-class"]
