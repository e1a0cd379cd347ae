"""The viewer's process, less its windows: the flow of screens and what the other processes say.

Takes the tracker's, microphone's and recogniser's streams. Emits steps, readings and views.
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from pydantic import JsonValue

from collector.images.ahead import ImageLoader
from collector.images.image import Image
from collector.live.flow import Flow
from collector.live.worker import Worker
from collector.store.journal import open_journal
from collector.store.story import Story
from devices.audio.level import LevelMeter
from devices.lsl.config import now_s
from protocols import events as ev
from protocols.calibration import Calibration
from protocols.gaze import GazeQuality
from protocols.load import image_path
from protocols.speech import Word
from protocols.steps import BaseStep, Dictation
from protocols.streams import GAZE_KIND, SOUND_KIND, Packet, Role, SoundBlock
from protocols.tracker import TrackerInfo
from protocols.view import ImageRecord, View
from protocols.worklist import Trial

NEEDED_FOR_A_CASE: tuple[Role, ...] = ("recorder", "tracker", "microphone", "gateway")


class Sitting(Worker):
    def open(self) -> None:
        self.begun = False
        self.ending = False
        self.troubles: dict[Role, str] = {}
        self.meter = LevelMeter()
        self.muted = self.plan.rig.microphone.push_to_talk_key is not None
        self.tracker: TrackerInfo | None = None
        self.calibration: Calibration | None = None
        self.transcripts: dict[str, tuple[Word, ...]] = {}
        self.quality: Future[GazeQuality] | None = None
        """Of the latest reading."""
        self.saved = True
        """Every reading so far is on the disk."""
        self.packet_listeners: list[Callable[[Packet], None]] = []
        self.images: dict[str, Image] = {}
        """Those of the open reading, by name."""
        self._view: tuple[str | None, str, View] | None = None
        self._zero_s: float | None = None
        self._listening_from_s: float | None = None
        self._caught_up: Future[Any] | None = None
        self._syncing: Future[Any] | None = None
        self._loader = ImageLoader()
        self.on_exit.callback(self._loader.close)
        self._loading: dict[str, dict[str, Future[Image]]] = {}

    def do_begin(self, troubles: dict[Role, str]) -> None:
        # What a failed viewer sent last must be in the journal before we carry on from it.
        self._caught_up = self.call("recorder", "sync", {})
        self.troubles = troubles

    def do_troubles(self, troubles: dict[Role, str]) -> None:
        mended, self.troubles = self.troubles.keys() - troubles.keys(), troubles
        if "microphone" in mended:
            self.mute(self.muted)
            self._listen()

    def step(self) -> None:
        for packet, _ in self.arrivals():
            self._hear(packet)
            for listener in self.packet_listeners:
                listener(packet)
        if not self.begun and self._caught_up and self._caught_up.done():
            if self._caught_up.exception():
                self.do_begin(self.troubles)
            else:
                self._begin()
        if not self.saved:
            self._save()
        self.pulse()

    def close(self) -> None:
        if self.begun:
            self.abandon("interrupted")

    def end(self) -> None:
        if not self.ending:
            self.ending = True
            self.call("supervisor", "end")

    def advance(self, answer: JsonValue = None) -> None:
        self._leave(lambda time_s: self.flow.advance(time_s, answer))

    def back(self, answer: JsonValue = None) -> None:
        self._leave(lambda time_s: self.flow.back(time_s, answer))

    def abandon(self, outcome: ev.Outcome, answer: JsonValue = None) -> None:
        self._leave(lambda time_s: self.flow.abandon(time_s, outcome, answer))

    def mute(self, muted: bool) -> None:
        self.muted = muted
        self.call("microphone", "mute", muted)

    def loading(self, trial: Trial) -> dict[str, Future[Image]]:
        if trial.key not in self._loading:
            self._loading[trial.key] = {
                name: self._loader.request(image_path(self.plan.folder, self.plan.study, path))
                for name, path in trial.case.images.items()
            }
        return self._loading[trial.key]

    def load_again(self) -> None:
        self._loading.clear()

    def image_problem(self) -> str:
        """Why the next case's images cannot be shown, if they cannot."""
        loads = self.loading(self.flow.trials[0]).values()
        return next(
            (str(load.exception()) for load in loads if load.done() and load.exception()), ""
        )

    def ready_for_case(self) -> bool:
        loaded = all(load.done() for load in self.loading(self.flow.trials[0]).values())
        working = not self.ending and self.troubles.keys().isdisjoint(NEEDED_FOR_A_CASE)
        return loaded and working and self.saved and not self.image_problem()

    def begin_reading(self) -> None:
        """Once `ready_for_case`."""
        trial = self.flow.trials[0]
        self.images = self._loaded(trial)
        records = [
            ImageRecord(
                name=name,
                path=trial.case.images[name],
                sha256=image.sha256,
                width_px=image.width_px,
                height_px=image.height_px,
                frames=image.frames,
            )
            for name, image in self.images.items()
        ]
        self._zero_s = self.quality = None
        self.transcripts.clear()
        self.flow.begin_reading(now_s(), records, self.calibration.id if self.calibration else None)
        self._load_ahead()

    def record_view(self, step: BaseStep, view: View, time_s: float) -> None:
        """Say that a frame has been handed to the display."""
        reading_id = self.flow.reading.id if self.flow.reading else None
        if (reading_id, step.name, view) == self._view:
            return
        self._view = (reading_id, step.name, view)
        self.emit(ev.ViewShown(time_s=time_s, reading_id=reading_id, step=step.name, view=view))
        if view.images and self._zero_s is None:
            self._zero_s = time_s
        if isinstance(step, Dictation) and view.images and self._listening_from_s is None:
            self._listening_from_s = time_s
            self.meter = LevelMeter()
            self._listen()

    def _begin(self) -> None:
        with open_journal(self.plan.journal) as journal:
            story = Story.of(journal)
        self.tracker = story.tracker or self.tracker
        self.calibration = story.calibration_at(now_s())
        self.flow = Flow(self.plan, self.emit, story, now_s())
        if reading := self.flow.reading or self.flow.last_reading:
            told = story.readings[reading.id]
            self.saved = told.outcome is not None or reading.outcome is None
            if told.words is not None:
                self.transcripts[told.id] = told.words
            if reading.outcome in (None, "finished"):
                self._zero_s = told.zero_s
                self._assess(told.gaze_end_s(self.plan.study))
        self._load_ahead()
        if self.flow.reading:
            self.images = self._loaded(self.flow.trials[0])
        self.begun = True

    def _loaded(self, trial: Trial) -> dict[str, Image]:
        return {name: load.result() for name, load in self.loading(trial).items()}

    def _load_ahead(self) -> None:
        wanted = list(self.flow.trials)[:2]
        self._loading = {trial.key: self.loading(trial) for trial in wanted}

    def _leave(self, move: Callable[[float], None]) -> None:
        time_s, was_reading = now_s(), self.flow.reading is not None
        if self._listening_from_s is not None:
            self._listening_from_s = None
            self.call("microphone", "stop_listening", time_s)
        move(time_s)
        if was_reading and self.quality is None and self.flow.gaze_steps_are_over:
            self._assess(time_s)
        if was_reading and self.flow.reading is None:
            self.saved = False
            self._save()

    def _assess(self, end_s: float) -> None:
        if self._zero_s is not None:
            self.quality = self.call("parser", "assess", self._zero_s, end_s)

    def _listen(self) -> None:
        if self._listening_from_s is not None and self.flow.reading:
            self.call("microphone", "listen", self.flow.reading.id, self._listening_from_s)

    def _save(self) -> None:
        if self._syncing is None:
            sent = {self.publisher.source: self.publisher.sent}
            self._syncing = self.call("recorder", "sync", sent)
            self._syncing.add_done_callback(self._synced)

    def _synced(self, synced: Future[Any]) -> None:
        self._syncing, self.saved = None, synced.exception() is None
        reading = self.flow.last_reading
        if self.saved and reading:
            unfinished = "" if reading.outcome == "finished" else f" ({reading.outcome})"
            self.call("supervisor", "say", f"reading {reading.started.number} saved{unfinished}")

    def _hear(self, packet: Packet) -> None:
        if packet.kind == SOUND_KIND:
            block = SoundBlock.unpack(packet.payload)
            if self.begun and self.flow.reading and block.reading_id == self.flow.reading.id:
                self.meter.feed(block.sound)
        elif packet.kind != GAZE_KIND:
            event = ev.parse_event(packet.payload)
            if isinstance(event, ev.TrackerOpened):
                self.tracker = event.info
            elif isinstance(event, ev.WordsHeard) and event.final:
                self.transcripts[event.reading_id] = event.words
