import shlex
from pathlib import Path

import numpy as np
import pytest

from keenfit import __version__, load

ICE_CREAM = "temp,sales\n14,215\n16,325\n12,185\n15,332\n18,406\n22,522\n19,412\n25,614\n"


@pytest.fixture
def sales(keenfit):
    Path("sales.csv").write_text(ICE_CREAM)
    return "sales.csv"


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_tiny_file_is_tested_once_and_refitted_on_every_row(keenfit, sales):
    found = keenfit.json("fit", sales, "--model", "linear")
    assert found["task"] == "regression"
    assert [found["rows"][part] for part in ("read", "train", "test")] == [8, 6, 2]
    assert found["columns"] == [
        {"name": "temp", "kind": "number", "used": True},
        {"name": "sales", "kind": "number", "used": False, "reason": "the target"},
    ]
    assert [finding["code"] for finding in found["findings"]] == ["few-rows"]
    line = np.polyfit(*np.loadtxt(sales, delimiter=",", skiprows=1).T, 1)
    assert load(found["files"]["model"]).predict([[30]]) == pytest.approx(np.polyval(line, 30))


def test_chance_on_a_few_rows_does_not_displace_the_plain_line(keenfit, sales):
    found = keenfit.json("fit", sales)
    assert (found["model"], [note["code"] for note in found["findings"]]) == (
        "linear",
        ["few-rows"],
    )


def test_the_summary_fits_a_screen_and_ends_with_a_command_that_runs(keenfit):
    Path("my sales.csv").write_text(ICE_CREAM.replace("temp", "temp (°C)"))
    lines = keenfit("fit", "my sales.csv", "--out", "my model").splitlines()
    assert len(lines) <= 24 and max(map(len, lines[:-2])) <= 80
    title, program, *words = shlex.split(lines[-1])
    assert (title, program) == ("Next", "keenfit")
    assert keenfit(*words).startswith("temp (°C),prediction,lower,upper\n14.0,")


def test_each_run_gets_a_new_folder_and_one_seed_gives_the_same_files(keenfit, sales):
    keenfit("fit", sales)
    keenfit("fit", sales)
    assert contents("keenfit-sales").keys() == {"model.keenfit", "report.html"}
    assert contents("keenfit-sales") == contents("keenfit-sales-2")


def test_earlier_outputs_are_replaced_only_when_asked_and_only_on_success(keenfit, sales, plane):
    before = contents("plane")
    assert "--overwrite" in keenfit.refusal("fit", sales, "--out", "plane")
    Path("bad.csv").write_text("x,y\n1,2\ninf,3\n4,5\n")
    message = keenfit.refusal("fit", "bad.csv", "--out", "plane", "--overwrite")
    assert "bad.csv, line 3, column 'x'" in message
    assert contents("plane") == before
    keenfit("fit", sales, "--out", "plane", "--overwrite")
    assert load(plane).schema.inputs == ("temp",)


