"""`analyze reflacx` on a simulated study: python -m benchmarks.analysis [READINGS] [FOLDER]

Each reading has 30 s of gaze, a report, an ellipse, ten changes of window, and a 12-bit DICOM
image of REFLACX's usual size, which is loaded anew for each. `--image-px` makes it smaller.
"""

from __future__ import annotations

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from collector.store.views import TimedView
from protocols.view import View, Window
from tests.support.images import write_dicom
from tests.support.planted import PlantedStudy

IN_A_SESSION, READERS = 30, 5


def write_study(folder: Path, readings: int, height_px: int) -> None:
    folder.mkdir(parents=True)
    y, x = np.ogrid[0 : 1 : height_px * 1j, 0 : 1 : height_px * 2544 // 3056 * 1j]
    pixels = (2000 + 1500 * np.sin(9 * x) * np.cos(7 * y)).astype(np.uint16)
    study = PlantedStudy(folder, image=write_dicom(folder / "image.dcm", pixels, BitsStored=12))
    panels = [
        study.panel.model_copy(update={"window": Window(0.5 - at / 40, 1)}) for at in range(11)
    ]
    views = [TimedView(2.0 * at, "dictation", View(panels=(p,))) for at, p in enumerate(panels)]
    for at in range(readings // IN_A_SESSION):
        first = at // READERS * IN_A_SESSION
        cases = range(first, first + IN_A_SESSION)
        study.session(f"r{at % READERS}", [study.dictated(c, 2.5, views=views) for c in cases])


def measure(name: str, *arguments: object) -> None:
    """Memory is the highest sum of resident sizes over the command and its workers."""
    began_s, peak, cpu_s = time.perf_counter(), 0, {}
    command = [sys.executable, "-m", "ui", "analyze", "reflacx", *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            cpu_s |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
        time.sleep(0.1)
    wall_s = time.perf_counter() - began_s
    status = "" if process.returncode == 0 else f"  FAILED ({process.returncode})"
    print(f"{name:12}{wall_s:9.1f}{sum(cpu_s.values()):9.1f}{peak / 1e6:9.0f}{status}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readings", nargs="?", type=int, default=3000)
    parser.add_argument("folder", nargs="?", type=Path, help="keeps the study for the next run")
    parser.add_argument("--image-px", type=int, default=3056)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        study = args.folder or Path(scratch) / "study"
        if not study.exists():
            write_study(study, args.readings, args.image_px)
        print(f"{args.readings:<12,}{'wall s':>9}{'CPU s':>9}{'MB':>9}", flush=True)
        for name in ("first run", "again"):
            measure(name, study, "--out", Path(scratch) / "out")


if __name__ == "__main__":
    main()
