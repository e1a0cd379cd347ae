"""Reports spoken by synthetic voices, with the short pauses of a quick reader."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download

from devices.speech.models import VOICE_REPOSITORY
from devices.speech.sound import RATE_HZ
from devices.speech.voice import synthesise
from tests.support.open_i import open_i_reports

SHARED = Path(__file__).resolve().parents[3] / "shared"

_VOICES = (
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "en/en_US/john/medium/en_US-john-medium.onnx",
    "en/en_GB/cori/high/en_GB-cori-high.onnx",
)
_PAUSE_S = 0.15, 0.8
_CHEST_REPORTS = 30
_NOISE = 33  # −60 dBFS


def chest_reports(held_out: bool) -> list[list[str]]:
    """Open-i's reports from which nothing was removed. Each half has its own report numbers."""
    whole = [
        sentences
        for number, sentences in open_i_reports(SHARED)
        if (number % 4 == 2) == held_out and len(sentences) > 2 and "XXXX" not in "".join(sentences)
    ]
    drawn = np.random.default_rng(0).choice(len(whole), _CHEST_REPORTS, replace=False)
    return [whole[at] for at in drawn]


def other_reports(held_out: bool) -> list[list[str]]:
    lines = Path(__file__).with_name("other_organs.txt").read_text(encoding="utf-8").splitlines()
    reports = [line for line in lines if not line.startswith("#")]
    return [re.split(r"(?<=\.) ", report) for report in reports[held_out::2]]


def speak(reports: list[list[str]], folder: Path) -> None:
    """Writes each report's sound, text and sentences, as ../shared/data/dictations has them."""
    folder.mkdir(parents=True, exist_ok=True)
    voices = list(_voices())
    for number, sentences in enumerate(reports):
        path = folder / f"{number:02}.flac"
        if path.exists():
            continue
        chance = np.random.default_rng(number)
        parts, rows = [np.zeros(RATE_HZ // 2)], [("start_s", "end_s", "text")]
        for sentence in sentences:
            start_s = sum(map(len, parts)) / RATE_HZ
            sound = synthesise(sentence, RATE_HZ, voices[number % len(voices)])
            parts += [sound, np.zeros(round(chance.uniform(*_PAUSE_S) * RATE_HZ))]
            rows.append((f"{start_s:.3f}", f"{start_s + len(sound) / RATE_HZ:.3f}", sentence))
        sound = np.concatenate([*parts, np.zeros(RATE_HZ)])
        path.with_suffix(".txt").write_text(" ".join(sentences), encoding="utf-8")
        with path.with_suffix(".sentences.csv").open("w", newline="", encoding="utf-8") as table:
            csv.writer(table).writerows(rows)
        noisy = sound + chance.normal(0, _NOISE, len(sound))
        soundfile.write(path, noisy.astype(np.int16), RATE_HZ)


def _voices() -> Iterator[Path]:
    for voice in _VOICES:
        hf_hub_download(VOICE_REPOSITORY, f"{voice}.json")
        yield Path(hf_hub_download(VOICE_REPOSITORY, voice))
