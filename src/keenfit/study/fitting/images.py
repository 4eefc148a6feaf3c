"""What `fit` does for images alone: `--augment`, `--deskew`, and noting how they look."""

from collections.abc import Mapping
from typing import Any

from keenfit.compute.parameters import check_flag
from keenfit.errors import InputError
from keenfit.prepare.images.deskew import Deskew
from keenfit.prepare.images.look import Look
from keenfit.prepare.images.names import as_augmentation
from keenfit.study.fitting.candidates import Candidate
from keenfit.study.reading.training_data import TrainingData

_DESKEW_SETTINGS = ("deskew.resize", "deskew.blur")


def split_settings(settings: Mapping[str, Any], deskew: bool) -> tuple[dict, dict | None]:
    """The models' settings, and those of `Deskew` if it is wanted."""
    own = {key: value for key, value in settings.items() if key.startswith("deskew.")}
    wanted = check_flag("deskew", deskew)
    for key in own:
        if key not in _DESKEW_SETTINGS or not wanted:
            raise InputError(f"--set {key}: with --deskew, set {' or '.join(_DESKEW_SETTINGS)}.")
    rest = {key: value for key, value in settings.items() if key not in own}
    return rest, {key.removeprefix("deskew."): own[key] for key in own} if wanted else None


def prepare_images(
    candidates: list[Candidate], data: TrainingData, augment: Any, deskew: dict | None
) -> None:
    """Put `Deskew` before every candidate, and give `augment` to those that take it."""
    if augment is None and deskew is None:
        return
    if (shape := data.schema.image_shape) is None:
        raise InputError(
            f"--augment and --deskew are for images, but the rows of {data.samples.source} do not "
            "look like square images on a ground of zeros. Omit them, or give IDX files."
        )
    if augment is not None:
        takers = [each for each in candidates if "augment" in each.model.estimator.get_params()]
        if not takers:
            names = " or ".join(each.name for each in candidates)
            raise InputError(
                f"--augment does nothing for {names}. Omit it, or add --model knn or --model mlp."
            )
        for each in takers:
            each.model.estimator.set_params(augment=as_augmentation(augment, shape))
            each.settings["augment"] = augment if isinstance(augment, str) else repr(augment)
    if deskew is not None:
        Deskew(shape=shape, **deskew).fit(data.samples.X[:1])  # a bad setting stops the study here
        for each in candidates:
            each.model.encoder = Deskew(shape=shape, **deskew)
            each.settings.update({"deskew": True} | {f"deskew.{k}": v for k, v in deskew.items()})


def look_of(data: TrainingData) -> Look | None:
    """None if the rows are not of a shape that a picture could be given."""
    shape = data.schema.image_shape
    try:
        return None if shape is None else Look.of(data.samples.X, shape)
    except InputError:
        return None
