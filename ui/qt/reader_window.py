"""The reader's window: shows the flow's current step, and reports each frame that it paints."""

from __future__ import annotations

from PyQt6.QtCore import QEvent, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QKeyEvent, QScreen
from PyQt6.QtWidgets import QBoxLayout, QWidget

from collector.live.sitting import Sitting
from devices.lsl.config import now_s
from protocols.steps import Gate
from protocols.view import View
from ui.qt.screens.base import Screen
from ui.qt.screens.catalog import screen_class
from ui.qt.stage import Stage

_SIDE_SHARE = 0.23
_BOTTOM_SHARE = 0.25


class ReaderWindow(QWidget):
    step_shown = pyqtSignal()

    def __init__(self, sitting: Sitting, monitor: QScreen) -> None:
        super().__init__()
        self.sitting = sitting
        self.monitor = monitor
        self.stage = Stage(monitor)
        self.current: Screen | None = None
        self._staged: str | None = None
        size = monitor.size()
        self._upright = size.height() > size.width()
        directions = QBoxLayout.Direction
        self._layout = QBoxLayout(
            directions.BottomToTop if self._upright else directions.LeftToRight, self
        )
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(0)
        self._layout.addWidget(self.stage, 1)
        self.stage.hide()
        self.setWindowTitle("Reading room")
        self.setScreen(monitor)
        self.setGeometry(monitor.geometry())
        self.setMinimumSize(1, 1)  # no text may push the window off its monitor

    def follow_flow(self) -> None:
        """Show the current step, if it is not the one on screen."""
        sitting, flow = self.sitting, self.sitting.flow
        if self.current and self.current.step is flow.step:
            self.current.refresh()
            return
        if isinstance(flow.step, Gate) and sitting.ready_for_case():
            sitting.begin_reading()
        if flow.step is None:
            sitting.end()
            return
        if flow.reading and flow.reading.id != self._staged:
            self._staged = flow.reading.id
            self.stage.set_images(sitting.images)
            for canvas in self.stage.canvases.values():
                # Paints that the window system asks for do not pass through `event`.
                canvas.painted.connect(lambda: QTimer.singleShot(0, self._record_view))
        self._take_down()
        self._put_up(screen_class(flow.step)(flow.step, sitting, self.stage, self._upright))

    def event(self, event: QEvent | None) -> bool:
        handled = super().event(event)
        if event is not None and event.type() == QEvent.Type.UpdateRequest:
            self._record_view()  # Qt has just painted, and handed the frame to the display
        return handled

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and self.current and not event.isAutoRepeat():
            self.current.key_changed(event, down=True)

    def keyReleaseEvent(self, event: QKeyEvent | None) -> None:
        if event and self.current and not event.isAutoRepeat():
            self.current.key_changed(event, down=False)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self.sitting.end()

    def _take_down(self) -> None:
        self.stage.put_tools_away()
        if self.current:
            self.current.leave()
            self.current.hide()
            self._layout.removeWidget(self.current)
            self.current.deleteLater()

    def _put_up(self, screen: Screen) -> None:
        self.current = screen
        if screen.shows_image and self._upright:
            screen.setFixedHeight(round(self.monitor.size().height() * _BOTTOM_SHARE))
        elif screen.shows_image:
            screen.setFixedWidth(round(self.monitor.size().width() * _SIDE_SHARE))
        screen.moved.connect(self.follow_flow)
        self._layout.insertWidget(0, screen)
        self.stage.setVisible(screen.shows_image)
        screen.show()
        self._layout.activate()
        screen.keyboard_target().setFocus(Qt.FocusReason.OtherFocusReason)
        self.step_shown.emit()

    def _record_view(self) -> None:
        time_s, screen = now_s(), self.current
        if screen is None or screen.step is not self.sitting.flow.step:
            return
        images = self.stage.panels() if screen.shows_image else []
        if images or not screen.shows_image:
            view = View(panels=(*images, *screen.areas(self.monitor)))
            self.sitting.record_view(screen.step, view, time_s)
