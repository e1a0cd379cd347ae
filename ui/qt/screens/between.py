"""The pause after each case: how well it was tracked, and the choice to go on or stop."""

from __future__ import annotations

from ui.qt.screens.base import Screen
from ui.qt.widgets import button

_VERDICTS = {
    "warn": "Your eyes were hard to follow in this case.",
    "discard": "Your eyes could not be followed well enough, so this case's gaze will not be used.",
}
_UNFINISHED = {
    "interrupted": "The last case was interrupted, and will be shown again.",
    "redo": "The last case will be shown again.",
}


class BetweenScreen(Screen):
    def build(self) -> None:
        flow, total = self.sitting.flow, self.sitting.plan.trial_count
        assert flow.last_reading
        self._outcome = flow.last_reading.outcome or ""
        if flow.trial is None:
            self.heading.setText("That was the last case. Thank you.")
            self.next_button.set_label("Finish")
        else:
            position = flow.last_reading.started.trial.position
            self.heading.setText(
                _UNFINISHED.get(self._outcome, f"Case {position} of {total} is done")
            )
            self.next_button.set_label("Next case")
            self.add_button("stop", button("Stop for now", self.sitting.end, "Ctrl+Q"))
        self.refresh()

    def refresh(self) -> None:
        judged = self.sitting.quality
        if self._outcome == "finished" and judged and judged.done() and not judged.exception():
            quality = judged.result()
            if quality.verdict != "pass":
                self.news.setText(" ".join([_VERDICTS[quality.verdict], *quality.reasons]))

    def objection(self) -> str:
        judged = self.sitting.quality
        pending = judged and not judged.done() and "parser" not in self.sitting.troubles
        return "Checking the last case. Try again in a moment." if pending else ""


SCREEN = BetweenScreen
