import numpy as np
import pytest

from devices.audio.level import LevelMeter, level_dbfs
from devices.speech.voice import synthesise


def listened_to(*sounds, noise):
    sound = np.concatenate(sounds)
    sound = (sound + np.random.default_rng(0).normal(0, noise, len(sound))).astype(np.int16)
    meter = LevelMeter()
    for start in range(0, len(sound), 480):
        meter.feed(sound[start : start + 480])
    return meter


def test_a_full_scale_sine_is_3_db_down():
    assert level_dbfs(np.int16(32_767 * np.sin(np.arange(48_000)))) == pytest.approx(-3, abs=0.05)


@pytest.mark.parametrize("noise", [0, 8, 200])
def test_a_voice_is_speech_and_a_click_or_the_room_is_not(noise):
    second, click = np.zeros(48_000), 12_000 * np.sin(np.arange(1500))
    assert not listened_to(second, click, second, noise=noise).heard_speech
    meter = listened_to(second, synthesise("No effusion.", 48_000), second, click, noise=noise)
    assert meter.heard_speech
    assert meter.quiet_for_s == pytest.approx(1.1, abs=0.2)
