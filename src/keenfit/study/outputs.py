"""Where a study's model and report go. Earlier ones stay whole until both new ones are ready."""

import os
import re
import shutil
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from keenfit.compute.files import replacing
from keenfit.data.source import FilePath
from keenfit.errors import InputError

if TYPE_CHECKING:
    from keenfit.report.results import FitResult
    from keenfit.report.unsupervised import Unsupervised

MODEL_FILE, REPORT_FILE = "model.keenfit", "report.html"


def check_folder(
    folder: Path, overwrite: bool, names: Collection[str] = (MODEL_FILE, REPORT_FILE)
) -> None:
    """Refuse a folder that cannot take the outputs. It is cheap, so do it before the work too."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, but --out names a folder. Choose another.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write in {nearest}. Choose another folder with --out.")
    for path in (folder / name for name in names):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Move it away, or choose another --out.")
        if path.exists() and not overwrite:
            raise InputError(
                f"{path} exists already. Give --overwrite to replace it, or choose another --out."
            )


def write_outputs(result: "FitResult", out: FilePath | None, overwrite: bool) -> Path:
    names = MODEL_FILE, REPORT_FILE
    return write_folder(partial(_write_both, result), names, result.samples.source, out, overwrite)


def unsupervised_files(rows: str) -> dict[str, str]:
    return {rows: f"{rows}.csv", "model": MODEL_FILE, "report": REPORT_FILE}


def write_unsupervised(
    result: "Unsupervised", rows: str, out: FilePath | None, overwrite: bool
) -> dict[str, Path]:
    """Write the model, the report and the file of `rows`, and give each one's path."""
    from keenfit.store.model_file import save

    names = unsupervised_files(rows)

    def write(folder: Path) -> None:
        save(result.model, folder / MODEL_FILE)
        for name, content in ((names[rows], result.write_rows), (REPORT_FILE, result.write_page)):
            with (folder / name).open("wb") as file:
                content(file)

    folder = write_folder(write, names.values(), result.samples.source, out, overwrite)
    return {role: folder / name for role, name in names.items()}


def write_folder(
    write: Callable[[Path], None],
    names: Collection[str],
    source: str,
    out: FilePath | None,
    overwrite: bool,
) -> Path:
    """Let `write` make the named files in a folder of drafts, then move them all into place."""
    if out is None:
        folder, is_new = _new_folder(source), True
    else:
        folder = Path(out).expanduser()
        check_folder(folder, overwrite, names)
        is_new = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".keenfit-", dir=folder) as drafts:
            write(Path(drafts))
            check_folder(folder, overwrite, names)  # another run may have finished meanwhile
            for name in names:
                with suppress(FileNotFoundError):
                    shutil.copymode(folder / name, Path(drafts, name))
                Path(drafts, name).replace(folder / name)
    except BaseException:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise
    return folder


def _write_both(result: "FitResult", folder: Path) -> None:
    from keenfit.report.page import write_page
    from keenfit.store.model_file import save

    save(result.model, folder / MODEL_FILE)
    with replacing(folder / REPORT_FILE) as file:
        write_page(result, file)


def _new_folder(source: str) -> Path:
    stem = re.sub(r"\W+", "-", Path(source).name.partition(".")[0])[:60].strip("-") or "data"
    names = (f"keenfit-{stem}" + f"-{number}" * (number > 1) for number in count(1))
    while True:
        folder = Path(next(names))
        with suppress(FileExistsError):  # creating it is what claims it from another run
            folder.mkdir()
            return folder
