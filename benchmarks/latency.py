"""The waits of a real sitting: for the first screen, for gaze to reach the recorder, for words.

python -m benchmarks.latency [SECONDS]
"""

from __future__ import annotations

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

from collector import open_session
from devices.lsl.config import now_s
from devices.speech.models import fetch_voice
from devices.speech.voice import synthesise
from protocols.events import RecogniserLoaded, ViewShown, WordsHeard
from protocols.streams import SOUND_RATE_HZ
from tests.support.live import recording, wait_for
from tests.support.studies import DICTATION_ONLY, make_study, write_script
from ui.qt.display import headless_if_needed

_SENTENCE = "The heart is mildly enlarged, and there is a small left pleural effusion."
_STARTS = 3


def first_screen(folder: Path) -> None:
    """With no script, as a script's voice is made first. The first start is a warm-up."""
    study, waits_s = make_study(folder, 20), []
    for number in range(_STARTS + 1):
        began_s = now_s()
        with recording(study, reader=f"r{number}") as live:
            time.sleep(3)  # looking would take a core from it
            live.wait_for_step("instructions")
            time.sleep(1)
            live.process.terminate()
            live.finish()
        (path,) = study.glob(f"sessions/r{number}_*.h5")
        shown = (event for event in open_session(path).events if isinstance(event, ViewShown))
        waits_s.append(next(shown).time_s - began_s)
        path.unlink()
    each = ", ".join(f"{wait_s:.2f}" for wait_s in waits_s[1:])
    print(f"record to first screen: {each} s; load {os.getloadavg()[0]:.1f}")


def gaze_delay(folder: Path, seconds: float) -> None:
    study = make_study(
        folder,
        1,
        study=DICTATION_ONLY,
        tracker={"driver": "simulated", "rate_hz": 1000},
        microphone={"driver": "file", "file": "voice.wav"},
    )
    fetch_voice()
    sentence = np.pad(synthesise(_SENTENCE, SOUND_RATE_HZ), (0, SOUND_RATE_HZ * 2 // 3))
    voice = np.resize(sentence, round((seconds + 120) * SOUND_RATE_HZ))
    soundfile.write(folder / "voice.wav", voice, SOUND_RATE_HZ)
    script = write_script(study, {"actions": [{"do": "wait", "seconds": 3600}]})
    with recording(study, "--script", script) as live:
        wait_for(lambda: live.events(RecogniserLoaded), "the recogniser")
        speech = live.worker("speech")
        busy_s = -sum(speech.cpu_times()[:2])
        time.sleep(seconds)
        busy_s += sum(speech.cpu_times()[:2])
        load, heard = os.getloadavg()[0], live.events(WordsHeard)
        loaded_s = live.events(RecogniserLoaded)[0].time_s
        live.process.terminate()
        live.finish()
    session = open_session(next(study.glob("sessions/*.h5")))
    (delay,) = session.table("streams/gaze_delay").itertuples()
    print(
        f"gaze to recorder, 1 kHz: median {delay.median_ms:.1f} ms, p99 {delay.p99_ms:.1f} ms, "
        f"worst {delay.max_ms:.0f} ms; Whisper took {busy_s / seconds:.0%} of a core for "
        f"{len(session.readings[0].words)} words; load {load:.1f}"
    )
    zero_s = session.readings[0].info.zero_s
    said = [(zero_s + event.words[-1].end_s, event.time_s) for event in heard if event.words]
    waits_s = [known_s - said_s for said_s, known_s in said if said_s > loaded_s]
    median_s, p95_s = np.percentile(waits_s, (50, 95))
    print(
        f"last word to transcript, {len(waits_s)} sentences: "
        f"median {median_s:.2f} s, p95 {p95_s:.2f} s"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, headless_if_needed():
        first_screen(Path(scratch, "start"))
        gaze_delay(Path(scratch, "delay"), float(sys.argv[1]) if sys.argv[1:] else 60)


if __name__ == "__main__":
    main()
