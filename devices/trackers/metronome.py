"""The pace of a stand-in that makes samples at an even rate."""

from __future__ import annotations

import time
from collections.abc import Callable

from protocols.samples import RawGaze, blank_raw_gaze

Clock = Callable[[], float]


class Metronome:
    """Counts from the moment that it is made. Sample n is due at n / rate."""

    def __init__(self, rate_hz: float, clock: Clock = time.perf_counter) -> None:
        self._rate_hz = rate_hz
        self._clock = clock
        self._start_s = clock()
        self._count = 0

    def elapsed_s(self) -> float:
        return self._clock() - self._start_s

    def take(self, until_s: float) -> RawGaze:
        """The samples not yet taken up to a time, blank but for their counter and time."""
        due = max(self._count, int(until_s * self._rate_hz) + 1)
        samples = blank_raw_gaze(due - self._count)
        samples["counter"] = range(self._count, due)
        samples["device_time_s"] = samples["counter"] / self._rate_hz
        self._count = due
        return samples
