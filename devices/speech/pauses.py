"""Cuts a stream of sound into phrases at the speaker's pauses, and drops what is not speech."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import soxr
from faster_whisper.vad import get_vad_model
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from devices.speech.sound import RATE_HZ, Pcm, Sound, from_pcm

_FRAME = 512  # Silero's detector takes 32 ms at a time, after 4 ms of what came before
_CONTEXT = 64
FRAME_S = _FRAME / RATE_HZ
_FRAMES_AT_ONCE = 256
_STARTS_ABOVE = 0.5
_STOPS_BELOW = 0.35
_LEAD_FRAMES = 10
_TAIL_FRAMES = 2
_KEPT_OF_A_PAUSE_FRAMES = 16
# A few words alone are easily misheard, so a phrase runs on across pauses until it has some
# seconds of speech. From then on, ever shorter pauses end it.
_PHRASE_S = (5.5, 6.0, 10.0)
_PAUSE_S = (5.0, 0.25, 0.12)
_LONGEST_PHRASE_S = 15.0


@dataclass(frozen=True)
class Phrase:
    """Speech that is recognised in one go. The middle of each long pause in it is left out."""

    sound: Sound
    frames: NDArray[np.intp]
    """Each frame's number in the whole stream."""
    voiced: NDArray[np.bool_]
    """For each frame, whether it has a voice in it."""
    is_cut: bool = False
    """Whether the speaker was still talking at its end."""

    @property
    def duration_s(self) -> float:
        return len(self.frames) * FRAME_S

    @property
    def voiced_s(self) -> float:
        return int(self.voiced.sum()) * FRAME_S

    def part(self, start_s: float, end_s: float) -> Phrase:
        """The frames between two times of this phrase's own sound."""
        first, stop = max(round(start_s / FRAME_S), 0), max(round(end_s / FRAME_S), 0)
        sound = self.sound[first * _FRAME : stop * _FRAME]
        return Phrase(sound, self.frames[first:stop], self.voiced[first:stop])

    def in_stream_s(self, time_s: float, is_end: bool = False) -> float:
        """From a time in this phrase's own sound to the time in the whole stream."""
        at = int(np.clip(time_s / FRAME_S - 1e-6 * is_end, 0, len(self.frames) - 1))
        return round(time_s + (int(self.frames[at]) - at) * FRAME_S, 3)


class _Frame(NamedTuple):
    sound: Sound
    number: int
    is_voiced: bool


class PauseDetector:
    """Gives the same phrases however the sound is cut into chunks."""

    def __init__(self, sample_rate_hz: float) -> None:
        self._resampler = soxr.ResampleStream(sample_rate_hz, RATE_HZ, 1, dtype="float32")
        self._session = get_vad_model().session
        self._state = [np.zeros((1, 1, 128), np.float32)] * 2
        self._unread: Sound = np.zeros(_CONTEXT, np.float32)
        self._frames_read = 0
        self._held: list[_Frame] = []
        """The open phrase, or else what may lead up to the next."""
        self._is_open = False
        self._quiet_frames = 0

    def feed(self, sound: Pcm) -> Iterator[Phrase]:
        """The phrases that end in this sound."""
        return self._read(self._resampler.resample_chunk(from_pcm(sound)))

    def _read(self, sound: Sound) -> Iterator[Phrase]:
        self._unread = np.concatenate([self._unread, sound])
        while len(self._unread) >= _CONTEXT + _FRAME:
            windows = sliding_window_view(self._unread, _CONTEXT + _FRAME)[::_FRAME]
            windows = windows[:_FRAMES_AT_ONCE].copy()
            self._unread = self._unread[len(windows) * _FRAME :]
            inputs = {"input": windows, "h": self._state[0], "c": self._state[1]}
            probabilities, *self._state = self._session.run(None, inputs)
            for window, speech in zip(windows, probabilities.ravel().tolist(), strict=True):
                if phrase := self._step(window[_CONTEXT:], speech):
                    yield phrase

    def finish(self) -> Iterator[Phrase]:
        """The phrases that are left when the sound stops."""
        yield from self._read(self._resampler.resample_chunk(np.zeros(0, np.float32), last=True))
        yield from self._read(np.zeros((_CONTEXT - len(self._unread)) % _FRAME, np.float32))
        if phrase := self.so_far():
            self._is_open = False
            yield replace(phrase, is_cut=False)

    def so_far(self) -> Phrase | None:
        """The open phrase. In a pause, it is already just what it will be if the pause ends it."""
        if not self._is_open or not self._held:
            return None
        spare = min(self._quiet_frames, _KEPT_OF_A_PAUSE_FRAMES) - _TAIL_FRAMES
        sounds, numbers, voiced = zip(*self._held[: len(self._held) - max(spare, 0)], strict=True)
        return Phrase(np.concatenate(sounds), np.array(numbers), np.array(voiced), spare < 0)

    def go_on_from(self, time_s: float) -> None:
        """After a phrase that was cut, the next one starts at this time of the stream."""
        self._held = [frame for frame in self._held if (frame.number + 0.5) * FRAME_S >= time_s]

    def _step(self, sound: Sound, speech: float) -> Phrase | None:
        self._held.append(_Frame(sound, self._frames_read, speech >= _STARTS_ABOVE))
        self._frames_read += 1
        if not self._is_open:
            self._held = self._held[-_LEAD_FRAMES:]
            self._is_open, self._quiet_frames = speech >= _STARTS_ABOVE, 0
            return None
        # A pause, once begun, is ended only by what would start a phrase.
        in_pause = self._quiet_frames >= _KEPT_OF_A_PAUSE_FRAMES
        is_quiet = speech < (_STARTS_ABOVE if in_pause else _STOPS_BELOW)
        self._quiet_frames = self._quiet_frames + 1 if is_quiet else 0
        if self._quiet_frames > _KEPT_OF_A_PAUSE_FRAMES:
            del self._held[-_LEAD_FRAMES - 1]
        quiet_frames = min(self._quiet_frames, _KEPT_OF_A_PAUSE_FRAMES)
        phrase_s = (len(self._held) - quiet_frames) * FRAME_S
        if self._quiet_frames * FRAME_S >= np.interp(phrase_s, _PHRASE_S, _PAUSE_S):
            phrase = self.so_far()
            self._held, self._is_open = self._held[-quiet_frames:], False
            return phrase
        return self.so_far() if phrase_s >= _LONGEST_PHRASE_S and not is_quiet else None
