"""The list of readings, with their quality flags."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from typing import NamedTuple

from PyQt6.QtCore import QProcess, pyqtSignal
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from collector.store.reading import Reading
from collector.store.session import Session
from ui.qt import theme

_LOOKS = {
    "pass": ("✓ pass", theme.GREEN),
    "warn": ("! warn", theme.YELLOW),
    "discard": ("✗ discard", theme.VERMILION),
    "added": ("+ added", theme.ORANGE),
    "kept": ("✓ kept", theme.BLUE),
    "discarded": ("✗ discarded", theme.PURPLE),
    "": ("…", theme.QUIET_TEXT),
}


class Flag(NamedTuple):
    status: str
    reasons: Sequence[str]


class CaseList(QTreeWidget):
    chosen = pyqtSignal(Reading)
    judged = pyqtSignal()
    failed = pyqtSignal(str)

    def __init__(self, readings: Sequence[Reading]) -> None:
        super().__init__()
        self.readings = readings
        self._verdicts: dict[Session, dict[str, Flag]] = {}
        self._waiting: list[Session] = []
        self._judging: Session | None = None
        self._process = QProcess(self)
        self._process.finished.connect(self._take_verdicts)
        self._items = [
            QTreeWidgetItem(["", str(r.recorded_info.number), r.session.reader, r.trial.case.id])
            for r in readings
        ]
        self.setHeaderLabels(["Quality", "No.", "Reader", "Case"])
        self.setColumnHidden(2, len({reading.session.reader for reading in readings}) == 1)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAccessibleName("Cases")
        if header := self.header():
            header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.addTopLevelItems(self._items)
        self.show_flags()
        self.currentItemChanged.connect(lambda: self.chosen.emit(self.readings[self.row]))

    @property
    def row(self) -> int:
        return self.currentIndex().row()

    def choose(self, row: int) -> None:
        self.setCurrentItem(self._items[min(max(row, 0), len(self._items) - 1)])

    def choose_next_flagged(self) -> bool:
        """The next that is flagged and that no reviewer has decided, if there is one."""
        for step in range(1, len(self.readings)):
            row = (self.row + step) % len(self.readings)
            if self.flag(self.readings[row]).status in ("warn", "discard", "added"):
                self.choose(row)
                return True
        return False

    def flag(self, reading: Reading) -> Flag:
        """Until its session is judged, only what the recording itself has against it."""
        flag = self._verdicts.get(reading.session, {}).get(reading.id)
        if flag is None:
            info = reading.info
            flag = Flag("discard", [info.discard_reason]) if info.discard_reason else Flag("", ())
            if not flag.status and info.quality and info.quality.verdict == "warn":
                flag = Flag("warn", info.quality.reasons)
        if decision := reading.decision:
            others = [reason for reason in flag.reasons if reason != decision.reason]
            return Flag("kept" if decision.keep else "discarded", others)
        return flag

    def show_flags(self) -> None:
        for reading, item in zip(self.readings, self._items, strict=True):
            text, colour = _LOOKS[self.flag(reading).status]
            item.setText(0, text)
            item.setForeground(0, QColor(colour))

    def judge(self, sessions: Sequence[Session]) -> None:
        self._waiting = list(dict.fromkeys([*sessions, *self._waiting]))
        if self._judging is None and self._waiting:
            session = self._judging = self._waiting.pop(0)
            # It finds its modules where this process does, whatever the current folder holds.
            start = (
                f"import sys; sys.path[:] = {sys.path!r}; import ui.qt.replay.judge as j; j.main()"
            )
            arguments = ["-c", start, str(session.path), str(session.image_root)]
            self._process.start(sys.executable, arguments)

    def stop(self) -> None:
        self._process.blockSignals(True)
        self._process.kill()
        self._process.waitForFinished()

    def _take_verdicts(self, exit_code: int) -> None:
        session, self._judging = self._judging, None
        answer = self._process.readAllStandardOutput().data().splitlines()
        errors = self._process.readAllStandardError().data().decode(errors="replace").splitlines()
        if exit_code or not answer:
            self.failed.emit(" ".join(["The quality checks could not be run.", *errors[-1:]]))
        elif session:
            verdicts = json.loads(answer[-1])
            self._verdicts[session] = {name: Flag(*flag) for name, flag in verdicts.items()}
            self.show_flags()
            self.judged.emit()
        self.judge([])
