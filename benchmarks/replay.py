"""Times `replay` on a simulated session of four hours at 1,000 Hz, and on one a tenth as long.

Usage: python -m benchmarks.replay [build|window|video] [--keep DIR]. It needs Xvfb.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from importlib import resources
from pathlib import Path

import numpy as np

from collector import open_session
from collector.images.load import load_image
from collector.store import hdf5
from collector.store.writer import new_session, raw_gaze_between
from protocols.speech import Word
from protocols.streams import SOUND_RATE_HZ
from protocols.view import View
from tests.support.display import x_display
from tests.support.journals import JournalBuilder
from tests.support.studies import COMMAND, make_study
from ui.qt.canvas.state import ViewState

READING_S = 144
SESSIONS = {"24 min": 10, "4 h": 100}
SENTENCES = (
    "the heart is mildly enlarged .",
    "there is a small right pleural effusion with adjacent atelectasis .",
    "no pneumothorax is seen .",
    "the endotracheal tube ends four centimeters above the carina .",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=("window", "video", "build"))
    parser.add_argument("--keep", type=Path, help="build the sessions here, or use those there")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        paths = {name: folder / f"sessions/{count}.h5" for name, count in SESSIONS.items()}
        if not all(path.exists() for path in paths.values()):
            one = _one_reading(folder)
            for name, path in paths.items():
                _repeat(one, SESSIONS[name], path)
            one.unlink()
        if args.part in (None, "window"):
            _time_window(paths)
        if args.part in (None, "video"):
            _time_video(paths["4 h"], Path(scratch, "out.mp4"))


def _one_reading(folder: Path) -> Path:
    """A real radiograph. The eyes move and the reader speaks throughout, with 720 view changes."""
    (images := folder / "images").mkdir(parents=True)
    with resources.as_file(resources.files("data_store") / "data/RG1_UNCR.dcm") as file:
        shutil.copyfile(file, images / "chest.dcm")
    journal = JournalBuilder(make_study(folder, images), rate_hz=1000)
    random, screen_px = np.random.default_rng(0), journal.screen.rect_px
    looks = [(0.3, *random.uniform((500, 100), (1400, 1000))) for _ in range(READING_S * 10 // 3)]
    looks[5::12] = [(0.3, np.nan, np.nan)] * len(looks[5::12])
    first = state = ViewState.first(load_image(images / "chest.dcm"), "image")
    views = []
    for burst in range(READING_S // 12):
        for frame in range(60):
            state = [
                state.zoomed(0.08, (900, 500), screen_px),
                state.panned(4, 3, screen_px),
                state.windowed(2, -3),
            ][burst % 3]
            views.append((12 * burst + frame / 60, View(panels=(state.panel(screen_px, 0),))))
        state = first if burst % 3 == 2 else state
    words, now_s = [], 1.0
    while now_s < READING_S - 6:
        for text in SENTENCES[random.integers(len(SENTENCES))].split():
            length_s = 0.0 if text == "." else 0.1 + 0.055 * len(text)
            words.append(Word(text=text, start_s=now_s, end_s=now_s + length_s))
            now_s += length_s
        now_s += 1.5
    sound = random.normal(0, 1500, READING_S * SOUND_RATE_HZ).astype(np.int16)
    ellipse = {"rect_px": [300, 600, 800, 1100], "labels": ["Atelectasis"], "certainty": 4}
    answers = {"labels": ["Atelectasis"], "ellipses": [ellipse], "chest_box": [90, 200, 1700, 1700]}
    journal.pupil_baseline()
    journal.reading(looks, views=views, sound=sound, words=words, answers=answers)
    return journal.finish()


def _repeat(one: Path, count: int, path: Path) -> None:
    session = open_session(one)
    info = session.readings[0].info
    with session.file.open() as source, new_session(path, session.info) as writer:
        raw = raw_gaze_between(source, info.zero_s, info.zero_s + READING_S - 1e-4)

        def shifted(number: int) -> hdf5.Records:
            block = raw.copy()
            block["time_s"] += number * READING_S
            return block

        writer.add_raw_gaze(map(shifted, range(count)))
        writer.add_events(session.events)
        for number in range(count):
            name = f"P300R{number:06}"
            source.copy(f"readings/{info.id}", writer.file["readings"], name)
            group = writer.file["readings"][name]
            del group["info"]
            own = {"id": name, "number": number + 1, "zero_s": info.zero_s + number * READING_S}
            hdf5.write_text(group, "info", info.model_copy(update=own).model_dump_json())


def _time_window(paths: dict[str, Path]) -> None:
    print("Elapsed time, and in brackets the processor time of the window's own process.")
    print("session  monitor  first case s  median seek ms  worst seek ms  next case ms  peak MB")
    for name, size_px in (("24 min", (1920, 1080)), ("4 h", (1920, 1080)), ("4 h", (3840, 2160))):
        with x_display(*size_px) as env:
            command = [sys.executable, "-m", "benchmarks.replay_probe", str(paths[name])]
            began = time.time()
            answer = subprocess.check_output(command, env=env)
        (shown, cpu_s), seeks_ms, cases_ms, peak_mb = json.loads(answer)
        pairs_ms = np.median(seeks_ms, 0), np.max(seeks_ms, 0), np.median(cases_ms, 0)
        cells = [f"{shown - began:.2f} ({cpu_s:.2f})", *(f"{a:.0f} ({b:.0f})" for a, b in pairs_ms)]
        row = "".join(f"{cell:>15}" for cell in cells)
        print(f"{name:9}{size_px[1]:5}p{row}{peak_mb:9.0f}", flush=True)


def _time_video(path: Path, out: Path) -> None:
    print(f"1080p video of {READING_S} s   seconds  processor s  times real time")
    for voice in ("synthetic", "reader"):
        options = ["--reading", "P300R000050", "--deidentified", "--voice", voice]
        began = os.times()
        subprocess.check_output([*COMMAND, "replay", str(path), "--video", str(out), *options])
        *_, user_s, system_s, took_s = np.subtract(os.times(), began)
        figures = f"{took_s:7.1f}{user_s + system_s:13.1f}{READING_S / took_s:17.1f}"
        print(f"{voice + ' voice':23}{figures}", flush=True)


if __name__ == "__main__":
    main()
