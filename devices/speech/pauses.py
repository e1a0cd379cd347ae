"""Cuts a stream of sound into phrases at the speaker's pauses, and drops what is not speech."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import numpy as np
from faster_whisper.vad import get_vad_model

from devices.speech.sound import RATE_HZ, Sound

_FRAME = 512  # Silero's detector takes 32 ms at a time, after 4 ms of what came before
_CONTEXT = 64
FRAME_S = _FRAME / RATE_HZ
_LEAD_FRAMES = 10
_STARTS_ABOVE = 0.5
_STOPS_BELOW = 0.35
# The longer a phrase has run, the shorter the pause that ends it, so that little is left to
# decode when the reader stops. The last point cuts speech that has no pause at all.
_PHRASE_S = (0.0, 4.0, 8.0, 12.0, 18.0, 18.1)
_PAUSE_S = (0.45, 0.35, 0.15, 0.03, 0.03, 0.0)


@dataclass(frozen=True)
class Stretch:
    """The next piece of a phrase."""

    start_s: float
    sound: Sound
    is_voiced: bool
    ends_phrase: bool


class PauseDetector:
    """Gives the same stretches however the sound is cut into chunks."""

    def __init__(self) -> None:
        self._session = get_vad_model().session
        self._state = [np.zeros((1, 1, 128), np.float32)] * 2
        self._unread: Sound = np.zeros(_CONTEXT, np.float32)
        self._frames = 0
        self._lead: deque[Sound] = deque(maxlen=_LEAD_FRAMES)
        self._phrase_frames = 0
        self._quiet_frames = 0

    def feed(self, sound: Sound) -> list[Stretch]:
        self._unread = np.concatenate([self._unread, sound])
        stretches = []
        while len(self._unread) >= _CONTEXT + _FRAME:
            if stretch := self._step(self._unread[: _CONTEXT + _FRAME]):
                stretches.append(stretch)
            self._unread = self._unread[_FRAME:]
        return stretches

    def finish(self) -> list[Stretch]:
        """Ends the phrase that the sound stopped in, if it did."""
        if not self._phrase_frames:
            return []
        self._phrase_frames = 0
        return [Stretch(self._frames * FRAME_S, self._unread[_CONTEXT:], False, True)]

    def _step(self, window: Sound) -> Stretch | None:
        inputs = {"input": window[None], "h": self._state[0], "c": self._state[1]}
        probabilities, *self._state = self._session.run(None, inputs)
        speech, frame = probabilities.item(), window[_CONTEXT:].copy()
        self._frames += 1
        if not self._phrase_frames:
            self._lead.append(frame)
            if speech < _STARTS_ABOVE:
                return None
            self._phrase_frames, self._quiet_frames = len(self._lead), 0
            lead = np.concatenate(self._lead)
            self._lead.clear()
            return Stretch((self._frames - self._phrase_frames) * FRAME_S, lead, True, False)
        self._phrase_frames += 1
        self._quiet_frames = self._quiet_frames + 1 if speech < _STOPS_BELOW else 0
        pause_s = np.interp(self._phrase_frames * FRAME_S, _PHRASE_S, _PAUSE_S)
        ends = bool(self._quiet_frames * FRAME_S >= pause_s)
        if ends:
            self._phrase_frames = 0
        return Stretch((self._frames - 1) * FRAME_S, frame, speech >= _STARTS_ABOVE, ends)
