"""The viewer's process: a sitting, with its windows and Qt's event loop."""

from __future__ import annotations

import sys

from pydantic import JsonValue
from PyQt6.QtCore import QPointF, Qt, QTimer
from PyQt6.QtGui import QCursor
from PyQt6.QtWidgets import QApplication

from collector.live.calibration.steps import Calibrate, CheckDrift
from collector.live.sitting import Sitting
from devices.lsl.config import now_s
from protocols.errors import UserError
from protocols.events import ViewerOpened
from ui.qt.canvas.physical import widget_to_screen
from ui.qt.markers import show_markers
from ui.qt.reader_window import ReaderWindow
from ui.qt.screens.catalog import load_screens, screen_class
from ui.qt.scripted.reader import ScriptedReader
from ui.qt.theme import apply_theme

_TICK_MS = 8
_LINES_OF_TYPE = 54


class Viewer(Sitting):
    def open(self) -> None:
        super().open()
        self._application = QApplication(["readingroom"])
        self._application.setQuitOnLastWindowClosed(False)
        monitors = self._application.screens()
        if self.plan.rig.screen.monitor > len(monitors):
            raise UserError("Its monitor has gone. Connect it again.")
        monitor = monitors[self.plan.rig.screen.monitor - 1]
        font = self._application.font()
        size = monitor.size()
        font.setPixelSize(round(min(size.height(), size.width() * 0.6) / _LINES_OF_TYPE))
        self._application.setFont(font)
        apply_theme(self._application)
        load_screens(self.plan.study)
        for step in (Calibrate(), CheckDrift()):
            screen_class(step)
        self._window = ReaderWindow(self, monitor)
        show_markers(self._window, self.markers, self.plan.info.screen.rect_px, self.clear_px)
        self._shown = False
        self._pointer = QPointF(-1, -1)
        self._error: BaseException | None = None

    def serve(self) -> None:
        def stop_with(_kind: object, error: BaseException, _traceback: object) -> None:
            self._error = error
            self._application.exit(1)

        # A slot that raises would abort the process before the cause could be told.
        sys.excepthook = stop_with
        timer = QTimer()
        timer.setTimerType(Qt.TimerType.PreciseTimer)
        timer.timeout.connect(lambda: self.pump(0) or self._application.exit(0))
        timer.start(_TICK_MS)
        self._application.exec()
        if self._error:
            raise self._error

    def step(self) -> None:
        super().step()
        if not self.begun:
            return
        self._window.follow_flow()
        if not self._shown:
            self._show()
        if self.upkeep.station.tracker.follows_pointer:
            self._send_pointer()

    def unfinished_answer(self) -> JsonValue:
        screen = self._window.current
        return screen.answer() if screen and screen.step is self.flow.step else None

    def do_take_keyboard(self) -> None:
        """Back from the operator, who has typed a note."""
        self._window.activateWindow()

    def close(self) -> None:
        super().close()
        self._window.hide()

    def _show(self) -> None:
        self._shown = True
        self._window.showFullScreen()
        self._window.activateWindow()
        scaling, bits = self._window.devicePixelRatioF(), 10 if self._window.depth() == 30 else 8
        self.emit(ViewerOpened(time_s=now_s(), display_scaling=scaling, bits_per_grey=bits))
        if self.plan.script:
            self._reader = ScriptedReader(self._window, self.plan.script)

    def _send_pointer(self) -> None:
        in_window = self._window.mapFromGlobal(QPointF(QCursor.pos()))
        pointer = widget_to_screen(self._window, self._window.monitor).map(in_window)
        if pointer != self._pointer:
            self._pointer = pointer
            self.call("tracker", "attend", pointer.x(), pointer.y())
