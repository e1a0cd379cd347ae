"""Vosk: a streaming recogniser that is light enough for a weak computer."""

from __future__ import annotations

import json
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from devices.speech.engines import Heard
from devices.speech.sound import RATE_HZ, Sound, to_pcm
from protocols.errors import UserError
from protocols.extras import require
from protocols.speech import Vocabulary

_WORD_BOUNDARIES = ("graph/phones/word_boundary.int", "word_boundary.int")
"""Without one of these, Vosk does not align its times to the words."""
_NO_WORD = re.compile(r"\[.*\]|<.*>")  # [unk], <UNK>, [noise]
_DECIMAL_COMMA = re.compile(r'(" : -?\d+),(?=\d)')
_MOMENT_OF_SILENCE: Sound = np.zeros(RATE_HZ // 100, np.float32)


class VoskEngine:
    def __init__(self, folder: Path, description: dict[str, str], vocabulary: Vocabulary) -> None:
        vosk = require("vosk", "vosk")
        self.description = description
        self.vocabulary = vocabulary
        self._new_recogniser = vosk.KaldiRecognizer
        self._times_words = any((folder / name).is_file() for name in _WORD_BOUNDARIES)
        vosk.SetLogLevel(-2)
        try:
            self._model = vosk.Model(str(folder))
            self.listen().finish()  # a model that lacks its graph loads, and fails only here
        except Exception as error:  # Vosk raises nothing narrower
            remedy = "Unpack it again."
            if sys.platform == "win32" and not str(folder).isascii():
                remedy = "On Windows, its path may hold only English letters. Move it."
            raise UserError(f"{folder}: Vosk cannot load this model. {remedy}") from error

    def listen(self) -> _Listener:
        return _Listener(self._new_recogniser(self._model, RATE_HZ), self._times_words)


class _Listener:
    def __init__(self, recogniser: Any, times_words: bool) -> None:
        recogniser.SetWords(True)
        self._recogniser, self._times_words = recogniser, times_words
        self._tokens: list[Heard] = []

    def add(self, sound: Sound) -> str:
        if self._recogniser.AcceptWaveform(to_pcm(sound).tobytes()):
            self._keep(self._recogniser.Result())
        guess = json.loads(self._recogniser.PartialResult()).get("partial", "")
        texts = [*(token.text for token in self._tokens), *guess.lower().split()]
        return " ".join(text for text in texts if not _NO_WORD.fullmatch(text))

    def finish(self) -> list[Heard]:
        # Straight after a result, Vosk would not decode the sound that it still holds.
        self._recogniser.AcceptWaveform(to_pcm(_MOMENT_OF_SILENCE).tobytes())
        self._keep(self._recogniser.FinalResult())
        return _words_among(self._tokens)

    def _keep(self, result: str) -> None:
        # Vosk writes numbers in the C library's locale, which Qt sets to the user's.
        for token in json.loads(_DECIMAL_COMMA.sub(r"\1.", result)).get("result", []):
            # Its times run on through every result of one recogniser, and so of one phrase.
            times_s = (token["start"], token["end"]) if self._times_words else (None, None)
            self._tokens.append(Heard(token["word"].lower(), min(token["conf"], 1.0), *times_s))


def _words_among(tokens: list[Heard]) -> list[Heard]:
    """A word beside one that Vosk does not know is doubtful, so that the reader looks there."""
    words = []
    for place, token in enumerate(tokens):
        if not _NO_WORD.fullmatch(token.text):
            beside = tokens[max(place - 1, 0) : place + 2]
            limits = [1 - other.confidence for other in beside if other.text[1:-1] == "unk"]
            words.append(replace(token, confidence=min([token.confidence, *limits])))
    return words
