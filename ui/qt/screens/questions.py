"""Questions about a case."""

from __future__ import annotations

from pydantic import JsonValue
from PyQt6.QtWidgets import QWidget

from protocols.steps import Questionnaire, Questions
from ui.qt.form import Form, as_json
from ui.qt.screens.base import Screen


class QuestionsScreen(Screen):
    step: Questions | Questionnaire
    scrolls = True

    def prepare(self) -> None:
        self.shows_image = isinstance(self.step, Questions) and self.step.show_image

    def build(self) -> None:
        self.set_title(self.step.title)
        self.form = Form(self.step.questions, wide=self.upright or not self.shows_image)
        self.form.restore(self.sitting.flow.earlier_answer)
        self.form.changed.connect(self.news.clear)
        self.named_areas |= self.form.named_areas
        self.body.addWidget(self.form)

    def keyboard_target(self) -> QWidget:
        return self.form.first or self

    def answer(self) -> JsonValue:
        return as_json(self.form.answers())

    def objection(self) -> str:
        return self.form.objection()


SCREEN = QuestionsScreen
