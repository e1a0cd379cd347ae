"""Gaze as a tracker gives it, and as one signal of both eyes."""

from __future__ import annotations

from typing import Literal

import numpy as np
from numpy.typing import NDArray

Eye = Literal["left", "right"]
EYES: tuple[Eye, ...] = ("left", "right")

RAW_GAZE_COLUMNS: dict[str, tuple[str, str, str]] = {
    # name: type, units, space
    "device_time_s": ("<f8", "s", "device clock"),
    "counter": ("<i8", "samples", "none"),
    "left_x_px": ("<f4", "px", "screen"),
    "left_y_px": ("<f4", "px", "screen"),
    "left_pupil_area": ("<f4", "tracker's pupil units", "none"),
    "left_validity": ("<f4", "fraction", "none"),
    "right_x_px": ("<f4", "px", "screen"),
    "right_y_px": ("<f4", "px", "screen"),
    "right_pupil_area": ("<f4", "tracker's pupil units", "none"),
    "right_validity": ("<f4", "fraction", "none"),
    "head_x_mm": ("<f4", "mm", "right of the screen's centre"),
    "head_y_mm": ("<f4", "mm", "below the screen's centre"),
    "distance_mm": ("<f4", "mm", "from the screen"),
}
RAW_GAZE = np.dtype([(name, column[0]) for name, column in RAW_GAZE_COLUMNS.items()])
"""Whatever is lost or unknown is NaN. Validity is the tracker's own, from 0 to 1.

`counter` is the tracker's sample number, or the driver's where it gives none.
"""

GAZE = np.dtype([(name, "<f8") for name in ("time_s", "x_px", "y_px", "pupil_area", "distance_mm")])
"""One position from the eyes in use, in screen pixels on the session's clock. Lost is NaN."""

RawGaze = NDArray[np.void]
Gaze = NDArray[np.void]
Sound = NDArray[np.int16]
"""Mono."""


def blank_raw_gaze(count: int) -> RawGaze:
    """Samples in which nothing is known yet, for a driver to fill."""
    samples = np.zeros(count, RAW_GAZE)
    for name in RAW_GAZE_COLUMNS.keys() - {"counter"}:
        samples[name] = np.nan
    return samples
