"""Sound as the recognisers and the aligner take it."""

from __future__ import annotations

import numpy as np
import soxr
from numpy.typing import NDArray

Pcm = NDArray[np.int16]
Sound = NDArray[np.float32]
"""Mono, from −1 to 1, and at `RATE_HZ` unless a rate goes with it."""

RATE_HZ = 16_000
_FULL_SCALE = 32_768


def from_pcm(pcm: Pcm) -> Sound:
    return np.asarray(pcm, dtype=np.float32).reshape(-1) / np.float32(_FULL_SCALE)


def to_pcm(sound: Sound | NDArray[np.float64]) -> Pcm:
    return np.clip(np.rint(sound * _FULL_SCALE), -_FULL_SCALE, _FULL_SCALE - 1).astype(np.int16)


def resampled(sound: Sound, from_hz: float, to_hz: float) -> Sound:
    return sound if from_hz == to_hz else np.asarray(soxr.resample(sound, from_hz, to_hz))


def levelled(sound: Sound) -> Sound:
    """The sound with its peak at half of full scale, so that a microphone's gain does not count."""
    peak = float(np.abs(sound).max(initial=0))
    return sound * np.float32(0.5 / peak) if peak else sound
