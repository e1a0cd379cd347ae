"""Carries out a reviewer's acts in order, off the window's thread, as some take seconds."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from PyQt6.QtCore import QObject, Qt, pyqtSignal

from collector.store.reading import Reading
from collector.store.session import Session
from protocols.errors import UserError
from protocols.review import Entry

Act = Callable[[Reading], Entry]


class Acts(QObject):
    saved = pyqtSignal(Session, Entry)
    refused = pyqtSignal(str)
    _ended = pyqtSignal(Session, Future)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.pending = 0
        self._thread = ThreadPoolExecutor(1, "review")
        self._ended.connect(self._report, Qt.ConnectionType.QueuedConnection)

    def do(self, reading: Reading, act: Act) -> None:
        """The act gets the reading from a session of its own, as one serves a single thread."""
        session = reading.session
        self.pending += 1
        future = self._thread.submit(lambda: act(Session(session.path)[reading.id]))
        future.add_done_callback(lambda done: self._ended.emit(session, done))

    def close(self) -> None:
        """Returns when all is saved."""
        self._thread.shutdown()

    def _report(self, session: Session, future: Future[Entry]) -> None:
        self.pending -= 1
        try:
            self.saved.emit(session, future.result())
        except UserError as error:
            self.refused.emit(str(error))
