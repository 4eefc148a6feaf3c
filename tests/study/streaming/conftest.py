import numpy as np
import polars as pl
import pytest

from keenfit.data.memory import Budget
from keenfit.study.selection import dealer, ranking
from keenfit.study.streaming import deal, dealing

ROWS = 1500


@pytest.fixture(autouse=True)
def small_scale(monkeypatch):
    """`memory="N"` streams in parts of N cells, and the sample is 300 rows."""
    usual = Budget.of

    def budget(memory=None):
        return Budget(1000, int(memory)) if str(memory).isdecimal() else usual(memory)

    monkeypatch.setattr(Budget, "of", budget)
    monkeypatch.setattr(ranking, "MOST_ROWS", 300)
    monkeypatch.setattr(ranking, "FEWEST_ROWS", 300)
    monkeypatch.setattr("keenfit.study.selection.yardsticks.reference", lambda *_: None)


@pytest.fixture
def long_tables(monkeypatch):
    for module in (dealer, deal, dealing):
        monkeypatch.setattr(module, "MOST_TO_STRATIFY", 1400)


@pytest.fixture(scope="session")
def sales():
    """Synthetic, with a column of each kind. One city first appears far down."""
    rng = np.random.default_rng(0)
    size, city = rng.normal(1e6, 30, ROWS).round(3), rng.choice(["Oslo", "Rome", "rome"], ROWS)
    city[-200::3] = "Lima"
    age, day = rng.integers(18, 80, ROWS), np.sort(rng.integers(0, 900, ROWS))
    sales = size - 1e6 + age + 9 * (city == "Oslo") + rng.normal(0, 20, ROWS)
    columns = {
        "id": np.arange(ROWS) + 1,
        "size": size,
        "age": age,
        "city": city,
        "day": day.astype("datetime64[D]"),
        "shop": [f"shop {number}" for number in rng.integers(0, 60, ROWS)],
        "note": [f"seen at {number}" for number in rng.integers(0, 10**6, ROWS)],
        "sales": pl.Series(sales.round(2)).scatter([3, 700], None),
    }
    return pl.DataFrame(columns)


@pytest.fixture
def csv(tmp_path):
    def write(frame, name="data.csv"):
        frame.write_csv(tmp_path / name)
        return str(tmp_path / name)

    return write
