"""A stand-in microphone that plays a sound file from the start of each dictation."""

from __future__ import annotations

from pathlib import Path

import soundfile

from devices.audio.base import Clock, SourceInfo
from devices.audio.synthetic import SyntheticSource
from devices.speech.sound import resampled, to_pcm
from protocols.errors import UserError
from protocols.streams import SOUND_RATE_HZ


class FileSource(SyntheticSource):
    def __init__(self, path: Path, clock: Clock) -> None:
        super().__init__(clock)
        try:
            channels, rate_hz = soundfile.read(path, dtype="float32", always_2d=True)
        except soundfile.LibsndfileError:
            raise UserError(
                f'rig.toml, [microphone]: no sound can be read from "{path}". '
                "Give a WAV, FLAC, OGG or MP3 file."
            ) from None
        self._sound = to_pcm(resampled(channels.mean(axis=1), rate_hz, SOUND_RATE_HZ))

    def open(self) -> SourceInfo:
        return super().open()._replace(name="sound file")

    def dictation_begins(self) -> None:
        self._playing = self._playing[:0]
        self.play(self._sound)
