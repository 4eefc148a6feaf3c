"""Tables with labels, dates, gaps and ids, through inspect, fit and predict."""

import csv
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter

from keenfit import load

EXTRA = {"Oslo": 0, "Rome": 30, "1.50": -10}


@pytest.fixture
def homes(keenfit):
    """Synthetic prices: 100 + 2 area + the city's extra. The last three rows each have a fault."""
    cities = ["Oslo", "Oslo", "Rome", "1.50"] * 15
    areas = [20.5 + i * 7 % 60 for i in range(60)]
    rows = [
        f"{i + 1},{c},{a},{100 + 2 * a + EXTRA[c]}"
        for i, (c, a) in enumerate(zip(cities, areas, strict=True))
    ]
    rows += ["61,ROME,50,230", "62,Oslo,big,200", "63,Oslo,40,"]
    Path("homes.csv").write_text("\n".join(["id,city,area,price", *rows]))
    return "homes.csv"


def test_inspect(keenfit, homes):
    found = keenfit.json("inspect", homes)
    assert (found["rows"]["read"], found["read"]["delimiter"]) == (63, ",")
    summary = [(c["kind"], c["used"], c["missing"]) for c in found["columns"]]
    assert summary == [("id", False, 0), ("category", True, 0), *[("number", True, 1)] * 2]
    assert "20.5 to 79.5" in keenfit("inspect", homes)
    assert keenfit.json("inspect", homes, "--kind", "city=category")["columns"][1]["distinct"] == 4
    assert keenfit.json("inspect", "digits")["rows"]["read"] == 1797


def test_standard_input():
    command = [sys.executable, "-m", "keenfit", "inspect", "-"]
    shown = subprocess.run(command, input="a;b\n1,5;x\n2,5;y\n", capture_output=True, text=True)
    assert shown.stdout.startswith("standard input: 2 rows, 2 columns")


def test_fit_says_what_it_set_aside_and_answers_in_the_users_units(keenfit, homes):
    found = keenfit.json("fit", homes, "--model", "linear", "--out", "m")
    assert (found["rows"]["read"], found["rows"]["fitted"]) == (63, 62)
    notes = {finding["code"]: finding["message"] for finding in found["findings"]}
    assert "line 63, column 'area': 'big'" in notes["stray-word"]
    assert "1 row " in notes["missing-target"] and "id (a row counter)" in notes["set-aside"]
    assert found["equation"] == "price = 100 + 2*area - 10*(city=1.50) + 30*(city=Rome)"


def test_the_coefficients_of_a_scaled_model_are_in_the_users_units(keenfit, homes):
    keenfit("fit", homes, "--model", "descent", "--out", "m")
    model = load("m/model.keenfit")
    coef, intercept = model.coefficients()
    weight = dict(zip(model.feature_names(), coef, strict=True))
    by_hand = intercept + 33 * weight["area"] + weight["city=Rome"]
    assert model.predict({"area": [33], "city": ["Rome"]}) == pytest.approx(by_hand)
    assert f"{weight['area']:.6g}*area" in model.equation()


def test_predict_keeps_ids_and_counts_what_is_new(keenfit, homes):
    keenfit("fit", homes, "--model", "linear", "--out", "m")
    Path("new.csv").write_text("area,city,ID\n30,rome,007\n900,Lima,=1+1\n,Oslo,3\n")
    rows = list(csv.DictReader(io.StringIO(keenfit("predict", "m", "new.csv"))))
    assert list(rows[0]) == ["ID", "prediction", "lower", "upper"]
    assert [row["ID"] for row in rows] == ["007", "'=1+1", "3"]
    found = keenfit.json("predict", "m", "new.csv")
    assert found["predictions"] == pytest.approx([190, 1900, 200])
    assert found["rows"] == {"read": 3, "unseen": 1, "outside": 1, "missing": 1}
    Path("new.csv").write_text("area,city\n30,1.50\n")
    assert keenfit.predictions("m", "new.csv") == pytest.approx([150])
    assert keenfit.predictions("m", "--at=city=Oslo,1.50", "--at=area=30") == pytest.approx(
        [160, 150]
    )


