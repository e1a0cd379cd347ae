"""The exact pixels of an image panel, for the viewer, replay, video and `preview` alike."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from collector.images.image import Display, Image
from collector.images.resample import resample, taps
from protocols.geometry import Rect
from protocols.view import ImagePanel
from protocols.viewport import clamp_rect

_BLACK = {8: 0xFF000000, 10: 0xC0000000}
_WHITE = 0xFFFFFFFF
_STRIP_PX = 150_000


def render(image: Image, panel: ImagePanel) -> NDArray[np.uint8]:
    """All of `panel.rect_px`, black margins too, as (rows, columns, 3) of red, green and blue."""
    left, top, right, bottom = whole_px(panel.rect_px)
    pixels = np.zeros((bottom - top, right - left, 3), np.uint8)
    for x, y, strip in render_strips(image, panel):
        area = pixels[y - top :, x - left :][: strip.shape[0], : strip.shape[1]]
        for channel, shift in enumerate((16, 8, 0)):
            area[..., channel] = strip >> shift
    return pixels


def render_strips(
    image: Image, panel: ImagePanel, bit_depth: int = 8
) -> Iterator[tuple[int, int, NDArray[np.uint32]]]:
    """The image without its margins, as (screen x, screen y, pixels in Qt's RGB32 or RGB30).

    The strips share one buffer, which is small enough to stay in the processor's cache.
    """
    left, top, right, bottom = whole_px(clamp_rect(panel.on_screen_px, panel.rect_px))
    if left >= right or top >= bottom:
        return
    # The smallest level that still has a pixel for each of the screen's.
    step_x, step_y = panel.image_px_per_screen_px
    level = min(max(0, math.floor(math.log2(min(step_x, step_y)))), len(image.levels) - 1)
    planes = image.levels[level][panel.frame]
    shown, on_screen = panel.shown_image_px, panel.on_screen_px
    xs = (np.arange(left, right) + 0.5 - on_screen.xmin) * step_x + shown.xmin
    ys = (np.arange(top, bottom) + 0.5 - on_screen.ymin) * step_y + shown.ymin
    columns, rows = taps(xs / 2**level, planes.shape[2]), taps(ys / 2**level, planes.shape[1])

    line, curve = _tones(image.display, panel, bit_depth)
    bits = image.display.max_code.bit_length()
    base = _WHITE if panel.invert else _BLACK[bit_depth]
    places = [1 << 2 * bit_depth, 1 << bit_depth, 1]
    buffer = np.empty((max(1, _STRIP_PX // len(xs)), len(xs)), np.uint32)
    for start in range(0, len(ys), len(buffer)):
        strip, strip_rows = buffer[: len(ys) - start], rows[:, start : start + len(buffer)].copy()
        for channel, place in enumerate(places if image.colour else [sum(places)]):
            plane, over = planes[channel], channel > 0
            resample(plane, bits, columns, strip_rows, line, curve, strip, place, base, over)
        yield left, top + start, strip


def whole_px(rect: Rect) -> tuple[int, int, int, int]:
    left, top, right, bottom = (math.floor(edge + 0.5) for edge in rect)
    return left, top, right, bottom


def full_size_panel(image: Image, name: str = "image") -> ImagePanel:
    """The image as it first shows, with a screen pixel for each of its own along the finer axis."""
    stretch = image.display.pixel_aspect
    width, height = image.width_px * max(1, stretch), image.height_px * max(1, 1 / stretch)
    rect_px = Rect(0, 0, round(width), round(height))
    return ImagePanel(
        name=name,
        rect_px=rect_px,
        shown_image_px=image.rect_px,
        on_screen_px=rect_px,
        window=image.first_window,
        voi_lut=image.voi_lut,
    )


def _tones(
    display: Display, panel: ImagePanel, bit_depth: int
) -> tuple[tuple[float, float, float], NDArray[np.uint32]]:
    """The `line` and `curve` of `resample`."""
    (level, width), white, max_code = panel.window, 2**bit_depth - 1, display.max_code
    if not panel.voi_lut or display.curve is None:
        line = (level - width / 2) * max_code, white / (width * max_code), white
        return line, np.empty(0, np.uint32)
    # Windowing slides and stretches the curve, so that `window` stays its nearest line.
    own = display.presets[0].window
    gain = own.width / width
    line = (level - own.level / gain) * max_code, gain, max_code
    return line, np.rint(display.curve * white).astype(np.uint32)
