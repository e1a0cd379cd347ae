"""Recognise sessions' dictations again from their sound, keeping people's corrections.

Each report that comes out differently gets a change in its session's review, which `replay` can
undo. The session files stay as they are.
"""

from __future__ import annotations

import argparse
import getpass
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ui.speech_flags import add_speech_flags, speech_settings

if TYPE_CHECKING:
    from protocols.speech import Word


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="sessions or a study")
    add("--reviewer", metavar="NAME", help="who signs the changes (default: your login name)")
    add_speech_flags(parser)


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from collector.store.catalog import open_sessions
    from collector.store.reviewer import Reviewer
    from devices.speech.engines import load_engine
    from devices.speech.heard import Engine
    from devices.speech.models import fetch_recogniser
    from protocols.load import STUDY_FILE, load_study

    catalog = open_sessions(args.paths)
    for message in catalog.messages:
        print(message, file=sys.stderr)
    folders = [path for path in args.paths if (path / STUDY_FILE).is_file()]
    # A study's file has the terms that were added since its sessions were recorded.
    studies = {study.name: study for study in map(load_study, folders)}
    settings = speech_settings(args, folders[0] if folders else None)
    reviewer = Reviewer((args.reviewer or "").strip() or getpass.getuser())
    readings = [reading for session in catalog.sessions for reading in session.readings]
    engine: Engine | None = None
    changed = silent = 0
    for reading in tqdm(readings, unit="reading", disable=None):
        if not reading.audio.any():
            silent += 1
            continue
        study = studies.get(reading.session.study.name, reading.session.study)
        if not engine or (engine.vocabulary, engine.language) != (study.vocabulary, study.language):
            settings.require_language(study.language)
            fetch_recogniser(settings)
            engine = load_engine(settings, study.vocabulary, study.language)
        before = reading.words
        if reviewer.recognise(reading, engine):
            changed += 1
            tqdm.write(f"{reading.id}: {_differences(before, reading.words)}")
    same = len(readings) - changed - silent
    print(f"Reports changed: {changed}. The same as before: {same}. With no sound: {silent}.")
    return int(catalog.incomplete)


def _differences(before: list[Word], after: list[Word]) -> str:
    from devices.speech.editing.edits import runs

    def quoted(words: list[Word], places: range) -> str:
        return '"' + " ".join(words[at].text for at in places) + '"' if places else "nothing"

    found = (run for run in runs(before, after) if not run.is_same)
    return "; ".join(f"{quoted(before, run.old)} is now {quoted(after, run.new)}" for run in found)
