"""Every file that a release wrote still opens, and gives the answers that it gave then."""

import hashlib
import json

import numpy as np
import pytest
import safetensors.numpy
from store import samples

from keenfit import load
from keenfit.store import container
from keenfit.store.classes import HOMES, stored_class, stored_name

FILES = sorted(
    samples.SAVED.glob("*/*.keenfit"), key=lambda path: [*map(int, path.parent.name.split("."))]
)
NEWEST = {path.stem: path for path in FILES}
SAMPLED = set().union(*map(samples.stored_in, NEWEST.values()))
PLAIN = samples.unfitted()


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


@pytest.mark.parametrize("name", sorted(PLAIN))
def test_the_stored_attributes_are_those_of_the_newest_sample(name):
    """If this fails, see "Changing what is stored" in docs/model-files.md."""
    assert samples.stored_by(samples.fitted(PLAIN[name])) == samples.stored_in(NEWEST[name])


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::keenfit.KeenfitWarning")  # the classes are separable
def test_no_way_of_fitting_stores_what_no_sample_does():
    """If this fails, see "Changing what is stored" in docs/model-files.md."""
    new = {name: samples.stored_by(model) - SAMPLED for name, model in samples.variants()}
    assert not {name: kinds for name, kinds in new.items() if kinds}
    assert set(samples.WAYS) <= {name.partition("-")[2] for name in new}


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in NEWEST if name.endswith("-updated")])
def test_a_saved_file_goes_on_learning(name):
    model = load(NEWEST[name])
    before = samples.answers(model)
    assert samples.answers(model.partial_fit(samples.X / 2, samples.targets(model))) != before


def test_every_listed_class_has_a_sample():
    assert not HOMES.keys() - SAMPLED, "run python tests/store/samples.py"


def test_the_safetensors_library_reads_each_file_and_writes_one_that_loads(tmp_path):
    for path in FILES:
        (document, ours), theirs = container.read(path), safetensors.numpy.load_file(path)
        assert _bytes(theirs) == _bytes(ours)
        text = json.dumps(document | {"checksum": "0" * 64}, separators=(",", ":"))
        content = safetensors.numpy.save(theirs, {"keenfit": text})
        checksum = hashlib.sha256(content).hexdigest().encode()
        (copy := tmp_path / path.name).write_bytes(content.replace(b"0" * 64, checksum, 1))
        assert _bytes(container.read(copy)[1]) == _bytes(ours)
        assert type(load(copy)) is type(load(path))


def _bytes(tensors):
    return {name: tensor.tobytes() for name, tensor in tensors.items()}


@pytest.mark.parametrize("name", HOMES)
def test_a_listed_class_is_at_its_home(name):
    assert stored_name(stored_class(name)) == name
