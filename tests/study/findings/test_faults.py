"""Each finding, on synthetic data that has its fault and on data that has not."""

import shlex
from datetime import date, timedelta

import numpy as np
import pytest

import keenfit

FAULTS = {
    *("overfit", "underfit", "more-data", "leak", "duplicates", "imbalance", "shift"),
    *("time-order", "sentinel", "outliers", "nothing-learned"),
}


@pytest.fixture(params=[0])
def rng(request):
    return np.random.default_rng(request.param)


def sound(rng, rows=400):
    a, b, c = rng.normal(size=(3, rows))
    return {"a": a, "b": b, "c": c, "y": 2 * a - b + rng.normal(size=rows)}


def labelled(data, cut=0):
    return data | {"y": np.where(data["y"] > cut, "yes", "no")}


def days(rows):
    return [str(date(2020, 1, 1) + timedelta(day)) for day in range(rows)]


def faults(data, model=None, **options):
    model = model or ("logistic" if np.asarray(data["y"]).dtype.kind == "U" else "ridge")
    study = keenfit.fit(data, "y", model=model, **options)
    found = {each.code: each for each in study.findings if each.code in FAULTS}
    for each in found.values():
        assert each.evidence and shlex.split(each.remedy)[0] in each.message
    return found


def test_sound_data_has_no_fault(rng):
    for data in (sound(rng), labelled(sound(rng))):
        assert not faults(data)
    assert not faults(sound(rng), test=sound(rng, 200))
    assert not faults(sound(rng) | {"day": days(400)})


def test_overfit(rng):
    found = faults(sound(rng), "knn", settings={"n_neighbors": 1})["overfit"]
    assert (found.evidence["train"], found.remedy) == (1, "--set n_neighbors=auto")
    assert "overfit" not in faults(sound(rng), "knn")


def test_underfit(rng):
    data = sound(rng)
    data["y"] = data["y"] + 3 * data["c"] ** 2
    assert "polynomial" in faults(data, "linear")["underfit"].remedy
    assert "underfit" not in faults(data, "polynomial")
    noisy = sound(rng)
    assert "underfit" not in faults(noisy | {"y": noisy["y"] + 4 * rng.normal(size=400)}, "linear")


@pytest.mark.parametrize(("rows", "wanted"), [(120, True), (2000, False)])
def test_more_data(rng, rows, wanted):
    X = rng.normal(size=(40, rows))
    data = {f"x{j}": x for j, x in enumerate(X)} | {"y": X.sum(axis=0) + 2 * rng.normal(size=rows)}
    assert ("more-data" in faults(data)) == wanted


def test_copies_are_counted_and_kept_from_the_test(rng):
    data = {name: np.r_[x, x[:100]] for name, x in sound(rng, 300).items()}
    assert faults(data)["duplicates"].evidence == {"rows": 100}
    study = keenfit.fit(data, model="knn", settings={"n_neighbors": 1})
    assert np.abs(study.tested.predicted - study.tested.samples.y).min() > 0
    assert len(keenfit.fit(data, model="ridge", drop_duplicates=True).samples) == 300
    test = {name: x[100:150] for name, x in data.items()}
    assert "50 of the 50 test rows" in " ".join(
        each.message for each in keenfit.fit(data, model="ridge", test=test).findings
    )