def test_a_row_of_empty_cells_keeps_its_place(keenfit, homes):
    keenfit("fit", homes, "--model", "linear", "--out", "m")
    Path("new.csv").write_text("area,city\n30,Oslo\n\n,\n40,Oslo\n,\n")
    assert keenfit.predictions("m", "new.csv") == pytest.approx([160, 200, 180])


def test_probabilities(keenfit, homes):
    keenfit("fit", homes, "--target", "city", "--model", "centroid", "--out", "m")
    for row in csv.DictReader(io.StringIO(keenfit("predict", "m", homes))):
        chances = {city: float(row[f"probability_{city}"]) for city in EXTRA}
        assert sum(chances.values()) == pytest.approx(1)
        assert row["prediction"] == max(chances, key=chances.get)


def test_intervals_of_a_model_with_none_of_its_own_cover_new_rows(keenfit):
    rng = np.random.default_rng(0)
    x = rng.random(6000)
    table = np.column_stack([x, 3 * x + rng.standard_t(3, len(x))])
    np.save("train.npy", table[:4000])
    np.save("new.npy", table[4000:])
    keenfit("fit", "train.npy", "--model", "ridge", "--out", "m")
    lower, upper = np.transpose(keenfit.json("predict", "m", "new.npy")["intervals"])
    assert 0.93 < np.mean((lower < table[4000:, 1]) & (table[4000:, 1] < upper)) < 0.97


def test_the_decimal_mark_of_training_settles_a_doubt(keenfit):
    Path("de.csv").write_text("x;y\n1.000,5;1,0005\n2.000;2\n4.000;4\n")
    keenfit("fit", "de.csv", "--model", "linear", "--out", "m")
    for text in ("x\n3.000\n", "x;note\n3.000;a\n", "x,note\n3000.0,a\n"):
        Path("new.csv").write_text(text)
        assert keenfit.predictions("m", "new.csv") == pytest.approx([3])


def test_a_libsvm_file_may_lack_the_last_features(keenfit):
    Path("train").write_text(
        "".join(f"{a + 2 * b} 1:{a} 2:{b}\n" for a in range(4) for b in range(5))
    )
    Path("new").write_text("0 1:7\n")
    keenfit("fit", "train", "--model", "linear", "--out", "m")
    assert keenfit.predictions("m", "new") == pytest.approx([7])


@pytest.mark.slow
def test_a_test_file_that_differs_in_small_ways(keenfit, public_data):
    train, test = (public_data / f"tables/adult.{part}" for part in ("data", "test"))
    found = keenfit.json("fit", train, "--test", test, "--model", "logistic")
    assert found["test"]["total"] == 16281 and found["test"]["roc_auc"] > 0.9


@pytest.mark.parametrize("model", ["ridge", "knn"])
def test_a_scaled_model_of_two_inputs_gets_its_surface(keenfit, plane, model):
    keenfit("fit", "plane.csv", "--target", "z", "--model", model, "--out", model)
    assert "The fitted surface" in Path(model, "report.html").read_text()


def test_a_fold_in_which_every_input_is_constant(keenfit):
    rows = "".join(f"{'ab'[i == 3]},{i * 7 % 13}.5\n" for i in range(60))
    Path("rare.csv").write_text(f"kind,y\n{rows}")
    found = keenfit.json("fit", "rare.csv", "--model", "ridge")
    assert "nothing-learned" in [finding["code"] for finding in found["findings"]]


def test_a_target_that_is_not_found_may_be_on_another_sheet(keenfit):
    with xlsxwriter.Workbook("book.xlsx") as book:
        for name, header in [("About", ["key", "value"]), ("Data", ["x", "y"])]:
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, header)
            sheet.write_row(1, 0, [1, 2])
    assert "--sheet names another of 'Data'" in keenfit.refusal("fit", "book.xlsx", "--target", "y")
