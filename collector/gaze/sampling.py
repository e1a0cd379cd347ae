"""A tracker's rate, and which of its samples count as lost or as never sent."""

from __future__ import annotations

import math

import numpy as np

from protocols.geometry import Floats, ScreenGeometry


def reach_px(screen: ScreenGeometry) -> tuple[float, float]:
    """A position further than this from the screen's centre is a tracker's mark for a lost eye."""
    return 5.0 * screen.width_px, 5.0 * screen.height_px


def longest_step_s(rate_hz: float) -> float:
    """A longer step between two samples is a device gap. A shorter one is uneven stamping."""
    return max(0.04, 2.5 / rate_hz)


def measure_rate_hz(time_s: Floats) -> float:
    """Samples a second, leaving out gaps. Stamps may repeat. NaN if no time passes."""
    steps_s = np.diff(time_s)
    advances_s = steps_s[steps_s > 0]
    if not len(advances_s):
        return math.nan
    usual_s = np.quantile(advances_s, 0.5, method="lower")
    return float(1 / steps_s[steps_s <= longest_step_s(1 / usual_s)].mean())
