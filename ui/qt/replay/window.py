"""The replay and review window."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence

from PyQt6.QtCore import QTimer
from PyQt6.QtGui import QCloseEvent
from PyQt6.QtWidgets import QHBoxLayout, QMainWindow, QVBoxLayout, QWidget

from collector.images.ahead import ImageLoader
from collector.store.reading import Reading
from collector.store.reviewer import Reviewer
from collector.store.session import Session
from protocols.errors import UserError
from protocols.review import Entry
from ui.qt import theme
from ui.qt.replay.acts import Act, Acts
from ui.qt.replay.cases import CaseList
from ui.qt.replay.companions import companions
from ui.qt.replay.controls import Menu, button, row
from ui.qt.replay.correcting import Correcting
from ui.qt.replay.layers import USUAL_LAYERS
from ui.qt.replay.pane import Pane
from ui.qt.replay.pictures import image_paths
from ui.qt.replay.player import Player
from ui.qt.replay.review_panel import ReviewPanel
from ui.qt.replay.sources import Sources
from ui.qt.replay.transport import Transport
from ui.qt.widgets import text_label

_CASES_EM, _REVIEW_EM = 16, 20
_OTHERS_CHANGES_MS = 2000
_STYLE = f"""
QToolButton {{
    background: {theme.SURFACE}; border: 1px solid {theme.BORDER}; border-radius: 4px;
    padding: 0.2em 0.25em;
}}
QToolButton:hover {{ border-color: {theme.BLUE}; }}
QToolButton:checked {{ background: {theme.SELECTED}; border-color: {theme.BLUE}; }}
QLineEdit:focus, QPlainTextEdit:focus, QListWidget:focus, QTreeWidget:focus {{
    border: 1px solid {theme.BLUE};
}}
QAbstractSpinBox QLineEdit, QComboBox QLineEdit {{ border: none; padding: 0; }}
"""


class ReplayWindow(QMainWindow):
    def __init__(
        self,
        sources: Sources,
        first: Reading,
        loader: ImageLoader,
        reviewer: Reviewer,
        layers: Sequence[str] = USUAL_LAYERS,
        whole: bool = False,
    ) -> None:
        super().__init__()
        self._sources, self._loader = sources, loader
        self._companions: Iterator[Reading] | None = None
        self._unjudged = list(dict.fromkeys([first.session, *sources.sessions]))
        self.setWindowTitle("Replay")
        self.setStyleSheet(_STYLE)
        cases, play, show, review = (Menu(self, t) for t in ("&Cases", "&Play", "&Show", "&Review"))
        self.player, self.acts = Player(self), Acts(self)
        self.pane = Pane(loader, first)
        self.beside: Pane | None = None
        self._hears_beside = False
        self.cases = cases.field("Cases", "C", CaseList(sources.readings))
        self.transport = Transport(play, show, self.player, lambda: self.pane.track, set(layers))
        self.transport.whole.setChecked(whole)
        self.review = ReviewPanel(review, reviewer, first)
        self._correct = review.action("Correct the transcript", "T", self._begin_correcting)
        self.correcting = Correcting(review, reviewer)
        self.news = text_label(role="warning")
        self.news.setAccessibleName("Messages")
        self._lay_out(cases, show)
        self.cases.choose(sources.readings.index(first))
        self._connect()
        self._show_reading()
        self.pane.view.setFocus()

    @property
    def reading(self) -> Reading:
        return self.pane.track.reading

    def say(self, text: str = "") -> None:
        self.news.setText("\n".join(filter(None, [*self._sources.problems, text])))

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self.correcting.save()
        self._watch.stop()
        self._unjudged = []
        self.player.close()
        self.acts.close()
        self.cases.stop()

    def _lay_out(self, cases: Menu, show: Menu) -> None:
        for name, key, way in (("Previous case", "PgUp", -1), ("Next case", "PgDown", 1)):
            cases.action(name, key, functools.partial(self._move, way))
        flagged = cases.action("Next flagged", "J", self._next_flagged)
        beside = cases.action("Side by side", "B", self._next_companion)
        cases.action("Hear the other side", "Shift+B", self._hear_other)
        cases.action("Quit", "Ctrl+Q", self.close)
        self._bare = show.action("Only the picture, on the full screen", "F", self._set_bare, False)
        show.action("Back to the picture", "Esc", self._escape)
        self.transport.first_row.addWidget(button(self._correct, "Correct (T)"))
        self._left = QWidget()
        left = QVBoxLayout(self._left)
        left.setContentsMargins(0, 0, 0, 0)
        left.addWidget(self.cases)
        for action in (flagged, beside):
            left.addLayout(row(button(action)))
        self._panes = QHBoxLayout()
        self._panes.addWidget(self.pane, 1)
        middle = QVBoxLayout()
        middle.addLayout(self._panes, 1)
        for part in (self.correcting, self.transport, self.news):
            middle.addWidget(part)
        em = self.fontInfo().pixelSize()
        self._left.setFixedWidth(_CASES_EM * em)
        self.review.setFixedWidth(max(_REVIEW_EM * em, self.review.minimumSizeHint().width()))
        whole = QWidget()
        self._columns = QHBoxLayout(whole)
        self._columns.addWidget(self._left)
        self._columns.addLayout(middle, 1)
        self._columns.addWidget(self.review)
        self.setCentralWidget(whole)

    def _connect(self) -> None:
        self.cases.chosen.connect(self._choose)
        self.cases.judged.connect(self._show_findings)
        self.pane.sought.connect(self.player.seek)
        self.pane.settled.connect(self._work_ahead)
        self.player.moved.connect(self._show_time)
        self.transport.looks_changed.connect(self._show_looks)
        self.correcting.hear.connect(self.player.play)
        self.acts.saved.connect(self._saved)
        for source in (self.review.act, self.correcting.act):
            source.connect(self._do)
        for source in (
            self.review.said,
            self.acts.refused,
            self.player.silenced,
            self.cases.failed,
        ):
            source.connect(self.say)
        self._watch = QTimer(self)
        self._watch.timeout.connect(lambda: self._take_changes(self.reading.session))
        self._watch.start(_OTHERS_CHANGES_MS)
        if self.pane.is_settled:
            QTimer.singleShot(0, self._work_ahead)

    def _all_panes(self) -> list[Pane]:
        return [self.pane, *filter(None, [self.beside])]

    def _move(self, way: int) -> None:
        self.cases.choose(self.cases.row + way)

    def _next_flagged(self) -> None:
        if not self.cases.choose_next_flagged():
            self.say("No other flagged reading awaits a decision.")

    def _choose(self, reading: Reading) -> None:
        self.correcting.save()
        self.player.pause()
        self._companions = None
        self._set_beside(None)
        self.pane.show_reading(reading)
        self.player.time_s = 0.0
        self._show_reading()

    def _show_reading(self) -> None:
        self.say()
        self.review.setEnabled(self.reading.session not in self._sources.read_only)
        self.review.show_reading(self.reading)
        self._show_findings()
        self._show_looks()

    def _show_findings(self) -> None:
        reading, words = self.reading, self.pane.track.words
        status, reasons = self.cases.flag(reading)
        lines = [str(reading.decision or status.capitalize() or "Not judged yet")]
        lines += [f"• {reason}" for reason in reasons]
        runs = itertools.groupby(enumerate(self.pane.added), lambda pair: pair[1] - pair[0])
        added = [" ".join(words[place].text for _, place in run) for _, run in runs]
        lines += [f"• The reader added when correcting: {text}" for text in added]
        lines += [f"Labels: {', '.join(reading.info.labels)}"] * bool(reading.info.labels)
        self.review.show_findings(lines + [f"Note: {note}" for note in reading.notes])

    def _show_looks(self) -> None:
        controls, panes = self.transport, self._all_panes()
        length_s = max(pane.track.length_s(controls.later_steps.isChecked()) for pane in panes)
        for pane in panes:
            pane.set_looks(controls.layers, controls.whole.isChecked(), length_s)
            pane.set_bare(self._bare.isChecked())
        self.player.load(self._heard().track, length_s)

    def _heard(self) -> Pane:
        return self.beside if self.beside and self._hears_beside else self.pane

    def _show_time(self, time_s: float) -> None:
        for pane in self._all_panes():
            pane.show_time(time_s)

    def _work_ahead(self) -> None:
        """Only once the image is up, which must not wait for this."""
        for reading in self.cases.readings[self.cases.row + 1 :][:1]:
            for path in image_paths(reading).values():
                self._loader.request(path)
        self.cases.judge([s for s in self._unjudged if s not in self._sources.read_only])
        self._unjudged = []

    def _next_companion(self) -> None:
        if self._companions is None:
            self._companions = iter(companions(self.reading, self._sources))
        other = next(self._companions, None)
        self.say("" if other or self.beside else "No other reading of this image was found.")
        if other is None:
            self._companions = None
        self._set_beside(other)
        self._show_looks()

    def _set_beside(self, reading: Reading | None) -> None:
        self._hears_beside = False
        if self.beside:
            self.beside.hide()
            self.beside.deleteLater()
        self.beside = Pane(self._loader, reading) if reading else None
        if self.beside:
            self.beside.sought.connect(self.player.seek)
            self._panes.addWidget(self.beside, 1)

    def _hear_other(self) -> None:
        self._hears_beside = not self._hears_beside
        self._show_looks()
        self.say(f"You hear {self._heard().track.reading.id}.")

    def _set_bare(self) -> None:
        bare = self._bare.isChecked()
        self.correcting.save()
        for part in (self.menuBar(), self._left, self.review, self.transport, self.news):
            if part:
                part.setVisible(not bare)
        self._columns.setContentsMargins(*[0 if bare else -1] * 4)
        self._show_looks()
        self.showFullScreen() if bare else self.showMaximized()

    def _escape(self) -> None:
        if self._bare.isChecked():
            self._bare.trigger()
        self.pane.view.setFocus()

    def _begin_correcting(self) -> None:
        if self.review.isEnabled():
            self.player.pause()
            self._hears_beside = False
            self._show_looks()
            self.correcting.begin(self.pane.track)

    def _do(self, reading: Reading, act: Act) -> None:
        if reading.session in self._sources.read_only:
            self.say("This session could not be opened whole, so it cannot be reviewed.")
            return
        self.say("Saving…")
        self.acts.do(reading, act)
        self.pane.view.setFocus()

    def _saved(self, session: Session, entry: Entry) -> None:
        self._take_changes(session)
        self.say("Saving…" if self.acts.pending else f"Saved as change {entry.number}.")

    def _take_changes(self, session: Session) -> None:
        """Ours, and those of anyone who is reviewing the same session."""
        before = session.review.history(self.reading.id)
        try:
            if not session.review.refresh():
                return
        except UserError as error:
            self.say(str(error))
            return
        self.cases.show_flags()
        if self._watch.isActive():
            self.cases.judge([session])
        if session is self.reading.session and session.review.history(self.reading.id) != before:
            self.pane.show_reading(self.reading)
            self._show_reading()
