"""Small widgets that the reader's screens share."""

from __future__ import annotations

import time
from collections.abc import Callable

from PyQt6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import (
    QColor,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QShortcut,
)
from PyQt6.QtWidgets import QFrame, QLabel, QPushButton, QScrollArea, QSizePolicy, QWidget

from ui.qt import theme

ENTER = ("Return", "Enter")


def text_label(text: str = "", role: str = "", scale: float = 1.0) -> QLabel:
    """A study's own words stay plain text, whatever they look like."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    label.setProperty("role", role)
    font = label.font()
    font.setPixelSize(round(label.fontInfo().pixelSize() * scale))
    label.setFont(font)
    return label


def key_name(key: str) -> str:
    return key.replace("Return", "Enter")


def paint_cross(painter: QPainter, centre: QPointF, arm: float) -> None:
    x, y = centre.x(), centre.y()
    painter.setPen(QPen(QColor(theme.TEXT), arm / 8))
    painter.drawLines([QLineF(x - arm, y, x + arm, y), QLineF(x, y - arm, x, y + arm)])


class Scroller(QScrollArea):
    """Asks for the height of what it holds, and scrolls if it cannot have that."""

    def __init__(self, content: QWidget, takes_keys: bool) -> None:
        super().__init__()
        self._content, self._takes_keys = content, takes_keys
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if self._takes_keys:
            super().keyPressEvent(event)
        elif event:
            event.ignore()

    def sizeHint(self) -> QSize:
        width = self.minimumWidth()
        height = self._content.heightForWidth(width) if width else -1
        return QSize(width, self._content.sizeHint().height() if height < 0 else height)


class KeyButton(QPushButton):
    """A button that shows its key. A click leaves the keyboard's focus where it was."""

    def __init__(self, text: str, *keys: str, checkable: bool = False) -> None:
        super().__init__()
        self._keys = keys
        self.set_label(text)
        self.setCheckable(checkable)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        if checkable:
            self.setStyleSheet("text-align: left; padding: 0.25em 0.5em;")
        for key in keys:
            shortcut = QShortcut(QKeySequence(key), self)
            shortcut.setAutoRepeat(False)  # a key held on one screen must not act on the next
            shortcut.activated.connect(self.click)

    def set_label(self, text: str) -> None:
        self.setAccessibleName(text)
        key = key_name(self._keys[0]) if self._keys else ""
        shown = text if not key else f"{key}   {text}" if len(key) == 1 else f"{text}  ({key})"
        self.setText(shown.replace("&", "&&"))


def button(text: str, action: Callable[[], object], *keys: str) -> KeyButton:
    made = KeyButton(text, *keys)
    made.clicked.connect(lambda: action())
    return made


class HoldButton(KeyButton):
    """Acts only when held, and fills up meanwhile."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._down_since_s: float | None = None
        self._fill = 0.0
        self.spent = False
        """This hold has had its effect. The next begins only after a release."""

    def held_for_s(self) -> float:
        """To be polled."""
        if self.spent or not self.isDown():
            self._down_since_s = None
            return 0.0
        self._down_since_s = self._down_since_s or time.monotonic()
        return time.monotonic() - self._down_since_s

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.spent = False
        super().mousePressEvent(event)

    def follow_key(self, down: bool) -> None:
        if down:
            self.spent = False
        elif self.isDown():
            self.click()
        self.setDown(down)

    def set_fill(self, fraction: float) -> None:
        if fraction != self._fill:
            self._fill = fraction
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            bar = QRectF(0, self.height() - 5, self.width() * self._fill, 5)
            painter.fillRect(bar, QColor(theme.BLUE))


class LevelBar(QWidget):
    """A dim meter of the microphone's level, so that it does not draw the eye."""

    _QUIETEST_DBFS = -70.0
    _STEPS = 24

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(6)
        self.setAccessibleName("Microphone level")
        self._lit = 0

    def set_level(self, level_dbfs: float) -> None:
        lit = max(round(self._STEPS * (1 - level_dbfs / self._QUIETEST_DBFS)), self._lit - 1, 0)
        if lit != self._lit:
            self._lit = lit
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.SURFACE))
            lit_px = self.width() * self._lit // self._STEPS
            painter.fillRect(0, 0, lit_px, self.height(), QColor(theme.SELECTED))
