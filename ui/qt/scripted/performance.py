"""How the scripted reader works a screen. Each kind of screen registers its own way."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from pathlib import Path

from protocols.script import CaseScript, Script
from ui.qt.reader_window import ReaderWindow
from ui.qt.screens.base import Screen
from ui.qt.scripted import hands
from ui.qt.scripted.hands import Moves


@dataclass
class Performance:
    window: ReaderWindow
    script: Script
    pictures_taken: int = 0

    @property
    def case(self) -> CaseScript:
        trial = self.window.sitting.flow.trials[0]
        return self.script.cases[(trial.position - 1) % len(self.script.cases)]

    def look(self, x_px: float, y_px: float) -> None:
        """Rest a simulated eye on a point of the screen, until `look_around`."""
        self.window.sitting.call("tracker", "attend", x_px, y_px)

    def look_around(self) -> None:
        self.window.sitting.call("tracker", "release")

    def screenshot(self, path: Path) -> None:
        """What the display holds, rather than a fresh painting."""
        path = self.window.sitting.plan.folder / path
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.window.monitor.grabWindow(self.window.winId()).save(str(path), quality=90)

    def picture(self, screen: Screen) -> Moves:
        """Keep a picture of a screen, if the script asks for them."""
        if self.script.screenshots:
            yield 0.05
            self.pictures_taken += 1
            name = f"{self.pictures_taken:03}-{screen.step.kind}.png"
            self.screenshot(self.script.screenshots / name)

    def go_on(self, screen: Screen) -> Moves:
        yield from self.picture(screen)
        yield from hands.click(screen.next_button)


@functools.singledispatch
def perform(screen: Screen, performance: Performance) -> Moves:
    """Work a screen until it is left. By default, there is only Next to press."""
    yield from performance.go_on(screen)
