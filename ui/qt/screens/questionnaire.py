"""Questions about the reader, outside any case."""

from ui.qt.screens.questions import QuestionsScreen

SCREEN = QuestionsScreen
