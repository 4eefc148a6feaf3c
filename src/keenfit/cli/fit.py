"""`keenfit fit`."""

import ast
from time import perf_counter
from typing import Annotated, Any

from typer import Option

from keenfit.cli import options
from keenfit.cli.process import job, print_json
from keenfit.errors import InputError
from keenfit.study.catalogue import FAMILIES
from keenfit.study.outputs import MODEL_FILE, REPORT_FILE, check_folder
lazy from keenfit.cli.compiling import compile_notice
lazy from keenfit.cli.rehearsal import allow_rehearsals
lazy from keenfit.report.terminal import fit_closing
lazy from keenfit.study.fit import fit as run_study

_WORDS = {"true": True, "false": False, "none": None}


@options.reads_tables()
def fit(
    data: options.Data,
    target: Annotated[
        str | None,
        Option(metavar="COL", help="The column to predict: a name or number. Default: the last."),
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help=f"Try only this; repeatable. {', '.join(FAMILIES)}.",
            autocompletion=lambda: list(FAMILIES),
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A model's setting, as degree=3; repeatable."),
    ] = None,
    task: Annotated[
        str | None,
        Option(metavar="KIND", help="regression or classification. Default: from the target."),
    ] = None,
    test: Annotated[str | None, Option(metavar="DATA", help="A separate test set.")] = None,
    test_size: Annotated[
        float | None,
        Option(metavar="SIZE", help="Share or number of rows to hold out, or 0. Default: 0.2."),
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COL", help="Keep rows that share this on one side of a split.")
    ] = None,
    time: Annotated[
        str | None, Option(metavar="COL", help="Train on earlier rows, and test on later ones.")
    ] = None,
    drop: Annotated[
        list[str] | None, Option(metavar="COL", help="Leave this column out; repeatable.")
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="COL", help="Use a leak or an id after all; repeatable.")
    ] = None,
    drop_duplicates: Annotated[
        bool, Option("--drop-duplicates", help="Keep one of each set of copied rows.")
    ] = False,
    metric: Annotated[
        str | None,
        Option(metavar="NAME", help="Choose by this, as mae. Default: r2, roc_auc or accuracy."),
    ] = None,
    positive: Annotated[
        str | None, Option(metavar="LABEL", help="Which of two classes is the one to find.")
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="P", help="The probability from which a row is positive.")
    ] = None,
    class_weight: Annotated[
        list[str] | None,
        Option(metavar="HOW", help="balanced, or LABEL=WEIGHT: what missing a class costs."),
    ] = None,
    time_budget: Annotated[
        float | None, Option(metavar="SECONDS", help="Stop comparing models after this long.")
    ] = None,
    out: options.Folder = None,
    overwrite: options.Overwrite = False,
    seed: Annotated[int, Option(metavar="N", help="Decides the test rows and the folds.")] = 0,
    augment: Annotated[
        str | None,
        Option(metavar="STEPS", help="Distort training images, as shift,rotate=10,elastic."),
    ] = None,
    deskew: Annotated[bool, Option("--deskew", help="Straighten and centre each image.")] = False,
    kinds: options.Kinds = None,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Compare models, test the best, and write it with a report."""
    start = perf_counter()
    with job():
        given = dict(map(parse_setting, settings or ()))
        check_folder(out, overwrite)
        allow_rehearsals()
        with compile_notice():
            study = run_study(
                data,
                target,
                model=[name.strip() for names in model or () for name in names.split(",")],
                settings=given,
                task=task,
                test=test,
                test_size=test_size,
                group=group,
                time=time,
                drop=drop,
                keep=keep,
                drop_duplicates=drop_duplicates,
                metric=metric,
                positive=positive,
                threshold=threshold,
                class_weight=parse_class_weight(class_weight),
                time_budget=time_budget,
                seed=seed,
                kinds=options.parse_kinds(kinds),
                augment=augment,
                deskew=deskew,
                memory=memory,
                scheduler=scheduler,
                **reading,
            )
            folder = study.save(out, overwrite=overwrite)
        model_file, report_file = folder / MODEL_FILE, folder / REPORT_FILE
        seconds = perf_counter() - start
        if json:
            files = {"model": str(model_file), "report": str(report_file)}
            print_json(study.to_dict() | {"seconds": seconds, "files": files})
        else:
            print(study, fit_closing(study, model_file, report_file, seconds), sep="\n")


def parse_class_weight(typed: list[str] | None) -> Any:
    """None, `balanced`, or the weight of each label that is named.

    >>> parse_class_weight([">=50K=3"])
    {'>=50K': 3.0}
    """
    if not typed or typed == ["balanced"]:
        return typed[0] if typed else None
    try:
        return {label: float(weight) for label, weight in (text.rsplit("=", 1) for text in typed)}
    except ValueError:
        raise InputError("--class-weight takes balanced, or LABEL=WEIGHT such as yes=3.") from None


def parse_setting(text: str) -> tuple[str, Any]:
    """`KEY=VALUE`, where the value is a number, true, false, none, a list of those, or a word.

    >>> parse_setting("degree=3"), parse_setting("weights=distance")
    (('degree', 3), ('weights', 'distance'))
    """
    key, _, value = (part.strip() for part in text.partition("="))
    if not key or not value:
        raise InputError(f"--set takes KEY=VALUE, such as n_neighbors=1, not {text!r}.")
    try:
        return key, ast.literal_eval(value)
    except ValueError, SyntaxError, TypeError:
        return key, _WORDS.get(value.lower(), value)
