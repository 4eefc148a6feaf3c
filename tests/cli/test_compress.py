from pathlib import Path

import numpy as np
import polars as pl
import pytest


@pytest.fixture
def parts(keenfit):
    """Synthetic: four columns follow one, but for a slip in row 41."""
    t = np.random.default_rng(0).uniform(1, 2, 600)
    columns = {"a": t, "b": 1000 * t, "<i>c": 5 - t, "d": t**2, "e": 3 * t}
    columns["<i>c"][40] = 3.0 if t[40] < 1.5 else 4.0
    pl.DataFrame(columns).write_csv("parts.csv")
    return "parts.csv"


def test_codes_model_and_report(keenfit, parts):
    result = keenfit.json("compress", parts, "--codes", 1, "--set", "max_iter=50", "--out", "c")
    assert result["variance_kept"] > 0.99
    assert (result["worst"][0]["row"], result["worst"][0]["feature"]) == (41, "<i>c")
    assert result["worst"][0]["given"] == pytest.approx(pl.read_csv(parts)["<i>c"][40])
    codes = pl.read_csv("c/codes.csv")
    assert codes.columns == ["row", "code_1", "error"]
    np.testing.assert_allclose(keenfit.predictions("c", parts), codes[:, 1:2], rtol=1e-6)
    assert "<td>&lt;i&gt;c</td>" in Path("c/report.html").read_text()
    assert "--overwrite" in keenfit.refusal("compress", parts, "--out", "c")
    assert "keenfit predict" in keenfit.refusal("evaluate", "c", parts, "--target", "a")


def test_images_are_shown_beside_their_reconstructions(keenfit):
    assert "PCA keeps more" in keenfit("compress", "digits", "--set", "max_iter=1", "--out", "c")
    page = Path("c/report.html").read_text()
    assert "The images rebuilt worst" in page
    assert "could not be drawn" not in page


def test_bad_requests(keenfit, parts):
    assert "only 5 inputs" in keenfit.refusal("compress", parts, "--codes", 6)
    assert "Did you mean noise" in keenfit.refusal("compress", parts, "--set", "nois=1")
