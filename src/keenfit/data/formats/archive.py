"""A zip file is either a workbook or the wrapping of one table."""

import io
import re
import zipfile
from collections.abc import Iterable

from keenfit.data.limits import check_unpacked
from keenfit.errors import InputError

_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}  # of Excel, and of OpenDocument
_MOST_CELLS = 200_000_000  # the reader takes memory for each, and ends the process if there is none
_CLAIMED = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')


def unzipped(content: bytes, source: str) -> bytes:
    """The one file in an archive. A workbook comes back as it is."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            names = [n for n in archive.namelist() if n[-1:] != "/" and "__MACOSX" not in n]
            check_unpacked(sum(part.file_size for part in archive.filelist), len(content), source)
            if _WORKBOOK_PARTS.intersection(names):
                _refuse_vast_sheets(archive, source)
                return content
            if len(names) == 1:
                with archive.open(names[0]) as file:  # unpacks no more than is claimed
                    return file.read(archive.getinfo(names[0]).file_size + 1)
    except InputError:
        raise
    except Exception as error:  # each method of packing has errors of its own
        raise InputError(
            f"{source} is a cut, damaged or locked workbook or archive ({error}). Copy or save it "
            "again."
        ) from None
    raise InputError(f"{source} is an archive of {len(names)} files. Unpack it, and name one.")


def _refuse_vast_sheets(archive: zipfile.ZipFile, source: str) -> None:
    """The extent that a sheet claims, if any, is a bound: it counts cells with just a format."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            with archive.open(name) as sheet:
                if 0 < _extent(_CLAIMED.finditer(sheet.read(4096)))[0] <= _MOST_CELLS:
                    continue
            cells, corner = _extent(_FILLED.finditer(archive.read(name)))
            if cells > _MOST_CELLS:
                raise InputError(
                    f"{source} has a sheet that spans over {_MOST_CELLS:,} cells, down to "
                    f"{corner}. Delete any stray cell far from the table, or save the table as CSV."
                )


def _extent(cells: Iterable[re.Match[bytes]]) -> tuple[int, str]:
    """How many cells lie between A1 and the furthest column and row of these, and that corner."""
    last_rows = {cell[1]: cell[2] for cell in cells}  # a sheet is written from the top
    letters = max(last_rows, key=lambda letters: (len(letters), letters), default=b"")
    row = max(map(int, last_rows.values()), default=0)
    column = sum((code - ord("A") + 1) * 26**place for place, code in enumerate(letters[::-1]))
    return column * row, f"{letters.decode()}{row}"
