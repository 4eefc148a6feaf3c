"""From streamed data to a study's deal: keep the rows, part them, and draw the sample."""

from dataclasses import replace
from functools import partial, reduce

import numpy as np

from keenfit.data.images.idx_parts import ImageParts
from keenfit.errors import InputError
from keenfit.prepare.samples import Samples
from keenfit.prepare.statistics import Counts
from keenfit.study.catalogue import CLASSIFICATION
from keenfit.study.fitting.plan import Plan
from keenfit.study.fitting.roles import without_dropped
from keenfit.study.reading.training_data import TrainingData, Whole, check_no_target
from keenfit.study.selection.dealer import MOST_TO_STRATIFY, TEST_SHARE, Dealer, too_few_to_train
from keenfit.study.selection.keys import Keying
from keenfit.study.selection.ranking import ranked_rows
from keenfit.study.streaming.deal import StreamedDeal
from keenfit.study.streaming.images import keep_images
from keenfit.study.streaming.layout import StudyLayout, keep_study_table
from keenfit.study.streaming.opening import Stream
from keenfit.study.streaming.rows import BySide, Side, summarise_sides
from keenfit.study.streaming.sides import (
    LEFT_OUT,
    TEST,
    TRAIN,
    Cut,
    Listed,
    Scouts,
    Sides,
    find_scouts,
    last_keys,
)
from keenfit.study.streaming.survey import Kept

_FEWEST_SHOWN = 5_000  # test rows among the scouts, who may all have missed a small test


def deal_streamed(stream: Stream, plan: Plan) -> StreamedDeal:
    kept, read = _keep(stream, plan)
    layout, roles = kept.layout, plan.roles(read)
    size = plan.held_size(stream.own_test is not None)
    scouts, dealer, repeated, sides, found = _part(kept, plan, size)

    everything = reduce(Side.merge, found.values())
    without_target = sum(kept.survey.read) - kept.survey.kept
    whole = Whole(everything.statistics, _targets(layout, everything), without_target)
    read = replace(read, whole=whole)
    judge = plan.judge(layout.task, _targets(layout, found[TRAIN]))
    most = ranked_rows(without_dropped(read, roles).width, judge.classes)
    dealt = sides(scouts.marks)
    ranked, shown = (dealer.take(dealt == side).sample(most) for side in (TRAIN, TEST))

    places = np.union1d(ranked.rows, shown.rows)
    X, y = scouts.fetch(places), scouts.marks["target"][places]
    y = y if layout.classes is None else layout.classes[y.astype(np.intp)]
    samples = Samples(read.samples.source, X.astype(kept.survey.dtype, copy=False), y)
    read = replace(read, samples=samples, rows=scouts.rows(places, kept.survey.read))
    everyone = replace(dealer.take(places), rows=np.arange(len(places)), scouts=None)
    train, held = (everyone.take(dealt[places] == side) for side in (TRAIN, TEST))
    ranked = replace(ranked, rows=np.searchsorted(places, ranked.rows))
    dealers = everyone, train, held or None, ranked
    return StreamedDeal(
        read, roles, judge, repeated, *dealers, stream, kept.parts, kept.packing, sides, found
    )


def _keep(stream: Stream, plan: Plan) -> tuple[Kept[StudyLayout], TrainingData]:
    """The rows, and all that is known of them before any is drawn."""
    if isinstance(source := stream.source, ImageParts):
        check_no_target(stream.data, plan.target)
        kept = keep_images(stream, source, plan.task)
        name, head = str(stream.data), None
    else:
        kept = keep_study_table(stream, source.head, plan)
        name, head = source.head.source, source.head
    layout, survey = kept.layout, kept.survey
    if survey.kept < 2:
        raise InputError(
            f"In {name}, fewer than two rows have a value for the target "
            f"{layout.schema.target!r}. Fill it in, or name another column with --target."
        )
    return kept, TrainingData(
        Samples(name, np.zeros((1, len(layout.schema.inputs))), np.zeros(1)),
        layout.schema,
        layout.task,
        has_one_scale=head is None or layout.schema.image_shape is not None,
        read_options={} if head is None else plan.reading,
        spellings=layout.spellings,
        table=head,
        strays=(*survey.strays, *filter(None, [layout.strays])),
        censuses=survey.censuses,
    )


