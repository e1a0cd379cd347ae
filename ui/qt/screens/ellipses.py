"""Where the reader outlines each chosen finding, and says how certain they are of it."""

from __future__ import annotations

from typing import NamedTuple

from pydantic import JsonValue

from protocols.session import Ellipse
from ui.qt.canvas.shape import Shape
from ui.qt.screens.base import Screen
from ui.qt.screens.labels import label_buttons
from ui.qt.sketch import Sketch
from ui.qt.widgets import KeyButton, button, text_label


class _Finding(NamedTuple):
    labels: tuple[str, ...] = ()
    certainty: int = 0


def _finding(shape: Shape | None) -> _Finding:
    return shape.data if shape and isinstance(shape.data, _Finding) else _Finding()


class EllipsesScreen(Screen):
    shows_image = True
    title = "Outline each finding"
    prompt = "Drag to draw an ellipse. Drag its edge to move it, or a handle to resize it."

    def build(self) -> None:
        study = self.sitting.plan.study
        wanted = [label.name for label in self.sitting.flow.chosen_labels("ellipse")]
        self.choices = label_buttons((label.name for label in study.labels), wanted)
        self.certainties = [
            KeyButton(text, str(number), checkable=True)
            for number, text in enumerate(study.certainties, 1)
        ]
        self.sketch = Sketch(self, self.stage, "ellipse", self._earlier_shapes())
        for caption, choices in (
            ("This ellipse shows", list(self.choices.values())),
            ("Certainty", self.certainties),
        ):
            self.body.addWidget(text_label(caption, "quiet", 0.9))
            self.add_choices(choices)
        self.add_pair(
            button("Delete", self.sketch.delete_selected), button("Undo", self.sketch.undo)
        )
        for choice in self.choices.values():
            choice.clicked.connect(self._labels_clicked)
        for number, choice in enumerate(self.certainties, 1):
            choice.clicked.connect(lambda _, number=number: self._set(certainty=number))
        self.sketch.drawn.connect(self._drawn)
        self.sketch.changed.connect(self._show_selection)
        self._show_selection()

    def answer(self) -> JsonValue:
        return [
            Ellipse(image=image, frame=s.frame, rect_px=s.rect, **_finding(s)._asdict()).model_dump(
                mode="json"
            )
            for image, s in self.sketch.shapes
        ]

    def objection(self) -> str:
        if shape := self.sketch.select_incomplete():
            lacking = "a certainty" if _finding(shape).labels else "a finding"
            return f"The selected ellipse needs {lacking}."
        if unplaced := self._unplaced():
            return f"Still to outline: {', '.join(unplaced)}."
        return ""

    def _earlier_shapes(self) -> list[tuple[str, Shape]]:
        earlier = self.sitting.flow.earlier_answer
        shapes = []
        for ellipse in map(Ellipse.model_validate, earlier if isinstance(earlier, list) else []):
            labels = tuple(name for name in ellipse.labels if name in self.choices)
            if labels or not ellipse.labels:
                finding = _Finding(labels, ellipse.certainty)
                shape = Shape(
                    ellipse.rect_px, "ellipse", (), ellipse.frame, finding, *_looks(finding)
                )
                shapes.append((ellipse.image, shape))
        return shapes

    def _unplaced(self) -> list[str]:
        placed = {name for _, shape in self.sketch.shapes for name in _finding(shape).labels}
        return [name for name in self.choices if name not in placed]

    def _drawn(self) -> None:
        # With several findings, a guess could be kept by mistake, so the reader must choose.
        self._set(labels=tuple(self.choices) if len(self.choices) == 1 else ())

    def _labels_clicked(self) -> None:
        self._set(labels=tuple(name for name, c in self.choices.items() if c.isChecked()))

    def _set(self, labels: tuple[str, ...] | None = None, certainty: int | None = None) -> None:
        if self.sketch.selected:
            was = _finding(self.sketch.selected)
            now = _Finding(was.labels if labels is None else labels, certainty or was.certainty)
            caption, complete = _looks(now)
            self.sketch.update_selected(data=now, caption=caption, complete=complete)
        self._show_selection()

    def _show_selection(self) -> None:
        selected = self.sketch.selected
        finding = _finding(selected)
        states = [(choice, name in finding.labels) for name, choice in self.choices.items()]
        states += [(c, n == finding.certainty) for n, c in enumerate(self.certainties, 1)]
        for choice, checked in states:
            choice.setChecked(checked)
            choice.setEnabled(selected is not None)
        self.news.clear()


def _looks(finding: _Finding) -> tuple[str, bool]:
    """An ellipse's caption, and whether it is complete."""
    certainty = f" ({finding.certainty})" if finding.certainty else ""
    return ", ".join(finding.labels) + certainty, bool(finding.labels and finding.certainty)


SCREEN = EllipsesScreen
