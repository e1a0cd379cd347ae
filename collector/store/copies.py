"""Sorts session files into recordings, and gives each recording and reading an id of its own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from collector.store.session import Session


@dataclass
class Recording:
    copies: list[Session]
    """The one to use comes first."""
    id: str
    reading_ids: dict[str, str]
    """For each reading that counts, by its id in the file, the id that it goes by."""

    @property
    def session(self) -> Session:
        return self.copies[0]


def recordings_of(files: Sequence[Session]) -> list[Recording]:
    """In the order in which they began. Neither a file's name nor its folder changes an id."""
    # An export that was imported again may have its original's id with or without the date.
    undated = {s.info.id: s.info.undated_id for s in files if s.info.rig is not None}
    by_id = defaultdict(list)
    for session in files:
        by_id[undated.get(session.info.id, session.info.id)].append(session)
    recordings = [recording for namesakes in by_id.values() for recording in _apart(namesakes)]
    recordings.sort(key=lambda r: (min(c.info.started_at for c in r.copies), r.id, r.session.tag))
    _make_ids_unique(recordings)
    return recordings


def _apart(namesakes: list[Session]) -> list[Recording]:
    """A copy adds no reading. One that does, as half of a rescued session may, counts for those."""
    recordings: list[Recording] = []
    for session in sorted(namesakes, key=_preference) if len(namesakes) > 1 else namesakes:
        same = [recording for recording in recordings if _is_of(session, recording)]
        known = {id_ for recording in same for id_ in _ids_in_exports(recording)}
        new = {reading.id: reading.id for reading in session.readings if reading.id not in known}
        if same and not new:
            same[0].copies.append(session)
        else:
            recordings.append(Recording([session], session.info.id, new))
    return recordings


def _is_of(session: Session, recording: Recording) -> bool:
    """An export that was imported again is a copy too, though it lacks the date and the rig."""
    if session.tag == recording.session.tag:
        return True
    ids = {reading.id for reading in session.readings}
    if session.info.rig is not None or (ids and not ids & _ids_in_exports(recording)):
        return False
    # The readings of a vendor's file are merely numbered, so their ids prove nothing.
    return not any(id_.startswith(f"{session.info.id}_") for id_ in ids)


def _ids_in_exports(recording: Recording) -> set[str]:
    return {id_ + end for id_ in recording.reading_ids for end in ("", f"_{recording.session.tag}")}


def _preference(session: Session) -> tuple[object, ...]:
    """The original, the fullest, one whose voice was forgotten, and the nearest to the top."""
    infos, path = [reading.recorded_info for reading in session.readings], session.path.absolute()
    return (
        session.info.rig is None,
        -sum(info.outcome == "finished" for info in infos),
        -len(infos),
        -sum(len(info.answers) for info in infos),
        -sum(info.duration_s for info in infos),
        sum(info.words_missing for info in infos),
        not session.info.voice_removed,
        len(path.parts),
        ".other-" in path.name,  # `recover` has put a better one in its place
        path.stem != session.info.id,
        path,
    )


def _make_ids_unique(recordings: Sequence[Recording]) -> None:
    """The first to use an id keeps it, and people come before scripts. Others add their tag."""
    sessions: set[str] = set()
    readings: set[str] = set()
    for recording in sorted(recordings, key=lambda recording: recording.session.scripted):
        tag = recording.session.tag
        undated = recording.session.info.undated_id  # what an export calls it
        recording.id += _claim(undated, tag, sessions).removeprefix(undated)
        recording.reading_ids = {id_: _claim(id_, tag, readings) for id_ in recording.reading_ids}


def _claim(id_: str, tag: str, taken: set[str]) -> str:
    """Ids become names of files, which on some systems know no letter case."""
    while id_.lower() in taken:
        id_ = f"{id_}_{tag}"
    taken.add(id_.lower())
    return id_
