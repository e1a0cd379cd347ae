"""What time stamps say of a tracker's rate and of the samples that never came."""

from __future__ import annotations

import math

import numpy as np

from protocols.geometry import Floats

MAX_OFF_SCREEN = 5.0
"""A position more screens than this from the centre is a tracker's mark for a lost eye."""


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
