"""The readings that a study's sessions already hold."""

from __future__ import annotations

from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from collector import open_session
from collector.store.find import SESSIONS_FOLDER, sessions_in
from protocols.study import Study
from protocols.view import ImageRecord
from protocols.worklist import Trial


class PastReading(NamedTuple):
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


def past_readings(folder: Path) -> list[PastReading]:
    paths = sessions_in(folder / SESSIONS_FOLDER)
    bar = tqdm(paths, "Reading sessions", leave=False, disable=None, delay=1)
    return [
        PastReading(
            session.path,
            session.study,
            session.reader.lower(),
            reading.trial,
            reading.info.images,
            session.info.started_at
            + timedelta(seconds=reading.info.zero_s - session.info.started_s),
            reading.info.outcome == "finished",
            reading.discard_reason,
            bool(session.simulated),
        )
        for session in map(open_session, bar)
        for reading in session.readings
    ]
