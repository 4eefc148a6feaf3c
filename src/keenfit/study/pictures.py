"""`keenfit predict` on a person's own pictures."""

import os
from pathlib import Path

import numpy as np

from keenfit.compute.progress import progress
from keenfit.data.images.idx_folder import find_files
from keenfit.data.images.pictures import picture_files, read_picture
from keenfit.data.source import parquet_files
from keenfit.errors import InputError
from keenfit.prepare.images.look import Look
from keenfit.prepare.samples import as_pixels
from keenfit.report.predictions import Predictions
from keenfit.study.reading.sources import as_dataset
from keenfit.study.saved import is_autoencoder, open_model


def named_pictures(data: str) -> list[Path]:
    """The pictures that DATA names. A data set and a folder of IDX or Parquet files name none."""
    dataset = as_dataset(data)
    if isinstance(dataset, str) or (dataset and find_files(dataset)) or parquet_files(data):
        return []
    return picture_files(Path(data).expanduser())


def predict_pictures(model_path: Path, files: list[Path]) -> Predictions:
    """A column with the files' names, and a prediction for each file."""
    model = open_model(model_path)
    if model.look is None:
        raise InputError(
            f"{files[0]} is a picture, but {model_path} does not record what its training images "
            "looked like. Use a model from keenfit fit on images, such as: keenfit fit digits."
        )
    rows = []
    with progress("Reading pictures", len(files)) as advance:
        for file in files:
            rows.append(_as_row(file, model.look))
            advance(1)
    names = [os.fsencode(file).decode(errors="backslashreplace") for file in files]
    answer = model.transform if is_autoencoder(model) else model.predict
    return Predictions({"file": np.array(names, object)}, answer(np.array(rows)))


def _as_row(file: Path, look: Look) -> np.ndarray:
    colours = read_picture(file)
    try:
        row = look.imitate(colours)
    except InputError as error:
        raise InputError(
            f"{file} shows nothing to read: {error}. Use a picture of one symbol, drawn large and "
            "clear on a plain ground."
        ) from None
    has_many_levels = look.canvas.high - look.canvas.low >= 15
    return as_pixels(np.rint(row)) if has_many_levels else row