def _part(
    kept: Kept[StudyLayout], plan: Plan, size: float | None
) -> tuple[Scouts, Dealer, np.ndarray, Sides, BySide]:
    """The scouts, their dealer, those that are copies, the rows' sides, and what each holds."""
    layout, rows = kept.layout, kept.survey.kept
    is_long = rows > MOST_TO_STRATIFY
    if is_long and plan.drop_duplicates:
        raise InputError(
            f"--drop-duplicates cannot stream more than {MOST_TO_STRATIFY:,} rows. Omit it (copies "
            "stay on one side of every split), or raise --memory until the whole table fits."
        )

    scouts = find_scouts(kept.parts, kept.packing, rows)
    marks = scouts.marks

    def hashed(some: np.ndarray) -> np.ndarray:
        are_images = layout.schema.image_shape or not layout.schema.columns
        return np.empty(0) if are_images else scouts.fetch(some)[:, layout.hashed_places].T

    keying = Keying(plan.seed, layout.roles.group, layout.roles.time).suited_to(marks, hashed)

    def dealer_of(marks: np.ndarray) -> tuple[Dealer, np.ndarray]:
        return keying.dealer(marks, layout.task, np.ones(len(marks), bool) if is_long else None)

    dealer, repeated = dealer_of(marks)
    if is_long and size != 0:
        cut, found = _cut(kept, dealer, keying, size or TEST_SHARE)
        tested = found[TEST].statistics.rows if TEST in found else 0
        if np.count_nonzero(cut(marks) == TEST) < min(tested, _FEWEST_SHOWN):
            scouts = find_scouts(kept.parts, kept.packing, rows, cut, 2 * _FEWEST_SHOWN / tested)
            dealer = dealer_of(scouts.marks)[0]
        return scouts, dealer, repeated[:0], cut, found
    dealt = np.where(repeated & plan.drop_duplicates, LEFT_OUT, TRAIN).astype(np.int8)
    if held := dealer.take(dealt == TRAIN).hold_out(size)[1]:
        dealt[held.rows] = TEST
    sides = Listed(marks["line"][dealt != TRAIN], dealt[dealt != TRAIN])
    return scouts, dealer, repeated[:0] if is_long else repeated, sides, _summarise(kept, sides)


def _cut(
    kept: Kept[StudyLayout], scouts: Dealer, keying: Keying, size: float
) -> tuple[Cut, BySide]:
    if kept.survey.kept - size < 2:
        raise too_few_to_train(size, kept.survey.kept)
    sides = Cut(keying, scouts.cut(size, partial(last_keys, kept.parts, keying)))
    found = _summarise(kept, sides)
    if TRAIN not in found or (scouts.keys >= sides.least).all():
        raise too_few_to_train(size, kept.survey.kept)
    if kept.layout.task == CLASSIFICATION and TEST in found and not (keying.group or keying.time):
        unseen = np.setdiff1d(found[TEST].targets.values, found[TRAIN].targets.values)
        if len(unseen):
            sides = replace(sides, spared=tuple(unseen.tolist()))
            found = _summarise(kept, sides)
    return sides, found


def _summarise(kept: Kept[StudyLayout], sides: Sides) -> BySide:
    schema, classify = kept.layout.schema, kept.layout.task == CLASSIFICATION
    columns = schema.used if schema.columns and not schema.image_shape else None
    return reduce(
        BySide.merge,
        kept.parts.each(partial(summarise_sides, kept.packing, sides, columns, classify)),
    )


def _targets(layout: StudyLayout, side: Side) -> Counts:
    values, rows = side.targets
    return (
        side.targets if layout.classes is None else Counts(layout.classes[values.astype(int)], rows)
    )
