"""Time and peak memory of `qa`, the exports and `import reflacx`, on simulated readings.

    python -m benchmarks.qa [--keep DIR] [qa | export]

Each reading lasts a minute, with both eyes at 1,000 Hz, 48 kHz sound and 40 changes of view.
"""

from __future__ import annotations

import argparse
import contextlib
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from collector import open_session
from collector.store import hdf5
from collector.store.schema import REFLACX_GAZE
from collector.store.writer import SessionWriter, sealed_file
from protocols.speech import Word
from protocols.view import View, Window
from tests.support.faults import LOST, Sitting
from tests.support.studies import COMMAND, make_study

READING_S = 60


def one_reading(folder: Path) -> Path:
    sitting = Sitting(make_study(folder, study={"images_deidentified": True}), rate_hz=1000)
    sitting.calibrate()
    places = sitting.random.uniform((500, 100), (1400, 1000), (4 * READING_S, 2))
    looks = [(0.25, *(LOST if n % 30 == 9 else place)) for n, place in enumerate(places)]
    panel = sitting.whole_image()
    windows = (panel.model_copy(update={"window": Window(0.5, 1 - n / 99)}) for n in range(40))
    sitting.read(
        looks,
        views=[(n / 2, View(panels=(shown,))) for n, shown in enumerate(windows)],
        words=[Word(text="word", start_s=n / 2, end_s=n / 2 + 0.4) for n in range(100)],
        sound=sitting.random.normal(0, 2000, 48_000 * (READING_S - 1)).astype(np.int16),
    )
    return sitting.finish()


def repeated(source: Path, count: int) -> Path:
    """`count` copies of that reading, without the raw stream, which `qa` never reads."""
    path = source.parent.parent / f"copies{count}" / "session.h5"
    if path.exists():
        return path
    path.parent.mkdir(exist_ok=True)
    session = open_session(source)
    (reading,) = session.readings
    with session.file.open() as old, sealed_file(path) as new:
        SessionWriter(new, session.info).add_events(session.events)
        for name in ("gaps", "clocks", "streams/packets"):
            old.copy(name, new, name)
        for n in range(count):
            changes = {
                "id": f"P300R{n:06}",
                "number": n + 1,
                "zero_s": reading.info.zero_s + 60 * n,
            }
            info = reading.info.model_copy(update=changes)
            old.copy(f"readings/{reading.id}", new["readings"], info.id)
            del new[f"readings/{info.id}/info"]
            hdf5.write_text(new[f"readings/{info.id}"], "info", info.model_dump_json())
    return path


def timed(job: str, readings: int, *arguments: object) -> None:
    start_s, peak_bytes, cpu_s = time.perf_counter(), 0, 0.0
    quiet = subprocess.DEVNULL
    process = psutil.Popen([*COMMAND, *map(str, arguments)], stdout=quiet, stderr=quiet)
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            peak_bytes = max(peak_bytes, process.memory_info().rss)
            cpu_s = sum(process.cpu_times()[:2])
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"{job} failed")
    wall_s = time.perf_counter() - start_s
    print(f"{job:22}{readings:9}{wall_s:9.1f}{cpu_s:9.1f}{peak_bytes / 1e6:9.0f}", flush=True)


def time_qa(source: Path, scratch: Path) -> None:
    for count in (24, 240):
        timed("qa", count, "qa", repeated(source, count))
        timed("qa --html", count, "qa", repeated(source, count), "--html", scratch / "qa.html")


def time_exports(source: Path, scratch: Path) -> None:
    for count in (24, 96):
        out = scratch / "reflacx"
        timed("export reflacx", count, "export", "reflacx", repeated(source, count), "--out", out)
        timed("import reflacx", count, "import", "reflacx", out, "--out", scratch / str(count))
        shutil.rmtree(out)
    for name in ("bids", "xdf"):
        timed(f"export {name}", 24, "export", name, repeated(source, 24), "--out", scratch / name)
    gaze = open_session(source).readings[0].gaze[list(REFLACX_GAZE)]
    start_s = time.process_time()
    gaze.to_csv(scratch / "gaze.csv", index=False)
    print(f"{'pandas, gaze.csv only':22}{1:9}{time.process_time() - start_s:18.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=("qa", "export"))
    parser.add_argument("--keep", type=Path, help="where to keep the sessions for the next run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        folder = args.keep or scratch / "study"
        source = next(folder.glob("sessions/*.h5"), None) or one_reading(folder)
        print(f"{'':22}{'readings':>9}{'seconds':>9}{'CPU s':>9}{'MB':>9}")
        for part, job in (("qa", time_qa), ("export", time_exports)):
            if args.part in (None, part):
                job(source, scratch)


if __name__ == "__main__":
    main()
