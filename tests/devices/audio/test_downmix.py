import numpy as np
import pytest

from devices.audio.downmix import Downmix

VOICE = np.random.default_rng(0).normal(0, 3000, 48_000)
HISS = np.random.default_rng(1).normal(0, 30, (48_000, 4))


def mixed(channels):
    downmix = Downmix()
    return np.concatenate([downmix(block) for block in np.split(channels, 100)])


@pytest.mark.parametrize("gains", [(1, -1), (1, -0.8), (0, 1, -1), (1, -1, -1, 1), (-1, 1, 1)])
def test_channels_that_oppose_each_other_do_not_cancel(gains):
    late = np.concatenate([np.zeros(9600), VOICE[9600:]])
    sound = mixed(late[:, None] * gains + HISS[:, : len(gains)] + 500)
    assert abs(np.corrcoef(sound[9600:], VOICE[9600:])[0, 1]) > 0.99
    assert sound[9600:].std() == pytest.approx(3000 * np.abs(gains).mean(), rel=0.03)


@pytest.mark.parametrize("second", [VOICE, 0 * VOICE, VOICE[::-1]])
def test_other_channels_give_their_plain_mean(second):
    channels = np.stack([VOICE, second], axis=1)
    np.testing.assert_allclose(mixed(channels), channels.mean(axis=1))
