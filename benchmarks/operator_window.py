"""The viewer's frames with and without the operator's window, in sittings that take turns.

A scripted reader windows and pans a chest radiograph at 3840 × 2160 on an X server. It waits
17 ms between moves, so the time from one frame to the next is that wait plus the viewer's work.
"""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

import numpy as np

from collector import open_session
from tests.support.display import x_display
from tests.support.images import sample
from tests.support.studies import DICTATION_ONLY, make_study, record
from tests.support.two_monitors import split_in_two

ROUNDS, LAPS = 2, 6
_LAP = [{"do": do, "by": [sign * 120, sign * 120]} for do in ("window", "pan") for sign in (1, -1)]
_READY = [{"do": "zoom", "at": [900, 900], "notches": 6}, {"do": "wait", "seconds": 4}]


def frame_steps_ms(folder: Path, env: dict[str, str], watched: bool) -> list[float]:
    (folder / "images").mkdir(parents=True)
    shutil.copy(sample("RG1_UNCR.dcm"), folder / "images")
    operator = {"monitor": 2} if watched else {}
    make_study(folder, folder / "images", study=DICTATION_ONLY, operator=operator)
    session = open_session(record(folder, {"actions": _READY + _LAP * LAPS}, env=env))
    shown_s = [shown.timestamp for shown in session.readings[0].timed_views]
    steps_ms = 1000 * np.diff(shown_s)
    after_wait = steps_ms[steps_ms.argmax() + 1 :]
    # Each drag has 12 frames, and the step between two drags holds a pause of the script's.
    return [float(ms) for at, ms in enumerate(after_wait, 1) if at % 12]


def main() -> None:
    steps_ms: dict[bool, list[float]] = {False: [], True: []}
    with tempfile.TemporaryDirectory() as scratch, x_display(3840 + 1920, 2160) as env:
        split_in_two(env, (3840, 2160))
        for number in range(2 * ROUNDS):
            watched = bool(number % 2)
            steps_ms[watched] += frame_steps_ms(Path(scratch, str(number)), env, watched)
    print(f"{'operator':10}{'frames':>8}{'median ms':>11}{'p95 ms':>9}")
    for watched, steps in steps_ms.items():
        median, p95 = np.percentile(steps, (50, 95))
        print(f"{'with' if watched else 'without':10}{len(steps):8}{median:11.1f}{p95:9.1f}")


if __name__ == "__main__":
    main()