def test_rows_that_agree_by_chance_are_no_copies(rng):
    a, b, c = rng.integers(0, 4, (3, 600))
    data = labelled({"a": a, "b": b, "c": c, "twin": a // 2, "y": a - b + rng.normal(size=600)})
    assert "duplicates" not in faults(data)


def test_imbalance_and_its_remedy(rng):
    data = labelled(sound(rng, 1000), cut=4)
    assert faults(data)["imbalance"].evidence["class"] == "yes"
    assert "imbalance" not in faults(labelled(sound(rng, 1000), cut=1.5))
    plain, weighed = (
        keenfit.fit(data, model="logistic", class_weight=weight, metric="recall")
        for weight in (None, "balanced")
    )
    assert weighed.ranking.entries[0].cv["recall"] > plain.ranking.entries[0].cv["recall"] + 0.1


def test_shift_names_the_columns_that_moved(rng):
    train = sound(rng) | {"shop": rng.choice(["p", "q"], 400)}
    test = sound(rng, 200) | {"shop": rng.choice(["p", "q"], 200, p=[0.9, 0.1])}
    test["c"] = test["c"] + 1
    assert set(faults(train, test=test)["shift"].columns) == {"c", "shop"}


def test_time_order(rng):
    data = sound(rng) | {"day": days(400)}
    data["y"] = data["y"] + 8 * np.linspace(0, 1, 400) ** 4
    found = faults(data)["time-order"]
    assert found.evidence["forward"] > found.evidence["shuffled"] and found.remedy == "--time day"
    assert "time-order" not in faults(data, time="day")
    order = rng.permutation(400)
    assert "time-order" not in faults({name: np.array(x)[order] for name, x in data.items()})


@pytest.mark.parametrize(("code", "centre"), [(-200, 0), (-1, 9), (9999, 50), (-999.0, 0)])
def test_sentinel(rng, code, centre):
    data = sound(rng)
    data["c"] = np.where(rng.random(400) < 0.1, code, data["c"] + centre)
    found = faults(data)["sentinel"]
    assert (found.columns, found.evidence["value"]) == (("c",), code)
    assert "sentinel" not in faults(data, missing=shlex.split(found.remedy)[1:])


def test_zeros_caps_and_ratings_are_no_sentinels(rng):
    odd = {
        "garage": np.where(rng.random(400) < 0.3, 0, rng.uniform(200, 400, 400)),
        "capped": rng.uniform(0, 120, 400).clip(max=99).round(),
        "rating": rng.integers(-1, 14, 400),
        "count": rng.geometric(0.2, 400),
        "flag": np.where(rng.random(400) < 0.1, rng.uniform(0, 0.2, 400), rng.random(400) < 0.1),
        "pack": rng.choice([10, 20, 50, 100, 500], 400),
    }
    assert "sentinel" not in faults(odd | sound(rng))


def test_outliers_are_named_by_row(rng):
    data = sound(rng)
    data["y"][[9, 99, 199, 299]] += 40
    assert set(faults(data)["outliers"].evidence["rows"]) <= {10, 100, 200, 300}


@pytest.mark.parametrize("classify", [False, True])
def test_a_shuffled_target_teaches_nothing(rng, classify):
    data = labelled(sound(rng, 600), cut=1) if classify else sound(rng, 600)
    models = ["logistic", "centroid", "knn"] if classify else ["linear", "ridge", "knn"]
    study = keenfit.fit(data | {"y": rng.permutation(data["y"])}, model=models)
    assert "Nothing was learned" in str(study)
    if classify:
        assert study.test["accuracy"] == pytest.approx(np.mean(data["y"] == "no"), abs=0.02)
    else:
        assert study.test["r2"] == pytest.approx(0, abs=0.08)


def test_one_wild_input_is_named_by_row(rng):
    data = labelled(sound(rng))
    assert "outliers" not in faults(data | {"c": np.exp(1.5 * data["c"])})
    data["a"][7] = 12345
    found = faults(data, test_size=0)["outliers"]
    assert (found.columns, found.evidence["rows"], found.remedy) == (("a",), [8], "--missing 12345")
    assert "outliers" not in faults(data, test_size=0, missing=[12345])


def test_a_rare_class_that_is_found_needs_no_weights(rng):
    rare = rng.random(400) < 0.1
    data = {name: 4 * rare + rng.normal(size=400) for name in "abc"}
    found = faults(data | {"y": np.where(rare, "yes", "no")})["imbalance"]
    assert found.remedy == "--metric balanced_accuracy"


def test_tuned_neighbours_are_not_called_overfit(rng):
    a, b = rng.uniform(0, 9, (2, 150))
    study = keenfit.fit({"a": a, "b": b, "y": np.sin(a) * np.sin(b * 1.5)}, model="knn")
    winner = study.ranking.entries[0]
    assert winner.train["r2"] - winner.cv["r2"] > 0.2
    assert "overfit" not in [each.code for each in study.findings]


def test_a_slight_gain_that_the_test_undoes_is_nothing(rng):
    def weak(rows, slope):
        a = rng.normal(size=rows)
        return {"a": a, "y": slope * a + rng.normal(size=rows)}

    train = weak(1500, 0.2)
    assert "on the test rows" in faults(train, test=weak(1500, 0))["nothing-learned"].message
    assert "nothing-learned" not in faults(train, test=weak(1500, 0.2))


def test_the_baseline_ranks_no_row_above_another(rng):
    study = keenfit.fit(labelled(sound(rng, 33), cut=1), model="centroid")
    baseline = study.ranking.entries[-1]
    assert (baseline.model, baseline.cv["roc_auc"]) == ("baseline", 0.5)
