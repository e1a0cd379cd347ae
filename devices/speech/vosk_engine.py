"""Vosk: a streaming recogniser that is light enough for a weak computer."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from devices.speech.engines import Heard
from devices.speech.sound import RATE_HZ, Sound, to_pcm
from protocols.errors import UserError
from protocols.extras import require
from protocols.speech import Vocabulary


class VoskEngine:
    def __init__(self, folder: Path, description: dict[str, str], vocabulary: Vocabulary) -> None:
        vosk = require("vosk", "vosk")
        self.description = description
        self.vocabulary = vocabulary
        vosk.SetLogLevel(-2)
        try:
            self._model = vosk.Model(str(folder))
        except Exception as error:  # Vosk raises nothing narrower
            raise UserError(f"{folder}: Vosk cannot load this model. Unpack it again.") from error
        self._new_recogniser = vosk.KaldiRecognizer

    def listen(self) -> _Listener:
        return _Listener(self._new_recogniser(self._model, RATE_HZ))


class _Listener:
    def __init__(self, recogniser: Any) -> None:
        recogniser.SetWords(True)
        self._recogniser = recogniser
        self._heard: list[Heard] = []

    def add(self, sound: Sound) -> str:
        if self._recogniser.AcceptWaveform(to_pcm(sound).tobytes()):
            self._keep(self._recogniser.Result())
        guess = json.loads(self._recogniser.PartialResult()).get("partial", "")
        return " ".join([*(heard.text for heard in self._heard), guess]).strip()

    def finish(self) -> list[Heard]:
        self._keep(self._recogniser.FinalResult())
        return self._heard

    def _keep(self, result: str) -> None:
        self._heard += [
            Heard(word["word"].lower(), word["conf"])
            for word in json.loads(result).get("result", [])
            if word["word"] != "[unk]"
        ]
