"""Window, zoom and pan at 3840 × 2160 beside pyqtgraph's ImageItem, and the time to load images.

A frame runs from an input event sent to the real widget until the X server has the new pixels.
The two viewers take turns in one process, on the same image, with the same gestures.
"""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from PyQt6 import sip
from PyQt6.QtCore import QEvent, QPoint, QPointF, Qt
from PyQt6.QtGui import QCursor, QMouseEvent, QWheelEvent
from PyQt6.QtWidgets import QApplication, QWidget

from collector.images.ahead import ImageLoader
from collector.images.image import Image
from collector.images.load import check_image, load_image
from protocols.viewport import ZOOM_PER_NOTCH, dragged_window
from tests.support.display import x_display
from tests.support.images import sample, write_dicom, write_series
from ui.qt.canvas import ImageCanvas

SCREEN_PX = 3840, 2160
CENTRE = QPointF(1920, 1080)
ROUNDS, FRAMES = 3, 24
Button, NO_KEYS = Qt.MouseButton, Qt.KeyboardModifier.NoModifier


class Ours:
    def __init__(self) -> None:
        self.widget = ImageCanvas()

    def open(self, image: Image) -> None:
        self.widget.set_image(image)

    def zoom(self, notches: int) -> None:
        turn, phase = QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(CENTRE, CENTRE, QPoint(), turn, Button.NoButton, NO_KEYS, phase, False)
        QApplication.sendEvent(self.widget, event)

    def window(self, step_px: int) -> None:
        self._drag(Button.RightButton, step_px)

    def pan(self, step_px: int) -> None:
        self._drag(Button.MiddleButton, step_px)

    def _drag(self, button: Qt.MouseButton, step_px: int) -> None:
        end = CENTRE + QPointF(step_px, step_px)
        for kind, at in (QEvent.Type.MouseButtonPress, CENTRE), (QEvent.Type.MouseMove, end):
            QApplication.sendEvent(self.widget, QMouseEvent(kind, at, at, button, button, NO_KEYS))


class Peer:
    """At its quickest: rows first, no smoothing, no downsampling, and no events to interpret."""

    def __init__(self) -> None:
        import pyqtgraph

        self.widget = pyqtgraph.GraphicsView()
        self._box = pyqtgraph.ViewBox(lockAspect=True, invertY=True, defaultPadding=0)
        self._item = pyqtgraph.ImageItem(axisOrder="row-major")
        self._box.addItem(self._item)
        self.widget.setCentralItem(self._box)

    def open(self, image: Image) -> None:
        self._window, self._max_code = image.first_window, image.display.max_code
        self._item.setImage(image.levels[0][0, 0], autoLevels=False, levels=self._levels())
        self._box.autoRange(padding=0)

    def zoom(self, notches: int) -> None:
        self._box.scaleBy((ZOOM_PER_NOTCH**-notches,) * 2)

    def window(self, step_px: int) -> None:
        self._window = dragged_window(self._window, step_px, step_px)
        self._item.setLevels(self._levels())

    def pan(self, step_px: int) -> None:
        step = -step_px * self._box.viewPixelSize()[0]
        self._box.translateBy((step, step))

    def _levels(self) -> tuple[float, float]:
        level, width = self._window
        return (level - width / 2) * self._max_code, (level + width / 2) * self._max_code


Viewer = Ours | Peer
GESTURES: dict[str, tuple[int, Callable[[Viewer, int], None]]] = {
    "window, fit": (0, lambda viewer, sign: viewer.window(5 * sign)),
    "window, 2×": (4, lambda viewer, sign: viewer.window(5 * sign)),
    "zoom, fit to 8×": (0, lambda viewer, sign: viewer.zoom(sign)),
    "pan, 2×": (4, lambda viewer, sign: viewer.pan(11 * sign)),
}


def settle() -> None:
    for _ in range(3):  # A graphics scene takes more than one turn of the loop to paint.
        QApplication.processEvents()
    QCursor.pos()  # A round trip, which the server answers once it has drawn.