@pytest.mark.parametrize(
    ("fault", "code"), [(KeyboardInterrupt(), 130), (OSError(28, "No space left"), 2)]
)
def test_a_fault_while_writing_leaves_things_as_they_were(
    keenfit, sales, plane, monkeypatch, fault, code
):
    def fail(*_):
        raise fault

    before, names = contents("plane"), set(Path().iterdir())
    monkeypatch.setattr("os.fsync", fail)
    assert keenfit.run("fit", sales, "--out", "plane", "--overwrite").exit_code == code
    assert keenfit.run("fit", sales).exit_code == code
    assert (contents("plane"), set(Path().iterdir())) == (before, names)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--target sale", "Did you mean 'sales'?"),
        ("--target 0", "a number from 1 to 2"),
        ("--model lineal", "Did you mean linear?"),
        ("--model linear --model centroid", "same task"),
        ("--model linear --task classification", "linear does not do classification"),
        ("--set degre=2", "Did you mean degree?"),
        ("--set degree", "KEY=VALUE"),
        ("--set degree=-1", "degree"),
        ("--model knn --set n_neighbors=50 --test-size 0", "n_neighbors"),
        ("--task ranking", "'regression'"),
        ("--test-size 1.5", "--test-size"),
        ("--test-size nan", "--test-size"),
        ("--test-size 7", "fewer than two"),
        ("--test sales.csv --test-size 0.5", "not both"),
        ("--test nowhere.csv", "nowhere.csv"),
        ("--seed -1", "--seed"),
        ("--out sales.csv --overwrite", "sales.csv is a file"),
    ],
)
def test_a_bad_option_names_its_cause_and_writes_nothing(keenfit, sales, options, cause):
    assert cause in keenfit.refusal("fit", sales, *options.split())
    assert contents(".") == {sales: ICE_CREAM.encode()}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n", "only one row"),
        ("x\n1\n2\n", "only the column 'x'"),
        ("x,y\n1,a\n2,a\n3,a\n", "nothing to tell apart"),
        ("id,y\n7,1\n9,2\n", "no column that a model can use: id (an id)"),
        ("x,y\n1,\n2,\n", "'y' is missing in every row"),
    ],
)
def test_a_bad_file_names_its_cause(keenfit, text, cause):
    Path("bad.csv").write_text(text)
    assert cause in keenfit.refusal("fit", "bad.csv")


def test_a_separate_test_set_is_never_trained_on(keenfit, plane):
    Path("test.csv").write_text("b,a,z\n0,0,4\n0,1,6\n")  # both 3 above the plane
    found = keenfit.json("fit", "plane.csv", "--target", "z", "--test", "test.csv")
    assert (found["model"], found["rows"]["train"], found["rows"]["test"]) == ("linear", 30, 2)
    assert found["test"]["rmse"] == pytest.approx(3)
    assert load(found["files"]["model"]).predict([[0, 0]]) == pytest.approx(1)


def test_settings_reach_the_model_and_the_test_can_be_skipped(keenfit):
    Path("years.csv").write_text("".join(f"{x},{(x - 2010) ** 2}\n" for x in range(2000, 2021)))
    found = keenfit.json(
        "fit", "years.csv", "--model", "polynomial", "--set", "degree=2", "--test-size", "0"
    )
    assert (found["test"], found["rows"]["train"], found["settings"]) == ({}, 21, {"degree": 2})
    assert load(found["files"]["model"]).estimator_.coef_ == pytest.approx([-4020, 1])


def test_an_undefined_score_is_null(keenfit, sales):
    assert keenfit.json("fit", sales, "--test-size", "1")["test"]["r2"] is None


def test_an_idx_folder_brings_its_own_test_set(keenfit, idx_folder):
    assert "2/3 correct" in keenfit("fit", idx_folder, "--model", "centroid", "--out", "m")
    assert load("m/model.keenfit").estimator_.centroids_.tolist() == [[10] * 4, [210] * 4]
    assert "2/3 correct" in keenfit("evaluate", "m", idx_folder)
    assert "6/6 correct" in keenfit("evaluate", "m", idx_folder, "--split", "train")
    assert keenfit.predictions("m", idx_folder) == [0, 1, 1]
    assert keenfit.predictions("m", idx_folder / "t10k-images-idx3-ubyte") == [0, 1, 1]
    assert "64 columns" in keenfit.refusal("evaluate", "m", "digits")


def test_version(keenfit):
    assert keenfit("--version") == f"keenfit {__version__}\n"


def test_amounts_are_not_taken_for_classes_unless_told(keenfit):
    Path("a.csv").write_text("x,y\n" + "".join(f"{i**2},{i % 25 / 4}\n" for i in range(50)))
    assert "25 different amounts" in keenfit.refusal("fit", "a.csv", "--model", "centroid")
    found = keenfit.json("fit", "a.csv", "--model", "centroid", "--kind", "y=category")
    assert found["task"] == "classification"
