"""Picture files, as a viewer would show them."""

import warnings
from pathlib import Path

import numpy as np
lazy from PIL import Image, ImageOps

from keenfit.errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm")
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_OTHER_SUFFIXES = (".heic", ".heif", ".avif", ".svg")  # pictures too, so worth a clear refusal
MOST_PIXELS = 120_000_000
_WORKING_SIDE = 768


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES + _OTHER_SUFFIXES and path.is_file()


def picture_files(path: Path) -> list[Path]:
    """This picture, or those in this folder and the folders below it, by name. Perhaps none."""
    if not path.is_dir():
        return [path] if is_picture(path) else []
    found = filter(is_picture, path.rglob("*"))
    return sorted(
        file for file in found if not any(p.startswith(".") for p in file.relative_to(path).parts)
    )


def read_picture(path: Path) -> np.ndarray:
    """Upright, opaque RGB from 0 to 1, shape (height, width, 3), shrunk if it is large."""
    too_large = InputError(f"{path} has over {MOST_PIXELS:,} pixels. Crop or shrink it.")
    try:
        # Pillow warns of odd metadata, and of sizes that are within our own limit.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as file:
            if file.width * file.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            file.draft(None, (_WORKING_SIDE, _WORKING_SIDE))
            picture = ImageOps.exif_transpose(file)
            if picture.mode.startswith(("I", "F")):  # converting would clip these at 255
                levels = np.asarray(picture, np.float32)
                picture = Image.fromarray((levels * (255 / (levels.max() or 1))).astype(np.uint8))
            picture = picture.convert("RGBA").reduce(-(-max(picture.size) // _WORKING_SIDE))
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        why = getattr(error, "strerror", None) or "it is cut, damaged or of another kind"
        raise InputError(
            f"Cannot read the picture {path}: {why}. Save it again as PNG or JPEG."
        ) from None
    return _opaque(np.asarray(picture, np.float32) / 255)


def _opaque(rgba: np.ndarray) -> np.ndarray:
    """Put ink on a backdrop that shows it. If there is paper as well, extend the paper."""
    colour, alpha = rgba[..., :3], rgba[..., 3:]
    if alpha.min() == 1:
        return colour
    seen = colour[alpha[..., 0] >= alpha.max() / 2]
    has_paper = np.ptp(seen.mean(axis=1)) > 0.25 and len(seen) > alpha.size / 3
    backdrop = np.median(seen, axis=0) if has_paper else np.float32(seen.mean() < 0.5)
    return alpha * colour + (1 - alpha) * backdrop
