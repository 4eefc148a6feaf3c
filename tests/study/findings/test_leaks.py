import numpy as np
import pytest
from sklearn.datasets import load_iris

import keenfit


@pytest.fixture(params=[0])
def rng(request):
    return np.random.default_rng(request.param)


def honest(rng, rows=300):
    a, b = rng.normal(size=(2, rows))
    return {"a": a, "b": b, "y": 20 + 2 * a - b + rng.normal(size=rows)}


def leaks(data, **options):
    model = "logistic" if data["y"].dtype.kind == "U" else "linear"
    study = keenfit.fit(data, "y", model=model, **options)
    return study, [each for each in study.findings if each.code == "leak"]


def test_a_sum_is_named_scored_both_ways_and_left_out(rng):
    data = honest(rng)
    part = rng.uniform(0, 9, 300)
    data |= {"p": part, "q": data["y"] - part}
    study, (leak,) = leaks(data)
    assert "y = p + q." in leak.message and leak.remedy == "--keep p --keep q"
    assert leak.evidence["with"] == pytest.approx(1) and leak.evidence["without"] < 0.9
    assert study.predict({"a": [0], "b": [0]}) == pytest.approx(20, abs=0.3)

    kept, (leak,) = leaks(data, keep=["p", "q"])
    assert kept.test["r2"] == pytest.approx(1) and leak.remedy == "--drop p --drop q"
    assert not leaks(data, drop="q")[1]


@pytest.mark.parametrize(
    "derive",
    [
        lambda y, rng: {"euros": (920.4 * y).round(2)},
        lambda y, rng: {"log": np.log(y)},
        lambda y, rng: {"count": (count := rng.integers(1, 9, len(y))), "price": y / count},
        lambda y, rng: {"copy": np.where(rng.random(len(y)) < 0.3, np.nan, y), "twice": 2 * y},
    ],
)
def test_other_exact_forms_are_left_out(rng, derive):
    data = honest(rng)
    extra = derive(data["y"], rng)
    study, (leak,) = leaks(data | extra)
    assert set(leak.columns) == set(extra) and study.model.schema.inputs == ("a", "b")


@pytest.mark.parametrize(
    "derive",
    [
        lambda y, rng: np.where(y > 20, rng.choice(["moved", "price"], len(y)), "none"),
        lambda y, rng: np.where(y > 20, rng.uniform(1, 9, len(y)), np.nan),
        lambda y, rng: np.where(y > 20, rng.normal(size=len(y)), 0),
        lambda y, rng: (y > 20) + rng.normal(0, 0.01, len(y)),
        lambda y, rng: y,
        lambda y, rng: np.ceil(5 * y),
    ],
)
def test_a_column_that_gives_the_class_away_is_left_out(rng, derive):
    data = honest(rng)
    data |= {"after": derive(data["y"], rng), "y": np.where(data["y"] > 20, "left", "stayed")}
    study, (leak,) = leaks(data)
    assert leak.columns == ("after",) and study.model.schema.inputs == ("a", "b")


@pytest.mark.parametrize(
    "derive",
    [
        lambda y, rng: y + rng.normal(0, 0.02, len(y)),
        lambda y, rng: np.digitize(y, [17, 19, 21, 23]),
        lambda y, rng: np.where(rng.random(len(y)) < 0.02, 0, y),
    ],
)
def test_a_near_copy_is_reported_but_kept(rng, derive):
    data = honest(rng)
    study, (leak,) = leaks(data | {"near": derive(data["y"], rng)})
    assert leak.remedy == "--drop near" and "near" in study.model.schema.inputs


def test_a_strong_predictor_is_no_leak(rng):
    data = honest(rng)
    data["strong"] = data["y"] + rng.normal(0, 0.15, 300)
    assert not leaks(data)[1]
    assert not leaks(data | {"y": np.where(data["y"] > 20, "p", "q")})[1]


def test_species_that_are_far_apart_are_no_leak(rng):
    kind = rng.random(300) < 0.5
    sizes = {name: gap * kind + rng.normal(size=300) for name, gap in [("a", 12), ("b", 5)]}
    assert not leaks(sizes | {"y": np.where(kind, "p", "q")})[1]
    two_irises = keenfit.fit(load_iris(as_frame=True).frame[:100], model="logistic")
    assert len(two_irises.model.schema.inputs) == 4


@pytest.mark.parametrize("idle", [0, 3])
def test_a_formula_is_fitted(rng, idle):
    a, b, *others = rng.normal(size=(2 + idle, 100))
    data = {"a": a, "b": b} | {f"idle{j}": x for j, x in enumerate(others)} | {"y": 3 * a - b + 1}
    study, found = leaks(data)
    assert not found and study.test["rmse"] < 1e-9


def test_the_bike_counts_are_a_sum(public_data):
    study = keenfit.fit(public_data / "tables" / "bike_hour.csv", model="linear")
    assert "cnt = casual + registered" in str(study)
    assert not {"casual", "registered", "instant"} & set(study.model.schema.inputs)


def test_a_product_is_written_as_one(rng):
    data, count = honest(rng), rng.integers(1, 9, 300)
    (leak,) = leaks(data | {"count": count, "price": data["y"] / count})[1]
    assert "y = count * price." in leak.message


def test_a_copy_in_a_third_of_the_rows(rng):
    data = honest(rng)
    (leak,) = leaks(data | {"copy": np.where(rng.random(300) < 0.35, data["y"], np.nan)})[1]
    assert leak.columns == ("copy",)
