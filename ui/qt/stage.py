"""The part of the reader's window that shows a case. Its state lasts from step to step."""

from __future__ import annotations

from collections.abc import Mapping

from PyQt6.QtGui import QScreen
from PyQt6.QtWidgets import QHBoxLayout, QWidget

from collector.images.image import Image
from protocols.view import Panel
from ui.qt.canvas import ImageCanvas


class Stage(QWidget):
    def __init__(self, tracked_screen: QScreen) -> None:
        super().__init__()
        self.canvases: dict[str, ImageCanvas] = {}
        """By the name of the image. The first is the main one."""
        self._tracked_screen = tracked_screen
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(0, 0, 0, 0)

    @property
    def main(self) -> ImageCanvas:
        return next(iter(self.canvases.values()))

    def set_images(self, images: Mapping[str, Image]) -> None:
        for canvas in self.canvases.values():
            canvas.hide()
            self._row.removeWidget(canvas)
            canvas.deleteLater()
        self.canvases = {name: ImageCanvas() for name in images}
        for name, canvas in self.canvases.items():
            canvas.set_tracked_screen(self._tracked_screen)
            canvas.set_image(images[name], name)
            self._row.addWidget(canvas)
            canvas.show()

    def reset(self) -> None:
        for canvas in self.canvases.values():
            canvas.reset()

    def put_tools_away(self) -> None:
        for canvas in self.canvases.values():
            canvas.set_tool(None)

    def panels(self) -> list[Panel]:
        """As last painted."""
        return [panel for canvas in self.canvases.values() if (panel := canvas.panel())]
