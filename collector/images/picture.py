"""PNG, JPEG and the other plain picture formats."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import PIL.ExifTags
import PIL.Image
import PIL.ImageOps

from collector.images.image import Codes, Display, Preset, spanning_window
from collector.images.limits import MAX_FRAME_PX, check_size, too_large
from protocols.errors import UserError

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP")


def read_picture(path: Path) -> tuple[Codes, Display]:
    with _open(path) as picture:
        PIL.ImageOps.exif_transpose(picture, in_place=True)
        if picture.mode.startswith("I"):
            codes = np.asarray(picture).astype(np.uint16)[None, None]
            return codes, Display(65535, (Preset("All values", spanning_window(codes, 65535)),))
        if picture.has_transparency_data:
            black = PIL.Image.new("RGBA", picture.size, "black")
            pixels = np.asarray(PIL.Image.alpha_composite(black, picture.convert("RGBA")))[..., :3]
        else:
            pixels = np.asarray(picture.convert("L" if picture.mode == "L" else "RGB"))
    planes = np.moveaxis(np.atleast_3d(pixels), -1, 0)
    # Radiographs are often saved as colour, and one channel paints in a third of the time.
    if all(np.array_equal(planes[0], other) for other in planes[1:]):
        planes = planes[:1]
    return planes.astype(np.uint16, order="C")[None], Display(255)


def check_picture(path: Path) -> None:
    with _open(path) as picture:
        if picture.format == "PNG":
            picture.verify()  # Every chunk has a checksum.
        else:
            picture.draft(None, (1, 1))  # A JPEG is read to its end, at an eighth of the size.
            picture.load()


def picture_size(path: Path) -> tuple[int, int]:
    with _open(path) as picture:
        # The base class reads the header alone, where a PNG's own method decodes every pixel.
        if PIL.Image.Image.getexif(picture).get(PIL.ExifTags.Base.Orientation, 1) == 1:
            return picture.size
    height, width = read_picture(path)[0].shape[2:]
    return width, height


def _open(path: Path) -> PIL.Image.Image:
    try:
        picture = PIL.Image.open(path, formats=_FORMATS)
    except PIL.Image.DecompressionBombError:
        raise too_large(path, f"over {MAX_FRAME_PX:,} pixels") from None
    try:
        check_size(path, picture.width, picture.height, frames=1, channels=1)
        if picture.format == "TIFF" and (
            picture.mode in ("I", "F") or getattr(picture, "is_animated", False)
        ):
            raise UserError(
                f"{path}: a TIFF file must have one page of 8 or 16 unsigned bits. "
                "Save it as PNG or DICOM."
            )
    except UserError:
        picture.close()
        raise
    return picture
