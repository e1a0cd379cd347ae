"""The small widgets of the start window's pages."""

from __future__ import annotations

import string
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QAbstractTableModel, QItemSelection, QModelIndex, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QKeyEvent, QTextCharFormat, QWheelEvent
from PyQt6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QPlainTextEdit,
    QPushButton,
    QTableView,
    QWidget,
)

from protocols.checks import Check
from ui.qt import theme
from ui.qt.widgets import text_label

_STATUS_COLOURS = {"ok": theme.GREEN, "warn": theme.ORANGE, "fail": theme.VERMILION}
_STATUS_WORDS = {"ok": "OK", "warn": "Warning", "fail": "Failed"}


def action(text: str, act: Callable[[], object]) -> QPushButton:
    made = QPushButton(text)
    made.setAccessibleName(text.rstrip("…"))
    made.setAutoDefault(True)  # so that Enter presses it too
    made.clicked.connect(lambda: act())
    return made


def caption(text: str, control: QWidget) -> QLabel:
    """It names the control, on the screen and to a screen reader."""
    label = text_label(text)
    label.setWordWrap(False)
    label.setBuddy(control)
    control.setAccessibleName(text)
    return label


def row(*widgets: QWidget, fill: bool = False) -> QHBoxLayout:
    """With `fill`, the first widget takes the spare width."""
    layout = QHBoxLayout()
    for at, widget in enumerate(widgets):
        layout.addWidget(widget, fill and at == 0)
    if not fill:
        layout.addStretch(1)
    return layout


def new_form() -> QFormLayout:
    form = QFormLayout()
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return form


def assign_keys(page: QWidget) -> None:
    """Gives each button and caption an Alt key of its own: an initial, while they last."""
    named: list[QAbstractButton | QLabel] = [*page.findChildren(QAbstractButton)]
    named += [label for label in page.findChildren(QLabel) if label.buddy() is not None]
    free = list(string.ascii_uppercase + string.digits)
    for widget in named:
        text = widget.property("plain") or widget.text()
        if not text or not free:
            continue
        widget.setProperty("plain", text)
        initials = [at for at in range(len(text)) if at == 0 or text[at - 1] == " "]
        at = next((at for at in (*initials, *range(len(text))) if text[at].upper() in free), None)
        if at is None:
            widget.setText(f"{text} (&{free.pop()})")
        else:
            free.remove(text[at].upper())
            widget.setText(f"{text[:at]}&{text[at:]}")


def ask_for_folder(parent: QWidget, title: str, then: Callable[[Path], None]) -> None:
    dialog = QFileDialog(parent, title)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    dialog.finished.connect(dialog.deleteLater)
    dialog.resize(parent.size())
    dialog.open()


class Choice(QComboBox):
    """A list of values. Scrolling the page past it never changes it."""

    def __init__(self) -> None:
        super().__init__()
        self._values: list[Any] = []
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMaxVisibleItems(20)

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self.count() else None

    def offer(self, texts: Sequence[tuple[Any, str]], chosen: Any, absent: str = "{}") -> None:
        """A chosen value that is not on offer is added, worded by `absent`, so that it is kept."""
        if chosen not in [value for value, _ in texts]:
            texts = [*texts, (chosen, absent.format(chosen))]
        self.blockSignals(True)
        self._values = [value for value, _ in texts]
        self.clear()
        self.addItems(text for _, text in texts)
        self.setCurrentIndex(self._values.index(chosen))
        self.blockSignals(False)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event:
            event.ignore()


class _Cells(QAbstractTableModel):
    def __init__(self, header: Sequence[str], parent: QWidget) -> None:
        super().__init__(parent)
        self.header = header
        self.rows: Sequence[Sequence[str]] = ()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.rows)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.header)

    def data(self, index: QModelIndex, role: int = 0) -> str | None:
        shown = role == Qt.ItemDataRole.DisplayRole
        return self.rows[index.row()][index.column()] if shown else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        return self.header[section].capitalize() if role == Qt.ItemDataRole.DisplayRole else None


class Table(QTableView):
    """Rows of plain text. Only those in sight cost any time."""

    chosen = pyqtSignal()
    """Another row has been selected."""

    def __init__(self, *header: str) -> None:
        super().__init__()
        self._cells = _Cells(header, self)
        self.setModel(self._cells)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        top, side = self.horizontalHeader(), self.verticalHeader()
        assert top is not None
        assert side is not None
        top.setStretchLastSection(True)
        top.setHighlightSections(False)
        top.setResizeContentsPrecision(20)
        top.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        side.setDefaultSectionSize(round(1.5 * self.fontMetrics().height()))
        side.hide()

    @property
    def rows(self) -> Sequence[Sequence[str]]:
        return self._cells.rows

    @property
    def at(self) -> int | None:
        return next((index.row() for index in self.selectedIndexes()), None)

    def show_rows(self, rows: Sequence[Sequence[str]]) -> None:
        self._cells.beginResetModel()
        self._cells.rows = rows
        self._cells.endResetModel()
        for column in range(len(self._cells.header) - 1):
            self.resizeColumnToContents(column)
            self.setColumnWidth(column, self.columnWidth(column) + self.fontMetrics().height())

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        # Qt would step over the first row, and so never select an only one.
        if self.at is None and event is not None and event.key() == Qt.Key.Key_Down:
            self.selectRow(0)
        else:
            super().keyPressEvent(event)

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        self.chosen.emit()


class Report(QPlainTextEdit):
    """Text that can be read and copied with the keyboard."""

    def __init__(self) -> None:
        super().__init__()
        self.setReadOnly(True)
        self.setTabChangesFocus(True)
        self.setMaximumBlockCount(2000)
        flags = Qt.TextInteractionFlag
        self.setTextInteractionFlags(flags.TextSelectableByMouse | flags.TextSelectableByKeyboard)

    def add_check(self, check: Check) -> None:
        cursor = self.textCursor()
        cursor.movePosition(cursor.MoveOperation.End)
        look = QTextCharFormat()
        look.setForeground(QColor(_STATUS_COLOURS[check.status]))
        cursor.insertText(f"{check.name.capitalize()}: {_STATUS_WORDS[check.status]}.  ", look)
        look.setForeground(QColor(theme.TEXT))
        lines = [*check.message.splitlines(), *([f"→ {check.remedy}"] if check.remedy else [])]
        cursor.insertText("\n      ".join(lines) + "\n\n", look)
