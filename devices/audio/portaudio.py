"""Loads sounddevice, which fails at import where the PortAudio library is missing."""

from __future__ import annotations

from types import ModuleType

from protocols.errors import UserError
from protocols.samples import Sound
from protocols.streams import SOUND_RATE_HZ


def sounddevice() -> ModuleType:
    try:
        import sounddevice
    except OSError:
        raise UserError(
            "Sound needs the PortAudio library. Install it: sudo apt-get install libportaudio2"
        ) from None
    module: ModuleType = sounddevice
    return module


def input_names() -> list[str]:
    return [d["name"] for d in sounddevice().query_devices() if d["max_input_channels"]]


def play(sound: Sound) -> None:
    """Start to play through the default output, in place of whatever was playing."""
    library = sounddevice()
    try:
        library.play(sound, SOUND_RATE_HZ)
    except library.PortAudioError:
        raise UserError("Nothing can be played: no speaker or headset was found.") from None
