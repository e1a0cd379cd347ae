"""Getting a panel's pixels onto a widget, one for one."""

from __future__ import annotations

import numpy as np
from PyQt6.QtCore import QPointF
from PyQt6.QtGui import QImage, QPainter

from collector.images.image import Image
from collector.images.render import render_into
from protocols.geometry import Rect, map_points
from protocols.view import ImagePanel
from ui.qt.canvas.pens import to_qrect

_FORMATS = {8: QImage.Format.Format_RGB32, 10: QImage.Format.Format_RGB30}


def paint_image(painter: QPainter, image: Image, panel: ImagePanel, bit_depth: int = 8) -> None:
    """The painter works in the panel's screen pixels."""
    width, height = round(panel.rect_px.width), round(panel.rect_px.height)
    pixels = np.empty((height, width), np.uint32)
    render_into(pixels, image, panel, bit_depth)
    painter.drawImage(
        QPointF(*panel.rect_px[:2]), QImage(pixels.data, width, height, _FORMATS[bit_depth])
    )


def paint_overlay(
    painter: QPainter, overlay: QImage, opacity: float, image: Image, panel: ImagePanel
) -> None:
    """Stretch a picture over the whole image, so that it zooms and pans with it."""
    shown = panel.shown_image_px
    part = map_points(
        [shown[:2], shown[2:]], image.rect_px, Rect(0, 0, overlay.width(), overlay.height())
    )
    painter.save()
    painter.setOpacity(opacity)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(to_qrect(panel.on_screen_px), overlay, to_qrect(Rect(*part.ravel())))
    painter.restore()
