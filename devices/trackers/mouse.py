"""The pointer as gaze. The viewer passes its position in, as only `ui` may use Qt."""

from __future__ import annotations

from devices.trackers.base import Tracker
from devices.trackers.metronome import Metronome
from protocols.samples import RawGaze
from protocols.tracker import TrackerInfo

RATE_HZ = 250


class MouseTracker(Tracker):
    _pointer_px: tuple[float, float] | None = None

    def open(self) -> TrackerInfo:
        self._metronome = Metronome(RATE_HZ)
        return TrackerInfo(
            driver="mouse",
            model="Mouse pointer",
            rate_hz=RATE_HZ,
            eyes=("left",),
            combined=True,
            simulated=True,
            follows_targets=False,
            follows_pointer=True,
        )

    def read(self) -> RawGaze:
        samples = self._metronome.take(self._metronome.elapsed_s())
        samples["left_validity"] = self._pointer_px is not None
        if self._pointer_px is not None:
            samples["left_x_px"], samples["left_y_px"] = self._pointer_px
        return samples

    def attend(self, x_px: float, y_px: float, hold: bool = True) -> None:
        self._pointer_px = x_px, y_px
