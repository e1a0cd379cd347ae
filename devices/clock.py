"""A device's time stamps, put on the local clock.

An observation is the device time of a chunk's last sample and the local time at which the chunk
arrived. Their difference, the lag, is the clocks' offset plus a delay that is never below the
device's constant latency. So the offset follows the floor of the lags, which bursts and stalls
cannot move, and a jump of the device's clock is a lasting step in that floor.
"""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

SEGMENT = np.dtype(
    [
        ("first_observation", "<i8"),
        ("device_s", "<f8"),
        ("offset_s", "<f8"),
        ("drift_ppm", "<f8"),
        ("jump_s", "<f8"),
    ]
)
"""From `first_observation` on, local time is d + offset_s − drift_ppm × 1e-6 × (d − device_s) for
device time d. `jump_s` is how far the device's clock jumped forward as the segment began."""

_MAX_DRIFT = 500e-6


class LiveClock:
    """The causal estimate: the lowest lag of the last two seconds. Observe a chunk, then map it."""

    _WINDOW_S = 2.0
    _MIN_OBSERVATIONS = 20
    _MAX_OBSERVATIONS = 4000

    def __init__(self) -> None:
        self._lows: deque[tuple[float, float]] = deque()  # age and lag, both rising
        self._age_s = 0.0
        self._device_s = self._received_s = self._latest_s = -math.inf
        self._offset_s = self._previous_offset_s = math.nan

    def observe(self, device_s: float, received_s: float) -> None:
        lag_s, waited_s = received_s - device_s, received_s - self._received_s
        if device_s < self._device_s:
            self._lows.clear()
        elif waited_s > self._WINDOW_S:
            # What follows a silence may be a stale backlog, so keep the floor, allowing for drift.
            self._lows = deque((age, low + waited_s * _MAX_DRIFT) for age, low in self._lows)
        share = max(waited_s / self._WINDOW_S, 1 / self._MAX_OBSERVATIONS)
        self._age_s += self._WINDOW_S * min(share, 1 / self._MIN_OBSERVATIONS)
        while self._lows and self._lows[-1][1] >= lag_s:
            self._lows.pop()
        self._lows.append((self._age_s, lag_s))
        while self._lows[0][0] < self._age_s - self._WINDOW_S:
            self._lows.popleft()
        self._previous_offset_s, self._offset_s = self._offset_s, self._lows[0][1]
        self._device_s, self._received_s = device_s, received_s

    def to_local(self, device_s: ArrayLike) -> Floats:
        """Times for the chunk last observed: never after its arrival, and never running back."""
        device_s = np.asarray(device_s, np.float64)
        local_s = device_s + self._offset_s
        if not len(local_s):
            return local_s
        if abs(self._offset_s - self._previous_offset_s) > _MIN_JUMP_S:
            # The chunk may begin with samples from before a jump.
            early = (local_s < self._latest_s) | (local_s > self._received_s + _MIN_JUMP_S)
            early[-1] = False
            local_s[early] = device_s[early] + self._previous_offset_s
        local_s = np.maximum.accumulate(np.clip(local_s, self._latest_s, self._received_s))
        self._latest_s = local_s[-1]
        return local_s


_MIN_JUMP_S = 0.0007


@dataclass(frozen=True)
class ClockFit:
    segments: NDArray[np.void]
    error_s: float

    def to_local(self, device_s: ArrayLike, observation_index: ArrayLike) -> Floats:
        device_s = np.asarray(device_s, np.float64)
        at = np.searchsorted(self.segments["first_observation"], observation_index, "right") - 1
        return device_s + self.segments["offset_s"][at]


def fit_clock(device_s: ArrayLike, received_s: ArrayLike) -> ClockFit:
    device_s = np.asarray(device_s, np.float64)
    lag_s = np.asarray(received_s, np.float64) - device_s
    edges = np.union1d(np.flatnonzero(np.diff(device_s) < 0) + 1, np.arange(0, len(lag_s), 500))
    segments = np.zeros(len(edges), SEGMENT)
    segments["first_observation"], segments["device_s"] = edges, device_s[edges]
    segments["offset_s"] = np.minimum.reduceat(lag_s, edges)
    return ClockFit(
        segments,
        float(
            np.median(lag_s - np.repeat(segments["offset_s"], np.diff(edges, append=len(lag_s))))
        ),
    )
