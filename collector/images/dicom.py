"""DICOM files, alone or as the slices of a series."""

from __future__ import annotations

import dataclasses
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import pydicom
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.encaps import generate_frames
from pydicom.pixels import apply_color_lut, get_decoder, pixel_array
from pydicom.pixels.utils import get_expected_length

from collector.images.greyscale import to_grey
from collector.images.header import Frame, numbers
from collector.images.image import Codes, Display
from collector.images.limits import check_size, too_large
from protocols.errors import UserError

_PIXEL_KEYWORDS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
_READ_LATER_BYTES = 65536
_END_OF_CODESTREAM = b"\xff\xd9"


def is_dicom(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(132)
    # Old files have no preamble, and begin with an element of group 2 or 8.
    return start[128:] == b"DICM" or start[:2] in (b"\x02\x00", b"\x08\x00")


class DicomFile:
    """A header that is known to describe an image within the limits. Pixels are read on demand."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.header = header = pydicom.dcmread(path, defer_size=_READ_LATER_BYTES, force=True)
        if "TransferSyntaxUID" not in header.file_meta:
            implicit = header.original_encoding[0]
            header.file_meta.TransferSyntaxUID = (
                uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
            )
        self._pixel_keyword = next((word for word in _PIXEL_KEYWORDS if word in header), None)

    @property
    def is_image(self) -> bool:
        return "Rows" in self.header

    @property
    def frames(self) -> list[Frame]:
        return [Frame(self.header, index) for index in range(self.frame_count)]

    @property
    def frame_count(self) -> int:
        return int(self.header.get("NumberOfFrames") or 1)

    @property
    def size(self) -> tuple[int, int]:
        return int(self.header.Columns), int(self.header.Rows)

    @property
    def channels(self) -> int:
        return 1 if self.header.PhotometricInterpretation.startswith("MONOCHROME") else 3

    def check_header(self) -> None:
        if self._pixel_keyword is None:
            raise UserError(
                f"{self.path}: this DICOM file holds no image, or was cut short. "
                "Name an image's file, or copy it again."
            )
        check_size(self.path, *self.size, self.frame_count, self.channels)
        syntax = self.header.file_meta.TransferSyntaxUID
        try:
            available = get_decoder(syntax).is_available
        except NotImplementedError:
            available = False
        if not available:
            name = syntax.name if syntax.keyword else "a private compression"
            raise UserError(f"{self.path}: cannot decode {name}. Export the image uncompressed.")

    def check_pixels(self) -> None:
        syntax = self.header.file_meta.TransferSyntaxUID
        if syntax in uid.JPEG2000TransferSyntaxes and self._check_jpeg_2000():
            return
        raw = self.header.get_item(self._pixel_keyword or "", keep_deferred=True)
        if syntax.is_compressed or syntax.is_deflated or not raw.is_raw or raw.value is not None:
            self.decode()
            return
        present_bytes = min(raw.length, self.path.stat().st_size - raw.value_tell)
        if present_bytes < get_expected_length(self.header):
            raise EOFError
        # pydicom judges the header when it decodes, so let it decode one row.
        row = Dataset(self.header.group_dataset(0x0028))
        row.file_meta = self.header.file_meta
        row.add_new("Rows", "US", 1)
        row.add_new("NumberOfFrames", "IS", 1)
        row.add_new(raw.tag, "OB", bytes(get_expected_length(row) + 1 & ~1))
        pixel_array(row)

    def decode(self) -> NDArray[Any]:
        """Stored values, shaped (frames, rows, columns), with a last axis of three for colour."""
        syntax = self.header.file_meta.TransferSyntaxUID
        if syntax.is_compressed and syntax != uid.RLELossless:
            for _ in self._codestreams():
                pass
        stored = pixel_array(self.header)
        del self.header[self._pixel_keyword or ""]
        if self.header.PhotometricInterpretation == "PALETTE COLOR":
            stored = apply_color_lut(stored, self.header)[..., :3]
        shape = (-1, *self.size[::-1], *([3] if self.channels == 3 else []))
        stored = stored.reshape(shape)[: self.frame_count]
        if len(stored) < self.frame_count:
            raise EOFError
        return stored.astype(stored.dtype.newbyteorder("="), copy=False)

    def _codestreams(self) -> Iterator[bytes]:
        """Each frame's JPEG data. Some decoders fill a frame that ends early with grey."""
        count = 0
        for stream in generate_frames(self.header.PixelData, number_of_frames=self.frame_count):
            if _END_OF_CODESTREAM not in stream.rstrip(b"\x00")[-16:]:
                raise EOFError
            count += 1
            yield stream
        if count < self.frame_count:
            raise EOFError

    def _check_jpeg_2000(self) -> bool:
        """Parse every packet but decode only the coarsest. False leaves it to a full decode."""
        for stream in self._codestreams():
            try:
                with PIL.Image.open(io.BytesIO(stream), formats=["JPEG2000"]) as picture:
                    if picture.size != self.size:
                        raise ValueError
                    picture.reduce = 3  # type: ignore[method-assign, assignment]
                    picture.load()
            except PIL.Image.DecompressionBombError:
                raise too_large(self.path, "more pixels than its header says") from None
            except OSError:
                return False
        return True


def to_codes(stored: NDArray[Any], frames: list[Frame]) -> tuple[Codes, Display]:
    first = frames[0]
    if stored.ndim == 3:
        codes, display = to_grey(stored, frames)
    else:
        palette = first.get("PhotometricInterpretation") == "PALETTE COLOR"
        bits = 8 * stored.itemsize if palette else int(first.get("BitsStored"))
        if palette and stored.max() < 256:  # Eight-bit colours are often kept in 16-bit entries.
            bits = 8
        planes = np.moveaxis(stored, -1, 1) >> max(0, bits - 16)
        codes, display = planes.astype(np.uint16, order="C"), Display(2 ** min(bits, 16) - 1)
    in_patient, at_detector = first.pair("PixelSpacing"), first.pair("ImagerPixelSpacing")
    spacing_mm = in_patient or at_detector
    width, height = spacing_mm or first.pair("PixelAspectRatio") or (1, 1)
    return codes, dataclasses.replace(
        display,
        spacing_mm=spacing_mm,
        spacing_at_detector=at_detector is not None and spacing_mm == at_detector,
        pixel_aspect=width / height,
    )


def in_slice_order(files: list[DicomFile]) -> list[DicomFile]:
    """Along the slices' normal, in the direction of their numbers; else by number and name."""
    files = sorted(files, key=lambda file: numbers(file.header.get("InstanceNumber")))
    frames = [Frame(file.header) for file in files]
    axes = [numbers(frame.get("ImageOrientationPatient")) for frame in frames]
    positions = [numbers(frame.get("ImagePositionPatient")) for frame in frames]
    if {len(a) for a in axes} != {6} or {len(p) for p in positions} != {3}:
        return files
    if not np.allclose(axes, axes[0], atol=0.01):
        return files
    depths = np.dot(positions, np.cross(axes[0][:3], axes[0][3:]))
    numbered = len({str(file.header.get("InstanceNumber")) for file in files}) > 1
    if numbered and depths[0] > depths[-1]:
        depths = -depths
    return [files[index] for index in np.argsort(depths, kind="stable")]
