"""What the reader's screens have in common: a title, a body, a line of news, and the way on."""

from __future__ import annotations

import time
from typing import ClassVar

from pydantic import JsonValue
from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent, QScreen
from PyQt6.QtWidgets import QGridLayout, QHBoxLayout, QVBoxLayout, QWidget

from collector.live.sitting import Sitting
from protocols.steps import BaseStep
from protocols.view import AreaPanel
from ui.qt.canvas import physical_rect, screen_number
from ui.qt.stage import Stage
from ui.qt.widgets import ENTER, KeyButton, button, text_label

DEAF_FOR_S = 0.3
"""A new screen ignores Next for this long, so that a double click cannot pass through it."""
CHOICE_KEYS = "ABCDEFGHJKLNOPQSTUVXYZ"
"""The other letters belong to the image and to Reset."""
_TEXT_WIDTH_EM = 44


class Screen(QWidget):
    """A subclass fills `body` in `build`."""

    moved = pyqtSignal()
    shows_image: ClassVar[bool] = False
    title: ClassVar[str] = ""
    prompt: ClassVar[str] = ""
    next_keys: ClassVar[tuple[str, ...]] = ENTER

    def __init__(self, step: BaseStep, sitting: Sitting, stage: Stage, upright: bool) -> None:
        super().__init__()
        self.step = step
        self.sitting = sitting
        self.stage = stage
        self.upright = upright
        self.named_areas: dict[str, QWidget] = {}
        """Parts of the screen that gaze is to be attributed to."""
        self._shown_at_s = time.monotonic()
        self.heading = text_label(self.title, scale=1.2 if self.shows_image else 1.6)
        self.hint = text_label(step.prompt or self.prompt, "quiet", 0.9 if self.shows_image else 1)
        self.body = QVBoxLayout()
        self.news = text_label(role="warning")
        self.buttons = QHBoxLayout() if upright or not self.shows_image else QVBoxLayout()
        self.next_button = self.make_next_button()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._lay_out()
        self.build()

    def build(self) -> None:
        raise NotImplementedError

    def answer(self) -> JsonValue:
        return None

    def objection(self) -> str:
        """What must be done before the reader can go on, if anything."""
        return ""

    def refresh(self) -> None:
        """Called about a hundred times a second."""

    def key_changed(self, event: QKeyEvent, down: bool) -> None:
        """For keys that are held, and that nothing else has taken."""

    def leave(self) -> None:
        """Called as the screen is taken down."""

    def keyboard_target(self) -> QWidget:
        return self.stage.main if self.shows_image else self

    def make_next_button(self) -> KeyButton:
        return button("Next", self.press_next, *self.next_keys)

    def press_next(self) -> None:
        if time.monotonic() - self._shown_at_s < DEAF_FOR_S:
            return
        if objection := self.objection():
            self.news.setText(objection)
        else:
            self.go_on()

    def go_on(self) -> None:
        self.sitting.advance(self.answer())
        self.moved.emit()

    def go_back(self) -> None:
        self.sitting.back(self.answer())
        self.moved.emit()

    def add_button(self, name: str, made: KeyButton) -> KeyButton:
        """Ahead of Next."""
        self.buttons.insertWidget(self.buttons.indexOf(self.next_button), made)
        self.named_areas[name] = made
        return made

    def add_choices(self, choices: list[KeyButton]) -> None:
        grid = QGridLayout()
        grid.setSpacing(self.fontInfo().pixelSize() // 5)
        columns = 3 if self.upright else 1
        for index, choice in enumerate(choices):
            grid.addWidget(choice, *divmod(index, columns))
        self.body.addLayout(grid)

    def add_pair(self, left: KeyButton, right: KeyButton) -> None:
        row = QHBoxLayout()
        row.addWidget(left)
        row.addWidget(right)
        self.body.addLayout(row)

    def areas(self, tracked: QScreen) -> list[AreaPanel]:
        return [
            AreaPanel(
                name=name,
                screen=screen_number(widget, tracked),
                rect_px=physical_rect(widget, tracked),
            )
            for name, widget in self.named_areas.items()
            if widget.isVisible()
        ]

    def _lay_out(self) -> None:
        em = self.fontInfo().pixelSize()
        column = QVBoxLayout()
        column.setSpacing(em // 2 if self.shows_image else em)
        outer = QHBoxLayout(self)
        if self.shows_image:
            outer.setContentsMargins(em, em, em, em)
            outer.addLayout(column)
        else:
            column.addStrut(_TEXT_WIDTH_EM * em)
            column.addStretch(1)
            outer.addStretch(1)
            outer.addLayout(column)
            outer.addStretch(1)
            for label in (self.heading, self.hint, self.news):
                label.setMaximumWidth(_TEXT_WIDTH_EM * em)
        column.addWidget(self.heading)
        column.addWidget(self.hint)
        self.hint.setHidden(not self.hint.text())
        column.addLayout(self.body)
        if self.shows_image:
            column.addStretch(1)
        column.addWidget(self.news)
        column.addLayout(self.buttons)
        if not self.shows_image:
            column.addStretch(1)
        self.buttons.addWidget(self.next_button)
        self.named_areas["next"] = self.next_button
        if self.shows_image:
            self.add_button("reset", button("Reset view", self.stage.reset, "R"))
        if self.sitting.flow.can_go_back:
            self.add_button("back", button("Back", self.go_back, "Alt+Left"))
