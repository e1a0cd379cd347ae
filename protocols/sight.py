"""Why a reader may not see their screen as we painted it. Each is a cause in the `gaps` table."""

MINIMISED = "The reader's window was minimised."
HIDDEN = "The reader's window was covered, or the screen was locked."
PARTLY_HIDDEN = "Another window covered a part of the reader's."
FROZEN = "The reader's window was frozen."
ASKED_TO_STOP = "The reader was being asked whether to stop."
SCREEN_CHANGED = "The screen's resolution or scale was changed."

COVERED = "(covered)"
"""The name of a panel that stands for another program's window."""
