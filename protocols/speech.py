"""Words, and the settings of speech recognition."""

from __future__ import annotations

from typing import Literal

from protocols.model import Model

WordSource = Literal["recognised", "corrected", "template"]


class Word(Model):
    """One token of a report. Times are seconds of sound from the dictation's first sample."""

    text: str
    start_s: float
    end_s: float
    source: WordSource = "recognised"
    confidence: float = 1.0


class SpeechSettings(Model):
    """The rig file's `[speech]`."""

    engine: Literal["whisper"] = "whisper"
    model: str = "openai/whisper-small"
    """A name on the Hugging Face hub, or a folder."""


class Vocabulary(Model):
    """The study file's `[vocabulary]`."""

    terms: tuple[str, ...] = ()
