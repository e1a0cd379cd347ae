"""The tracker's process. Takes no stream. Emits TrackerOpened, then gaze."""

from __future__ import annotations

from typing import Any

from collector.live.preflight import require_same_display_area
from collector.live.worker import Worker
from devices.catalog import make_tracker
from devices.clock import LiveClock
from devices.lsl.config import now_s
from protocols.events import TrackerOpened
from protocols.streams import GAZE_KIND, stamp_gaze


class TrackerWorker(Worker):
    period_s = 0.004

    def open(self) -> None:
        screen = self.plan.info.screen
        self._clock = LiveClock()
        self._tracker = make_tracker(self.plan.rig.tracker, screen, self.plan.folder)
        info = self._tracker.open()
        self.on_exit.callback(self._tracker.close)
        require_same_display_area(info, screen)
        self.emit(TrackerOpened(time_s=now_s(), info=info))

    def step(self) -> None:
        raw = self._tracker.read()
        received_s = now_s()
        if len(raw):
            self._clock.observe(float(raw["device_time_s"][-1]), received_s)
            time_s = self._clock.to_local(raw["device_time_s"])
            stamped = stamp_gaze(raw, time_s - self.plan.rig.tracker.latency_ms / 1000)
            self.publisher.send(GAZE_KIND, stamped.tobytes(), received_s)
            self.pulse()

    def close(self) -> None:
        self.step()
        name = f"{self.plan.info.id}_{self.publisher.source}"
        self._tracker.save_native_recording(self.plan.journal.with_name(name))

    def do_attend(self, x_px: float, y_px: float, hold: bool = True) -> None:
        self._tracker.attend(x_px, y_px, hold)

    def do_release(self) -> None:
        self._tracker.release()

    def do_act(self, name: str, arguments: dict[str, Any]) -> None:
        self._tracker.act(name, **arguments)
