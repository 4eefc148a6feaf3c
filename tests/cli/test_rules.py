import csv
from pathlib import Path

import numpy as np
import pytest

TILL = "bread,butter,jam\n" * 30 + "bread,butter\n" * 10 + "bread\n" * 10 + "tea\n" * 50


@pytest.fixture
def till(keenfit):
    Path("till.csv").write_text(TILL)
    return "till.csv"


def written(folder):
    with Path(folder, "rules.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def sides(record):
    return [(rule["antecedents"], rule["consequents"]) for rule in record["rules"]]


def test_needs_no_option(keenfit, till):
    text = " ".join(keenfit("rules", till).split())
    assert "100 baskets of 4 items" in text and "support of 5 baskets (5.0%)" in text
    assert "Of 30 baskets with jam, 100% also hold butter, against 40% of all (lift 2.50)." in text
    assert len(written("keenfit-till")) == 9
    assert "Of 30 baskets with jam" in Path("keenfit-till/report.html").read_text()


def test_redundant_and_mirrored_rules_are_not_shown(keenfit, till):
    assert sides(keenfit.json("rules", till)) == [
        (["jam"], ["butter"]),
        (["butter"], ["bread"]),
        (["jam"], ["bread"]),
    ]


def test_options_reach_the_search(keenfit, till):
    options = "--support", "30%", "--confidence", "0.75", "--consequent", "jam", "--max-length", 2
    record = keenfit.json("rules", till, *options)
    assert (record["min_count"], record["rules_found"]) == (30, 1)
    assert sides(record) == [(["butter"], ["jam"])]


def test_given_items_give_recommendations_and_no_files(keenfit, till):
    record = keenfit.json("rules", till, "--given", "butter, bread")
    assert sides(record) == [(["bread", "butter"], ["jam"])]
    assert record["rules"][0]["confidence"] == 0.75
    assert [path.name for path in Path().iterdir()] == [till]
    findings = keenfit.json("rules", till, "--given", "jam,tea")["findings"]
    assert [finding["code"] for finding in findings] == ["partly-given"]


def test_chance_is_told_from_a_planted_rule(keenfit):
    table = np.random.default_rng(0).random((2000, 30)) < 0.2

    def run():
        Path("b.txt").write_text("\n".join(" ".join(map(str, np.flatnonzero(r))) for r in table))
        return keenfit.json("rules", "b.txt")

    assert [finding["code"] for finding in run()["findings"]] == ["may-be-chance"]
    table[:, 2] |= table[:, 0] & table[:, 1]
    first = run()["rules"][0]
    assert (first["antecedents"], first["consequents"], first["beyond_chance"]) == (
        [0, 1],
        [2],
        True,
    )


def test_no_rules_is_a_result(keenfit):
    Path("b.txt").write_text("a\nb\nc\n")
    assert keenfit.json("rules", "b.txt", "--out", "o")["findings"][0]["code"] == "no-rules"
    assert written("o") == []


def test_long_baskets_give_short_rules_or_advice(keenfit):
    Path("b.txt").write_text((" ".join(map(str, range(40))) + "\n") * 20 + "50\n" * 20)
    assert keenfit.json("rules", "b.txt")["findings"][0]["code"] == "short-rules"
    assert "--support 21" in keenfit.refusal("rules", "b.txt", "--support", 2)


def test_items_stay_text(keenfit):
    Path("b.csv").write_text('=1+1,<img src=x>,"a,\x1b[2J"\n' * 20 + "tea\n" * 20)
    assert "\x1b" not in keenfit("rules", "b.csv", "--out", "o")
    assert {row["consequents"] for row in written("o")} == {"'=1+1", "<img src=x>", '"a,\x1b[2J"'}
    assert "<img src=x" not in Path("o/report.html").read_text()


def test_earlier_outputs_and_the_input_are_kept(keenfit, till):
    keenfit("rules", till, "--out", "o")
    assert "--overwrite" in keenfit.refusal("rules", till, "--out", "o", "--support", 40)
    assert "input" in keenfit.refusal("rules", "o/rules.csv", "--out", "o", "--overwrite")
    assert len(written("o")) == 9
    keenfit("rules", till, "--out", "o", "--support", 40, "--overwrite")
    assert len(written("o")) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--support", "1.5"], "--support takes"),
        (["--confidence", "80"], "--confidence takes"),
        (["--given", "bred"], "nearest are 'bread'"),
        (["--given", "tea", "--consequent", "jam"], "Drop one"),
        (["--columns", "order"], "--columns"),
    ],
)
def test_bad_options_are_refused(keenfit, till, options, message):
    assert message in keenfit.refusal("rules", till, *options)
    assert not Path("keenfit-till").exists()


def test_given_items_may_be_quoted_or_in_another_case(keenfit):
    Path("shop.csv").write_text('"jam, red",Milk,tea\n' * 3)
    assert keenfit.json("rules", "shop.csv", "--given", 'milk, "jam, red"')["given"] == [
        "Milk",
        "jam, red",
    ]


def test_a_support_above_all_the_baskets_is_refused(keenfit, till):
    assert "has 100" in keenfit.refusal("rules", till, "--support", 101)
