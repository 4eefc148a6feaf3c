"""A model file that was altered and given a right checksum is refused, or at worst fails in Python.

No kernel may read past an array. Set NUMBA_BOUNDSCHECK=1 to see reads that do not end the process.
"""

import random
import warnings
from contextlib import suppress

import numpy as np
import pytest
from sklearn.base import is_classifier
from store import samples
from stress.fuzzing import EFFORT

from keenfit import ModelFileError, load
from keenfit.compute.rows import mapped
from keenfit.store import container

FILES = {path.stem: path for path in sorted(samples.SAVED.glob("*/*.keenfit"))}
ODD = [
    None,
    True,
    -1,
    0,
    1,
    2,
    7,
    1000,
    0.5,
    "",
    "x",
    [],
    [[]],
    {},
    {"type": "float", "text": "nan"},
]


def places(node):
    """Each list or dict in a tree, with each of its keys."""
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(min(len(node), 4)):
            yield node, key
            yield from places(node[key])


def alter_an_array(node, tensors, rng):
    """It stays a valid array, so that only the rest of the model can give it away."""
    array = tensors[node["tensor"]].view(node["dtype"]).reshape(node["shape"])
    axis = rng.randrange(array.ndim)
    change = rng.choice(
        [
            lambda: array.take(np.arange(array.shape[axis] - 1), axis),
            lambda: array.take([], axis),
            lambda: array.take(np.arange(array.shape[axis])[:1], axis),
            lambda: array.repeat(500, axis),
            lambda: array[None],
            lambda: np.zeros(array.shape, rng.choice(["u1", "i8", "f4", "f8"])),
            lambda: np.full(array.shape, rng.choice([-9, 0, 10**6])).astype(array.dtype),
            lambda: np.full(array.shape, np.nan, array.dtype if array.dtype.kind == "c" else float),
        ]
    )
    array = np.ascontiguousarray(change())
    node.update(shape=list(array.shape), dtype=array.dtype.str)
    tensors[node["tensor"]] = array.reshape(-1).view(np.uint8)


def alter(original, path, seed):
    rng, (document, tensors) = random.Random(seed), container.read(original)
    del document["checksum"]
    everywhere = list(places(document))
    arrays = [n for n, key in everywhere if key == "tensor" and n["shape"]]
    attributes = [(n[key], name) for n, key in everywhere if key == "state" for name in n[key]]
    if arrays and rng.random() < 0.6:
        alter_an_array(node := rng.choice(arrays), tensors, rng)
        change = str(node)
    else:
        node, key = rng.choice(rng.choice([everywhere, attributes, attributes]))
        node[key] = rng.choice(ODD)
        change = f"{key} = {node[key]}"
        if rng.random() < 0.1:
            del node[key]
    container.write(path, document, tensors)
    return change


@pytest.fixture(autouse=True)
def small_arrays_stay_mapped(monkeypatch):
    monkeypatch.setattr(mapped, "PIECE_BYTES", 256)


@pytest.mark.parametrize("name", FILES)
def test_an_altered_file_loads_or_is_refused(name, tmp_path):
    for seed in range(5 * EFFORT):
        alter(FILES[name], tmp_path / "model", seed)
        with suppress(ModelFileError):
            assert hasattr(load(tmp_path / "model", mapped=bool(seed % 2)), "fit")


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
def test_using_an_altered_file_stays_in_bounds(name, tmp_path):
    y = samples.LABELS if is_classifier(load(FILES[name])) else samples.NUMBERS
    uses = dict.fromkeys(samples.METHODS, (samples.QUERIES,)) | {"partial_fit": (samples.X, y)}
    for seed in range(10 * EFFORT):
        change = alter(FILES[name], tmp_path / "model", seed)
        try:
            model = load(tmp_path / "model", mapped=bool(seed % 2))
        except ModelFileError:
            continue
        for method, arguments in uses.items():
            try:
                with warnings.catch_warnings(action="ignore"):
                    getattr(model, method)(*arguments)
            except Exception as error:
                assert not isinstance(error, MemoryError), change
                assert str(error) != "index is out of bounds", change  # Numba's words


def test_a_net_that_would_shift_its_classes_is_refused(tmp_path):
    document, tensors = container.read(FILES["MLPClassifier"])
    del document["checksum"]
    tensors["model.progress_.targets.centre"] = np.array([-1e6]).view(np.uint8)
    container.write(tmp_path / "model", document, tensors)
    with pytest.raises(ModelFileError, match="targets"):
        load(tmp_path / "model")
