"""Readings that an earlier session left with their gaze steps over, for this one to take up."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from collector.live.plan import Unfinished
from collector.store.catalog import study_sessions
from collector.store.continuation import (
    add_continuation,
    clock_ahead_s,
    heard_words,
    shifted,
    story_of,
)
from collector.store.reading import Reading
from protocols import events as ev
from protocols.errors import UserError
from protocols.session import SessionInfo
from protocols.worklist import Trial

_WHAT_IS_ASKED = ("steps", "labels", "certainties")


def unfinished_among(
    interrupted: Mapping[str, Reading], trials: Iterable[tuple[Trial, Trial]], info: SessionInfo
) -> dict[str, Unfinished]:
    """Each trial comes as the worklist has it, and as the new session, which has `info`, does."""
    found = {}
    for listed, trial in trials:
        reading = interrupted.get(listed.key)
        # A case whose earlier file is damaged can still be read anew.
        with contextlib.suppress(UserError):
            if reading and (unfinished := _unfinished(reading, trial, info)):
                found[trial.key] = unfinished
    return found


def catch_up(interrupted: Collection[Reading], folder: Path) -> bool:
    """Add what later sessions could not, as the reading's file was away. Says if there was any."""
    added = False
    for later in study_sessions(folder, keep_scripted=True).sessions if interrupted else ():
        for reading in interrupted:
            first = reading.session
            if later.reader == first.reader and later.info.started_at > first.info.started_at:
                with contextlib.suppress(UserError):  # as for a damaged file, which `qa` names
                    added |= add_continuation(reading, later.recorded_info, later.events)
    return added


def _unfinished(reading: Reading, trial: Trial, info: SessionInfo) -> Unfinished | None:
    session, steps = reading.session, info.study.steps
    if (
        session.info.rig is None
        or (reading.decision and not reading.decision.keep)
        or reading.trial.condition != trial.condition
        or any(getattr(session.study, part) != getattr(info.study, part) for part in _WHAT_IS_ASKED)
    ):
        return None
    story = story_of(reading)
    if not story.steps:
        return None
    # A step that was cut short has ended too, so as to keep its answer.
    step = story.steps[-1].step
    ahead = steps[[known.name for known in steps].index(step) :]
    if any(later.tracks_gaze and later.is_for(trial.condition) for later in ahead):
        return None
    by_s = clock_ahead_s(info, session.info)
    resumed = ev.ReadingResumed(
        time_s=info.started_s,
        reading_id=reading.id,
        session=session.info.id,
        session_tag=session.tag,
        started=story.started.model_copy(update={"trial": trial}),
        step=step,
        answers={name: shifted(answer, by_s) for name, answer in story.answers.items()},
    )
    words = None if reading.recorded_info.words_missing else tuple(heard_words(reading))
    return Unfinished(resumed, words, session.path.absolute())
