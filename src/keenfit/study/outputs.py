"""Where a study's model and report go. Earlier ones stay whole until both new ones are ready."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

from keenfit.compute.disk.cleanup import finally_, unbroken
from keenfit.compute.disk.files import drafts_in, publish, replacing
from keenfit.compute.disk.locks import locked
from keenfit.data.source import FilePath
from keenfit.errors import InputError, ModelFileError
lazy from keenfit.report.page import write_page
lazy from keenfit.report.results import FitResult
lazy from keenfit.report.unsupervised import Unsupervised
lazy from keenfit.store.model_file import save

MODEL_FILE, REPORT_FILE = "model.keenfit", "report.html"


def check_folder(
    out: FilePath | None, overwrite: bool, names: Collection[str] = (MODEL_FILE, REPORT_FILE)
) -> None:
    """Refuse a folder that cannot take the outputs. It is cheap, so do it before the work too."""
    folder, names = (Path.cwd(), ()) if out is None else (Path(out).expanduser(), names)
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
        _check_unprotected(path)


def check_file(path: Path) -> None:
    """Refuse, before the work, a place where no file could be written or replaced."""
    if not os.access(folder := path.resolve().parent, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write in {folder}. Name another place with --out.")
    _check_unprotected(path)


def _check_unprotected(path: Path) -> None:
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only. Make it writable, or choose another --out.")


def write_outputs(result: FitResult, out: FilePath | None, overwrite: bool) -> Path:
    names = MODEL_FILE, REPORT_FILE
    return write_folder(partial(_write_both, result), names, result.samples.source, out, overwrite)


def unsupervised_files(rows: str) -> dict[str, str]:
    return {rows: f"{rows}.csv", "model": MODEL_FILE, "report": REPORT_FILE}


def write_unsupervised(
    result: Unsupervised, rows: str, out: FilePath | None, overwrite: bool
) -> dict[str, Path]:
    """Write the model, the report and the file of `rows`, and give each one's path."""
    names = unsupervised_files(rows)

    def write(folder: Path) -> None:
        save(result.model, folder / MODEL_FILE)
        for name, content in ((names[rows], result.write_rows), (REPORT_FILE, result.write_page)):
            with replacing(folder / name) as file:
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
    check_folder(out, overwrite, names)
    with ExitStack() as stack:
        with unbroken():
            folder = _new_folder(source) if out is None else Path(out).expanduser()
            if out is None or not folder.exists():
                stack.enter_context(finally_(folder.rmdir))  # which only an empty one obeys
            folder.mkdir(parents=True, exist_ok=True)
        with drafting(folder) as drafts:
            write(drafts)
            with locked(folder / REPORT_FILE):  # every command writes one, so any two take turns
                check_folder(folder, overwrite, names)  # another run may have finished meanwhile
                publish(drafts, names)
    return folder


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """A folder of drafts in this one. A failure to write names the folder that the user knows."""
    try:
        with drafts_in(folder) as drafts:
            yield drafts
    except (OSError, ModelFileError) as error:
        if not isinstance(cause := error.__cause__ or error, OSError):
            raise
        raise InputError(
            f"Cannot write in {folder}: {cause.strerror or cause}. "
            "Check the disk, or choose another --out."
        ) from None


def _write_both(result: FitResult, folder: Path) -> None:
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
