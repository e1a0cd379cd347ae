"""Makes one channel of several, without losing a voice whose channels are wired in opposition."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

_OPPOSED_BELOW = -0.3


class Downmix:
    """The mean of a stream's channels, after turning over any that runs against the others."""

    def __init__(self) -> None:
        self._products: Any = 0.0
        """Of each channel with each, summed over the stream so far."""
        self._signs: Any = None

    def __call__(self, channels: NDArray[Any]) -> NDArray[np.float64]:
        """`channels` has a row for each sample."""
        samples = channels.astype(np.float64)
        count = samples.shape[1]
        if count == 1 or not len(samples):
            return samples[:, 0]
        centred = samples - samples.mean(axis=0)
        self._products = self._products + centred.T @ centred
        if self._signs is None:
            self._signs = np.ones(count)
        for channel in reversed(range(count)):
            others = self._signs * (np.arange(count) != channel)
            together = self._signs[channel] * (self._products[channel] @ others)
            apart = self._products[channel, channel] * (others @ self._products @ others)
            if together < _OPPOSED_BELOW * np.sqrt(max(apart, 0)):
                self._signs[channel] *= -1
        return np.asarray(samples @ self._signs / count)
