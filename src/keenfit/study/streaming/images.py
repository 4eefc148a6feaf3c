"""The images of IDX files in a working copy like that of a table."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from math import prod
from typing import Any

import numpy as np

from keenfit.compute.rows.blocks import Block
from keenfit.data.images.datasets import as_image_shape
from keenfit.data.images.idx_parts import ImageParts, Images
from keenfit.prepare.samples import Samples
from keenfit.prepare.statistics import Counts
from keenfit.study.catalogue import CLASSIFICATION
from keenfit.study.fitting.roles import Roles
from keenfit.study.reading.target import are_whole
from keenfit.study.reading.training_data import TrainingData, image_schema, image_task
from keenfit.study.selection.keys import mark_rows
from keenfit.study.streaming.layout import StudyLayout, witness_counts
from keenfit.study.streaming.opening import Stream
from keenfit.study.streaming.survey import Kept, Survey


def keep_images(stream: Stream, source: ImageParts, task: str | None) -> Kept[StudyLayout]:
    """Two passes: one for the labels, and one to keep the images."""
    labels = reduce(Counts.merge, source.each(partial(_labels, task)))
    witnesses = labels.values.repeat(witness_counts(labels.rows))
    task, convert = image_task(stream.data, witnesses, task)
    schema = image_schema(prod(source.shape), as_image_shape(source.shape))
    values = labels.values if task == CLASSIFICATION else None
    classes = None if values is None else np.unique(convert(values))
    places = None if classes is None else np.searchsorted(classes, convert(labels.values))
    layout = StudyLayout(schema, schema, task, Roles((), (), None, None), classes=classes)
    prepare = partial(_prepared, layout, values, places)
    starts = np.cumsum([0, *source.counts]).tolist()
    numbered = [partial(_numbered, *each) for each in zip(source.loaders, starts, strict=False)]
    parts, survey = stream.keeper.keep(
        replace(source, loaders=[*numbered]), prepare, len(schema.inputs)
    )
    return Kept(stream.counted(parts), survey, layout)


def _numbered(load: Callable[[], Images], start: int) -> tuple[np.ndarray, Any]:
    X, y = load()
    return X, (y, start)


def _labels(task: str | None, images: Images) -> Counts:
    """Of amounts, the first fraction is enough."""
    y = images[1]
    assert y is not None
    are_classes = task == CLASSIFICATION or (task is None and are_whole(y))
    return Counts.of(y if are_classes else y[[(y % 1 > 0).argmax()]])


def _prepared(
    layout: StudyLayout, values: np.ndarray | None, places: np.ndarray | None, images: Any
) -> tuple[Block, Survey]:
    X, (y, start) = images
    target = y if values is None or places is None else places[np.searchsorted(values, y)]
    data = TrainingData(Samples("", X, y), layout.schema, layout.task, True, {})
    block = Block(X, mark_rows(data, target, -start, None, None))
    return block, Survey.of(len(X), block, {}, ())
