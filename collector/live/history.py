"""What a study's folder says has been read, and which reading ids are taken."""

from __future__ import annotations

import secrets
import zlib
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from collector.live.past_readings import past_readings, time_of_day
from collector.store import journal as journals
from collector.store.find import SESSIONS_FOLDER
from collector.store.recovery import find_journals
from protocols.errors import UserError
from protocols.worklist import Trial

_SERIALS = 1_000_000
_BLOCK = 1000


@dataclass
class History:
    done: dict[str, datetime] = field(default_factory=dict)
    """When this reader read each trial that they finished, by its key."""
    seen_cases: set[str] = field(default_factory=set)
    taken_serials: set[int] = field(default_factory=set)
    unreadable: list[UserError] = field(default_factory=list)

    def add(self, trial: Trial, read_at: datetime, finished: bool) -> None:
        self.seen_cases.add(trial.case.id)
        if finished:
            self.done[trial.key] = read_at


def read_history(folder: Path, reader: str) -> History:
    history = History()
    # Journals first: one that goes while we look has left a session file.
    for journal in find_journals(folder / SESSIONS_FOLDER):
        _add_journal(history, journal, reader)
    for reading in past_readings(folder, history.unreadable.append):
        history.taken_serials.add(int(reading.id[-6:]))
        if reading.reader == reader:
            history.add(reading.trial, reading.read_at, reading.finished)
    return history


def _add_journal(history: History, journal: Path, reader: str) -> None:
    """One that is running, or that could not be recovered."""
    try:
        with journals.open_journal(journal) as opened:
            info = opened.info
            history.taken_serials.update(range(*info.reading_serials))
            if info.reader != reader:
                return
            from collector.store.story import Story  # slow, and seldom needed

            readings = Story.of(opened).readings.values()
    except UserError as error:
        if journal.exists():
            history.unreadable.append(error)
        return
    if journals.is_in_use(journal):
        raise UserError(
            f"{journal}: {reader} is already being recorded. Let that session end first."
        )
    for told in readings:
        read_at = time_of_day(info, told.started.time_s)
        history.add(told.started.trial, read_at, told.outcome == "finished")


def free_serials(reader: str, history: History, count: int) -> tuple[int, int]:
    """A run of serials for a sitting's reading ids.

    Each reader starts from a place of their own, so that readers who work on copies of a study
    on different computers are unlikely to meet. An unreadable session may have used that place.
    """
    in_order = sorted(history.taken_serials)
    place = secrets.randbits(32) if history.unreadable else zlib.crc32(reader.encode())
    for start in (place % (_SERIALS // _BLOCK) * _BLOCK, 0):
        for serial in in_order:
            if start <= serial < start + count:
                start = serial + 1
        if start + count <= _SERIALS:
            return start, start + count
    raise UserError("This study has used up its million reading ids. Start a new study.")
