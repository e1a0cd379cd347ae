"""The look of every window: nearly black, as a reading room is dark and light moves the pupil.

The accents are from Okabe and Ito's palette, which colour-blind readers can tell apart.
"""

from __future__ import annotations

from PyQt6.QtGui import QColor, QPalette
from PyQt6.QtWidgets import QApplication

BACKGROUND = "#000000"
SURFACE = "#16181b"
BORDER = "#3a3f45"
TEXT = "#b4b9bf"
QUIET_TEXT = "#7d848c"
SELECTED = "#1f4660"
BLUE = "#56b4e9"
ORANGE = "#e69f00"
GREEN = "#009e73"
YELLOW = "#f0e442"
VERMILION = "#d55e00"
PURPLE = "#cc79a7"

_STYLE = f"""
QPushButton {{
    background: {SURFACE}; border: 1px solid {BORDER}; border-radius: 4px; padding: 0.4em 0.7em;
}}
QPushButton:hover, QPushButton:focus {{ border-color: {BLUE}; outline: none; }}
QPushButton:checked {{ background: {SELECTED}; border-color: {BLUE}; }}
QPushButton:disabled {{ color: {BORDER}; border-color: {SURFACE}; }}
QLineEdit, QTextEdit, QPlainTextEdit {{ border: 1px solid {BORDER}; padding: 0.3em; }}
QLabel[role="quiet"] {{ color: {QUIET_TEXT}; }}
QLabel[role="warning"] {{ color: {ORANGE}; }}
"""


def apply_theme(application: QApplication) -> None:
    roles = QPalette.ColorRole
    palette = QPalette(QColor(SURFACE), QColor(BACKGROUND))
    for role in (roles.WindowText, roles.Text, roles.ButtonText, roles.HighlightedText):
        palette.setColor(role, QColor(TEXT))
    palette.setColor(roles.Base, QColor(SURFACE))
    palette.setColor(roles.Highlight, QColor(SELECTED))
    palette.setColor(roles.PlaceholderText, QColor(QUIET_TEXT))
    application.setStyle("Fusion")
    application.setPalette(palette)
    application.setStyleSheet(_STYLE)
