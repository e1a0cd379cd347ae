"""A page of the study's own words."""

from __future__ import annotations

from protocols.steps import Instructions
from ui.qt.screens.base import Screen
from ui.qt.widgets import text_label


class InstructionsScreen(Screen):
    step: Instructions

    def build(self) -> None:
        self.heading.setText(self.step.title)
        text = text_label(self.step.text, scale=1.15)
        text.setMaximumWidth(self.heading.maximumWidth())
        self.body.addWidget(text)


SCREEN = InstructionsScreen
