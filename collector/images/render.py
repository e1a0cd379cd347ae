"""The exact pixels of an image panel, for the viewer, replay, video and `preview` alike."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from collector.images.image import Display, Image
from collector.images.resample import resample, taps
from protocols.geometry import Floats, Rect
from protocols.view import ImagePanel, Window
from protocols.viewport import clamp_rect

_OPAQUE = {8: 0xFF000000, 10: 0xC0000000}


def render(image: Image, panel: ImagePanel) -> NDArray[np.uint8]:
    """All of `panel.rect_px`, black margins too, as (rows, columns, 3) of red, green and blue."""
    rect_px = _whole(panel.rect_px)
    packed = np.empty((int(rect_px.height), int(rect_px.width)), np.uint32)
    render_into(packed, image, panel)
    return np.stack([(packed >> shift).astype(np.uint8) for shift in (16, 8, 0)], axis=-1)


def render_into(
    target: NDArray[np.uint32],
    image: Image,
    panel: ImagePanel,
    bit_depth: int = 8,
    at_px: tuple[int, int] = (0, 0),
) -> None:
    """Paint the panel with its top left at `at_px` of `target`, which is Qt's RGB32 or RGB30."""
    rect_px = _whole(panel.rect_px)
    painted_px = clamp_rect(_whole(panel.on_screen_px), rect_px)
    x, y = at_px
    area = target[y : y + int(rect_px.height), x : x + int(rect_px.width)]
    if min(at_px) < 0 or area.shape != (rect_px.height, rect_px.width):
        raise ValueError(f"{rect_px} at {at_px} does not fit in {target.shape[::-1]}")
    left, right = (int(edge - rect_px.xmin) for edge in painted_px[::2])
    top, bottom = (int(edge - rect_px.ymin) for edge in painted_px[1::2])
    for margin in (area[:top], area[bottom:], area[top:bottom, :left], area[top:bottom, right:]):
        margin.fill(_OPAQUE[bit_depth])

    # The smallest level that still has a pixel for each of the screen's.
    step_x, step_y = panel.image_px_per_screen_px
    level = min(max(0, math.floor(math.log2(min(step_x, step_y)))), len(image.levels) - 1)
    planes = image.levels[level][panel.frame]
    shown, on_screen = panel.shown_image_px, panel.on_screen_px
    xs = (np.arange(painted_px.xmin, painted_px.xmax) + 0.5 - on_screen.xmin) * step_x + shown.xmin
    ys = (np.arange(painted_px.ymin, painted_px.ymax) + 0.5 - on_screen.ymin) * step_y + shown.ymin
    columns, rows = taps(xs / 2**level, planes.shape[2]), taps(ys / 2**level, planes.shape[1])
    tables = _tables(
        image.display, panel.window, panel.voi_lut, panel.invert, bit_depth, len(planes)
    )
    for channel, (plane, table) in enumerate(zip(planes, tables, strict=True)):
        resample(plane, columns, rows, table, target, x + left, y + top, channel > 0)


def full_size_panel(image: Image, name: str = "image") -> ImagePanel:
    """The image as it first shows, with a screen pixel for each of its own along the finer axis."""
    stretch = image.display.pixel_aspect
    width, height = image.width_px * max(1, stretch), image.height_px * max(1, 1 / stretch)
    rect_px = _whole(Rect(0, 0, width, height))
    return ImagePanel(
        name=name,
        rect_px=rect_px,
        shown_image_px=image.rect_px,
        on_screen_px=rect_px,
        window=image.first_window,
        voi_lut=image.voi_lut,
    )


def brightness(display: Display, window: Window, voi_lut: bool) -> Floats:
    """What each code shows as, from 0 to 1."""
    x = np.linspace(0, 1, display.max_code + 1)
    across = (x - window.level) / window.width
    if not voi_lut or display.curve is None:
        return np.asarray(np.clip(across + 0.5, 0, 1))
    # Windowing slides and stretches the curve, so that `window` stays its nearest line.
    own = display.presets[0].window
    return np.asarray(np.interp(across * own.width + own.level, x, display.curve))


@lru_cache(maxsize=4)
def _tables(
    display: Display, window: Window, voi_lut: bool, invert: bool, bit_depth: int, channels: int
) -> list[NDArray[np.uint32]]:
    white = 2**bit_depth - 1
    greys = np.rint(brightness(display, window, voi_lut) * white).astype(np.uint32)
    if invert:
        greys = white - greys
    places = [1 << 2 * bit_depth, 1 << bit_depth, 1]
    return [
        greys * np.uint32(place) | np.uint32(_OPAQUE[bit_depth])
        for place in (places if channels == 3 else [sum(places)])
    ]


def _whole(rect: Rect) -> Rect:
    return Rect(*(math.floor(edge + 0.5) for edge in rect))
