"""Turns a journal into its session file. A normal end and a recovery both come here."""

from __future__ import annotations

import itertools
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from collector.store import hdf5
from collector.store import journal as journals
from collector.store.alignment import GazeAlignment, SoundAlignment
from collector.store.assemble import Assembler, GazeSpans
from collector.store.continuation import carry_back
from collector.store.gaps import Holes, gaps_table
from collector.store.hdf5 import Records, text_column, to_records
from collector.store.journal import Journal
from collector.store.outside import add_outside_streams
from collector.store.step_tables import questionnaires_table
from collector.store.story import Story
from collector.store.writer import SessionWriter, new_session, raw_gaze_between
from protocols import events as ev
from protocols.errors import UserError
from protocols.gaze import EyeEvent
from protocols.samples import EYES
from protocols.session import SessionInfo

_SPARE_BYTES = 20 << 20
_EYE_EVENT = np.dtype([("kind", "S8"), *((name, "<f8") for name in EyeEvent._fields[1:])])


def write_session(journal_path: Path) -> Path:
    """The caller holds the journal's locks, and removes it afterwards."""
    path = journals.session_path(journal_path)
    _require_space(journal_path)
    with journals.open_journal(journal_path) as journal:
        story = Story.of(journal, with_views=True)
        info = _marked_if_simulated(journal.info, story)
        assert info.rig, "a recorded session has a rig"
        progress = tqdm(
            desc="Writing the session file",
            total=len(story.readings) + 2,
            disable=None,
            leave=False,
        )
        with progress, new_session(path, info) as writer:
            first_s = min((r.started.time_s for r in story.readings.values()), default=0.0)
            gaze = GazeAlignment(journal, info.rig.tracker.latency_ms / 1000, first_s)
            sound = SoundAlignment(journal, info.rig.microphone.latency_ms / 1000)
            writer.add_raw_gaze(gaze.blocks())
            progress.update()
            spans = GazeSpans(info, story, lambda *span: raw_gaze_between(writer.file, *span))
            assembler = Assembler(info, story, spans, sound)
            for reading in story.readings.values():
                writer.add_reading(assembler.reading(reading))
                progress.update()
            _add_happenings(writer, journal, story)
            holes: Holes = {"tracker": gaze.holes, "microphone": sound.holes}
            writer.add_table("gaps", gaps_table(story, journal.last_time_s(), holes))
            _add_clocks(writer, gaze, sound)
            _add_baselines(writer, assembler)
            add_outside_streams(writer.file, journal, story.all(ev.OutsideStreamOpened))
            carry_back(info, story.events, path.parent)
    return path


def _require_space(journal: Path) -> None:
    # HDF5 does not survive a full disk. The file is smaller than its journal.
    needed = journals.size_bytes(journal) + _SPARE_BYTES
    if (free := shutil.disk_usage(journal).free) < needed:
        raise UserError(
            f"{journal}: the session file needs {needed >> 20} MB, and {free >> 20} MB are free. "
            "Nothing is lost. Make room, then run `readingroom recover` on this folder."
        )


def _marked_if_simulated(info: SessionInfo, story: Story) -> SessionInfo:
    simulated = set(info.simulated)
    simulated |= {"gaze" for event in story.all(ev.TrackerOpened) if event.info.simulated}
    simulated |= {"voice" for event in story.all(ev.MicrophoneOpened) if event.simulated}
    return info.model_copy(update={"simulated": tuple(sorted(simulated))})


def _add_happenings(writer: SessionWriter, journal: Journal, story: Story) -> None:
    writer.add_events(event for event in story.events if not _is_in_a_table(event, story))
    writer.add_table("answers", questionnaires_table(story))
    counts = np.array(journal.counts(), [("source", "S24"), ("kept", "<i8"), ("missing", "<i8")])
    writer.add_table("streams/packets", counts)
    hdf5.write_long_table(writer.file, "streams/eye_events", _EYE_EVENT, _eye_events(journal))


def _is_in_a_table(event: ev.Event, story: Story) -> bool:
    return isinstance(event, ev.ViewShown | ev.WordsHeard) and event.reading_id in story.readings


def _eye_events(journal: Journal) -> Iterator[Records]:
    parsed = (e for e in journal.live_eye_events() if isinstance(e, ev.EyeEventsParsed))
    rows = (tuple(row) for event in parsed for row in event.events)
    while block := list(itertools.islice(rows, hdf5.CHUNK_ROWS)):
        yield np.array(block, _EYE_EVENT)


def _add_clocks(writer: SessionWriter, gaze: GazeAlignment, sound: SoundAlignment) -> None:
    fits = {**gaze.fits, **sound.fits}
    errors_s = [fit.error_s for fit in fits.values()]
    writer.add_table(
        "clocks/errors", to_records({"source": text_column(fits), "error_s": errors_s})
    )
    for source, fit in fits.items():
        writer.add_table(f"clocks/{source}", fit.segments)
    if len(gaze.delays_s):
        delays_ms = 1000 * np.percentile(gaze.delays_s, [[50], [99], [100]])
        names = ("median_ms", "p99_ms", "max_ms")
        writer.add_table("streams/gaze_delay", to_records(dict(zip(names, delays_ms, strict=True))))


def _add_baselines(writer: SessionWriter, assembler: Assembler) -> None:
    taken = assembler.baselines
    columns: hdf5.Columns = {
        "start_s": [start_s for start_s, _ in taken],
        "end_s": [end_s for _, end_s in taken],
        **{f"{eye}_area": [areas.get(eye, np.nan) for areas in taken.values()] for eye in EYES},
    }
    writer.add_table("pupil_baselines", to_records(columns))
