"""What a study's folder says has been read, and which reading ids are taken."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from collector.store import journal as journals
from collector.store.find import sessions_in
from collector.store.recovery import find_journals
from protocols.errors import UserError

_SERIALS = 1_000_000
_BLOCK = 1000


@dataclass
class History:
    done: dict[str, datetime] = field(default_factory=dict)
    """When this reader finished each trial, by its key."""
    seen_cases: set[str] = field(default_factory=set)
    taken_serials: set[int] = field(default_factory=set)


def read_history(sessions: Path, reader: str) -> History:
    history = History()
    for journal in find_journals(sessions):
        with journals.open_journal(journal) as running:
            info = running.info
        if info.reader == reader:
            raise UserError(
                f"{journal}: {reader} is already being recorded. Let that session end first."
            )
        history.taken_serials.update(range(*info.reading_serials))
    for path in sessions_in(sessions):
        from collector.store.session import Session  # slow, and a first sitting needs none

        session = Session(path, reviewed=False)
        for reading in session.readings:
            history.taken_serials.add(int(reading.id[-6:]))
            if session.reader == reader:
                history.seen_cases.add(reading.trial.case.id)
                if reading.info.outcome == "finished":
                    history.done[reading.trial.key] = session.info.started_at
    return history


def free_serials(reader: str, taken: Iterable[int], count: int) -> tuple[int, int]:
    """A run of serials for a sitting's reading ids.

    Each reader starts from a place of their own, so that readers who work on copies of a study
    on different computers are unlikely to meet.
    """
    in_order = sorted(taken)
    for start in (zlib.crc32(reader.encode()) % (_SERIALS // _BLOCK) * _BLOCK, 0):
        for serial in in_order:
            if start <= serial < start + count:
                start = serial + 1
        if start + count <= _SERIALS:
            return start, start + count
    raise UserError("This study has used up its million reading ids. Start a new study.")
