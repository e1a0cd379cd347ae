"""Sessions as a BIDS 1.11 eye-tracking dataset: a subject is a reader, and a run is a reading.

Exporting into an earlier export adds to it, and replaces the sessions that are in both.
"""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from collector.export.bids_run import write_json, write_run, write_tsv
from collector.export.common import Exported, usable, write_each
from collector.export.eyes import EyeSamples
from collector.store.private import make_private_folder
from collector.store.reading import Reading
from collector.store.session import Session
from protocols.errors import UserError

_DESCRIPTION = "dataset_description.json"
_README = """\
Radiologists' gaze and dictation while they read images, exported by readingroom.

A subject is a reader, a session is a sitting, and a run is one reading of one case. Discarded and
practice readings are left out, so run numbers may skip. Times count from the first frame that
showed the image. The dataset holds neither images nor sound.
"""
_SIMULATED = "\nThis dataset holds SIMULATED data. `Simulated` in each sidecar says which parts.\n"


def export(sessions: Sequence[Session], out: Path) -> Exported:
    _require_ours(out)
    readers = _readers(out, sessions)
    folders = _session_folders(out, sessions)
    _describe(out, sessions)
    samples: dict[Session, EyeSamples] = {}

    def stem_of(reading: Reading) -> Path:
        folder, task = folders[reading.session], _label(reading.session.study.name) or "reading"
        name = f"{folder.parent.name}_{folder.name}_task-{task}_run-{reading.info.number:03}"
        return folder / "beh" / name

    def write(reading: Reading) -> None:
        session = reading.session
        if session not in samples:
            samples.clear()
            samples[session] = EyeSamples(session)
        stem_of(reading).parent.mkdir(parents=True, exist_ok=True)
        with session.file.open(reading.id):
            write_run(reading, samples[session], stem_of(reading))

    def remove(reading: Reading) -> None:
        for path in stem_of(reading).parent.glob(f"{stem_of(reading).name}_*"):
            path.unlink()

    for folder in folders.values():
        shutil.rmtree(folder, ignore_errors=True)
    readings = [reading for session in sessions for reading in usable(session.readings)]
    exported = write_each(dict.fromkeys(readings, 1), write, remove)
    for folder in out.glob("sub-*"):
        if not any(path.is_file() for path in folder.rglob("*")):
            shutil.rmtree(folder)
    present = sorted(item for item in readers.items() if (out / item[0]).is_dir())
    write_tsv(pd.DataFrame(present, columns=["participant_id", "reader"]), out / "participants.tsv")
    return exported


def _label(text: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", text)


def _subject(session: Session) -> str:
    return f"sub-{_label(session.reader) or 'reader'}"


def _require_ours(out: Path) -> None:
    try:
        ours = json.loads((out / _DESCRIPTION).read_bytes())["GeneratedBy"][0]["Name"]
    except (OSError, ValueError, LookupError, TypeError):
        ours = None
    if ours != "readingroom" and out.is_dir() and any(out.glob("[!.]*")):
        raise UserError(f"{out} holds files that are no BIDS export of ours. Choose a new folder.")


def _readers(out: Path, sessions: Sequence[Session]) -> dict[str, str]:
    """By subject, with those of an earlier export."""
    readers: dict[str, str] = {}
    if (path := out / "participants.tsv").exists():
        table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
        readers |= zip(table["participant_id"], table["reader"], strict=True)
    for session in sessions:
        if (other := readers.setdefault(_subject(session), session.reader)) != session.reader:
            raise UserError(
                f"The readers {other} and {session.reader} would both be {_subject(session)}, as "
                "BIDS keeps only letters and digits. Export them to different folders."
            )
    return readers


def _session_folders(out: Path, sessions: Sequence[Session]) -> dict[Session, Path]:
    named: dict[Path, Session] = {}
    for session in sessions:
        label = _label(session.info.id.removeprefix(f"{session.reader}_")) or "1"
        folder = out / _subject(session) / f"ses-{label}"
        if (other := named.setdefault(folder, session)) is not session:
            raise UserError(
                f"The sessions {other.info.id} and {session.info.id} would both be ses-{label}, "
                "as BIDS keeps only letters and digits. Export them to different folders."
            )
    return {session: folder for folder, session in named.items()}


def _describe(out: Path, sessions: Sequence[Session]) -> None:
    """What the researcher has added to an earlier export, such as authors, stays."""
    make_private_folder(out)
    if not (out / _DESCRIPTION).exists():
        description = {
            "Name": ", ".join(sorted({session.study.name for session in sessions})),
            "BIDSVersion": "1.11.0",
            "DatasetType": "raw",
            "GeneratedBy": [{"Name": "readingroom", "Version": version("readingroom")}],
        }
        write_json(description, out / _DESCRIPTION)
    write_json({"reader": {"Description": "The id in the study."}}, out / "participants.json")
    path = out / "README"
    text = path.read_text(encoding="utf-8") if path.exists() else _README
    if any(session.simulated for session in sessions) and _SIMULATED not in text:
        text += _SIMULATED
    path.write_text(text, encoding="utf-8")
