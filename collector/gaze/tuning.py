"""The parser's thresholds, for each preset. All are times, angles or multiples of the noise."""

from __future__ import annotations

import math
from typing import NamedTuple


class Tuning(NamedTuple):
    look_ahead_s: float = 0.05
    """How long after a fixation's last sample its end is decided."""
    position_window_s: float = 0.02
    """Positions before and after a movement are means over this long."""
    speed_window_s: float = 0.004
    """Speed is the step between two adjacent means over this long."""
    noise_memory_s: float = 1.0
    min_jump_deg: float = 0.3
    """A movement ends a fixation if it leaves the eye this far away..."""
    jump_noises: float = 3.5
    """...and this many times the noise."""
    min_peak_deg_per_s: float = 25.0
    """It must also reach this speed."""
    peak_noises: float = 2.5
    onset_deg_per_s: float = 20.0
    """It began where its speed rose above this."""
    onset_noises: float = 2.0
    settle_deg_per_s: float = 20.0
    """It is over once the speed stays below this for `settle_s`."""
    settle_noises: float = 2.5
    settle_s: float = 0.012
    acceleration_deg_per_s2: float = math.inf
    """Above this the eye is moving, whatever its speed."""
    min_fixation_s: float = 0.04
    max_dropout_s: float = 0.045
    """A fixation goes on through a loss this short, if the eye is found where it was."""
    max_blink_s: float = 0.5


PRESETS = {
    "adaptive": Tuning(),
    # The thresholds that Bigolin Lanfredi et al. (2022) gave their EyeLink.
    "reflacx": Tuning(
        min_jump_deg=0.2,
        jump_noises=0.0,
        min_peak_deg_per_s=35.0,
        peak_noises=0.0,
        onset_deg_per_s=35.0,
        onset_noises=0.0,
        settle_deg_per_s=35.0,
        settle_noises=0.0,
        acceleration_deg_per_s2=9500.0,
        max_dropout_s=0.0,
    ),
}
