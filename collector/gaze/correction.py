"""Our own correction of one eye's position: a polynomial of the position that was reported."""

from __future__ import annotations

import numpy as np

from protocols.calibration import Calibration, Correction
from protocols.geometry import Floats, Points
from protocols.samples import Eye, RawGaze

# Beyond this many half screens from the centre the correction stays as it is, as a polynomial
# runs wild far from the targets that it was fitted to.
_REACH = 1.25


def eye_position_px(raw: RawGaze, eye: Eye, calibration: Calibration | None = None) -> Points:
    """One eye's positions, corrected if the calibration says how. NaN on both axes where lost."""
    points_px = np.stack([raw[f"{eye}_x_px"], raw[f"{eye}_y_px"]], axis=-1, dtype=np.float64)
    points_px[~(np.isfinite(points_px[:, 0]) & np.isfinite(points_px[:, 1]))] = np.nan
    correction = calibration.corrections.get(eye) if calibration else None
    return apply_correction(correction, points_px) if correction else points_px


def apply_correction(correction: Correction, points_px: Points) -> Points:
    corrected = points_px.copy()
    # Term by term: a matrix product would round differently for chunks of different sizes.
    terms = _terms(points_px, correction.screen_px)
    for axis, weights in enumerate((correction.x_weights_px, correction.y_weights_px)):
        for weight, term in zip(weights, terms, strict=False):
            corrected[..., axis] += weight * term
    return corrected


def _terms(points_px: Points, screen_px: tuple[int, int]) -> list[Floats]:
    scaled = np.clip(2 * points_px / screen_px - 1, -_REACH, _REACH)
    x, y = scaled[..., 0], scaled[..., 1]
    return [np.ones_like(x), x, y, x * y, x * x, y * y]
