"""Every file that a release wrote still opens, and gives the answers that it gave then."""

import json

import numpy as np
import pytest
from sklearn.base import clone
from store import samples

from keenfit import load, save
from keenfit.store.classes import HOMES, OURS, stored_class, stored_name

FILES = sorted(
    samples.SAVED.glob("*/*.keenfit"), key=lambda path: [*map(int, path.parent.name.split("."))]
)
NEWEST = {path.stem: path for path in FILES}
SAMPLED = {name.split(".")[0] for path in FILES for name in samples.stored_attributes(path)}


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_file_gives_its_answers(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    actual = samples.answers(load(path), expected)
    assert expected and actual.keys() == expected.keys()
    for method, values in expected.items():
        if np.asarray(values).dtype.kind == "f":  # another CPU may round differently
            np.testing.assert_allclose(actual[method], values, rtol=1e-5, atol=1e-6)
        else:
            assert actual[method] == values


@pytest.mark.parametrize("name", NEWEST)
def test_the_stored_attributes_are_those_of_the_newest_sample(name, tmp_path):
    """If this fails, see "Changing what is stored" in docs/model-files.md."""
    model, path = load(NEWEST[name]), tmp_path / "model.keenfit"
    save(samples.fitted(clone(model)), path)
    assert samples.stored_attributes(path) == samples.stored_attributes(NEWEST[name])


def test_every_listed_class_has_a_sample():
    assert not OURS.keys() - SAMPLED, "run python tests/store/samples.py"


@pytest.mark.parametrize("name", HOMES)
def test_a_listed_class_is_at_its_home(name):
    assert stored_name(stored_class(name)) == name
