"""What a DICOM header says about one frame."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from pydicom import Dataset
from pydicom.multival import MultiValue

# Enhanced multi-frame files keep these in functional groups, for each frame or for all.
_GROUP_OF = {
    "ImageOrientationPatient": "PlaneOrientationSequence",
    "ImagePositionPatient": "PlanePositionSequence",
    "ImagerPixelSpacing": "FramePixelDataPropertiesSequence",
    "PixelSpacing": "PixelMeasuresSequence",
    "RescaleIntercept": "PixelValueTransformationSequence",
    "RescaleSlope": "PixelValueTransformationSequence",
    "VOILUTFunction": "FrameVOILUTSequence",
    "VOILUTSequence": "FrameVOILUTSequence",
    "WindowCenter": "FrameVOILUTSequence",
    "WindowWidth": "FrameVOILUTSequence",
}


@dataclass(frozen=True)
class Frame:
    header: Dataset
    index: int = 0

    @property
    def little_endian(self) -> bool:
        return self.header.original_encoding[1] is not False

    def get(self, keyword: str) -> Any:
        if group := _GROUP_OF.get(keyword):
            for holder, index in (
                ("PerFrameFunctionalGroupsSequence", self.index),
                ("SharedFunctionalGroupsSequence", 0),
            ):
                items = self.header.get(holder) or ()
                if index < len(items) and (found := items[index].get(group)):
                    return found[0].get(keyword)
        return self.header.get(keyword)

    def pair(self, keyword: str) -> tuple[float, float] | None:
        """A spacing as (x, y), where DICOM gives (y, x). Zeros stand for an unknown one."""
        values = numbers(self.get(keyword))
        return (values[1], values[0]) if len(values) == 2 and min(values) > 0 else None


def numbers(value: Any) -> list[float]:
    """An element's values, or none if it is absent, empty or not made of numbers."""
    try:
        found = [float(v) for v in (value if isinstance(value, MultiValue | list) else [value])]
    except (TypeError, ValueError):
        return []
    return found if all(map(math.isfinite, found)) else []
