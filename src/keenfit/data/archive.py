"""A zip file is either a workbook or the wrapping of one table."""

import io
import zipfile
import zlib

from keenfit.errors import InputError

_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}  # of Excel, and of OpenDocument


def unzipped(content: bytes, source: str) -> bytes:
    """The one file in an archive. A workbook comes back as it is."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            names = [n for n in archive.namelist() if n[-1:] != "/" and "__MACOSX" not in n]
            if _WORKBOOK_PARTS.intersection(names):
                return content
            if len(names) == 1:
                return archive.read(names[0])
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"{source} is a cut, damaged or locked workbook or archive ({error}). Copy or save it "
            "again."
        ) from None
    raise InputError(f"{source} is an archive of {len(names)} files. Unpack it, and name one.")
