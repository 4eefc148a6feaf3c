import hashlib

import numpy as np
import pytest
from sklearn.datasets import load_digits

from keenfit import InputError, load_dataset
from keenfit.data.images.catalogue import PUBLISHED

IMAGES = np.arange(30, dtype="u1").reshape(5, 2, 3)
LABELS = np.array([3, 1, 4, 1, 5], "u1")
USUAL = "{split}-{role}-idx{rank}-ubyte"


@pytest.fixture
def folder(write, idx_bytes, tmp_path):
    def of_idx_files(pattern=USUAL, test="t10k", **changes):
        arrays = {
            "train_images": IMAGES,
            "train_labels": LABELS,
            "test_images": IMAGES[:2] + 100,
            "test_labels": LABELS[:2],
        }
        for key, array in (arrays | changes).items():
            split, role = key.replace("test", test).split("_")
            if array is not None:
                name = pattern.format(split=split, role=role, rank=1 if role == "labels" else 3)
                write(idx_bytes(array), name)
        return tmp_path

    return of_idx_files


@pytest.mark.parametrize(
    ("pattern", "test"),
    [
        (USUAL, "t10k"),
        (USUAL + ".gz", "t10k"),
        ("{split}-{role}.idx{rank}-ubyte", "t10k"),
        ("{split}-{role}.idx{rank}-ubyte.gz", "t10k"),
        ("emnist-letters-" + USUAL, "test"),
        ("{split}_{role}.IDX", "TEST"),
        (USUAL + "/{split}-{role}.idx{rank}-ubyte", "t10k"),
    ],
)
def test_the_names_that_people_have(folder, write, pattern, test):
    write(b"left by macOS", "._train-images-idx3-ubyte")
    data = load_dataset(folder(pattern, test))
    X_train, y_train, X_test, y_test = data
    np.testing.assert_array_equal(X_train, IMAGES.reshape(5, 6), strict=True)
    np.testing.assert_array_equal(X_test, X_train[:2] + 100, strict=True)
    assert (y_train.tolist(), y_test.tolist()) == ([3, 1, 4, 1, 5], [3, 1])
    assert data.image_shape == (2, 3)


def test_a_split_can_be_absent_or_left_unread(folder):
    path = folder(test_images=None, test_labels=None)
    assert load_dataset(path).X_test is None
    with pytest.raises(InputError, match=r"no file of test images.*t10k-images-idx3-ubyte"):
        load_dataset(path, split="test")
    data = load_dataset(folder(), split="test")
    assert data.X_train is None and len(data.X_test) == 2


def test_copies_must_agree(folder):
    folder()
    assert len(load_dataset(folder("{split}-{role}.idx{rank}-ubyte")).X_train) == 5
    with pytest.raises(InputError, match="both look like the train labels, but they differ"):
        load_dataset(folder(train_labels=LABELS + 1))


def test_two_data_sets_in_one_folder(folder):
    folder("digits-" + USUAL)
    with pytest.raises(InputError, match="several data sets"):
        load_dataset(folder("letters-" + USUAL))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"train_labels": LABELS[:4]}, "holds 5 images but .* holds 4 labels"),
        ({"test_labels": LABELS}, "holds 2 images but .* holds 5 labels"),
        ({"train_labels": None}, "no file of train labels"),
        ({"train_images": LABELS, "train_labels": IMAGES}, "not swapped"),
        ({"train_images": IMAGES[:0], "train_labels": LABELS[:0]}, "no rows"),
        ({"test_images": IMAGES[:2].reshape(2, 3, 2)}, r"\(2, 3\) but each test image has \(3, 2"),
    ],
)
def test_files_that_do_not_belong_together(folder, changes, words):
    with pytest.raises(InputError, match=words):
        load_dataset(folder(**changes))


def test_bad_arguments(tmp_path):
    with pytest.raises(InputError, match=r"neither a folder nor .*digits, mnist, fashion-mnist"):
        load_dataset("mnst")
    with pytest.raises(InputError, match="split must be"):
        load_dataset("digits", split="valid")
    with pytest.raises(InputError, match="no separate test set"):
        load_dataset("digits", split="test")
    with pytest.raises(InputError, match="folder= says where"):
        load_dataset("digits", tmp_path)
    with pytest.raises(InputError, match="Cannot read the folder"):
        load_dataset("mnist", tmp_path / "absent")


def test_digits():
    X, y = load_digits(return_X_y=True)
    data = load_dataset("digits")
    assert (data.X_train == X).all() and (data.y_train == y).all()


def test_a_named_set_from_a_folder_keeps_its_class_names(folder):
    assert load_dataset("fashion-mnist", folder()).class_names[9] == "Ankle boot"


def test_mnist_has_the_catalogued_checksums(public_data):
    X, y, X_test, y_test = load_dataset("mnist", public_data / "mnist")
    assert (X.shape, X_test.shape) == ((60_000, 784), (10_000, 784))
    assert (y[:5].tolist(), y_test[:5].tolist()) == ([5, 0, 4, 1, 9], [7, 2, 1, 0, 4])
    for array, sha256 in zip((X, y, X_test, y_test), PUBLISHED["mnist"][1].values(), strict=True):
        header = [2051, len(array), 28, 28] if array.ndim == 2 else [2049, len(array)]
        content = np.array(header, ">u4").tobytes() + array.tobytes()
        assert hashlib.sha256(content).hexdigest() == sha256