def time_ms(action: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    action(*arguments)
    settle()
    return (time.perf_counter() - start) * 1000


def bring_up(widget: QWidget) -> None:
    widget.setGeometry(0, 0, *SCREEN_PX)
    widget.show()
    while not ((handle := widget.windowHandle()) and handle.isExposed()):
        settle()


def compare(title: str, image: Image, viewers: list[Viewer]) -> None:
    frames_ms: dict[tuple[str, Viewer], list[float]] = {}
    for viewer in viewers * ROUNDS:
        viewer.open(image)
        bring_up(viewer.widget)
        for name, (notches, gesture) in GESTURES.items():
            viewer.open(image)
            time_ms(viewer.zoom, notches)
            signs = [1] * (FRAMES // 2) + [-1] * (FRAMES // 2)
            frames_ms.setdefault((name, viewer), []).extend(
                time_ms(gesture, viewer, sign) for sign in signs
            )
        viewer.widget.hide()
    print(f"\n{title:<28}{'median ms':>10}{'p99':>7}{'pyqtgraph':>11}{'times':>7}")
    for name in GESTURES:
        ours, peer = (np.array(frames_ms[name, viewer]) for viewer in viewers)
        print(
            f"{name:<28}{np.median(ours):10.1f}{np.percentile(ours, 99):7.1f}"
            f"{np.median(peer):11.1f}{np.median(peer) / np.median(ours):7.1f}"
        )


def loading(files: dict[str, Path], viewer: Ours) -> None:
    """`stall` is the longest that this thread was held up while the loader worked."""
    print(f"\n{'ms':<28}{'check':>8}{'load':>8}{'ahead':>8}{'stall':>8}{'show':>8}{'slice':>8}")
    loader = ImageLoader()
    warm_up = sample("MR2_J2KI.dcm")
    loader.request(warm_up).result()
    check_image(warm_up)
    bring_up(viewer.widget)
    for name, path in files.items():
        row = [time_ms(check_image, path), time_ms(load_image, path)]
        future, beats = loader.request(path), [time.perf_counter()]
        while not future.done():
            time.sleep(0.001)
            beats.append(time.perf_counter())
        row += [(beats[-1] - beats[0]) * 1000, np.diff(beats).max() * 1000]
        row.append(time_ms(viewer.open, future.result()))
        if future.result().frames > 1:
            row.append(float(np.median([time_ms(viewer.zoom, -1) for _ in range(FRAMES)])))
        print(f"{name:<28}" + "".join(f"{value:8.1f}" for value in row))
    loader.close()


def enlarged_chest(path: Path, width_px: int, height_px: int) -> Path:
    import cv2

    pixels = cv2.resize(pydicom.dcmread(sample("RG1_UNCR.dcm")).pixel_array, (width_px, height_px))
    return write_dicom(
        path,
        pixels,
        BitsStored=15,
        PhotometricInterpretation="MONOCHROME1",
        WindowCenter=15000,
        WindowWidth=30000,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["frames", "loading"])
    only = parser.parse_args().only
    with x_display(*SCREEN_PX) as environment, tempfile.TemporaryDirectory() as name:
        os.environ.update(environment)
        application, folder, ours = QApplication([]), Path(name), Ours()
        files = {
            f"{width:,} × {height:,}": enlarged_chest(folder / f"{width}.dcm", width, height)
            for width, height in [(2544, 3056), (5000, 4000)]
        }
        if only != "loading":
            peer = Peer()
            sys.excepthook = sys.__excepthook__  # pyqtgraph's would time frames that failed.
            for title, path in files.items():
                compare(title, load_image(path), [ours, peer])
        if only != "frames":
            slices = np.random.default_rng(0).integers(-1000, 2000, (500, 512, 512), np.int16)
            files["1,841 × 1,955, JPEG 2000"] = sample("RG1_J2KR.dcm")
            files["500 slices of 512 × 512"] = write_series(folder / "series", slices)
            loading(files, ours)
        # Qt must let go of the display before the display goes.
        sip.delete(application)


if __name__ == "__main__":
    main()
