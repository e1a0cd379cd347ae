"""Quiet buttons that show the keys of the image, and act on the active one."""

from __future__ import annotations

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QGridLayout, QWidget

from ui.qt import theme
from ui.qt.stage import Stage
from ui.qt.widgets import button, text_label


class ViewButtons(QWidget):
    def __init__(self, stage: Stage, wide: bool) -> None:
        super().__init__()
        buttons = [
            button("Invert", lambda: stage.press(Qt.Key.Key_I), "I"),
            button("Ruler", lambda: stage.press(Qt.Key.Key_M), "M"),
            button("Presets", lambda: stage.press(Qt.Key.Key_W), "W"),
        ]
        if len(stage.canvases) > 1:
            # F3 also works while the reader is typing.
            buttons.append(button("Next image", stage.activate_next, "V", "F3"))
        em, grid = self.fontInfo().pixelSize(), QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(em // 5)
        columns = len(buttons) if wide or len(buttons) == 3 else 2
        for index, made in enumerate(buttons):
            made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            made.setStyleSheet(
                f"color: {theme.QUIET_TEXT}; font-size: {round(0.8 * em)}px; padding: 0.25em;"
            )
            grid.addWidget(made, *divmod(index, columns))
        if any(canvas.image and canvas.image.frames > 1 for canvas in stage.canvases.values()):
            hint = text_label("The wheel scrolls slices, and with Ctrl it zooms.", "quiet", 0.8)
            grid.addWidget(hint, grid.rowCount(), 0, 1, columns)
