"""`predict`, `evaluate` and `inspect` say of data in parts what they say of it whole."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from keenfit.data.memory import Budget


@pytest.fixture
def both(keenfit, monkeypatch):
    """A command's results with its data whole, and in parts of a few rows."""

    def run(*words, cells=200):
        whole = keenfit.run(*words)
        with monkeypatch.context() as patch:
            patch.setattr(Budget, "of", lambda memory: Budget(0, cells))
            parts = keenfit.run(*words)
        assert (parts.exit_code, parts.stderr) == (whole.exit_code, whole.stderr)
        return whole, parts

    return run


def rounded(result):
    record = json.loads(result.stdout, parse_float=lambda text: float(f"{float(text):.9g}"))
    return record | {"seconds": None}


def shops(rows):
    rng = np.random.default_rng(rows)
    x, town = rng.integers(50, size=rows), rng.choice(["Oslo", "Rome"], rows)
    sales = (2 * x + 9 * (town == "Rome") + rng.normal(size=rows)).round(2)
    sold = np.where(sales + 20 * rng.normal(size=rows) > 60, "yes", "no")
    cells = zip(x, town, sales, sold, strict=True)
    return [
        "id,x,town,sales,sold",
        *(f"s{i},{x},{t},{s},{y}" for i, (x, t, s, y) in enumerate(cells)),
    ]


@pytest.mark.filterwarnings("always::keenfit.errors.KeenfitWarning")
@pytest.mark.parametrize(("target", "model"), [("sales", "linear"), ("sold", "centroid")])
def test_a_messy_table(keenfit, both, target, model):
    Path("old.csv").write_text("\n".join(shops(80)))
    keenfit("fit", "old.csv", "--target", target, "--model", model, "--out", "m")
    lines = shops(250)
    lines[30:90] = [f"t{i},,Oslo,," for i in range(60)]
    lines[100], lines[150], lines[240] = "u,oops,Lima,5,no", ",,,,", "v,99.5,Rome,soon,maybe"
    lines[245] = "w,eh,Oslo,7,Yes"
    Path("new.csv").write_text("\n".join(lines))
    whole, parts = both("predict", "m", "new.csv", "--json", "--out", "out.csv")
    assert rounded(whole) == rounded(parts) and "(nor 1 more: line 246)" in parts.stderr
    assert pl.read_csv("out.csv")["id"].to_list() == [
        row.split(",")[0] or None for row in lines[1:]
    ]
    whole, parts = both("inspect", "new.csv", "--json")
    assert rounded(whole) == rounded(parts)
    for data in ("new.csv", "old.csv"):
        whole, parts = both("evaluate", "m", data, "--json")
        assert rounded(whole) == rounded(parts)
    assert rounded(parts)["findings"][0]["code"] == "training-rows"


@pytest.mark.parametrize(
    ("command", "rows", "message"),
    [
        ("predict", "1,2,3\n" * 300 + "inf,2,3", "line 302"),
        ("predict", "1,2,3\n" * 300 + "1,2", "line 302"),
        ("predict", "x,2,3\n" * 300, "no cell of the column"),
        ("evaluate", "1,,3\n" * 300, "missing in every row"),
    ],
    ids=["infinite", "short", "words", "no target"],
)
def test_nothing_is_written_after_a_late_error(both, plane, command, rows, message):
    Path("new.csv").write_text(f"a,z,b\n{rows}")
    _, parts = both(command, plane, "new.csv")
    assert (parts.exit_code, parts.stdout) == (2, "") and message in parts.stderr


def test_a_folder_of_parquet(keenfit, both, plane):
    Path("folder").mkdir()
    frame = pl.read_csv("plane.csv")
    for number, part in enumerate(frame.iter_slices(11)):
        part.write_parquet(f"folder/{number}.parquet")
    for result in both("predict", plane, "folder", cells=50):
        assert pl.read_csv(result.stdout_bytes)["prediction"].to_numpy() == pytest.approx(
            frame["z"]
        )
    assert "is an input" in keenfit.refusal("predict", plane, "folder", "--out", "folder/1.parquet")


def test_images(keenfit, both, idx_folder):
    keenfit("fit", idx_folder, "--model", "centroid", "--out", "m")
    for words in (
        ["evaluate", "m", idx_folder],
        ["predict", "m", min(idx_folder.iterdir())],
        ["inspect", idx_folder],
    ):
        whole, parts = both(*words, "--json", cells=4)
        assert rounded(whole) == rounded(parts)


def test_too_little_memory(keenfit, plane):
    assert "at least 400MB" in keenfit.refusal("predict", plane, "plane.csv", "--memory", "1MB")
