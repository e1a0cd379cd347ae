"""Devices that offer only 44.1 kHz, or only stereo, still give mono at the session's rate."""

import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile

# A sound server accepts every format, so the refusals of a picky device are put in front of it.
LISTENER = """
import sys, time
import numpy as np, sounddevice
from devices.audio.microphone import Microphone

rate_hz, channel_count, out = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
real_stream = sounddevice.InputStream

def picky_stream(**options):
    if (options["samplerate"], options["channels"]) != (rate_hz, channel_count):
        raise sounddevice.PortAudioError("Invalid sample rate")
    return real_stream(**options)

sounddevice.InputStream = picky_stream
microphone = Microphone(None, time.monotonic)
print(microphone.open().device_rate_hz, flush=True)
sys.stdin.read()
np.save(out, np.concatenate([capture.sound for capture in microphone.read()]))
microphone.close()
"""


@pytest.mark.parametrize(("rate_hz", "channels"), [(44_100, 1), (48_000, 2), (44_100, 2)])
def test_a_tone_keeps_its_pitch_length_and_level(tmp_path, virtual_microphone, rate_hz, channels):
    tone = 0.25 * np.sin(2 * np.pi * 1000 * np.arange(24_000) / 48_000)
    soundfile.write(tmp_path / "tone.wav", np.pad(tone, (4800, 24_000)), 48_000)
    with subprocess.Popen(
        [sys.executable, "-c", LISTENER, str(rate_hz), str(channels), tmp_path / "heard.npy"],
        env=os.environ | virtual_microphone.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as listener:
        assert float(listener.stdout.readline()) == rate_hz
        virtual_microphone.play(tmp_path / "tone.wav")
        listener.communicate()

    heard = np.load(tmp_path / "heard.npy") / 32_768
    loud = np.flatnonzero(np.abs(heard) > 0.1)
    heard = heard[loud[0] : loud[-1]]
    assert len(heard) == pytest.approx(len(tone), abs=50)
    assert np.argmax(np.abs(np.fft.rfft(heard, 48_000))) == 1000
    assert heard.std() == pytest.approx(tone.std(), rel=0.02)
