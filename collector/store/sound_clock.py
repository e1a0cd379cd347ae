"""Between seconds of a reading's sound and the reading's own clock."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from collector.store.reading import Reading
from protocols.geometry import Floats
from protocols.samples import Sound
from protocols.streams import SOUND_RATE_HZ


@dataclass(frozen=True)
class SoundClock:
    """Beyond the known moments, both run at the same pace."""

    sound_s: Floats
    timestamps: Floats

    @classmethod
    def of(cls, reading: Reading) -> SoundClock:
        """Sound with no clock of its own starts at time zero."""
        if reading.has("audio_clock") and len(table := reading.records("audio_clock")):
            return cls(table["sample"] / SOUND_RATE_HZ, table["timestamp"].astype(np.float64))
        return cls(np.zeros(1), np.zeros(1))

    def timestamps_of(self, sound_s: Floats) -> Floats:
        behind_s = np.interp(sound_s, self.sound_s, self.timestamps - self.sound_s)
        return np.asarray(sound_s + behind_s)

    def sound_s_at(self, timestamps: Floats) -> Floats:
        ahead_s = np.interp(timestamps, self.timestamps, self.sound_s - self.timestamps)
        return np.asarray(timestamps + ahead_s)

    def samples(self, sound: Sound, first: int, count: int) -> Sound:
        """The sound as a microphone that began at time zero and kept perfect time would give it."""
        at_s = self.sound_s_at(np.arange(first, first + count) / SOUND_RATE_HZ)
        index = np.rint(at_s * SOUND_RATE_HZ).astype(np.intp)
        within = (index >= 0) & (index < len(sound))
        samples = np.zeros(count, np.int16)
        samples[within] = sound[index[within]]
        return samples
