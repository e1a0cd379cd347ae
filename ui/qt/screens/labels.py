"""The choice of a case's findings."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain, repeat

from pydantic import JsonValue

from ui.qt.screens.base import CHOICE_KEYS, Screen
from ui.qt.widgets import KeyButton


def label_buttons(all_names: Iterable[str], wanted: Iterable[str]) -> dict[str, KeyButton]:
    """A label has the same key on every screen."""
    keys = dict(zip(all_names, chain(CHOICE_KEYS, repeat("")), strict=False))
    return {name: KeyButton(name, *keys[name], checkable=True) for name in wanted}


class LabelsScreen(Screen):
    shows_image = True
    title = "Findings"
    prompt = "Choose all that apply, or none."

    def build(self) -> None:
        names = [label.name for label in self.sitting.plan.study.labels]
        self.choices = label_buttons(names, names)
        earlier = self.sitting.flow.earlier_answer
        for name, choice in self.choices.items():
            choice.setChecked(isinstance(earlier, list) and name in earlier)
        self.add_choices(list(self.choices.values()))

    def answer(self) -> JsonValue:
        return [name for name, choice in self.choices.items() if choice.isChecked()]


SCREEN = LabelsScreen
