from pathlib import Path

import numpy as np
import polars as pl
import pytest

from keenfit import KMeans, load_dataset, save
from keenfit.metrics import adjusted_rand_score

GROUPS = np.arange(90) % 3


@pytest.fixture
def shoppers(keenfit):
    """Synthetic: two groups differ only in a column whose unit is tiny beside the other's."""
    noise = np.random.default_rng(0).normal(size=(2, 90))
    columns = {
        "<b>income</b>": np.array([30_000, 30_000, 90_000])[GROUPS] + 2000 * noise[0],
        "rate": np.array([0.1, 0.5, 0.3])[GROUPS] + 0.01 * noise[1],
    }
    pl.DataFrame(columns).write_csv("shoppers.csv")
    return columns


def test_clusters_are_found_written_and_described(keenfit, shoppers):
    record = keenfit.json("cluster", "shoppers.csv")
    written = pl.read_csv(record["files"]["clusters"])
    assert (record["k"], record["has_clusters"], record["findings"]) == (3, True, [])
    assert written["row"].to_list() == list(range(1, 91))
    assert adjusted_rand_score(GROUPS, written["cluster"]) == 1
    assert keenfit.predictions("keenfit-shoppers", "shoppers.csv") == written["cluster"].to_list()
    [trait], incomes = (
        record["clusters"][written["cluster"][2]]["traits"],
        shoppers["<b>income</b>"],
    )
    assert trait["column"] == "<b>income</b>"
    assert (trait["cluster"], trait["overall"]) == pytest.approx(
        (incomes[2::3].mean(), incomes.mean())
    )
    page = Path(record["files"]["report"]).read_text()
    assert (
        "<b>income" not in page and "&lt;b&gt;income" in page and "could not be drawn" not in page
    )


def test_a_given_number_and_an_ignored_column(keenfit, shoppers):
    summary = keenfit("cluster", "shoppers.csv", "--k", 2, "--ignore", "rate", "--out", "two")
    assert "2 clusters, as asked" in summary and "30 rows (33.3%): high <b>income</b>" in summary
    low, high = keenfit.predictions("two", "--at", "25000,95000")
    assert [low, high] == pl.read_csv("two/clusters.csv")["cluster"][1:3].to_list()
    assert "no target to score" in keenfit.refusal("evaluate", "two", "shoppers.csv")


def test_one_cloud_and_an_outlier_are_pointed_out(keenfit):
    rows = np.random.default_rng(0).normal(size=(400, 3))
    np.savetxt("cloud.csv", rows, delimiter=",")
    np.savetxt("stray.csv", np.vstack([rows, [999, 999, 999]]), delimiter=",")
    assert [f["code"] for f in keenfit.json("cluster", "cloud.csv")["findings"]] == ["no-clusters"]
    assert "has only 1 row" in keenfit("cluster", "stray.csv", "--k", 2)


def test_images(keenfit, idx_folder):
    record = keenfit.json("cluster", idx_folder, "--out", "shades")
    assert (record["k"], record["adjusted_rand"]) == (2, 1)
    dark, bright, also_bright = keenfit.predictions("shades", idx_folder)
    assert dark != bright == also_bright
    assert "The prototype of each cluster" in Path("shades/report.html").read_text()


def test_a_bare_model_predicts(keenfit):
    save(KMeans(2, init=[[0], [9]]).fit([[0], [9]]), "bare.keenfit")
    assert keenfit.predictions("bare.keenfit", "--at", "8,1") == [1, 0]


def test_refusals_write_nothing(keenfit):
    Path("few.csv").write_text("a,b\n1,2\n1,2\n3,4\n")
    assert "has 3 rows" in keenfit.refusal("cluster", "few.csv", "--k", 4)
    assert "only 2 distinct rows" in keenfit.refusal("cluster", "few.csv", "--k", 3)
    assert "no column 'c'" in keenfit.refusal("cluster", "few.csv", "--ignore", "c")
    assert "no column" in keenfit.refusal("cluster", "few.csv", "--ignore", 1, "--ignore", 2)
    assert [path.name for path in Path().iterdir()] == ["few.csv"]
    Path("clusters.csv").write_text("mine")
    assert "--overwrite" in keenfit.refusal("cluster", "few.csv", "--out", ".")
    assert Path("clusters.csv").read_text() == "mine"


def test_a_messy_table(keenfit):
    """Synthetic: an id, a category, dates, decimal commas and gaps."""
    lines = ["id;city;joined;spend"]
    for i in range(60):
        group = f"Oslo;2015-01-{i % 9 + 1:02};" if i % 2 else f"Lima;2020-01-{i % 9 + 1:02};"
        lines.append(f"{i + 1};{group}" + ("" if i < 2 else f"{10 + 80 * (i % 2)},{i % 7}"))
    Path("messy.csv").write_text("\n".join(lines))
    summary = " ".join(keenfit("cluster", "messy.csv", "--k", 2).split())
    labels = pl.read_csv("keenfit-messy/clusters.csv")["cluster"].to_list()
    assert adjusted_rand_score(np.arange(60) % 2, labels) == 1
    record = keenfit.json("cluster", "messy.csv", "--kind", "id=number")
    assert record["columns"][0] == {"name": "id", "kind": "number", "used": True}
    assert keenfit.predictions("keenfit-messy", "messy.csv") == labels
    for words in (
        "Not used: id",
        "Oslo (100% against 50%)",
        "early joined (2015-01-0",
        "spend (90 ",
    ):
        assert words in summary


@pytest.mark.parametrize("place", [0, 64])
def test_a_table_of_pixels_is_clustered_without_its_label(keenfit, place):
    X, y, _, _ = load_dataset("digits")
    np.savetxt("pixels.csv", np.insert(X[:200], place, y[:200], axis=1), "%d", ",")
    record = keenfit.json("cluster", "pixels.csv", "--k", 10, "--out", "pixels")
    assert [j for j, column in enumerate(record["columns"]) if not column["used"]] == [place]
    expected = KMeans(10, random_state=0).fit_predict(X[:200])
    assert keenfit.predictions("pixels", "pixels.csv") == expected.tolist()


def test_clusters_keep_their_ids_and_their_places_past_an_empty_row(keenfit):
    rows = [f"=C{n},{100 * (n % 2) + n / 7}" for n in range(40)]
    Path("gap.csv").write_text("\n".join(["customer_id,spend", *rows[:5], ",", *rows[5:]]))
    written = pl.read_csv(keenfit.json("cluster", "gap.csv", "--k", 2)["files"]["clusters"])
    assert written.columns == ["row", "customer_id", "cluster"]
    assert written.row(5) == (6, None, None) and written.row(-1)[:2] == (41, "'=C39")
    assert adjusted_rand_score(np.arange(40) % 2, written["cluster"].drop_nulls()) == 1
