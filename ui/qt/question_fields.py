"""One widget for each kind of question. Each knows its answer, and when that was given."""

from __future__ import annotations

from collections.abc import Sequence

from PyQt6.QtCore import QSize, Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import (
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from devices.lsl.config import now_s
from protocols.answers import Answer
from protocols.errors import UserError
from protocols.questions import BaseQuestion, Choice, FreeText, Likert, Number, Question, Slider
from protocols.showing import parse_number
from ui.qt.canvas.tool import held_modifiers
from ui.qt.slider import BlankSlider
from ui.qt.widgets import text_label

Value = tuple[str, float | None]

_SIDEWAYS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_MOST_IN_A_ROW = 5
_TYPING_PAUSE_S = 1.5


class Field(QWidget):
    changed = pyqtSignal()
    settled = pyqtSignal()
    """One key has answered it, so the keyboard can move on."""

    def __init__(self, question: BaseQuestion) -> None:
        super().__init__()
        self.question = question
        self._time_s = 0.0
        em = self.fontInfo().pixelSize()
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(em // 2, 0, 0, 0)
        self.column.setSpacing(em // 4)
        self.column.addWidget(text_label(question.text + " (optional)" * question.optional))
        self.setAccessibleName(question.text)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.changed.connect(self._stamp)

    def values(self) -> list[Value]:
        raise NotImplementedError

    def show_answers(self, answers: Sequence[Answer]) -> None:
        raise NotImplementedError

    def answers(self, about: str) -> list[Answer]:
        return [
            Answer(item=self.question.name, about=about, text=text, number=n, time_s=self._time_s)
            for text, n in self.values()
        ]

    def restore(self, answers: Sequence[Answer]) -> None:
        self.show_answers(answers)
        self._time_s = answers[0].time_s

    def objection(self) -> str:
        return (
            "" if self.values() or self.question.optional else "Answer the marked question first."
        )

    def _stamp(self) -> None:
        self._time_s = now_s()

    def _add_ends(self, left: str, right: str, middle: QWidget | None = None) -> None:
        row, last = QHBoxLayout(), text_label(right, "quiet", 0.85)
        last.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        for part in filter(None, (text_label(left, "quiet", 0.85), middle, last)):
            row.addWidget(part, 1)
        self.column.addLayout(row)


class _Option(QPushButton):
    """A button whose words wrap."""

    def __init__(self, text: str, centred: bool) -> None:
        super().__init__()
        self.setAccessibleName(text)
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        label = text_label(text, scale=0.95)
        if centred:
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._row, pad = QHBoxLayout(self), self.fontInfo().pixelSize() // 4
        self._row.setContentsMargins(pad * (2 - centred), pad, pad, pad)
        self._row.addWidget(label)

    def sizeHint(self) -> QSize:
        return self._row.sizeHint()


class OptionsField(Field):
    def __init__(self, question: Choice | Likert, wide: bool) -> None:
        super().__init__(question)
        words = question.options
        first = question.first if isinstance(question, Likert) else 1
        self.texts = dict(enumerate(words, first))
        self._several = isinstance(question, Choice) and question.several
        only_ends = len(words) > 2 and not any(words[1:-1])
        in_a_row = only_ends or (wide and len(words) <= _MOST_IN_A_ROW)
        columns = len(words) if in_a_row else 2 if wide and isinstance(question, Choice) else 1
        self.options = {
            number: _Option(str(number) if only_ends else f"{number}   {text}", in_a_row)
            for number, text in self.texts.items()
        }
        grid = QGridLayout()
        for index, (number, option) in enumerate(self.options.items()):
            grid.addWidget(option, *divmod(index, columns))
            grid.setColumnStretch(index % columns, 1)
            option.clicked.connect(lambda _, number=number: self._chosen(number))
        self.column.addLayout(grid)
        if only_ends:
            self._add_ends(words[0], words[-1])
        if self._several:
            self.column.insertWidget(1, text_label("Choose all that apply.", "quiet", 0.85))

    def values(self) -> list[Value]:
        return [(self.texts[n], n) for n, option in self.options.items() if option.isChecked()]

    def show_answers(self, answers: Sequence[Answer]) -> None:
        for number, option in self.options.items():
            option.setChecked(any(answer.number == number for answer in answers))

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        assert event
        numbers, chosen = list(self.options), [n for _, n in self.values()]
        if event.text().isdecimal() and int(event.text()) in self.options:
            if not event.isAutoRepeat():
                self.options[int(event.text())].click()
                # On a scale of ten, "1" may be the start of "10", which only the arrows reach.
                if not self._several and max(numbers) < 10:
                    self.settled.emit()
        elif event.key() in _SIDEWAYS and not held_modifiers(event) and not self._several:
            step = _SIDEWAYS[event.key()]
            number = int(chosen[0] or 0) + step if chosen else numbers[::step][0]
            if number in self.options:
                self.options[number].click()
        else:
            event.ignore()

    def _chosen(self, number: int) -> None:
        if not self._several:
            # Only an optional answer can be taken back, so that a double click keeps the others.
            keep = self.options[number].isChecked() or not self.question.optional
            for other, option in self.options.items():
                option.setChecked(other == number and keep)
        self.changed.emit()


class SliderField(Field):
    question: Slider

    def __init__(self, question: Slider) -> None:
        super().__init__(question)
        self.slider = BlankSlider(question.steps)
        self._value = text_label("Click, or type", "quiet")
        self._value.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._typed, self._typed_s = "", 0.0
        self.column.addWidget(self.slider)
        left, right = question.ends
        self._add_ends(left or f"{question.min:g}", right or f"{question.max:g}", self._value)
        self.slider.changed.connect(self._moved)

    def values(self) -> list[Value]:
        if self.slider.position is None:
            return []
        number = round(self.question.min + self.slider.position * self.question.step, 10)
        return [(f"{number:.10g} {self.question.unit}".strip(), number)]

    def show_answers(self, answers: Sequence[Answer]) -> None:
        self._set(answers[0].number or 0)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        assert event
        if event.text() and event.text() in "0123456789.,-":
            self._typed = self._typed * (now_s() - self._typed_s < _TYPING_PAUSE_S) + event.text()
            self._typed_s = now_s()
            if (number := _number_in(self._typed)) is not None:
                self._set(number)
        elif event.key() in _SIDEWAYS and not held_modifiers(event):
            at = self.slider.position
            self.slider.move_to(
                self.question.steps / 2 if at is None else at + _SIDEWAYS[event.key()]
            )
        else:
            event.ignore()

    def _set(self, number: float) -> None:
        self.slider.move_to((number - self.question.min) / self.question.step)

    def _moved(self) -> None:
        self._value.setText(self.values()[0][0])
        self._value.setStyleSheet("color: palette(text);")
        self.changed.emit()


class EntryField(Field):
    question: Number | FreeText

    def __init__(self, question: Number | FreeText) -> None:
        super().__init__(question)
        self.entry = QLineEdit()
        self.entry.setAccessibleName(question.text)
        self.entry.textEdited.connect(self.changed)
        row = QHBoxLayout()
        row.addWidget(self.entry, 1)
        if isinstance(question, Number):
            self.entry.setPlaceholderText(f"{question.min:g} to {question.max:g}")
            row.addWidget(text_label(question.unit, "quiet"))
        self.column.addLayout(row)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocusProxy(self.entry)

    def values(self) -> list[Value]:
        text, question = self.entry.text().strip(), self.question
        if not isinstance(question, Number):
            return [(text, None)] if text else []
        number = _number_in(text)
        return (
            [(text, number)]
            if number is not None and question.min <= number <= question.max
            else []
        )

    def show_answers(self, answers: Sequence[Answer]) -> None:
        self.entry.setText(answers[0].text)

    def objection(self) -> str:
        if isinstance(self.question, Number) and self.entry.text().strip() and not self.values():
            return f"Type a plain number from {self.question.min:g} to {self.question.max:g}."
        return super().objection()


def make_field(question: Question, wide: bool) -> Field:
    if isinstance(question, Choice | Likert):
        return OptionsField(question, wide)
    return SliderField(question) if isinstance(question, Slider) else EntryField(question)


def _number_in(text: str) -> float | None:
    try:
        return parse_number(text)
    except UserError:
        return None
