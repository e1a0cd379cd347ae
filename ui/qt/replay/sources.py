"""Opens the sessions to replay, as far as each can be opened."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from collector.store.find import find_sessions
from collector.store.reading import Reading
from collector.store.salvage import salvage
from collector.store.session import Session
from protocols.errors import UserError
from protocols.mistakes import counted, listed, quoted


@dataclass
class Sources:
    image_root: Path | None = None
    sessions: list[Session] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    read_only: set[Session] = field(default_factory=set)
    """Those that were not opened whole, and take no review."""

    @property
    def readings(self) -> list[Reading]:
        return [reading for session in self.sessions for reading in session.readings]

    def reading(self, wanted: str) -> Reading:
        readings = self.readings
        for reading in readings:
            if reading.id.casefold() == wanted.strip().casefold():
                return reading
        ids = [reading.id for reading in readings]
        raise UserError(
            f"There is no reading {quoted(wanted)}. Their ids run from {ids[0]} to {ids[-1]}."
        )


def open_sources(paths: Sequence[Path], image_root: Path | None, scratch: Path) -> Sources:
    """`scratch` is a private folder that lasts as long as they are used."""
    if image_root and not image_root.is_dir():
        raise UserError(f"{image_root}: there is no such folder. Check --image-root.")
    sources = Sources(image_root)
    for path in find_sessions(paths):
        try:
            sources.sessions.append(Session(path, image_root))
        except UserError as error:
            session, outcome = _what_is_left(path, image_root, scratch)
            sources.problems.append(f"{error} {outcome}".strip())
            if session:
                sources.sessions.append(session)
                sources.read_only.add(session)
    if not sources.readings:
        raise UserError(listed(sources.problems or [f"{paths[0]}: there is no reading to replay."]))
    return sources


def _what_is_left(path: Path, image_root: Path | None, scratch: Path) -> tuple[Session | None, str]:
    try:
        return Session(path, image_root, reviewed=False), "The session is shown without its review."
    except UserError:
        session = salvage(path, Path(tempfile.mkdtemp(dir=scratch)), image_root)
    if session is None:
        return None, ""
    return session, f"Showing what could be read of {counted(len(session.readings), 'reading')}."
