"""Finds the session files that paths on a command line stand for."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from protocols.errors import UserError

SESSIONS_FOLDER = "sessions"
QA_PAGE = Path(SESSIONS_FOLDER, "qa.html")
"""Where the start window keeps its quality report."""


def sessions_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*.h5") if not path.name.startswith("."))


def find_sessions(paths: Iterable[Path]) -> list[Path]:
    """Each path is a session file, or a folder with some anywhere below it."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise UserError(f"{path}: there is no such file or folder.")
        # A study's folder may also hold a great many images, which need not be walked.
        folder = path / SESSIONS_FOLDER if (path / SESSIONS_FOLDER).is_dir() else path
        files = sessions_in(folder) if path.is_dir() else [path]
        if not files:
            raise UserError(
                f"{path}: no session file (*.h5) here. "
                "If a session was cut short, run `readingroom recover` on this folder."
            )
        found |= {file.resolve(): file for file in files}
    return list(found.values())
