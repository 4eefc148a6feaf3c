import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from keenfit.cli import app


class Keenfit:
    """The command line, run in this process."""

    def run(self, *words):
        return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)

    def __call__(self, *words):
        result = self.run(*words)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    def json(self, *words):
        return json.loads(self(*words, "--json"), parse_constant=pytest.fail)

    def refusal(self, *words):
        result = self.run(*words)
        assert (result.exit_code, result.stdout) == (2, "")
        return result.stderr

    def predictions(self, *words):
        return self.json("predict", *words)["predictions"]


@pytest.fixture
def keenfit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Keenfit()


@pytest.fixture
def plane(keenfit):
    """plane.csv, in which z = 1 + 2a - 3b, and its model in plane/."""
    rows = "".join(f"{a},{1 + 2 * a - 3 * b},{b}\n" for a in range(6) for b in range(5))
    Path("plane.csv").write_text(f"a,z,b\n{rows}")
    keenfit("fit", "plane.csv", "--target", "z", "--model", "linear", "--out", "plane")
    return Path("plane/model.keenfit")


@pytest.fixture
def idx_folder(keenfit):
    """Synthetic 2 x 2 images, dark (0) or bright (1). One test image has the wrong label."""
    folder = Path("images")
    folder.mkdir()
    parts = {
        "train": ([0, 10, 20, 200, 210, 220], [0, 0, 0, 1, 1, 1]),
        "t10k": ([5, 205, 215], [0, 1, 0]),
    }
    for part, (shades, labels) in parts.items():
        for name, values in [
            ("images-idx3", np.repeat(shades, 4).reshape(-1, 2, 2)),
            ("labels-idx1", np.array(labels)),
        ]:
            header = bytes([0, 0, 8, values.ndim]) + np.array(values.shape, ">u4").tobytes()
            (folder / f"{part}-{name}-ubyte").write_bytes(header + values.astype("u1").tobytes())
    return folder
