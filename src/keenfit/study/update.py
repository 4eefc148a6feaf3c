"""The whole job of `keenfit update`: score a saved model on new rows, learn them, replace it."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_clusterer, is_regressor

from keenfit.compute.disk.files import publish
from keenfit.compute.disk.locks import locked
from keenfit.compute.parameters import check_number
from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.spill import Spill
from keenfit.compute.threads import ordered_map
from keenfit.data.images.idx_parts import ImageParts
from keenfit.data.memory import Budget
from keenfit.errors import InputError
from keenfit.models.checked_parts import count_classes
from keenfit.models.neighbors.base import Neighbors, refuse_forgetting
from keenfit.models.neighbors.centroid import NearestCentroid
from keenfit.models.table_model import TableModel
from keenfit.prepare.code_encoder import CodeEncoder
from keenfit.prepare.samples import Samples
from keenfit.prepare.schema import counted, listed
from keenfit.report.results import Finding, Scored
from keenfit.report.update import Update
from keenfit.report.wording import by_column
from keenfit.store.container import starts_as_ours
from keenfit.store.model_file import save
from keenfit.study.catalogue import CLASSIFICATION, REGRESSION
from keenfit.study.findings.notes import about_bins
from keenfit.study.margin import revised_margin
from keenfit.study.outputs import check_file, drafting
from keenfit.study.reading.arrivals import Arrivals
from keenfit.study.reading.batches import Batch, Batches, Remarks
from keenfit.study.reading.sources import as_dataset
from keenfit.study.saved import budget_for, model_file, open_model, reader_for, require_one_target
from keenfit.study.scoring import score, score_batches

_SURELY_REPEATED = 20  # rows; fewer may be the same by chance
_REMEMBERED = 1_000  # updates, by their digests
_ONLY_BEGINS_ALIKE = (
    "These rows begin like some that the model has learned, but differ further on, so all of "
    "them count. If some are repeats, they now count twice."
)


@dataclass(frozen=True)
class Request:
    """The options of `keenfit update`."""

    data: str
    forgetting: float
    again: bool
    split: str | None
    target: str | None
    reading: dict[str, Any]
    budget: Budget


def update(
    path: Path, request: Request, out: Path | None, overwrite: bool, on_wait: Callable[[], object]
) -> Update:
    """Update the model at `path`, or write the result to `out`. Updates of a file take turns."""
    check_number("--forgetting", request.forgetting, 0, 1, above=True)
    path = model_file(path)
    goal = path if out is None else model_file(out)
    if not starts_as_ours(path):  # say what it is, and leave no lock beside it
        open_model(path)
    if goal.exists() and not goal.is_file():
        raise InputError(f"--out must name an ordinary file, not {goal}.")
    check_file(goal)
    final = goal.resolve()
    with locked(goal, on_wait):
        before, in_place = _version(goal), final == path.resolve()
        if before and not (in_place or overwrite):
            raise InputError(f"{goal} exists already. Give --overwrite, or choose another --out.")
        model = open_model(path)
        is_bare = model.estimator is model.estimator_  # as `keenfit.save` was given it
        result = _learn(model, request, path)
        if in_place and not result.rows_learned:
            return result
        with drafting(final.parent) as drafts:
            save(model.estimator_ if is_bare else model, drafts / final.name)
            if _version(goal) != before:
                raise InputError(f"Another program has just replaced {goal}. Run this again.")
            publish(drafts, [final.name])
        return replace(result, file=goal)


def _version(path: Path) -> tuple[int, ...] | None:
    found = path.stat() if path.exists() else None
    return found and (found.st_ino, found.st_size, found.st_mtime_ns)


def _learn(model: TableModel, request: Request, path: Path) -> Update:
    _require_updatable(model, request.forgetting, path)
    labelled = is_classifier(model) or is_regressor(model)
    budget = budget_for(model, request.budget)
    split = request.split or ("train" if as_dataset(request.data) else None)
    reader = reader_for(model, request.reading)
    with closing(Spill()) as spill:
        with reader.batches(request.data, split, budget, request.target, labelled) as batches:
            given = Arrivals.read(batches, spill, budget.threads)
        known = 0 if request.again else given.known(model.fitted_on)
        rows = given.after(known if known >= _SURELY_REPEATED else 0)
        task, findings = _task(model), list(_about_repeats(known, len(given)))
        if not (known or request.again) and given.begins_like(model.fitted_on):
            findings.append(Finding("known-rows", _ONLY_BEGINS_ALIKE))
        result = Update(task, model.schema.target, given.source, len(given), len(rows), findings)
        if not len(rows):
            return result
        findings += _about_classes(model, rows)
        findings += _about_surprises(model, rows)
        if labelled:
            result.scored = _scored(model, rows)
            findings += [*about_bins(result.scored), *_revise_margin(model, result.scored)]
        else:
            result.misfit = sum(rows.parts.each(partial(_misfit, model))) / len(rows)
        _take_in(model, rows, request.forgetting)
        model.fitted_on = (
            *model.fitted_on[:1],
            *model.fitted_on[1:][1 - _REMEMBERED :],
            given.digest(),
        )
        return replace(result, forgetting=request.forgetting)


def _task(model: TableModel) -> str:
    if is_classifier(model) or is_regressor(model):
        return CLASSIFICATION if is_classifier(model) else REGRESSION
    return "clustering" if is_clusterer(model) else "compression"


def _require_updatable(model: TableModel, forgetting: float, path: Path) -> None:
    estimator = model.estimator_
    if not hasattr(model, "partial_fit"):
        of_medians = " of medians" * isinstance(estimator, NearestCentroid)
        others = "logistic, knn or mlp" if is_classifier(model) else "ridge, knn or mlp"
        raise InputError(
            f"{path} holds a {type(estimator).__name__}{of_medians}, which needs all its rows at "
            "once. Run keenfit fit on the old and the new rows together; with --model "
            f"{others}, the result can be updated."
        )
    if isinstance(estimator, Neighbors):
        refuse_forgetting(forgetting)
    require_one_target(model, path)


def _about_repeats(known: int, rows: int) -> Iterator[Finding]:
    if not known:
        return
    which = f"{'these' if known == rows else 'the first'} {counted(known, 'row')}"
    if known >= _SURELY_REPEATED:
        message = f"The model has learned {which} before, so they were left out."
        yield Finding(
            "known-rows", f"{message} To count them again, give --again.", remedy="--again"
        )
    else:
        message = f"The model has learned rows just like {which} before. They count again."
        yield Finding("known-rows", message)


def _about_classes(model: TableModel, rows: Arrivals) -> Iterator[Finding]:
    if not is_classifier(model):
        return
    known = model.classes_.tolist()
    if not (new := sorted(set(count_classes(rows.parts).classes.tolist()) - set(known))):
        return
    if model.vote_weights is not None or not isinstance(
        model.estimator_, NearestCentroid | Neighbors
    ):
        fixed = "weights" if model.vote_weights is not None else "outputs"
        raise InputError(
            f"{rows.source} has rows of {listed(new, 4)}, but the model has {fixed} only for "
            f"{listed(known, 4)}. Check the spelling, or run keenfit fit on all the rows."
        )
    yield Finding(
        "new-class",
        f"Added to the classes: {listed(new, 4)}. Those rows count as wrong in the score. "
        f"The model knew {listed(known, 4)}.",
        (str(model.schema.target),),
    )


def _about_surprises(model: TableModel, rows: Arrivals) -> Iterator[Finding]:
    if not isinstance(encoder := model.encoder_, CodeEncoder):
        return
    unseen, gaps = np.sum(list(rows.parts.each(partial(_surprises, encoder))), axis=0)
    gaps[encoder.numeric_[encoder.gaps_]] = 0  # the model has a flag for those
    for code, counts, what in [
        ("unseen-category", unseen, "Labels that the fit never saw get no features of their own"),
        ("missing-value", gaps, "Gaps in columns that had none are filled in, with no flag"),
    ]:
        names, where = by_column(model.schema.inputs, counts)
        if names:
            message = f"{what} ({where}). To give them some, run keenfit fit on all the rows."
            yield Finding(code, message, names)


def _surprises(encoder: CodeEncoder, part: Block) -> np.ndarray:
    masks, gaps = encoder.surprises(part.X), np.zeros(part.X.shape[1], int)
    gaps[encoder.numeric_] = masks["missing"].sum(axis=0)[encoder.numeric_]
    return np.stack([masks["unseen"].sum(axis=0), gaps])


def _scored(model: TableModel, rows: Arrivals) -> Scored:
    if len(rows.parts) == 1:
        return score(model, Samples(rows.source, *rows.parts.load(0)[:2]))
    mapper = partial(ordered_map, n_jobs=rows.parts.n_jobs)
    loaders: Any = rows.parts.loaders
    parts = ImageParts((rows.parts.n_columns,), list(rows.counts), loaders, mapper)
    batches = Batches(rows.source, parts, lambda part: Batch(part.X, part.y, {}, Remarks()))
    return score_batches(model, None, batches)[0]


def _misfit(model: TableModel, part: Block) -> float:
    """The rows' squared distances from their centres, or their errors on being rebuilt, summed."""
    merit = model.estimator_.score(model.encode(part.X))
    return -merit * (1 if is_clusterer(model) else len(part.X))


def _revise_margin(model: TableModel, scored: Scored) -> Iterator[Finding]:
    if model.margin is None or hasattr(model.estimator_, "predict_interval"):
        return
    before, model.margin = model.margin, revised_margin(model.margin, scored)
    if model.margin != before:
        yield Finding(
            "new-margin",
            f"The 95% bounds of predictions are ±{model.margin:.3g}, from the errors on these "
            f"rows. They were ±{before:.3g}.",
        )


def _take_in(model: TableModel, rows: Arrivals, forgetting: float) -> None:
    if stops_early := getattr(model.estimator_, "early_stopping", False):
        model.estimator_.early_stopping = False  # one epoch has nothing to stop
    model.partial_fit(rows.parts, forgetting=forgetting)
    if stops_early:
        model.estimator_.early_stopping = True
