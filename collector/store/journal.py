"""The journal: every packet of a running session, in SQLite, which survives a kill at any moment.

A journal is a folder beside the session file that it will become.
"""

from __future__ import annotations

import contextlib
import math
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import ValidationError

from collector.store.private import make_private_file, make_private_folder, sync_folder
from protocols.errors import UserError
from protocols.events import Event, parse_event
from protocols.samples import RawGaze
from protocols.session import SessionInfo
from protocols.streams import GAZE_KIND, OUTSIDE_KIND, SOUND_KIND, Packet, unpack_gaze

SUFFIX = ".journal"
_DATABASE = "packets.sqlite"
_SCHEMA = """
CREATE TABLE session (info TEXT NOT NULL);
CREATE TABLE packets (
    source TEXT NOT NULL, number INTEGER NOT NULL, time_s REAL NOT NULL, kind TEXT NOT NULL,
    payload BLOB NOT NULL, arrived_s REAL NOT NULL, stream TEXT NOT NULL
);
CREATE UNIQUE INDEX in_order ON packets (stream, time_s, source, number);
"""
_GAZE_ARRIVES_WITHIN_S = 5.0
_EVENTS = "events"
_EYE_EVENTS = "eye_events_parsed"
_VIEWS = "view_shown"
_OWN_STREAMS = (GAZE_KIND, SOUND_KIND, OUTSIDE_KIND, _EYE_EVENTS, _VIEWS)

Holder = Literal["owner", "writer"]
"""`record` or `recover` owns a journal. Its recorder writes it, and may outlive the owner."""


def lock(journal: Path, holder: Holder) -> BaseFileLock:
    """An operating-system lock, so that it ends with its process."""
    return FileLock(journal / f"{holder}.lock", mode=0o600)


def is_in_use(journal: Path) -> bool:
    try:
        with lock(journal, "owner").acquire(timeout=0):
            return False
    except Timeout:
        return True


def create_journal(folder: Path, info: SessionInfo) -> Path:
    journal = folder / f"{info.id}{SUFFIX}"
    # Made under another name, so that a kill never leaves a journal that has no description.
    draft = folder / f".{info.id}.new"
    make_private_folder(draft)
    make_private_file(draft / _DATABASE)
    with contextlib.closing(sqlite3.connect(draft / _DATABASE)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.executescript(_SCHEMA)
        with database:
            database.execute("INSERT INTO session VALUES (?)", [info.model_dump_json()])
    draft.rename(journal)
    sync_folder(folder)
    return journal


def session_path(journal: Path) -> Path:
    return journal.with_suffix(".h5")


def size_bytes(journal: Path) -> int:
    return sum(file.stat().st_size for file in journal.iterdir())


def _connect(journal: Path) -> sqlite3.Connection:
    # mode=rw: a journal that has vanished is an error, not a new empty one.
    return sqlite3.connect(f"{(journal / _DATABASE).resolve().as_uri()}?mode=rw", uri=True)


class JournalWriter:
    def __init__(self, journal: Path) -> None:
        self._lock = lock(journal, "writer")
        self._lock.acquire()
        self._database = _connect(journal)
        self._database.execute("PRAGMA synchronous = FULL")
        self._database.execute("PRAGMA fullfsync = ON")  # macOS

    def write(self, arrivals: Iterable[tuple[Packet, float]]) -> None:
        """Put packets, with their times of arrival, on the disk: all of them or none.

        One that is already there is passed over.
        """
        rows = (
            (*packet, arrived_s, packet.kind if packet.kind in _OWN_STREAMS else _EVENTS)
            for packet, arrived_s in arrivals
        )
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO packets VALUES (?,?,?,?,?,?,?)", rows)

    def close(self) -> None:
        self._database.close()
        self._lock.release()


class Journal:
    """Reads a journal, also while it is being written."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        (row,) = database.execute("SELECT info FROM session")
        self.info = SessionInfo.model_validate_json(row[0])

    def events(self, with_views: bool = False) -> list[Event]:
        """In order of time, without the live parser's."""
        streams = (_EVENTS, _VIEWS) if with_views else (_EVENTS,)
        events = [parse_event(p.payload) for stream in streams for p in self.packets(stream)]
        return sorted(events, key=lambda event: event.time_s)

    def live_eye_events(self, start_s: float = -math.inf) -> Iterator[Event]:
        return (parse_event(packet.payload) for packet in self.packets(_EYE_EVENTS, start_s))

    def packets(
        self, stream: str, start_s: float = -math.inf, end_s: float = math.inf
    ) -> Iterator[Packet]:
        return map(
            Packet._make,
            self.select("source, number, time_s, kind, payload", stream, start_s, end_s),
        )

    def select(
        self, columns: str, stream: str, start_s: float = -math.inf, end_s: float = math.inf
    ) -> Iterable[tuple[Any, ...]]:
        """Chosen SQL expressions of a stream's packets, in the order sent."""
        return self._database.execute(
            f"SELECT {columns} FROM packets WHERE stream = ? AND time_s BETWEEN ? AND ?"
            " ORDER BY time_s, source, number",
            [stream, start_s, end_s],
        )

    def gaze_between(self, start_s: float, end_s: float) -> RawGaze:
        """With the times that it was given live."""
        packets = self.packets(GAZE_KIND, start_s, end_s + _GAZE_ARRIVES_WITHIN_S)
        gaze = unpack_gaze(b"".join(packet.payload for packet in packets))
        return gaze[(gaze["time_s"] >= start_s) & (gaze["time_s"] <= end_s)]

    def last_time_s(self) -> float:
        latest = "SELECT max(time_s) FROM packets WHERE stream = ?"
        return max(
            self._database.execute(latest, [stream]).fetchone()[0] or self.info.started_s
            for stream in (_EVENTS, *_OWN_STREAMS)
        )

    def counts(self) -> list[tuple[str, int, int]]:
        """For each source, the packets kept and those missing from its numbering."""
        return self._database.execute(
            "SELECT source, count(*), max(number) + 1 - count(*)"
            " FROM packets INDEXED BY in_order GROUP BY source"
        ).fetchall()


@contextlib.contextmanager
def open_journal(journal: Path) -> Iterator[Journal]:
    try:
        with contextlib.closing(_connect(journal)) as database:
            yield Journal(database)
    except (sqlite3.Error, ValidationError) as error:
        cause = error if isinstance(error, sqlite3.Error) else "an entry is damaged"
        raise UserError(
            f"{journal}: cannot read this journal ({cause}). It has been left as it is."
        ) from error
