"""The figures that fit a study, each with a sentence on how to read it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import keenfit
from keenfit import plot
from keenfit.report.results import FitResult, Insights, Scored

_MOST_CLASSES = 1000  # for a confusion matrix
_FEWEST_TO_BIN = 100  # rows


class Exhibit(NamedTuple):
    draw: Callable[[], Any]
    caption: str


def exhibits(result: FitResult) -> Iterator[Exhibit]:
    if result.task == "regression":
        yield from _fits(result)
    yield from _test(result)
    if result.tested and result.model.positive is not None:
        yield from _chances(result, result.tested)
    yield from _insights(result.insights)
    if result.task == "classification" and result.model.schema.image_shape:
        yield from _images(result)


def _test(result: FitResult) -> Iterator[Exhibit]:
    if result.tested is None:
        return
    schema, true, predicted = result.model.schema, result.tested.samples.y, result.tested.predicted
    if result.task == "regression":
        yield Exhibit(
            partial(plot.predicted_vs_true, true, predicted, target=schema.target),
            "Each dot is a test row. Above the line the model said too much, and below it too "
            "little. A bend in the cloud is a pattern that the model has missed.",
        )
        yield Exhibit(
            partial(plot.residuals, true, predicted, target=schema.target),
            "What the model missed in each test row. A level, even band is good. A funnel means "
            "that large predictions are less sure, and a lone dot is a row to check.",
        )
    elif len(np.union1d(true, predicted)) <= _MOST_CLASSES:
        yield Exhibit(
            partial(
                plot.confusion_matrix,
                true,
                predicted,
                class_names=schema.class_names,
                pos_label=result.model.positive,
            ),
            "The test rows, by their true class and the one predicted. The diagonal is right; "
            "a large count elsewhere is a pair of classes that the model mixes up.",
        )


def _chances(result: FitResult, tested: Scored) -> Iterator[Exhibit]:
    if tested.chances is None or len(set(tested.samples.y.tolist())) != 2:
        return
    scores = tested.samples.y, tested.chances
    about = {"pos_label": result.model.positive, "labels": result.model.classes_}
    yield Exhibit(
        partial(plot.roc, *scores, **about),
        "Move the slider to try a --threshold. A lower one finds more of the positive rows, and "
        "raises more false alarms. A curve along the diagonal is a guess.",
    )
    if any(finding.code == "imbalance" for finding in result.findings):
        yield Exhibit(
            partial(plot.precision_recall, *scores, **about),
            "For each share of the positive rows found, the share of alarms that are right. With "
            "a rare class this tells more than accuracy does.",
        )
    if len(tested.samples) >= _FEWEST_TO_BIN:
        yield Exhibit(
            partial(plot.calibration, *scores, **about),
            "Of the rows given a probability of 0.8, four in five should be positive. Dots on the "
            "diagonal mean that the probabilities can be taken at their word.",
        )


def _insights(insights: Insights) -> Iterator[Exhibit]:
    if insights.importances:
        yield Exhibit(
            partial(plot.importances, insights.importances, measure="share of variation lost"),
            "How much worse the model gets when one column is shuffled. It shows what the model "
            "leans on, not what causes the target, and similar columns can hide one another.",
        )
    if insights.tuning is not None:
        yield Exhibit(
            partial(plot.validation_curve, insights.tuning),
            "The winner with each setting that was tried. Where both lines are poor it is too "
            "simple; where they part, it is learning its training rows by heart.",
        )
    if insights.learning is not None:
        yield Exhibit(
            partial(plot.learning_curve, insights.learning),
            "The winner, trained on a quarter, a half and all of each fold. If validation is still "
            "improving at the right, collect rows. If the lines have met, find better columns.",
        )


def _fits(result: FitResult) -> Iterator[Exhibit]:
    model, X, y = result.model, result.samples.X, result.samples.y
    names, target = list(model.schema.inputs), model.schema.target
    if model.feature_names() != names or np.isnan(X).any():
        return
    if len(names) == 1 and result.winner in ("linear", "polynomial"):
        degree = getattr(model.estimator_, "degree_", 1)
        yield Exhibit(
            partial(plot.polynomial, X[:, 0], y, degree, name=names[0], target=target),
            "Each dot is a row, and the slider starts at the saved model. A higher degree always "
            "passes nearer these dots, but its swings between them are errors on new ones.",
        )
    elif len(names) == 2:
        is_scaled = model.encoder_ is not None and model.encoder_.scale
        drawn = model if is_scaled else model.estimator_
        yield Exhibit(
            partial(plot.plane, drawn, X, y, names=names, target=target),
            "Each dot is a row, and the surface is the saved model. Drag to turn it: dots far "
            "above or below the surface are the rows that it predicts worst.",
        )


def _images(result: FitResult) -> Iterator[Exhibit]:
    schema, X, y = result.model.schema, result.samples.X, result.samples.y
    look: dict[str, Any] = {"shape": schema.image_shape, "class_names": schema.class_names}
    if (tested := result.tested) and np.any(tested.predicted != tested.samples.y):
        model, rows = result.tested_model.estimator_, tested.samples
        seen = result.tested_model.encode(rows.X)
        yield Exhibit(
            partial(plot.mistakes, model, seen, rows.y, predictions=tested.predicted, **look),
            "Test images that the model got wrong. One that you cannot read either may be badly "
            "drawn or wrongly labelled; one that you can shows a limit of the model.",
        )
    yield Exhibit(
        partial(_class_means, result, look),
        "The mean image of each class. It is blurred where the class's images differ.",
    )
    yield Exhibit(
        partial(plot.montage, X, y, **look),
        "The first images as they were read. Check that each stands above its own label.",
    )


def _class_means(result: FitResult, look: dict[str, Any]) -> Any:
    if hasattr(result.model.estimator_, "centroids_"):
        return plot.prototypes(result.model.estimator_, **look)
    means = keenfit.NearestCentroid().fit(result.samples.X, result.samples.y)
    return plot.prototypes(means, **look).update_layout(title_subtitle_text="")  # they do not vote
