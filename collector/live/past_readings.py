"""The readings that a study's sessions already hold."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from collector import open_session
from collector.store.find import SESSIONS_FOLDER, sessions_in
from protocols.errors import UserError
from protocols.session import SessionInfo
from protocols.study import Study
from protocols.view import ImageRecord
from protocols.worklist import Trial

READ_AGAIN = "Until then, its cases count as unread."


class PastReading(NamedTuple):
    id: str
    session: Path
    study: Study
    """As it was then."""
    reader: str
    trial: Trial
    images: tuple[ImageRecord, ...]
    read_at: datetime
    finished: bool
    """Neither interrupted nor redone. Its gaze may still have been discarded."""
    discard_reason: str
    simulated: bool


def past_readings(
    folder: Path, on_unreadable: Callable[[UserError], None] | None = None
) -> list[PastReading]:
    """Without `on_unreadable`, a session that cannot be read is an error."""
    past: list[PastReading] = []
    paths = sessions_in(folder / SESSIONS_FOLDER)
    for path in tqdm(paths, "Reading sessions", leave=False, disable=None, delay=1):
        try:
            past += _readings_in(path, reviewed=True)
        except UserError as error:
            if on_unreadable is None:
                raise
            try:  # only its review may be at fault
                past += _readings_in(path, reviewed=False)
            except UserError:
                on_unreadable(error)
    return past


def time_of_day(info: SessionInfo, time_s: float) -> datetime:
    return info.started_at + timedelta(seconds=time_s - info.started_s)


def _readings_in(path: Path, reviewed: bool) -> list[PastReading]:
    session = open_session(path, reviewed=reviewed)
    return [
        PastReading(
            reading.id,
            session.path,
            session.study,
            session.reader.lower(),
            reading.trial,
            reading.info.images,
            time_of_day(session.info, reading.info.zero_s),
            reading.info.outcome == "finished",
            reading.discard_reason,
            bool(session.simulated),
        )
        for reading in session.readings
    ]
