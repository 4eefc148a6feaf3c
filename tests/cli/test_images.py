"""`--augment`, `--deskew`, and predicting from pictures."""

from pathlib import Path

import numpy as np
import pytest
from drawing import drawn, photographed, typeset
from PIL import Image
from sklearn.datasets import load_digits

from keenfit import fit, load
from keenfit.augment import Rotate, Shift


@pytest.fixture(scope="module")
def digits_model(tmp_path_factory):
    return fit("digits", model="knn").save(tmp_path_factory.mktemp("digits"))


def test_augment_goes_to_the_models_that_take_it_and_deskew_to_all(keenfit):
    options = "--augment shift,rotate=5 --deskew --set deskew.resize=0.5 --set n_copies=2"
    found = keenfit.json("fit", "digits", "--model", "centroid,knn", "--out", "m", *options.split())
    assert found["model"] == "knn" and found["test"]["accuracy"] > 0.96
    assert found["settings"]["augment"] == "shift,rotate=5"
    model = load("m/model.keenfit")
    assert model.encoder_.resize == 0.5
    assert model.estimator_.augment.steps == (Shift(), Rotate(5))
    assert (model.estimator_.rows_.dtype, len(model.estimator_.rows_)) == (np.uint8, 3 * 1797)
    drawn(6).save("six.png")
    assert keenfit("predict", "m", "six.png") == "file,prediction\nsix.png,6\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("plane.csv --deskew", "are for images"),
        ("digits --augment shift --model centroid", "does nothing for centroid"),
        ("digits --augment shift --model logistic", "--model mlp"),
        ("digits --augment twirl", "no augmentation 'twirl'"),
        ("digits --set deskew.blur=1", "with --deskew"),
        ("digits --deskew --set deskew.blur=-1", "blur must be"),
    ],
)
def test_options_that_cannot_apply(keenfit, plane, words, message):
    assert message in keenfit.refusal("fit", *words.split())


def test_an_autoencoder_gives_the_codes_of_a_picture(keenfit):
    keenfit("compress", "digits", "--codes", "2", "--set", "max_iter=2", "--out", "m")
    drawn(6).save("six.png")
    header, row = keenfit("predict", "m", "six.png").splitlines()
    assert header == "file,prediction_1,prediction_2"
    assert np.isfinite(np.array(row.split(",")[1:], float)).all()


def test_a_folder_gives_a_row_for_each_picture(keenfit, digits_model):
    Path("mine/more").mkdir(parents=True)
    typeset(2).save("mine/a.PNG")
    photographed(drawn(7)).save("mine/more/b.jpg")
    for other in ("notes.txt", "._a.png"):
        Path("mine", other).write_text("no picture")
    found = keenfit.json("predict", digits_model, "mine")
    assert [Path(file).name for file in found["ids"]["file"]] == ["a.PNG", "b.jpg"]
    assert found["predictions"] == [2, 7]


def test_training_images_saved_as_pictures_keep_their_predictions(keenfit, digits_model):
    images = load_digits().images[:40]
    for i, image in enumerate(images):
        picture = Image.fromarray(np.rint(255 - image * 255 / 16).astype(np.uint8))
        picture.resize((8 + 56 * (i % 2),) * 2, Image.Resampling.NEAREST).save(f"{i:02}.png")
    expected = load(digits_model / "model.keenfit").predict(images).tolist()
    assert keenfit.predictions(digits_model, ".") == expected


def test_pictures_that_cannot_be_read(keenfit, digits_model, plane):
    Image.new("RGB", (90, 90), "white").save("blank.png")
    drawn(3).save("three.png")
    Path("cut.png").write_bytes(Path("three.png").read_bytes()[:300])
    assert "blank.png shows nothing" in keenfit.refusal("predict", digits_model, "blank.png")
    assert "the picture cut.png" in keenfit.refusal("predict", digits_model, "cut.png")
    assert "three.png is a picture" in keenfit.refusal("predict", plane, "three.png")


@pytest.mark.slow
def test_a_model_of_mnist_reads_photographs(keenfit, public_data):
    options = "--model knn --set n_neighbors=3 --deskew --out m"
    keenfit("fit", public_data / "mnist", *options.split())
    for digit in range(10):
        photographed(drawn(digit, ink="navy"), digit).save(f"{digit}.jpg")
    assert keenfit.predictions("m", ".") == list(range(10))
