"""The viewer's inner loop: bilinear resampling and a table look-up, in one pass over the screen.

It is all integer arithmetic, so every machine gives the same pixels. It is compiled at import,
and never in the middle of a reading.
"""

from __future__ import annotations

import numpy as np
from numba import njit
from numpy.typing import NDArray

WEIGHT_STEPS = 256

Taps = NDArray[np.uint32]
"""Shape (3, n): for each output pixel, two neighbours in the source and the second one's weight."""


def taps(positions_px: NDArray[np.float64], size_px: int) -> Taps:
    steps = np.rint(np.clip(positions_px - 0.5, 0, size_px - 1) * WEIGHT_STEPS).astype(np.uint32)
    first, weight = np.divmod(steps, WEIGHT_STEPS)
    return np.stack([first, np.minimum(first + 1, size_px - 1), weight])


@njit(
    "void(u2[:, ::1], u4[:, ::1], u4[:, ::1], u4[::1], u4[:, ::1], i8, i8, b1)",
    cache=True,
    nogil=True,
)
def resample(
    source: NDArray[np.uint16],
    columns: Taps,
    rows: Taps,
    table: NDArray[np.uint32],
    target: NDArray[np.uint32],
    left: int,
    top: int,
    combine: bool,
) -> None:
    """Write `table[source]` into `target` from (left, top); with `combine`, keep the old bits."""
    u4 = np.uint32
    width = columns.shape[1]
    before, after, share = columns[0], columns[1], columns[2]
    # Two source rows, already resampled across. Neighbours differ in parity, so each has its slot.
    lines = np.empty((2, width), np.uint32)
    held = np.full(2, -1, np.int64)
    codes = np.empty(width, np.uint16)
    for y in range(rows.shape[1]):
        for tap in range(2):
            row = rows[tap, y]
            if held[row & 1] != row:
                held[row & 1] = row
                pixels, line = source[row], lines[row & 1]
                for x in range(width):
                    line[x] = pixels[before[x]] * u4(256 - share[x]) + pixels[after[x]] * share[x]
        upper, lower = lines[rows[0, y] & 1], lines[rows[1, y] & 1]
        down = rows[2, y]
        up = u4(256 - down)
        for x in range(width):
            codes[x] = u4(u4(upper[x] * up) + u4(lower[x] * down) + u4(32768)) >> u4(16)
        out = target[top + y, left : left + width]
        if combine:
            for x in range(width):
                out[x] |= table[codes[x]]
        else:
            for x in range(width):
                out[x] = table[codes[x]]
