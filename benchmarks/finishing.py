"""Simulated journals, through the path by which every session becomes a file.

python -m benchmarks.finishing clock [MS]    a four-hour file against the truth, by gaze burst
python -m benchmarks.finishing speed [HZ]    the time to write a two-hour file, and its size
"""

from __future__ import annotations

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from collector import open_session
from collector.store.journal import size_bytes
from collector.store.recovery import finish_journal
from devices.recordings.channels import RAW_GAZE_CHANNELS
from devices.speech.models import fetch_voice
from devices.speech.voice import synthesise
from devices.trackers.simulated import SimulatedOptions, SimulatedTracker
from protocols.samples import RawGaze
from protocols.streams import SOUND_RATE_HZ
from tests.support.clocks import LATENCY_S
from tests.support.long_sitting import LongSitting, gaze_errors_s, sound_errors_s
from tests.support.studies import DICTATION_ONLY, make_study

_HOUR_S = 3600
_JUMPS_S = (0.002, -0.003, 0.03, -0.05, 1.5, -2.0, 3600, -3600)
_REPORT = (
    "The heart is mildly enlarged. There is a small left pleural effusion, with some atelectasis "
    "at the base. No pneumothorax. The endotracheal tube ends four centimetres above the carina."
)


def _study(folder: Path) -> Path:
    late = {"latency_ms": 1000 * LATENCY_S}
    tracker, microphone = {"driver": "simulated"} | late, {"driver": "synthetic"} | late
    return Path(make_study(folder, study=DICTATION_ONLY, tracker=tracker, microphone=microphone))


def clock(folder: Path, burst_ms: int = 20) -> None:
    sitting = LongSitting(_study(folder), 4 * _HOUR_S, 250, reading_s=40, pause_s=20)
    gaze_s = sitting.add_tracker(jumps_s=_JUMPS_S, gaps_s=(0.1, 2, 60), burst_s=burst_ms / 1000)
    sound = sitting.add_microphone(gaps_s=(0.01, 0.05, 0.2, 1, 2), burst_s=0.05, seed=1)
    session = open_session(finish_journal(sitting.close(), print))
    own_s = session.table("clocks/errors")["error_s"]
    errors = {"gaze": gaze_errors_s(session, gaze_s), "sound": sound_errors_s(session, sound)}
    print("stream      times  constant ms  beyond it: worst  p99  own estimate ms")
    for (name, errors_s), estimate_s in zip(errors.items(), own_s, strict=True):
        constant_s = np.median(errors_s)
        rest_ms = 1e3 * np.abs(errors_s - constant_s)
        print(
            f"{name:6} {len(errors_s):10,} {1e3 * constant_s:12.2f} {rest_ms.max():17.2f} "
            f"{np.quantile(rest_ms, 0.99):4.2f} {1e3 * estimate_s:16.2f}"
        )


def speed(folder: Path, rate_hz: int = 1000) -> None:
    """Half of the time is dictation."""
    sitting = LongSitting(_study(folder), 2 * _HOUR_S, rate_hz, reading_s=45, pause_s=45)
    count = [0]
    tracker = SimulatedTracker(
        SimulatedOptions(rate_hz=rate_hz), sitting.screen, lambda: max(count[0] - 0.5, 0) / rate_hz
    )

    def eyes(more: int) -> RawGaze:
        count[0] += more
        return tracker.read()

    samples = len(sitting.add_tracker(eyes))
    fetch_voice()
    voice = np.tile(np.pad(synthesise(_REPORT, SOUND_RATE_HZ), (0, 3 * SOUND_RATE_HZ)), 4) // 2
    sitting.add_microphone(voice + sitting.random.normal(0, 8, len(voice)).astype(np.int16))
    journal = sitting.close()
    journal_mb, began_s, before = size_bytes(journal) / 1e6, time.monotonic(), os.times()
    path = finish_journal(journal, print)
    took_s, cpu_s = time.monotonic() - began_s, sum(os.times()[2:4]) - sum(before[2:4])
    # An XDF sample is its values and a byte, and eight more where it has a time stamp of its own.
    sound_s = sum(end_s - start_s for start_s, end_s in sitting.dictations.values())
    xdf_mb = (samples * (4 * len(RAW_GAZE_CHANNELS) + 9) + sound_s * SOUND_RATE_HZ * 3) / 1e6
    print(f"{rate_hz} Hz: {took_s:.1f} s, {cpu_s:.1f} s of CPU, load {os.getloadavg()[0]:.1f}")
    print(
        f"journal {journal_mb:.0f} MB, file {path.stat().st_size / 1e6:.0f} MB, XDF {xdf_mb:.0f} MB"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        measure = clock if sys.argv[1:2] == ["clock"] else speed
        measure(Path(scratch), *map(int, sys.argv[2:]))


if __name__ == "__main__":
    main()
